import { useState, type ReactNode } from 'react';
import { get, hubPath } from '../api/client';
import type { ParkedList, Problem } from '../api/types';
import { EntityLink } from '../entities/entity-link';
import { FRESH_MS, useHub } from '../shell/context';
import { inConsoleWords } from '../ui/console-words';
import { Empty, Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { Ago } from '../ui/time';
import { useLoad } from '../ui/use-load';
import { Value } from '../ui/value';
import { Answers } from './answers';
import { KindBadge } from './kinds';

const PAGE = 20;

type Held = ParkedList['records'][number];

/** One row for each value of each record. A record whose values are not kept has one row, with what was found. */
const rowsOf = (records: Held[]): { record: Held; isFirst: boolean; value?: Held['values'][number] }[] =>
  records.flatMap((record) =>
    (record.values.length > 0 ? record.values : [undefined]).map((value, position) => ({
      record,
      value,
      isFirst: position === 0,
    })),
  );

function HeldRecords({ problem: { id, kind, endpoint } }: { problem: Problem }): ReactNode {
  const { hub } = useHub();
  const [cursors, setCursors] = useState<string[]>([]);
  const isDeletion = kind === 'delete-limit';
  const query = { kind: isDeletion ? 'held-deletion' : 'held', after: cursors.at(-1), limit: PAGE };
  const load = useLoad(
    ['held', hub, id, query],
    (signal) => get<ParkedList>(hubPath(hub, 'endpoints', endpoint, 'parked'), signal, query),
    { keepsOld: true },
  );
  return (
    <Loaded load={load}>
      {({ records, next }) =>
        records.length > 0 && (
          <>
            <Table
              label={`Held at ${endpoint}`}
              columns={['record', 'property', 'before', 'after']}
              items={rowsOf(records)}
              size={Number.MAX_SAFE_INTEGER}
            >
              {({ record: { entity, key, findings }, isFirst, value }) => (
                <>
                  <th scope="row">
                    {isFirst &&
                      (entity === null ? (
                        <>
                          <Value value={key} /> <small>a new key</small>
                        </>
                      ) : (
                        <EntityLink id={entity} />
                      ))}
                  </th>
                  {value ? (
                    <>
                      <td>{value.property}</td>
                      <td>
                        <Value value={value.old} />
                      </td>
                      <td className="warn tinted">{isDeletion ? <i>deleted</i> : <Value value={value.new} />}</td>
                    </>
                  ) : (
                    <td colSpan={3} className="text">
                      {findings.join('\n')}
                    </td>
                  )}
                </>
              )}
            </Table>
            {(next !== null || cursors.length > 0) && (
              <div className="row end">
                <button aria-disabled={cursors.length === 0} onClick={() => setCursors(cursors.slice(0, -1))}>
                  Previous
                </button>
                <button
                  aria-disabled={next === null}
                  onClick={() => next !== null && !load.isOld && setCursors([...cursors, next])}
                >
                  Next
                </button>
              </div>
            )}
          </>
        )
      }
    </Loaded>
  );
}

export function HeldPage(): ReactNode {
  const { hub, detail } = useHub();
  const publishers =
    detail.live?.description.endpoints.flatMap(({ name, roles }) => (roles.includes('publisher') ? name : [])) ?? [];
  const load = useLoad(
    ['holds', hub],
    async (signal) => {
      const queries = [false, true].flatMap((dismissed) =>
        ['held', 'delete-limit'].map((kind) => ({ kind, dismissed })),
      );
      return (
        await Promise.all(queries.map((query) => get<Problem[]>(hubPath(hub, 'problems'), signal, query)))
      ).flat();
    },
    { everyMs: FRESH_MS },
  );
  return (
    <Loaded load={load}>
      {(problems) =>
        problems.length === 0 ? (
          <Empty title="Nothing is held">
            A change that looks like an accident waits here, and reaches no other system.
          </Empty>
        ) : (
          problems.map((problem) => (
            <section
              key={problem.id}
              className="card stack tight"
              aria-label={`${problem.kind} at ${problem.endpoint}`}
            >
              <div className="row">
                <h2 className="grow">
                  <KindBadge kind={problem.kind} /> {problem.endpoint}{' '}
                  <small>
                    <Ago at={problem.since} /> {problem.dismissed && '(dismissed)'}
                  </small>
                </h2>
                <Answers problems={[problem]} />
              </div>
              <p className="text">{inConsoleWords(problem.message)}</p>
              {publishers.includes(problem.endpoint) && <HeldRecords problem={problem} />}
            </section>
          ))
        )
      }
    </Loaded>
  );
}
