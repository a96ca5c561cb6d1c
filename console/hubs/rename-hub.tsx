import type { ReactNode } from 'react';
import { hubPath, post } from '../api/client';
import { DialogButton, FormDialog } from '../ui/dialog';
import { fieldOf } from '../ui/fields';
import { refresh } from '../ui/use-load';
import { NameField } from './name-field';

export function RenameHub({ hub }: { hub: string }): ReactNode {
  const rename = async (form: FormData): Promise<void> => {
    await post(hubPath(hub, 'renames'), { name: fieldOf(form, 'name').trim() });
    // The page then follows the hub to its new name, as it does when someone else renames it.
    await refresh();
  };
  return (
    <DialogButton
      dialog={(close) => (
        <FormDialog title={`Rename ${hub}`} verb="Rename" onSubmit={rename} onClose={close}>
          <NameField label="New name" defaultValue={hub} />
          <p>It keeps its state, its tokens and its old webhook addresses. Commands and hub files need the new name.</p>
        </FormDialog>
      )}
    >
      Rename
    </DialogButton>
  );
}
