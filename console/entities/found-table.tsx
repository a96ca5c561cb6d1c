import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { EntitySummary } from '../api/types';
import { entityHref } from '../shell/address';
import { useHub } from '../shell/context';
import { Badge } from '../ui/badge';
import { Table } from '../ui/table';
import { valueText } from '../ui/value';
import { propertiesOf } from './properties';

const MOST_VALUES = 4;
const LONGEST_VALUE = 60;

export const titleOf = ({ model, keys, id }: EntitySummary): string => `${model} ${keys[0]?.key ?? id}`;

export function FoundTable({ entities }: { entities: EntitySummary[] }): ReactNode {
  const { hub, detail } = useHub();
  const firstValuesOf = ({ model, values }: EntitySummary): string =>
    propertiesOf(detail.live?.description, model)
      .filter(({ kind, name }) => kind === 'value' && (values[name] ?? '') !== '')
      .slice(0, MOST_VALUES)
      .map(({ name }) => valueText(values[name]))
      .map((text) => (text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text))
      .join(' · ');
  return (
    <Table label="Entities" columns={['entity', 'values', 'keys']} items={entities}>
      {(entity) => (
        <>
          <th scope="row">
            <Link to={entityHref(hub, entity.id)}>{titleOf(entity)}</Link>{' '}
            {entity.transactionType !== 'default' && <Badge>{entity.transactionType}</Badge>}{' '}
            {entity.deleted && <Badge tone="bad">deleted</Badge>}
          </th>
          <td className="text">{firstValuesOf(entity)}</td>
          <td>
            {entity.keys.map(({ system, name, key }, position) => (
              <span key={position} className="pair">
                <small>{name === null ? system : `${system} ${name}`}</small> <bdi>{key}</bdi>
              </span>
            ))}
          </td>
        </>
      )}
    </Table>
  );
}
