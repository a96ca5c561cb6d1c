import { isPlaceholder } from '../entity/entity';
import { SAVE_ORDER } from '../entity/entity-set';
import { addHistory } from '../entity/history';
import { linkByKey, liveLink, observationOf, observe, releaseKey } from '../entity/links';
import { isLeaving } from '../entity/merged';
import type { Entity, Link } from '../entity/types';
import { leadsToHub } from '../hub/between-hubs';
import type { Channel } from '../hub/channel';
import { endpointById } from '../hub/topology';
import type { Reading } from '../maps/reading';
import type { Key } from '../values/types';
import { applyRecord, differingExtraKeys, noteExtraKeys, noteTimes, type ApplyContext } from './apply-record';
import { releaseChildKeys } from './child-keys';
import { reviveEntity } from './deletion';
import { freshnessOf, newestListing, outdates, appliesWithoutRecord } from './freshness';
import { identify, type UnknownRecord } from './identify';
import { absorbNew, replaceKey, takeKey } from './identity';
import { isSameThing } from './likeness';
import { areChildrenMoving } from './merged-children';
import { noteUnreadWrite } from './own-write';
import { refusalOf } from './refusal';
import { digestOfRecord, isRecordChanged, type ResolvedRecord } from './resolved-record';
import { followMerges, followUnmerge, noteEarlierMerge } from './system-merges';
import { createsInTheWay, type BlockingCreate, type UnsettledCreate } from './unsettled-creates';
import { watchItems } from './watch-items';

/** Decides what becomes of one record that a publisher has read. */

/** The result of a read by key, which was made while the record's link was at this turn. */
export interface Check {
  turn: number;
  found: boolean;
  /** The record that was found is the same as the one in the list. */
  isAsListed?: boolean;
  /** Why the system would not say whether it has the record. */
  refusal?: string;
}

export interface Arrived {
  key: Key;
  via: 'poll' | 'push';
  checked?: Check;
  /** The open creates that the record was postponed for. */
  behind?: BlockingCreate[];
  /** Its change may be part of an accident, so it must not be merged now. */
  isSuspect?: boolean;
  /** A digest of the whole record, unmapped fields included. */
  fingerprint(): string;
}

export type TakeResult =
  | { is: 'unchanged' | 'published' }
  /** The deletion is left for the end of the run, where all deletions are counted together. */
  | { is: 'deferred' }
  | { is: 'suspect' }
  | { is: 'check'; turn: number }
  | { is: 'postponed'; behind?: BlockingCreate[] }
  | { is: 'rejected'; message: string }
  | { is: 'ambiguous'; message: string; candidates: string[] };

export interface Reader extends ApplyContext {
  channel: Channel;
  canCheck: boolean;
  creates: UnsettledCreate[];
}

const UNCHANGED: TakeResult = { is: 'unchanged' };

/** While a write to the record is open, the hub cannot tell its own write from someone's edit in what it reads. */
export function isBeingWritten({ step, channel }: Reader, entity: Entity): boolean {
  return entity.deliveries.some(
    ({ endpoint, write, reserved }) =>
      (write ?? reserved) !== undefined && endpointById(step.hub, endpoint)?.space === channel.space,
  );
}

export function takeRecord(reader: Reader, record: Arrived & UnknownRecord): TakeResult {
  const { set, channel } = reader;
  const entity = set.byKey(channel.space.id, record.key.text);
  const link = entity && linkByKey(entity, channel.space.id, record.key.text);
  if (entity && !link) return { is: 'postponed' };
  if (
    record.checked?.found === false &&
    !appliesWithoutRecord(record.via, link, observationOf(link, channel.publisher.id))
  ) {
    const { refusal } = record.checked;
    return refusal === undefined ? UNCHANGED : { is: 'rejected', message: refusal };
  }
  const isOnlyNamed = entity !== undefined && isPlaceholder(entity) && entity.links.length === 1;
  return entity && link && !isOnlyNamed ? takeKnown(reader, record, entity, link) : takeUnknown(reader, record);
}

