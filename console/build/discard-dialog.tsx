import { useState, type ReactNode } from 'react';
import { useGo } from '../shell/address';
import { useHub } from '../shell/context';
import { FormDialog } from '../ui/dialog';
import { LastChange } from './meanwhile';
import type { Draft } from './use-draft';

export function DiscardDialog({ draft, onClose }: { draft: Draft; onClose: () => void }): ReactNode {
  const { detail } = useHub();
  const go = useGo();
  // The answer is for the draft that the person saw, whatever is saved meanwhile.
  const [revision] = useState(draft.revision);
  const discard = async (): Promise<void> => {
    if ((await draft.discard(revision))?.hubRemoved) go('/');
  };
  return (
    <FormDialog title="Discard the draft" verb="Discard" isDangerous onSubmit={discard} onClose={onClose}>
      <p>
        {detail.live
          ? 'The text goes back to that of the live version.'
          : 'This hub was never deployed, so it goes too.'}{' '}
        {detail.hasDraft && <LastChange detail={detail} />}
      </p>
    </FormDialog>
  );
}
