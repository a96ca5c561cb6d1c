import { useState, type ReactNode } from 'react';
import { DRAFTED_TYPES } from '../../core/init/options';
import { post } from '../api/client';
import type { SourceDraft } from '../api/types';
import { inConsoleWords } from '../ui/console-words';
import { DialogButton, FormDialog, InfoDialog } from '../ui/dialog';
import { Choice, Field, fieldOf, listOf } from '../ui/fields';
import { AuthFields, authOf } from './auth-fields';

interface Props {
  text: string;
  onChange: (text: string) => void;
}

function SystemForm({
  text,
  onDrafted,
  onClose,
}: {
  text: string;
  onDrafted: (draft: SourceDraft) => void;
  onClose: () => void;
}): ReactNode {
  const [type, setType] = useState('publish');
  const [source, setSource] = useState('');
  const draft = async (form: FormData): Promise<void> => {
    const only = listOf(form, 'only');
    const body = {
      source: source.trim(),
      system: fieldOf(form, 'system').trim(),
      type,
      auth: authOf(form),
      into: text,
    };
    onDrafted(await post<SourceDraft>('init', { ...body, only: only.length > 0 ? only : undefined }));
  };
  return (
    <FormDialog title="Add a system" verb="Add to the draft" isWide onSubmit={draft} onClose={onClose}>
      <Field
        label="Address"
        placeholder="postgres://user:password@host/database"
        hint="A database (postgres:, mysql:, mongodb:, sqlite:), an OData service, an OpenAPI file, or a file of records. For a plain REST address, add an endpoint."
        value={source}
        onChange={(event) => setSource(event.target.value)}
        required
      />
      {/^\s*(https?:|\$\{)/i.test(source) && <AuthFields />}
      <div className="columns">
        <Field label="System's name" name="system" placeholder="erp" required />
        <Choice label="Type" value={type} options={DRAFTED_TYPES} onChange={setType} />
        <Field label="Only" name="only" placeholder="customers, orders" hint="Tables or resources. Empty: all." />
      </div>
    </FormDialog>
  );
}

function Outcome({ draft: { endpoints, models, notes, variables } }: { draft: SourceDraft }): ReactNode {
  return (
    <>
      <p className="text">
        <strong>Endpoints:</strong> {endpoints.map(({ name, model }) => `${name} (${model})`).join(', ')}
      </p>
      {models.length > 0 && (
        <p className="text">
          <strong>New models:</strong> {models.join(', ')}
        </p>
      )}
      {variables.length > 0 && (
        <p className="notice warn text">
          No secret is in the file. Set {variables.join(' and ')} where Spokewise runs.
        </p>
      )}
      {notes.map((note) => (
        <p key={note} className="text">
          {inConsoleWords(note)}
        </p>
      ))}
    </>
  );
}

/** Drafts a system's endpoints, models and maps from what its address says about itself. */
export function AddSystem({ text, onChange }: Props): ReactNode {
  const [drafted, setDrafted] = useState<SourceDraft>();
  const onDrafted = (draft: SourceDraft): void => {
    onChange(draft.text);
    setDrafted(draft);
  };
  return (
    <>
      <DialogButton dialog={(close) => <SystemForm text={text} onDrafted={onDrafted} onClose={close} />}>
        Add a system
      </DialogButton>
      {drafted && (
        <InfoDialog title="The system is in the draft" onClose={() => setDrafted(undefined)}>
          <Outcome draft={drafted} />
        </InfoDialog>
      )}
    </>
  );
}
