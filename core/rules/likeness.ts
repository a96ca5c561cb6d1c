import { observationOf } from '../entity/links';
import type { Link, Observation } from '../entity/types';
import type { Channel } from '../hub/channel';
import type { Model, Property } from '../hub/types';
import type { Reading } from '../maps/reading';
import { instantToMillis } from '../values/calendar';
import { matchText } from '../values/resemble';
import type { Value, Values } from '../values/types';
import { lastSeen } from './last-seen';
import { digestOfRecord, type ResolvedRecord } from './resolved-record';

/** Says whether two readings of a key are of the same thing. */

/** A name or an email address says more about who a record is than a status does, and a number says less. */
const WEIGHTS = { identifying: 4, text: 1, other: 0.25 };

export const isEmpty = (value: Value | undefined): boolean => value === undefined || value === null || value === '';

export const isText = (property: Property): boolean => property.kind === 'value' && property.type === 'string';

export interface Likeness {
  /** From 0 to 1, over the properties that both readings fill. It is undefined if there are none. */
  share?: number;
  differing: Property[];
}

export function likenessOf(model: Model, before: Values, after: Values): Likeness {
  const compared = model.properties.filter(
    ({ kind, name }) => kind !== 'children' && !isEmpty(before[name]) && !isEmpty(after[name]),
  );
  // A model's first text is nearly always the thing's name or number.
  const first = compared.find(isText);
  const weightOf = (property: Property): number => {
    if (model.match.flat().includes(property.name)) return WEIGHTS.identifying;
    if (!isText(property)) return WEIGHTS.other;
    return property === first || String(before[property.name]).includes('@') ? WEIGHTS.identifying : WEIGHTS.text;
  };
  const total = (properties: Property[]): number => properties.reduce((sum, one) => sum + weightOf(one), 0);
  const differing = compared.filter(({ name }) => !areAlike(before[name], after[name]));
  return { share: compared.length > 0 ? 1 - total(differing) / total(compared) : undefined, differing };
}

/** Case does not count, and neither do words that were added at the end. */
function areAlike(one: Value | undefined, other: Value | undefined): boolean {
  const [first, second] = [`${matchText(one) ?? ''} `, `${matchText(other) ?? ''} `];
  return first.startsWith(second) || second.startsWith(first);
}

/** A system may give the same time with a fraction of a second in one place and without it in another. */
export function hasNewCreatedAt({ createdAt }: Observation, reading: Pick<Reading, 'createdAt'>): boolean {
  if (createdAt === undefined || reading.createdAt === undefined) return false;
  return Math.abs(instantToMillis(createdAt) - instantToMillis(reading.createdAt)) >= 1000;
}

/** Says whether a record is the one that its key named before it was deleted. A database may give the key to another. */
export function isSameThing(
  channel: Channel,
  link: Link,
  reading: Pick<Reading, 'createdAt'>,
  resolved: ResolvedRecord,
): boolean {
  const observation = observationOf(link, channel.publisher.id);
  if (!observation) return true;
  const { share } = likenessOf(channel.space.model, lastSeen(observation, resolved.values), resolved.values);
  const isUnchanged = share === undefined ? observation.digest === digestOfRecord(channel, resolved) : share === 1;
  if (isUnchanged) return true;
  if (hasNewCreatedAt(observation, reading)) return false;
  if (observation.createdAt !== undefined && reading.createdAt !== undefined) return true;
  // An earlier release kept only the whole record's digest for `skipIndex`.
  return share === undefined ? observation.digest === undefined : share >= 0.5;
}
