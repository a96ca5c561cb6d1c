import { announceChange, deliveryTo, markDue } from '../entity/deliveries';
import { isLive, isLiveChild, plainValues, referenceOf } from '../entity/entity';
import { SAVE_ORDER, type EntitySet } from '../entity/entity-set';
import { addHistory } from '../entity/history';
import { itemPrefix, linkByKey, liveLink, observe, writableLink } from '../entity/links';
import { wasMerged } from '../entity/merged';
import type { Step } from '../entity/step';
import { encodeKey } from '../entity/tags';
import type { Entity, Link, Observation } from '../entity/types';
import type { Channel, ListChannel } from '../hub/channel';
import type { Reading } from '../maps/reading';
import { instantFromMillis } from '../values/time';
import type { Instant } from '../values/types';
import { releaseReusedKeys } from './child-keys';
import { deleteEntity, reviveEntity } from './deletion';
import { takeKey } from './identity';
import { withoutLeftovers } from './leftover-items';
import { hasUnsentChanges } from './unsent-changes';
import { mergeValues } from './merge';
import { noteMatchedItem, shareChild, survivorOfItem } from './merged-children';
import { passOnEdits, showDuplicate } from './merged-values';
import { pairChildren } from './pair-children';
import { followMergedTargets, noteNamedTargets, watchJoined } from './provenance';
import {
  childrenListedBy,
  digestOfContents,
  digestOfItems,
  digestOfMembers,
  digestOfRecord,
  isListChanged,
  isRecordChanged,
  namesFormerKey,
  type ResolvedRecord,
} from './resolved-record';
import { takesFrom } from './view';
import { watchItems } from './watch-items';

/** Merges an accepted record and its nested children into their entities, and makes the resulting deliveries due. */

export interface ApplyContext {
  step: Step;
  set: EntitySet;
  /** Collects the entities that changed, whose Related Data is then to be gathered. */
  changed: Set<Entity>;
  /** Publish it even if nothing differs, and have subscribers write every field. */
  whole?: boolean;
}

interface MergeTarget {
  channel: Channel;
  entity: Entity;
  link: Link;
  at: Instant;
  /** The record's own modification time, if it has one. */
  modifiedAt?: Instant;
  depth: number;
  /** The parent is not stored yet, and will be due as a whole once it is. */
  parentIsNew: boolean;
  /** The entities that its record has absorbed, whose children are now its own. */
  absorbed?: Entity[];
}

/** Says whether the record was published. */
export function applyRecord(
  context: ApplyContext,
  { channel, entity, link }: Pick<MergeTarget, 'channel' | 'entity' | 'link'>,
  reading: Reading,
  resolved: ResolvedRecord,
): boolean {
  const { step, set } = context;
  const at = reading.modifiedAt ?? instantFromMillis(step.now);
  const absorbed = reading.formerKeys
    .flatMap(({ text }) => set.byKey(link.space, text) ?? [])
    .filter((candidate) => candidate.absorbedBy === entity.id);
  const into = { channel, entity, link, at, modifiedAt: reading.modifiedAt, depth: 0, parentIsNew: false, absorbed };
  const published =
    wasMerged(entity) && channel.lists.size > 0
      ? withoutLeftovers(step, set, into, resolved, (own) => applyResolved(context, into, own, reading))
      : applyResolved(context, into, resolved, reading);
  const observation = observe(link, channel.publisher.id);
  noteTimes(observation, reading);
  if (channel.publisher.publishing.skipIndex) observation.digest = digestOfRecord(channel, resolved);
  else delete observation.digest;
  const { subscriber } = channel;
  const isWrittenTo = subscriber && isLive(entity) && link === writableLink(entity, link.space);
  if (isWrittenTo) {
    const isBehind = hasUnsentChanges(step.hub, set, channel, entity, link) || namesFormerKey(set, channel, reading);
    const state = deliveryTo(entity, subscriber.id)?.status.state;
    // The system's own edit may have replaced the value that could not be written to it.
    const mayBeMoot = published && (state === 'waiting' || state === 'failed');
    const mayBeFilteredOut = published && subscriber.subscribing.whenFilteredOut === 'remove';
    if (isBehind || mayBeMoot || mayBeFilteredOut) markDue(step, entity, subscriber);
  }
  set.touch(entity);
  return published;
}

export function noteTimes(observation: Observation, reading: Pick<Reading, 'modifiedAt' | 'createdAt'>): void {
  observation.modifiedAt = reading.modifiedAt ?? observation.modifiedAt;
  observation.createdAt = reading.createdAt ?? observation.createdAt;
}

