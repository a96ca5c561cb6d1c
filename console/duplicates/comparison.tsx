import { useEffect, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { get, hubPath } from '../api/client';
import type { ComparisonView, EntityView } from '../api/types';
import { EntityLink } from '../entities/entity-link';
import { propertiesOf, withoutChildren } from '../entities/properties';
import { PropertyValue } from '../entities/property-value';
import { useCanEdit, useHub } from '../shell/context';
import { count } from '../ui/format';
import { Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { announceError, clearError } from '../ui/toast';
import { useLoad } from '../ui/use-load';
import { Value } from '../ui/value';

/** Shows likely duplicates side by side, one case at a time. A single key gives the answer. */

export interface Case {
  id: string;
  model: string;
  /** Why they seem to be one. */
  reasons: ReactNode;
  /** A record that belongs to no entity yet. */
  record?: { id: string; label: string; values: Record<string, unknown> };
  entities: string[];
  /** The label of the answer that chooses an entity. */
  choice: string;
  choose: (chosen: EntityView, all: EntityView[]) => Promise<void>;
  keepApart: (all: EntityView[]) => Promise<void>;
}

const MOST_COMPARED = 9;

interface Compared {
  entities: EntityView[];
  likeness: ComparisonView;
}

async function compare(hub: string, one: Case | undefined, signal: AbortSignal): Promise<Compared> {
  const ids = one?.entities.slice(0, MOST_COMPARED) ?? [];
  if (ids.length === 0) return { entities: [], likeness: {} };
  const [entities, likeness] = await Promise.all([
    Promise.all(ids.map((id) => get<EntityView>(hubPath(hub, 'entities', id), signal))),
    get<ComparisonView>(hubPath(hub, 'comparison'), signal, { entity: ids, record: one?.record?.id }),
  ]);
  return { entities, likeness };
}

function Values({ one: { model, record }, entities, likeness }: { one: Case } & Compared): ReactNode {
  const properties = withoutChildren(propertiesOf(useHub().detail.live?.description, model));
  const headings = entities.map(({ id }, position) => (
    <>
      <kbd>{position + 1}</kbd> <EntityLink id={id} />
    </>
  ));
  return (
    <Table
      label="Side by side"
      keepsColumns
      columns={['property', ...(record ? [record.label] : []), ...headings]}
      items={properties}
      size={200}
    >
      {({ name }) => {
        const differs = likeness[name] === 'differs';
        const className = differs ? 'text warn tinted' : 'text';
        return (
          <>
            <th scope="row">
              {name} {differs && <small>differs</small>}
              {likeness[name] === 'respelled' && <small>other spelling</small>}
            </th>
            {record && (
              <td className={className}>
                <Value value={record.values[name]} />
              </td>
            )}
            {entities.map((entity, position) => (
              <td key={position} className={className}>
                <PropertyValue model={model} name={name} value={entity.values[name]} />
              </td>
            ))}
          </>
        );
      }}
    </Table>
  );
}

interface Props {
  label: string;
  /** Those that are not answered yet. */
  cases: Case[];
  onAnswered: (one: Case) => void;
}

export function Comparison({ label, cases, onAnswered }: Props): ReactNode {
  const { hub } = useHub();
  const canEdit = useCanEdit();
  const section = useRef<HTMLElement>(null);
  const [wanted, setWanted] = useState(0);
  const [isBusy, setBusy] = useState(false);
  const position = Math.min(wanted, cases.length - 1);
  const one = cases[position];
  const load = useLoad(['compared', hub, one?.id, one?.entities], (signal) => compare(hub, one, signal));
  useEffect(() => section.current?.focus(), []);
  useEffect(() => {
    if (document.activeElement === section.current) section.current?.scrollIntoView({ block: 'nearest' });
  }, [load.data]);
  if (!one) return null;

  const entities = load.data?.entities ?? [];
  const isMerged = !one.record && entities.length > 0 && new Set(entities.map(({ id }) => id)).size === 1;
  const answer = (request: () => Promise<void>) => (): void => {
    if (isBusy) return;
    setBusy(true);
    clearError();
    // The pressed button disappears with its case, so the section takes the focus and the keys go on working.
    section.current?.focus({ preventScroll: true });
    void request()
      .then(() => onAnswered(one), announceError)
      .finally(() => setBusy(false));
  };
  const answers: [key: string, label: string, act: () => void][] = [
    ...entities.map((entity, at): [string, string, () => void] => [
      String(at + 1),
      `${one.choice} ${entity.keys[0]?.system ?? ''} ${entity.keys[0]?.key ?? ''}`,
      answer(() => one.choose(entity, entities)),
    ]),
    ['N', 'Not the same', answer(() => one.keepApart(entities))],
  ];
  const moves: typeof answers = [
    ['K', 'Previous', () => setWanted(Math.max(0, position - 1))],
    ['J', 'Next', () => setWanted(position + 1)],
  ];
  const actions = [...(canEdit && entities.length > 0 && !isMerged ? answers : []), ...moves];
  const onKeyDown = ({ key, repeat, ctrlKey, metaKey, altKey }: KeyboardEvent): void => {
    if (!(repeat || ctrlKey || metaKey || altKey)) actions.find(([name]) => name === key.toUpperCase())?.[2]();
  };
  return (
    <section
      ref={section}
      className="card stack tight comparison"
      aria-label={label}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <h2>
        {label}{' '}
        <small aria-live="polite">
          {count(position + 1)} of {count(cases.length)}
        </small>
      </h2>
      <p className="text">{isMerged ? 'These are one entity by now.' : one.reasons}</p>
      <Loaded load={load}>{(compared) => <Values one={one} {...compared} />}</Loaded>
      <div className="row">
        {actions.map(([key, text, act]) => (
          <button key={key} aria-keyshortcuts={key} aria-disabled={isBusy || undefined} onClick={act}>
            <kbd aria-hidden>{key}</kbd> {text}
          </button>
        ))}
      </div>
    </section>
  );
}
