import { useId, type ComponentProps, type ReactNode } from 'react';
import { refresh } from './use-load';

export function fieldOf(form: FormData, name: string): string {
  const value = form.get(name);
  return typeof value === 'string' ? value : '';
}

/** The entries of a field that takes a list, separated by commas. */
export const listOf = (form: FormData, name: string): string[] =>
  fieldOf(form, name)
    .split(',')
    .map((entry) => entry.trim())
    .filter(Boolean);

export function Field({
  label,
  hint,
  ...input
}: { label: string; hint?: string } & ComponentProps<'input'>): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input id={id} autoComplete="off" spellCheck={false} aria-describedby={hint && `${id}-hint`} {...input} />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  options: readonly string[];
  /** Names one more option, whose value is empty. */
  other?: string;
  onChange: (value: string) => void;
}

export function Choice({ label, value, options, other, onChange }: ChoiceProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} value={value} onChange={(event) => onChange(event.target.value)}>
        {other !== undefined && <option value="">{other}</option>}
        {options.map((option) => (
          <option key={option} value={option}>
            {option}
          </option>
        ))}
      </select>
    </div>
  );
}

export function Checkbox({ label, ...input }: { label: string } & ComponentProps<'input'>): ReactNode {
  return (
    <label className="checkbox">
      <input type="checkbox" {...input} /> {label}
    </label>
  );
}

interface SearchFormProps {
  label: string;
  text: string;
  onSearch: (text: string) => void;
}

export function SearchForm({ label, text, onSearch }: SearchFormProps): ReactNode {
  return (
    <form
      role="search"
      className="row bottom grow"
      onSubmit={(event) => {
        event.preventDefault();
        // A search for the same text must load again, since its answer may have changed.
        void refresh();
        onSearch(fieldOf(new FormData(event.currentTarget), 'text').trim());
      }}
    >
      <Field key={text} label={label} name="text" type="search" defaultValue={text} maxLength={1000} autoFocus />
      <button className="primary">Search</button>
    </form>
  );
}