function takeKnown(reader: Reader, record: Arrived & UnknownRecord, entity: Entity, link: Link): TakeResult {
  const { step, set, channel } = reader;
  const { reading, resolved, via, checked } = record;
  const { id: endpoint, publishing } = channel.publisher;
  const isLiveInHub = leadsToHub(channel.publisher) && !reading.mergedInto;
  if (isLiveInHub && isLeaving(set, entity)) return { is: 'postponed' };
  if (isLiveInHub && link.ended === 'merged') {
    // The page may have been read before the merge.
    if (!checked) return { is: 'check', turn: link.turn };
    return followUnmerge(reader, entity, link) ? takeRecord(reader, record) : { is: 'postponed' };
  }
  if (link.ended === 'merged' || (entity.absorbedBy !== undefined && !entity.published)) return UNCHANGED;
  if (followMerges(reader, entity, link, reading)) return { is: 'published' };
  // A duplicate that has just taken the place of its entity's record is read as that record from now on.
  if (!entity.links.includes(link)) return takeRecord(reader, record);

  const observation = observationOf(link, endpoint);
  const differs =
    isRecordChanged(set, channel, entity, link, resolved) || differingExtraKeys(observation, reading).length > 0;
  const { modifiedAt } = reading;
  const storedAt = observation?.modifiedAt;
  const isNewer =
    modifiedAt !== undefined && modifiedAt !== storedAt && !(storedAt && outdates(storedAt, modifiedAt, step.now));
  const lingers = link.deletion?.lingering;
  const isBack = link.ended === 'deleted' && (lingers === undefined || isNewer || hasMoved(lingers, record, differs));
  const mayUpdate = publishing.operations.includes('update');
  const isUnlocked = observation?.status === 'indexed' && !publishing.indexOnly;
  const isReleased = observation?.status === 'withheld' && publishing.operations.includes('create');
  const isAgain = !publishing.changeTracking && link.ended === undefined && observation?.status === 'published';
  const isWanted = observation ? (differs && mayUpdate) || isUnlocked || isReleased : true;

  if (!(link.ended === 'deleted' ? isBack : isWanted)) {
    if (isBeingWritten(reader, entity) || !observation) return UNCHANGED;
    const isRepeat = via === 'push' && !isNewer && reading.modifiedAt !== undefined;
    if (entity.deleted?.undo !== undefined) return UNCHANGED;
    if (isAgain && mayUpdate && !isRepeat && !(link.written && channel.subscriber)) {
      return publish({ ...reader, whole: true }, record, entity, link);
    }
    if (isNewer && !differs) {
      noteTimes(observation, reading);
      set.touch(entity);
    }
    return UNCHANGED;
  }

  if (channel.subscriber && isBeingWritten(reader, entity)) return { is: 'postponed' };
  if (areChildrenMoving(set, channel, entity)) return { is: 'postponed' };
  if (checked && checked.turn !== link.turn && reader.canCheck) return { is: 'check', turn: link.turn };
  const listedAt = newestListing(set, channel, entity);
  const evidence = { via, modifiedAt: reading.modifiedAt, link, observation, listedAt, canCheck: reader.canCheck };
  const freshness = checked
    ? 'accept'
    : freshnessOf({ ...evidence, isTwoWay: channel.subscriber !== undefined, now: step.now });
  if (freshness === 'check') return { is: 'check', turn: link.turn };
  if (freshness === 'overtaken') {
    if (via === 'poll') return UNCHANGED;
    addHistory(step, entity, { event: 'overtaken', endpoint, values: reading.values });
    set.touch(entity);
    return UNCHANGED;
  }

  // An event may hold only what has changed, so the record is read before an absent field empties anything.
  const mayBePartial = via === 'push' && reading.absent?.some((name) => (observation?.seen[name] ?? null) !== null);
  if (mayBePartial && !checked && reader.canCheck) return { is: 'check', turn: link.turn };

  const isReused =
    link.ended === 'replaced' ||
    (link.ended === 'deleted' &&
      (liveLink(entity, link.space) !== undefined || !isSameThing(channel, link, reading, resolved)));
  if (isReused || (link.ended === 'deleted' && !entity.published)) {
    if (link.ended === 'deleted') releaseChildKeys(set, channel, entity, record.key);
    releaseKey(entity, link);
    set.touch(entity, SAVE_ORDER.releasesKey);
    // Only the deletion of this key was known. The entity becomes a placeholder again, so that references to it still
    // resolve.
    if (!entity.published && entity.links.length === 0) {
      delete entity.deleted;
      takeKey(step, set, entity, channel.space, record.key);
    }
    return takeUnknown(reader, record);
  }
  if (record.isSuspect) return { is: 'suspect' };
  return publish({ ...reader, whole: !publishing.changeTracking }, record, entity, link);
}

/** A record that was still listed when it was deleted has returned only once it changes. */
function hasMoved(lingering: string, record: Arrived, differs: boolean): boolean {
  return differs || (lingering !== '' && lingering !== record.fingerprint());
}

