import type { ReactNode } from 'react';
import { get, hubPath } from '../api/client';
import type { ConflictView } from '../api/types';
import { EntityLink } from '../entities/entity-link';
import { PropertyValue } from '../entities/property-value';
import { useHub } from '../shell/context';
import { count } from '../ui/format';
import { Section } from '../ui/section';
import { Empty, Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { Time } from '../ui/time';
import { useLoad } from '../ui/use-load';

const MOST_SHOWN = 1000;

export function LostValuesPage(): ReactNode {
  const { hub } = useHub();
  const load = useLoad(['lost', hub], (signal) =>
    get<ConflictView[]>(hubPath(hub, 'conflicts'), signal, { newest: MOST_SHOWN }),
  );
  return (
    <Section title="Lost values">
      <Loaded load={load}>
        {(conflicts) =>
          conflicts.length === 0 ? (
            <Empty title="No value has lost a conflict">
              When two systems change one property, the loser is kept here.
            </Empty>
          ) : (
            <Table
              label="Lost values"
              columns={['when', 'entity', 'property', 'kept', 'lost']}
              items={conflicts.toReversed()}
            >
              {({ at, entity, model, property, kept, lost }) => (
                <>
                  <td>
                    <Time at={at} />
                  </td>
                  <td>
                    <EntityLink id={entity} withModel />
                  </td>
                  <td>{property}</td>
                  {[kept, lost].map(({ system, value }, position) => (
                    <td key={position}>
                      <PropertyValue model={model} name={property} value={value} /> <small>from {system}</small>
                    </td>
                  ))}
                </>
              )}
            </Table>
          )
        }
      </Loaded>
      {load.data?.length === MOST_SHOWN && (
        <p>
          These are the newest {count(MOST_SHOWN)}. <code>spokewise conflicts</code> lists them all.
        </p>
      )}
    </Section>
  );
}
