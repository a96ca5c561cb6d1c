import type { Value, Values } from '../values/types';
import type { Change } from './changes';
import type { Step } from './step';
import type { Entity, HistoryEvent, StoredValue } from './types';

/** An event's texts are cut to this length. */
export const LONGEST_TEXT = 200;

/** What one save added to an entity's history: its events, for people to read, and the exact changes. */
export interface Revision {
  entity: string;
  /** The entity's `rev` after that save. */
  rev: number;
  events: HistoryEvent[];
  changes: Change[];
  /** It holds the events from before the upgrade to format 2. Their changes were not recorded. */
  isMigrated?: true;
}

export function addHistory(step: Step, entity: Entity, event: Omit<HistoryEvent, 'at' | 'workflow'>): void {
  entity.history.push({
    ...event,
    at: step.now,
    values: event.values && shortened(event.values),
    workflow: step.workflow,
  });
}

/** The value as an event holds it. */
export const shortValue = (value: Value): Value =>
  typeof value === 'string' && value.length > LONGEST_TEXT ? `${value.slice(0, LONGEST_TEXT)}…` : value;

function shortened(values: Values): Values {
  const short: Values = {};
  for (const [name, value] of Object.entries(values)) short[name] = shortValue(value);
  return short;
}

/** Leaves out every value that came from one of the endpoints. That something happened stays on record. */
export function withoutValuesFrom<Past extends Pick<Revision, 'events' | 'changes'>>(
  past: Past,
  endpoints: Set<string>,
): Past {
  if (endpoints.size === 0) return past;
  const isKept = (source?: { endpoint?: string }): boolean => !endpoints.has(source?.endpoint ?? '');
  // The event of an undo or a conflict names no endpoint, so the changes beside it show where its values came from.
  const isUntouched = past.changes.every(({ values }) => values.every((one) => isKept(one.old) && isKept(one.new)));
  const keepsValues = (event: HistoryEvent): boolean => (event.endpoint === undefined ? isUntouched : isKept(event));
  return {
    ...past,
    events: past.events.map((event) => (keepsValues(event) ? event : { ...event, values: undefined })),
    changes: past.changes.map((change) => keepingValues(change, isKept)),
  };
}

/** What is left of a revision once these entities are erased. A merge may have brought their values into another entity. */
export function withoutEntities(revision: Revision, erased: Set<string>): Revision {
  const { entity, rev, events, changes } = revision;
  if (erased.has(entity)) return { entity, rev, events: [], changes: [] };
  const isKept = (value?: StoredValue): boolean => !value?.mergedFrom?.some((id) => erased.has(id));
  if (changes.every(({ values }) => values.every((one) => isKept(one.old) && isKept(one.new)))) return revision;
  return {
    ...revision,
    events: events.map((event) => ({ ...event, values: undefined })),
    changes: changes.map((change) => keepingValues(change, isKept)),
  };
}

/** An event does not say which system a value came from. */
export type ValueTest = (property: string, value: { value: Value; system?: string }) => boolean;

export function withoutValues(revision: Revision, isGone: ValueTest): Revision {
  const kept = (values: Values): Values =>
    Object.fromEntries(Object.entries(values).filter(([property, value]) => !isGone(property, { value })));
  return {
    ...revision,
    events: revision.events.map((event) => ({ ...event, values: event.values && kept(event.values) })),
    changes: revision.changes.map((change) => keepingValues(change, (side, name) => !side || !isGone(name, side))),
  };
}

function keepingValues(change: Change, isKept: (value: StoredValue | undefined, property: string) => boolean): Change {
  const values = change.values
    .filter((value) => isKept(value.new, value.property))
    .map((value) => (isKept(value.old, value.property) ? value : { ...value, old: undefined }));
  return { ...change, values };
}
