import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { get } from '../api/client';
import type { AllStatus, HubEntry, HubStatus } from '../api/types';
import { backlogOf, lagText } from '../overview/endpoint-state';
import { pageHref } from '../shell/address';
import { useCanManageHubs } from '../shell/context';
import { Badge } from '../ui/badge';
import { count, sum } from '../ui/format';
import { Empty, Failure, Loaded } from '../ui/states';
import { CountCell, Table } from '../ui/table';
import { useLoad } from '../ui/use-load';
import { NewHub } from './new-hub';

const COLUMNS = ['hub', 'version', 'endpoints', { number: 'backlog' }, { number: 'lag' }, { number: 'problems' }];

function StatusCells({ status: { hub, endpoints, problems, dismissed } }: { status: HubStatus }): ReactNode {
  const stopped = endpoints.filter((one) => one.stopped).length;
  const paused = endpoints.filter((one) => one.paused).length;
  return (
    <>
      <td>
        {endpoints.length} {stopped > 0 && <Badge tone="bad">{stopped} stopped</Badge>}{' '}
        {paused > 0 && <Badge tone="warn">{paused} paused</Badge>}
      </td>
      <CountCell value={sum(endpoints, backlogOf)} />
      <td className="number">{lagText(endpoints)}</td>
      <td className="number">
        {problems > 0 ? <Link to={pageHref(hub, 'problems')}>{count(problems)}</Link> : 0}
        {dismissed > 0 && <small> and {count(dismissed)} dismissed</small>}
      </td>
    </>
  );
}

export function HubsPage(): ReactNode {
  const canManageHubs = useCanManageHubs();
  const hubs = useLoad(['hubs'], (signal) => get<HubEntry[]>('hubs', signal), { everyMs: 10_000 });
  const all = useLoad(['statuses'], (signal) => get<AllStatus>('status', signal, { minutes: 0 }), { everyMs: 10_000 });
  return (
    <>
      <title>Hubs · Spokewise</title>
      <div className="row">
        <h1 className="grow">Hubs</h1>
        {canManageHubs && <NewHub />}
      </div>
      {all.error && !hubs.error && <Failure error={all.error} retry={all.reload} />}
      <Loaded load={hubs}>
        {(entries) =>
          entries.length === 0 ? (
            <Empty title="No hubs yet">
              {canManageHubs ? 'Make one here, or run' : 'An admin can make one here, or run'}{' '}
              <code>spokewise deploy FILE</code>.
            </Empty>
          ) : (
            <Table label="Hubs" columns={COLUMNS} items={entries}>
              {({ name, version, hasDraft }) => {
                const status = all.data?.hubs.find(({ hub }) => hub === name);
                return (
                  <>
                    <th scope="row">
                      <Link to={pageHref(name, version === null ? 'build' : 'overview')}>{name}</Link>
                    </th>
                    <td>
                      {version ?? 'not deployed'} {hasDraft && <Badge tone="info">has a draft</Badge>}
                    </td>
                    {status ? <StatusCells status={status} /> : <td colSpan={4} />}
                  </>
                );
              }}
            </Table>
          )
        }
      </Loaded>
    </>
  );
}
