import { useState, type ReactNode } from 'react';
import { get, hubPath, post } from '../api/client';
import type { Deployed, VersionDetail, VersionEntry } from '../api/types';
import { Diff } from '../build/diff';
import { useDropLinks } from '../build/use-drop-links';
import { useCanEdit, useHub } from '../shell/context';
import { Badge } from '../ui/badge';
import { DialogButton, FormDialog, InfoDialog } from '../ui/dialog';
import { Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { Time } from '../ui/time';
import { announce } from '../ui/toast';
import { refresh, useLoad } from '../ui/use-load';

interface Props {
  version: number;
  onClose: () => void;
}

function FileDialog({ version, onClose }: Props): ReactNode {
  const { hub } = useHub();
  const load = useLoad(['version', hub, version], (signal) =>
    get<VersionDetail>(hubPath(hub, 'versions', version), signal),
  );
  return (
    <InfoDialog title={`The file of version ${version}`} onClose={onClose}>
      <Loaded load={load}>
        {({ text }) => (
          <pre className="file" tabIndex={0}>
            {text}
          </pre>
        )}
      </Loaded>
    </InfoDialog>
  );
}

function RollBackDialog({ version, onClose }: Props): ReactNode {
  const { hub, detail } = useHub();
  // The rollback is of the version that the person saw as live.
  const [revision] = useState(detail.revision);
  const { checkbox, offerIfRefused } = useDropLinks();
  const rollBack = async (form: FormData): Promise<void> => {
    const body = { to: version, revision, dropLinks: form.has('dropLinks') };
    const deployed = await post<Deployed>(hubPath(hub, 'rollbacks'), body).catch(offerIfRefused);
    announce(`Version ${deployed.version} is live, and repeats version ${version}.`);
    await refresh();
  };
  return (
    <FormDialog title={`Roll back to version ${version}`} verb="Roll back" isWide onSubmit={rollBack} onClose={onClose}>
      <p>A new version repeats it, with these changes to the live one. What has been written to systems stays.</p>
      {detail.hasDraft && (
        <p className="notice warn">
          The hub has a draft, which stays as it is. Deploying it later would take this rollback back, unless you merge
          the two on Build.
        </p>
      )}
      <Diff to={version} revision={revision} />
      {checkbox}
    </FormDialog>
  );
}

export function VersionsPage(): ReactNode {
  const { hub, detail } = useHub();
  const canEdit = useCanEdit();
  const load = useLoad(
    ['versions', hub, detail.version],
    (signal) => get<VersionEntry[]>(hubPath(hub, 'versions'), signal),
    { keepsOld: true },
  );
  return (
    <Loaded load={load}>
      {(versions) => (
        <Table
          label="Versions"
          columns={['version', 'deployed', 'by', 'actions']}
          items={versions.toReversed()}
          keyOf={({ version }) => version}
        >
          {({ version, at, by, live, restores, env }) => (
            <>
              <th scope="row">
                {version} {live && <Badge tone="good">live</Badge>} {env !== undefined && <Badge>{env}</Badge>}{' '}
                {restores !== null && <small>repeats {restores}</small>}
              </th>
              <td>
                <Time at={at} />
              </td>
              <td>{by}</td>
              <td className="actions">
                {canEdit && (
                  <DialogButton dialog={(close) => <FileDialog version={version} onClose={close} />}>File</DialogButton>
                )}
                {version > 1 && (
                  <DialogButton
                    dialog={(close) => (
                      <InfoDialog title={`From version ${version - 1} to ${version}`} onClose={close}>
                        <Diff from={version - 1} to={version} />
                      </InfoDialog>
                    )}
                  >
                    Changes
                  </DialogButton>
                )}
                {canEdit && !live && (
                  <DialogButton dialog={(close) => <RollBackDialog version={version} onClose={close} />}>
                    Roll back to {version}
                  </DialogButton>
                )}
              </td>
            </>
          )}
        </Table>
      )}
    </Loaded>
  );
}
