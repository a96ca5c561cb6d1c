import { useState, type ReactNode } from 'react';
import { get, post } from '../api/client';
import type { AppliedTemplate, TemplateEntry } from '../api/types';
import { pauseInTyping } from '../api/typing';
import { useHub } from '../shell/context';
import { FormDialog } from '../ui/dialog';
import { Choice, Field } from '../ui/fields';
import { Loaded } from '../ui/states';
import { useLoad } from '../ui/use-load';

const OPTIONS = [
  ['system', 'System'],
  ['model', 'Model'],
  ['transactionType', 'Transaction type'],
  ['host', 'Host'],
] as const;

function Additions({ applied: { changes, notes } }: { applied: AppliedTemplate }): ReactNode {
  const { notTaken, ...added } = changes;
  const matches = changes.matches.map((match) => `${match.model} by ${match.properties.join(' and ')}`);
  const properties = changes.properties.map(({ model, property }) => `${model}.${property}`);
  const lists = Object.entries({ ...added, properties, matches }).filter(([, names]) => names.length > 0);
  return (
    <div className="notice stack tight">
      {lists.map(([what, names]) => (
        <p key={what}>
          <strong>Adds {what}:</strong> {names.join(', ')}
        </p>
      ))}
      {notTaken.map((line) => (
        <p key={line}>
          <strong>Not taken:</strong> {line}
        </p>
      ))}
      {notes && <p className="text">{notes}</p>}
    </div>
  );
}

interface Props {
  text: string;
  onChange: (text: string) => void;
  onClose: () => void;
}

export function TemplateDialog({ text, onChange, onClose }: Props): ReactNode {
  const { hub } = useHub();
  const [name, setName] = useState('');
  const [part, setPart] = useState('');
  const [options, setOptions] = useState<Record<string, string | undefined>>({});
  const templates = useLoad(['templates', hub], (signal) => get<TemplateEntry[]>('templates', signal, { hub }));
  const chosen = templates.data?.find((one) => one.name === name);
  const body = { hub, text, template: part ? `${name}/${part}` : name, ...options };
  const preview = useLoad(['template', body], async (signal) => {
    if (!name) return null;
    await pauseInTyping();
    return post<AppliedTemplate>('template-applications', body, signal);
  });
  const apply = async (): Promise<void> => {
    if (!name) throw new Error('Choose a template.');
    onChange((await post<AppliedTemplate>('template-applications', body)).text);
  };
  const choose = (next: string): void => {
    setName(next);
    setPart('');
  };
  return (
    <FormDialog title="Add from a template" verb="Add to the draft" isWide onSubmit={apply} onClose={onClose}>
      <Loaded load={templates}>
        {(all) => (
          <div className="columns">
            <Choice
              label="Template"
              value={name}
              options={all.map((one) => one.name)}
              other="Choose…"
              onChange={choose}
            />
            {chosen && chosen.endpoints.length > 1 && (
              <Choice
                label="Endpoint"
                value={part}
                options={chosen.endpoints.map((one) => one.name)}
                other="All"
                onChange={setPart}
              />
            )}
          </div>
        )}
      </Loaded>
      {chosen && (
        <>
          <p>{chosen.description}</p>
          <div className="columns">
            {OPTIONS.map(([option, label]) => (
              <Field
                key={option}
                label={label}
                defaultValue={options[option]}
                placeholder="As in the template"
                onChange={(event) => setOptions({ ...options, [option]: event.target.value.trim() || undefined })}
              />
            ))}
          </div>
          <Loaded load={preview}>{(applied) => applied && <Additions applied={applied} />}</Loaded>
        </>
      )}
    </FormDialog>
  );
}
