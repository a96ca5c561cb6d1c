import type { ReactNode } from 'react';
import type { EntityView } from '../api/types';
import { useHub } from '../shell/context';
import { Badge } from '../ui/badge';
import { Section } from '../ui/section';
import { Value } from '../ui/value';
import { differ, propertiesOf } from './properties';
import { PropertyValue } from './property-value';

export function SideBySide({ entity }: { entity: EntityView }): ReactNode {
  const properties = propertiesOf(useHub().detail.live?.description, entity.model);
  const { records, values } = entity;
  const extraKeys = entity.keys.filter(({ name }) => name !== null);
  return (
    <Section title="Values">
      <div className="table">
        <table aria-label="Values in each system">
          <thead>
            <tr>
              <th>property</th>
              <th>in the hub</th>
              {records.map(({ system, keySpace, state }, column) => (
                <th key={column}>
                  {system} {keySpace} {state !== 'live' && <Badge>{state}</Badge>}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            <tr>
              <th scope="row" className="muted">
                key
              </th>
              <td />
              {records.map(({ system, key }, column) => (
                <td key={column}>
                  <Value value={key ?? undefined} />
                  {extraKeys
                    .filter((extra) => extra.system === system)
                    .map((extra, position) => (
                      <small key={position} className="block text">
                        {extra.name} {extra.key}
                      </small>
                    ))}
                </td>
              ))}
            </tr>
            {properties.map(({ name }) => (
              <tr key={name}>
                <th scope="row">{name}</th>
                <td>
                  <PropertyValue model={entity.model} name={name} value={values[name]} />
                </td>
                {records.map((record, column) => (
                  <td key={column}>
                    <PropertyValue model={entity.model} name={name} value={record.values?.[name]} />{' '}
                    {record.respelled?.includes(name) ? (
                      <Badge>other spelling</Badge>
                    ) : (
                      differ(record.values?.[name], values[name]) && <Badge tone="warn">differs</Badge>
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <small>
        Each system's values are as the hub last read them. A system that is only written to shows none; Verify reads
        it.
      </small>
    </Section>
  );
}