export function differingExtraKeys(observation: Observation | undefined, reading: Reading): [string, string | null][] {
  return Object.entries(reading.extraKeys).filter(
    ([name, value]) => (observation?.extraKeys?.[name] ?? null) !== value,
  );
}

export function noteExtraKeys(observation: Observation, reading: Reading): boolean {
  const differing = differingExtraKeys(observation, reading);
  if (differing.length === 0) return false;
  const all = Object.entries({ ...observation.extraKeys, ...Object.fromEntries(differing) });
  observation.extraKeys = Object.fromEntries(all.filter((pair): pair is [string, string] => pair[1] !== null));
  return true;
}

function applyResolved(context: ApplyContext, into: MergeTarget, resolved: ResolvedRecord, reading?: Reading): boolean {
  const { step, set } = context;
  const { channel, entity, link } = into;
  const { id: endpoint, publishing } = channel.publisher;
  const status = publishing.indexOnly ? 'indexed' : 'published';
  const announceItems = watchItems(step, entity, channel);
  const isUnread =
    link.written === undefined && !link.observations.some((observation) => observation.endpoint === endpoint);
  const observation = observe(link, endpoint);
  if (observation.status === 'withheld') observation.seen = {};
  const isFirst = isUnread || (observation.status !== undefined && observation.status !== status);
  const formerParents = referencesOf(entity, channel);

  link.key = resolved.key;
  link.ownKey = resolved.ownKey;
  link.turn += 1;
  followMergedTargets(set, into, resolved);
  const noteJoined = watchJoined(step.hub, into, isUnread, resolved);
  const merged = mergeValues({ step, channel, entity, link, at: into.at }, resolved);
  const { edits, taken } = merged;
  noteJoined(merged);
  noteNamedTargets(into, resolved, merged);
  passOnEdits(step, set, entity, link, taken);
  const keysChanged = reading !== undefined && noteExtraKeys(observation, reading);
  const changed = isFirst || keysChanged || Object.keys(edits).length > 0;
  const listsChanged = [...channel.lists].map(([name, list]) => applyList(context, into, list, resolved.lists[name]));

  if (changed || context.whole) {
    observation.status = status;
    entity.published = true;
    if (publishing.skipIndex) delete entity.isForgotten;
    if (isFirst || taken.length > 0) context.changed.add(entity);
    if (changed) addHistory(step, entity, { event: 'published', endpoint, values: edits });
    if (isLive(entity)) announce(context, into, formerParents);
  }
  announceItems();
  set.touch(entity, SAVE_ORDER.child(into.depth));
  return changed || context.whole === true || listsChanged.includes(true);
}

function announce(
  { step, whole }: ApplyContext,
  { channel, entity, parentIsNew }: MergeTarget,
  former: Record<string, string>,
): void {
  const source = { endpoint: channel.publisher.id, system: channel.space.system.id };
  const deliveries = announceChange(
    step,
    entity,
    ({ subscriber, by }) => !(parentIsNew && by === channel.by) && takesFrom(step.hub, subscriber, source),
    former,
  );
  for (const delivery of deliveries) {
    delivery.origin = source.endpoint;
    if (whole) delivery.whole = true;
  }
}

function referencesOf(entity: Entity, { space }: Channel): Record<string, string> {
  const references: Record<string, string> = {};
  for (const { kind, name } of space.model.properties) {
    const target = kind === 'reference' ? referenceOf(entity, name) : undefined;
    if (target !== undefined) references[name] = target;
  }
  return references;
}

