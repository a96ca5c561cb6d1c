import type { ReactNode } from 'react';
import { call, hubPath } from '../api/client';
import { refusalField } from '../api/errors';
import { pageHref, useGo } from '../shell/address';
import { DialogButton, FormDialog } from '../ui/dialog';
import { fieldOf } from '../ui/fields';
import { NAME_HINT, NameField } from './name-field';

export function NewHub(): ReactNode {
  const go = useGo();
  const makeHub = async (form: FormData): Promise<void> => {
    const name = fieldOf(form, 'name').trim();
    const text = `hub: '${name}'\n\nsystems: {}\n\nmodels: {}\n\nendpoints: {}\n`;
    await call('PUT', hubPath(name, 'draft'), { body: { text, revision: '0' } }).catch((error: unknown) => {
      throw refusalField(error, 'revision') ? new Error(`There is already a hub "${name}".`) : error;
    });
    go(pageHref(name, 'build'));
  };
  return (
    <DialogButton
      className="primary"
      dialog={(close) => (
        <FormDialog title="New hub" verb="Make hub" onSubmit={makeHub} onClose={close}>
          <NameField label="Name" hint={`${NAME_HINT} It starts as a draft, and nothing runs yet.`} />
        </FormDialog>
      )}
    >
      New hub
    </DialogButton>
  );
}
