import type { ReactNode } from 'react';
import { get, hubPath } from '../api/client';
import type { EntityView } from '../api/types';
import { useHub } from '../shell/context';
import { Badge } from '../ui/badge';
import { inConsoleWords } from '../ui/console-words';
import { Loading } from '../ui/states';
import { Table } from '../ui/table';
import { useLoad } from '../ui/use-load';
import { differ, propertiesOf, withoutChildren } from './properties';
import { PropertyValue } from './property-value';

interface Props {
  entity: EntityView;
  system: string;
  otherKey: string;
}

/** Shows what a key names before it is merged, since a mistyped key is often another real record's. */
export function MergePreview({ entity: { id, model, transactionType, values }, system, otherKey }: Props): ReactNode {
  const { hub, detail } = useHub();
  const query = { model, transactionType, system, key: otherKey };
  const { data: other, error } = useLoad(['to merge', hub, query], (signal) =>
    get<EntityView>(hubPath(hub, 'trace'), signal, query),
  );
  if (error) return <p className="muted text">{inConsoleWords(error.message)}</p>;
  if (!other) return <Loading />;
  if (other.id === id) return <p className="muted">That record belongs to this {model} already.</p>;
  const properties = withoutChildren(propertiesOf(detail.live?.description, model));
  return (
    <div className="comparison">
      <Table label="To merge" columns={['property', 'this one', 'the other']} items={properties} size={200}>
        {({ name }) => (
          <>
            <th scope="row">{name}</th>
            <td className="text">
              <PropertyValue model={model} name={name} value={values[name]} />
            </td>
            <td className="text">
              <PropertyValue model={model} name={name} value={other.values[name]} />{' '}
              {differ(values[name] ?? undefined, other.values[name] ?? undefined) && <Badge tone="warn">loses</Badge>}
            </td>
          </>
        )}
      </Table>
    </div>
  );
}
