import type { SourceRecord, Target } from '../connector/connection';
import { deliveryTo } from '../entity/deliveries';
import type { Delivery } from '../entity/delivery';
import { childrenIn, isLive, type Neighbours } from '../entity/entity';
import { isDisputed, liveLink, observationOf, writableLink } from '../entity/links';
import type { Entity, Link } from '../entity/types';
import { holds } from '../expressions/evaluate';
import { readBackChannel, type Channel, type ListChannel } from '../hub/channel';
import { endpointById } from '../hub/topology';
import type { Hub, Subscriber } from '../hub/types';
import { readRecord } from '../maps/read-record';
import { RecordError } from '../maps/reading';
import { chooseWrite, parentOf, type Choice } from '../rules/choose-write';
import { hasSpelling } from '../rules/field-spelling';
import { isActive, isFilteredOut } from '../rules/filtered-out';
import type { RenderedField } from '../rules/render';
import { isPropertyUnsent, lastSentOf } from '../rules/unsent-changes';
import { getField } from '../values/fields';
import { stringifyJson } from '../values/json';
import type { Json, Value, Values } from '../values/types';
import { wasEchoed } from './echo';
import { isSameField } from './same';
import { isAsWritten, updatableFields } from './written';

/** Compares one entity with its record in a subscriber's system. */

export interface Examiner {
  hub: Hub;
  neighbours: Neighbours;
  subscriber: Subscriber;
  /** A deploy has changed the subscriber, and its entities are yet to be made due. */
  awaitsBackfill: boolean;
}

/** What the record should hold. Fields whose change is still on its way are left out. */
export interface Expectation {
  entity: Entity;
  link: Link;
  target: Target;
  fields: RenderedField[];
  /** False where the subscriber would not update the record, so that no field is expected. */
  isUpdated: boolean;
  /** The entity has stopped passing the filter, and its record was not removed. */
  isStale: boolean;
}

export interface Difference {
  /** `uncertain` means that the system itself may have changed the hub's value in this way. */
  kind: 'missing' | 'different' | 'unread' | 'stale' | 'uncertain';
  field: string | null;
  expected: Json;
  found: Json;
  /** The field is read back, so its value is someone's edit, to be merged. */
  isEdit?: boolean;
}

const MIRROR_DELETED = 'IsDeleted';

/** A warehouse keeps every value whole, but for a time beyond microseconds or a number beyond 30 places. */
const FINER_THAN_A_WAREHOUSE = /:\d\d\.\d{6}0*[1-9]|\.\d{31}/;

const NO_DELIVERY: Delivery = {
  endpoint: '',
  status: { state: 'due' },
  serial: 0,
  changes: 0,
  version: 0,
  lane: '',
  since: 0,
  latest: 0,
};

async function unlessUnfit<Result>(work: Promise<Result>): Promise<Result | undefined> {
  return work.catch((error: unknown) => {
    if (error instanceof RecordError) return undefined;
    throw error;
  });
}

/** What the subscriber would do if the entity changed now. */
export function choiceFor(examiner: Omit<Examiner, 'awaitsBackfill'>, entity: Entity): Promise<Choice> {
  return unlessUnfit(chooseWrite({ ...examiner, isFamilyWork: false }, entity, NO_DELIVERY));
}

/** Undefined where the system need not have a record, or a write to it is open. */
export async function expectationOf(examiner: Examiner, entity: Entity): Promise<Expectation | undefined> {
  const { hub, neighbours, subscriber } = examiner;
  const link = liveLink(entity, subscriber.space.id);
  const delivery = deliveryTo(entity, subscriber.id);
  const isKept = isLive(entity) || (subscriber.subscribing.writes === 'mirror' && entity.published);
  if (!link?.key || !isKept || delivery?.write || delivery?.compensation !== undefined) return undefined;

  const parent = parentOf(examiner, entity);
  const parentKey = parent && writableLink(parent, endpointById(hub, subscriber.parent ?? '')?.space.id ?? '')?.key;
  const choice = isLive(entity) ? await choiceFor(examiner, entity) : undefined;
  const isUpdated = choice !== undefined && !('isFilteredOut' in choice);
  const fields = isUpdated ? await updatableFields(hub, neighbours, subscriber, entity) : [];
  const isBehind = delivery !== undefined || examiner.awaitsBackfill;
  const mayBeStale = isLive(entity) && !isUpdated && !isBehind && isActive(link);
  const isStale = mayBeStale && (await unlessUnfit(isFilteredOut(examiner, entity, link))) === true;
  const channel = readBackChannel(hub, subscriber);
  const isSettled = (field: RenderedField): boolean => {
    const property = followedProperty(channel, field);
    if (!channel || property === undefined)
      // A computed field, such as the current time, can differ from what was written although no change is pending.
      return isAsWritten(subscriber, link, field) || (!isBehind && field.entry.kind === 'value');
    const isOpen = (name: string): boolean =>
      isDisputed(entity, link, name) || (isBehind && isPropertyUnsent(hub, neighbours, channel, entity, link, name));
    return !channel.followed.get(field.entry)?.some(isOpen);
  };
  return { entity, link, target: { key: link.key, parentKey }, fields: fields.filter(isSettled), isUpdated, isStale };
}

