import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { EndpointStatus } from '../api/types';
import { pageHref } from '../shell/address';
import { useCanEdit, useHub } from '../shell/context';
import { SyncButton } from '../shell/sync';
import { Badge } from '../ui/badge';
import { inConsoleWords } from '../ui/console-words';
import { count } from '../ui/format';
import { CountCell, Table } from '../ui/table';
import { Ago } from '../ui/time';
import { backlogOf, lagText, stateOf, troublesOf, writtenBy } from './endpoint-state';
import { PauseButton } from './pause-button';

const NUMBERS = ['read', 'written', 'backlog', 'lag'].map((number) => ({ number }));

function ProblemCell({ endpoint }: { endpoint: EndpointStatus }): ReactNode {
  const { hub } = useHub();
  const troubles = troublesOf(endpoint);
  return (
    <td>
      {endpoint.held !== null && (
        <Link className="block nowrap" to={pageHref(hub, 'held')}>
          {count(endpoint.held)} held
        </Link>
      )}
      {troubles.map(({ kind, text }) => (
        <Link key={kind} className="block nowrap" to={pageHref(hub, 'problems', { endpoint: endpoint.name, kind })}>
          {text}
        </Link>
      ))}
    </td>
  );
}

export function EndpointTable({ endpoints }: { endpoints: EndpointStatus[] }): ReactNode {
  const canEdit = useCanEdit();
  const columns = [
    'endpoint',
    'flow',
    'state',
    ...NUMBERS,
    'open problems',
    'last active',
    ...(canEdit ? ['actions'] : []),
  ];
  return (
    <Table label="Endpoints" columns={columns} items={endpoints} keyOf={({ name }) => name}>
      {(endpoint) => {
        const { name, type, system, model, publishes, subscribes, paused, stopped, newFields } = endpoint;
        const { label, tone } = stateOf(endpoint);
        const times = [endpoint.lastReadAt, endpoint.lastWriteAt].filter((time) => time !== null);
        return (
          <>
            <th scope="row">{name}</th>
            <td title={type}>
              {model} <span className="muted">{publishes ? (subscribes ? 'to and from' : 'from') : 'to'}</span> {system}
            </td>
            <td>
              <Badge tone={tone}>{label}</Badge>
              {stopped && <small className="text block">{inConsoleWords(stopped.message)}</small>}
              {newFields.length > 0 && <small className="text block">New in the source: {newFields.join(', ')}</small>}
            </td>
            <CountCell value={endpoint.totals.read} />
            <CountCell value={writtenBy(endpoint)} />
            <CountCell value={backlogOf(endpoint)} />
            <td className={endpoint.lagMs > 0 ? 'number' : 'number muted'}>{lagText([endpoint])}</td>
            <ProblemCell endpoint={endpoint} />
            <td>
              <Ago at={times.sort().at(-1)} />
            </td>
            {canEdit && (
              <td className="actions">
                <PauseButton endpoint={name} isPaused={paused} />
                {(publishes || type === 'batch-subscribe-messages') && !paused && (
                  <SyncButton endpoint={name} aria-label={`Sync ${name}`}>
                    Sync
                  </SyncButton>
                )}
              </td>
            )}
          </>
        );
      }}
    </Table>
  );
}
