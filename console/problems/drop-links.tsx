import { useState, type ReactNode } from 'react';
import { post } from '../api/client';
import { useHub } from '../shell/context';
import { DialogButton, FormDialog } from '../ui/dialog';
import { announce } from '../ui/toast';
import { refresh } from '../ui/use-load';

function DropLinksDialog({ onClose }: { onClose: () => void }): ReactNode {
  // The deploy is of the version that was live when the dialog opened, and is refused if the hub has changed since.
  const [{ live, revision }] = useState(useHub().detail);
  const drop = async (): Promise<void> => {
    await post('deployments', { text: live?.text, folder: live?.folder, env: live?.env, revision, dropLinks: true });
    announce('The links are dropped. The next sync treats the records there as new.');
    await refresh();
  };
  return (
    <FormDialog title="Drop the links" verb="Drop the links" isDangerous onSubmit={drop} onClose={onClose}>
      <p>
        The hub forgets which record is which in every system whose address has changed. It then matches or creates the
        records there, as in a new system.
      </p>
      <p>If the hub also reads that system, the records that match nothing are copied to the other systems.</p>
    </FormDialog>
  );
}

/** For a system whose address now leads to other records. It deploys the live file again, without those links. */
export function DropLinks(): ReactNode {
  return <DialogButton dialog={(close) => <DropLinksDialog onClose={close} />}>Drop the links</DialogButton>;
}
