import type { ReactNode } from 'react';
import { hubPath } from '../api/client';
import { resultOf, startJob } from '../api/jobs';
import type { Check } from '../api/types';
import { useHub } from '../shell/context';
import { Badge } from '../ui/badge';
import { DialogButton, InfoDialog } from '../ui/dialog';
import { Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { useLoad } from '../ui/use-load';

function Connections(): ReactNode {
  const { hub } = useHub();
  const load = useLoad(
    ['check', hub],
    async (signal) => resultOf<Check>('checks', await startJob(hubPath(hub, 'checks')), signal),
    { isJob: true },
  );
  return (
    <Loaded load={load} waiting="Trying each connection…">
      {({ endpoints }) => (
        <Table label="Connections" columns={['endpoint', 'system', 'result']} items={endpoints}>
          {({ endpoint, system, host, ok, message, cannotLook, newFields }) => (
            <>
              <th scope="row">{endpoint}</th>
              <td>{host === null ? system : `${system}, from ${host}`}</td>
              <td className="text">
                <Badge tone={ok ? 'good' : 'bad'}>{ok ? 'works' : 'fails'}</Badge> {message}
                {cannotLook && `The hub cannot see whether records are there already: ${cannotLook}`}
                {newFields.length > 0 && (
                  <small className="text block">New in the source: {newFields.join(', ')}</small>
                )}
              </td>
            </>
          )}
        </Table>
      )}
    </Loaded>
  );
}

export function CheckConnections(): ReactNode {
  return (
    <DialogButton
      dialog={(close) => (
        <InfoDialog title="Connections" onClose={close}>
          <Connections />
        </InfoDialog>
      )}
    >
      Check connections
    </DialogButton>
  );
}
