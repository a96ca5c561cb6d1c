import { useState, type ReactNode } from 'react';
import { pageHref, useGo } from '../shell/address';
import { useHub } from '../shell/context';
import { Choice, Field, fieldOf } from '../ui/fields';
import { refresh } from '../ui/use-load';

const FILTERS = ['since', 'until', 'endpoint', 'model', 'property', 'run'];
const MINUTE_MS = 60_000;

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

export function Filters({ filter }: { filter: Filter }): ReactNode {
  const { hub, detail } = useHub();
  const go = useGo();
  const [chosen, setChosen] = useState(filter);
  const { endpoints = [], models = [] } = detail.live?.description ?? {};
  const properties = models.flatMap(({ name, properties: all }) => (!chosen.model || name === chosen.model ? all : []));
  const choices = [
    ['endpoint', 'Endpoint', endpoints],
    ['model', 'Model', models],
    ['property', 'Property', properties],
  ] as const;
  const submit = (form: FormData): void => {
    const timeOf = (name: string): string => fieldOf(form, name) && new Date(fieldOf(form, name)).toISOString();
    const given: Filter = { ...chosen, since: timeOf('since'), until: timeOf('until'), run: fieldOf(form, 'run') };
    void refresh();
    go(
      pageHref(
        hub,
        'changes',
        filterOf((name) => given[name]),
      ),
    );
  };
  return (
    <form
      role="search"
      className="row bottom filters"
      onSubmit={(event) => {
        event.preventDefault();
        submit(new FormData(event.currentTarget));
      }}
    >
      <Field label="Since" name="since" type="datetime-local" step={1} defaultValue={localTime(filter.since)} />
      <Field label="Until" name="until" type="datetime-local" step={1} defaultValue={localTime(filter.until)} />
      {choices.map(([name, label, items]) => (
        <Choice
          key={name}
          label={label}
          value={chosen[name] ?? ''}
          options={[...new Set(items.map((item) => item.name))]}
          other="All"
          onChange={(value) => setChosen({ ...chosen, [name]: value })}
        />
      ))}
      <Field label="Run" name="run" defaultValue={filter.run} />
      <button className="primary">Filter</button>
    </form>
  );
}