/**
 * Returns the first two-way property that the field holds. An expression with other inputs has none, and is judged by
 * its digest.
 */
function followedProperty(channel: Channel | undefined, { entry, hasOtherInputs }: RenderedField): string | undefined {
  return entry.kind === 'expression' && hasOtherInputs ? undefined : channel?.followed.get(entry)?.[0];
}

/** Whether the system has shown every value of a two-way list's items just as it was sent. */
function isKeptWhole(neighbours: Neighbours, parent: Entity, list: ListChannel): boolean {
  return childrenIn(neighbours, parent, list).every((child) => {
    const link = liveLink(child, list.space.id);
    if (!link) return true;
    const seen = observationOf(link, list.publisher.id)?.seen ?? {};
    const isSame = ([name, sent]: [string, Value]): boolean => list.lists.has(name) || (seen[name] ?? null) === sent;
    const isWhole = !link.settling?.length && Object.entries(link.sent ?? {}).every(isSame);
    return isWhole && [...list.lists.values()].every((nested) => isKeptWhole(neighbours, child, nested));
  });
}

/** Whether it was the system that cut, rounded or re-cased the value. Undefined where the hub cannot tell. */
function isMadeBySystem(
  { hub, neighbours, subscriber }: Examiner,
  { entity, link }: Expectation,
  field: RenderedField,
  found: Json,
): boolean | undefined {
  if (subscriber.subscribing.writes === 'mirror')
    return FINER_THAN_A_WAREHOUSE.test(stringifyJson(field.value)) ? undefined : false;
  const channel = readBackChannel(hub, subscriber);
  const property = followedProperty(channel, field);
  if (property === undefined)
    return isAsWritten(subscriber, link, field) ? wasEchoed(subscriber, link, field.entry, found) : undefined;
  // The hub has already seen how the system stored a two-way value, unless the system may still rewrite it.
  const list = channel?.lists.get(property);
  return link.settling?.includes(property) || (list && !isKeptWhole(neighbours, entity, list)) ? undefined : false;
}

export async function differencesOf(
  examiner: Examiner,
  expectation: Expectation,
  source: SourceRecord | null,
): Promise<Difference[]> {
  const { hub, subscriber } = examiner;
  const { link, fields } = expectation;
  const channel = readBackChannel(hub, subscriber);
  const deletedWhen = channel?.publisher.publishing.deletedWhen;
  if (!source || (deletedWhen !== undefined && (await unlessUnfit(holds(deletedWhen, source.record))))) {
    // Deleting a stale record mends it, and a source's deletions are judged from its publishing side.
    const isHarmless = expectation.isStale || subscriber.subscribing.onlyWritesBack;
    return isHarmless ? [] : [{ kind: 'missing', field: null, expected: null, found: null }];
  }
  if (expectation.isStale) return [{ kind: 'stale', field: null, expected: null, found: null }];

  const { timezone } = subscriber.system;
  const differences: Difference[] = [];
  let values: Values | undefined;
  for (const field of fields) {
    const { entry, value: expected } = field;
    const found = getField(source.record, entry.field) ?? null;
    const property = followedProperty(channel, field);
    if (isSameField(entry, expected, found, { timezone, isLenient: false })) continue;
    if (channel && property !== undefined && (entry.kind === 'value' || entry.kind === 'expression')) {
      values ??= (await unlessUnfit(readRecord(channel.publisher, source, 'update')))?.values ?? {};
      const [read, seen] = [values, observationOf(link, channel.publisher.id)?.seen ?? {}];
      const isAsSeen = ([name, value]: [string, Value]): boolean =>
        lastSentOf(channel, link, name) === value &&
        (read[name] ?? null) === (seen[name] ?? null) &&
        (found === null || name in read);
      if (Object.entries(field.sent).every(isAsSeen)) continue;
    }
    const resembles =
      isSameField(entry, expected, found, { timezone, isLenient: true }) ||
      hasSpelling(hub, subscriber, expectation.entity, entry.field, source.record);
    const isSystemsOwn = resembles && isMadeBySystem(examiner, expectation, field, found);
    if (isSystemsOwn) continue;
    const kind = isSystemsOwn === undefined ? 'uncertain' : 'different';
    differences.push({ kind, field: entry.field, expected, found, isEdit: property !== undefined });
  }

  const isDeleted = getField(source.record, MIRROR_DELETED) === true;
  const marked = link.written?.deleted;
  if (subscriber.subscribing.writes === 'mirror' && marked !== undefined && marked !== String(isDeleted))
    differences.push({ kind: 'different', field: MIRROR_DELETED, expected: !isDeleted, found: isDeleted });
  return differences;
}