function takeUnknown(reader: Reader, record: Arrived & UnknownRecord): TakeResult {
  const { step, set, channel } = reader;
  const { space, publisher } = channel;
  const behind = createsInTheWay(space.model, reader.creates, record);
  if (behind.length > 0) return { is: 'postponed', behind };
  const { mergedInto } = record.reading;
  if (mergedInto && mergedInto.text !== record.key.text) {
    noteEarlierMerge(reader, record.key, mergedInto);
    return UNCHANGED;
  }

  const identity = identify(step.hub, set, publisher, record);
  if (identity.is === 'ambiguous') return identity;
  const joined = identity.is === 'new' ? undefined : identity.entity;
  const refusal = refusalOf(set, channel, joined, undefined, record.resolved);
  if (refusal !== undefined) return { is: 'rejected', message: refusal };
  if (joined && channel.subscriber && isBeingWritten(reader, joined)) return { is: 'postponed' };
  if (record.isSuspect && !joined) return { is: 'suspect' };

  // An entity from another hub gets its counterpart's id, so that it is recognised if it also comes by another way.
  const id = leadsToHub(publisher) && !set.get(record.marker) ? record.marker : undefined;
  const entity =
    joined ?? (id === undefined ? set.byKey(space.id, record.key.text) : undefined) ?? set.create(space, id);
  if (identity.is === 'new') entity.locks = identity.locks;
  else addHistory(step, entity, { event: 'linked', endpoint: publisher.id, message: identity.reasons });
  if (record.answer === 'create' && record.candidates) (entity.apartFrom ??= []).push(...record.candidates);
  const isRekeyed = identity.is === 'new-key' || identity.is === 'merged';
  const link = isRekeyed
    ? replaceKey(step, set, entity, space, record.key, identity.is === 'merged' ? 'merged' : 'replaced')
    : (linkByKey(entity, space.id, record.key.text) ?? takeKey(step, set, entity, space, record.key));
  set.touch(entity);
  followMerges(reader, entity, link, record.reading);
  const result = publish(reader, record, entity, link);
  if (identity.is === 'new' && identity.duplicateOf) {
    // A record that is withheld gives no values, but is a duplicate all the same.
    entity.published = true;
    absorbNew(step, set, entity, identity.duplicateOf);
  }
  return result;
}

function publish(reader: Reader, record: Arrived & UnknownRecord, entity: Entity, link: Link): TakeResult {
  const { step, set, channel } = reader;
  const { reading, resolved } = record;
  const { id: endpoint, publishing } = channel.publisher;
  const isKnown = link.written !== undefined || observationOf(link, endpoint) !== undefined;
  const refusal = refusalOf(set, channel, entity, link, resolved);
  if (refusal !== undefined) return { is: 'rejected', message: refusal };
  if (!isKnown && !publishing.operations.includes('create')) return withhold(reader, entity, link, reading, resolved);

  if (link.ended === 'deleted') {
    takeKey(step, set, entity, channel.space, record.key);
    if (link.deletion) link.deletion = { digest: link.deletion.digest };
  }
  const returns = entity.deleted?.space === link.space && !entity.deleted.withParent && link.ended === undefined;
  if (returns) reviveEntity(step, entity, { endpoint, system: link.system });
  noteUnreadWrite(step, set, { channel, entity, link }, resolved);
  const published = applyRecord(reader, { channel, entity, link }, reading, resolved);
  const observation = observe(link, endpoint);
  if (record.via === 'push' && record.checked?.found !== true) observation.pushed = true;
  else delete observation.pushed;
  if (record.checked?.found && !record.checked.isAsListed) observation.isAhead = true;
  else delete observation.isAhead;
  return published || returns ? { is: 'published' } : UNCHANGED;
}

/** A record that the publisher may not publish is linked all the same. */
function withhold(
  { step, set, channel }: Reader,
  entity: Entity,
  link: Link,
  reading: Reading,
  resolved: ResolvedRecord,
): TakeResult {
  const announceItems = watchItems(step, entity, channel);
  const observation = observe(link, channel.publisher.id);
  observation.status = 'withheld';
  observation.seen = { ...resolved.values };
  observation.digest = Object.keys(resolved.lists).length > 0 ? digestOfRecord(channel, resolved) : undefined;
  noteTimes(observation, reading);
  noteExtraKeys(observation, reading);
  announceItems();
  set.touch(entity);
  return UNCHANGED;
}