function applyList(
  context: ApplyContext,
  parent: MergeTarget,
  list: ListChannel,
  items: ResolvedRecord[] | undefined,
): boolean {
  const { step, set } = context;
  const { name } = list.entry.property;
  const { seen } = observe(parent.link, list.publisher.id);
  if (!items || (!context.whole && !isListChanged(set, list, parent.entity, seen[name], items))) return false;

  if (parent.entity.absorbedBy !== undefined) {
    // The children belong to the survivor now. The edit stays in the duplicate record, and its problem shows.
    seen[name] = digestOfContents(items);
    showDuplicate(parent.link);
    return false;
  }

  releaseReusedKeys(set, list, items);
  const isTwoWay = parent.channel.contested.has(name);
  const source = { endpoint: list.publisher.id, system: list.space.system.id };
  const depth = parent.depth + 1;
  const { space } = parent.channel;
  const parents = [parent.entity, ...(parent.absorbed ?? [])];
  const existing = parents
    .flatMap((parent) => childrenListedBy(set, parent, list))
    .filter((child) => isLiveChild(parent.entity, child));
  // A child's key starts with its parent's, so it changes when that is replaced or merged.
  const formerPrefixes = parents
    .flatMap(({ links }) =>
      links.filter((link) => link.space === space.id && (link.ended === 'replaced' || link.ended === 'merged')),
    )
    .map(({ key }) => itemPrefix(space, key ?? { text: '' }));
  const unlinked = existing.filter((child) => {
    const key = liveLink(child, list.space.id)?.key;
    return !key || formerPrefixes.some((prefix) => key.text.startsWith(prefix));
  });
  const candidates = unlinked.map((entity) => ({ entity, values: plainValues(entity) }));
  const pairs = pairChildren(set, list.entry, items, candidates, 'equal');

  const isMerged = wasMerged(parent.entity);
  const record = isMerged && parent.link.key ? { record: encodeKey(space.id, parent.link.key.text) } : {};
  let changed = false;
  const listed = new Set<Entity>();
  for (const item of items) {
    const found = pairs.get(item) ?? set.byKey(list.space.id, item.key.text) ?? set.create(list.space);
    const entity = found.absorbedBy === undefined ? found : survivorOfItem(step, set, found, list.space.id, item.key);
    listed.add(entity);
    const known = linkByKey(entity, list.space.id, item.key.text);
    // A child that an undo deleted stays deleted until its own item changes.
    const isUndone = entity.deleted?.undo !== undefined && !entity.deleted.withParent && known && !known.ended;
    if (isUndone && !isRecordChanged(set, list, entity, known, item)) continue;
    const isShared = entity.published && !known && !liveLink(entity, list.space.id);
    const link = linkChild(step, set, list, entity, item);
    const { deleted } = entity;
    const returns =
      deleted && !parent.entity.deleted && (!isTwoWay || deleted.withParent || deleted.space === link.space);
    if (returns) reviveEntity(step, entity, source);
    const { at, modifiedAt } = parent;
    link.listedAt = modifiedAt;
    const parentIsNew = parent.entity.rev === 0;
    link.listedIn = parentIsNew && parent.link.key ? encodeKey(space.id, parent.link.key.text) : undefined;
    const into = { channel: list, entity, link, at, modifiedAt, depth, parentIsNew };
    const whole = { ...item, values: { ...item.values, [list.by]: parent.entity.id } };
    if (isShared) noteMatchedItem(step, parent, list, link);
    if (isShared && isMerged)
      shareChild(set, list, entity, link, { ...source, at, values: whole.values, via: parent.link.mergedFrom });
    // An unmerge must find which of the merged parents the child came with.
    const isNew = referenceOf(entity, list.by) !== parent.entity.id;
    const via = isMerged && (isNew ? parent.link.mergedFrom : entity.values[list.by]?.via);
    if (via) whole.via = { ...item.via, [list.by]: via };
    changed = applyResolved(context, into, whole) || returns === true || changed;
  }
  for (const child of existing.filter((entity) => !listed.has(entity))) {
    const link = liveLink(child, list.space.id);
    // A two-way system cannot have removed a child that has not reached it yet.
    if (isTwoWay && !link) continue;
    // An undo brought it back after this system had removed it.
    if (!link && child.returnedBy !== undefined) continue;
    if (link) Object.assign(link, { ended: 'deleted', listedAt: parent.modifiedAt });
    deleteEntity(step, child, { ...source, ...record, space: list.space.id });
    set.touch(child, SAVE_ORDER.child(depth));
    changed = true;
  }

  seen[name] = digestOfItems(items);
  parent.entity.values[name] ??= { ...source, value: true, at: parent.at };
  if (isTwoWay) (parent.link.sent ??= {})[name] = digestOfMembers([...listed].map(({ id }) => id));
  return changed;
}

/**
 * Returns the child's link for this item. If the hub wrote the child without learning a key, the link gets the item's
 * key.
 */
export function linkChild(step: Step, set: EntitySet, list: Channel, child: Entity, item: ResolvedRecord): Link {
  const known = linkByKey(child, list.space.id, item.key.text);
  if (known && known.ended === undefined) return known;
  const former = liveLink(child, list.space.id);
  child.links = child.links.filter((link) => link !== former);
  const link = takeKey(step, set, child, list.space, item.key);
  if (former) Object.assign(link, { observations: former.observations, sent: former.sent, written: former.written });
  if (former?.joined && !former.mergedFrom) link.joined = former.joined;
  return link;
}
