import { useState, type ReactNode } from 'react';
import { pageHref, useGo } from '../shell/address';
import { useHub } from '../shell/context';
import { Choice, Field } from '../ui/fields';
import { refresh } from '../ui/use-load';

const FILTERS = ['since', 'until', 'endpoint', 'model', 'property', 'run'];
const MINUTE_MS = 60_000;
const RECENT = [
  ['Last hour', 60 * MINUTE_MS],
  ['Last day', 24 * 60 * MINUTE_MS],
] as const;

export type Filter = Partial<Record<string, string>>;

/** The filters that have a value. */
export function filterOf(valueOf: (name: string) => string | null | undefined): Filter {
  return Object.fromEntries(FILTERS.map((name) => [name, valueOf(name)?.trim()] as const).filter(([, value]) => value));
}

/** A time as a browser's field takes it, which is in the person's own zone. */
function localTime(time: string | undefined): string {
  const date = new Date(time ?? NaN);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 19);
}

const utcTime = (local: string | undefined): string | undefined => local && new Date(local).toISOString();

export function Filters({ filter }: { filter: Filter }): ReactNode {
  const { hub, detail } = useHub();
  const go = useGo();
  // Edits belong to the filter that they started from. A new form for each filter would lose the keyboard's focus.
  const applied = JSON.stringify(filter);
  const [edits, setEdits] = useState<{ from: string; values: Filter }>();
  const chosen: Filter =
    edits?.from === applied
      ? edits.values
      : { ...filter, since: localTime(filter.since), until: localTime(filter.until) };
  const choose = (name: string, value: string): void =>
    setEdits({ from: applied, values: { ...chosen, [name]: value } });
  const apply = (times: Filter): void => {
    const given = filterOf((name) => ({ ...chosen, ...times })[name]);
    setEdits(undefined);
    void refresh();
    go(pageHref(hub, 'changes', given));
  };

  const { endpoints = [], models = [] } = detail.live?.description ?? {};
  const properties = models.flatMap(({ name, properties: all }) => (!chosen.model || name === chosen.model ? all : []));
  const choices = [
    ['endpoint', 'Endpoint', endpoints],
    ['model', 'Model', models],
    ['property', 'Property', properties],
  ] as const;
  const field = (name: string, label: string, more?: { type: string; step: number }): ReactNode => (
    <Field label={label} value={chosen[name] ?? ''} onChange={(event) => choose(name, event.target.value)} {...more} />
  );
  return (
    <form
      role="search"
      className="row bottom filters"
      onSubmit={(event) => {
        event.preventDefault();
        apply({ since: utcTime(chosen.since), until: utcTime(chosen.until) });
      }}
    >
      {field('since', 'Since', { type: 'datetime-local', step: 1 })}
      {field('until', 'Until', { type: 'datetime-local', step: 1 })}
      {choices.map(([name, label, items]) => (
        <Choice
          key={name}
          label={label}
          value={chosen[name] ?? ''}
          options={[...new Set(items.map((item) => item.name))]}
          other="All"
          onChange={(value) => choose(name, value)}
        />
      ))}
      {field('run', 'Run')}
      <button className="primary">Filter</button>
      {RECENT.map(([label, ms]) => (
        <button
          key={label}
          type="button"
          onClick={() => apply({ since: new Date(Date.now() - ms).toISOString(), until: undefined })}
        >
          {label}
        </button>
      ))}
    </form>
  );
}
