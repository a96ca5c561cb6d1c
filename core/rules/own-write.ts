import type { WrittenState } from '../entity/delivery';
import { childrenIn } from '../entity/entity';
import { SAVE_ORDER, type EntitySet } from '../entity/entity-set';
import { addLink, linkByKey, liveLink, observationOf, observe } from '../entity/links';
import { wasMerged } from '../entity/merged';
import type { Step } from '../entity/step';
import type { Entity, Link } from '../entity/types';
import type { Channel, ListChannel } from '../hub/channel';
import { linkChild } from './apply-record';
import { readsAsWritten } from './as-written';
import { noteItems, switchItemLinks } from './item-links';
import { areUnlinked, pairChildren, type Candidate } from './pair-children';
import { digestOfItems, digestOfMembers, type ResolvedRecord } from './resolved-record';

/** Tells the hub's own write from an edit, in what a two-way system holds afterwards. */

export interface OwnWrite {
  step: Step;
  set: EntitySet;
  /** The record came in the write's response, so all of its values are the system's version of the write. */
  isResponse: boolean;
}

interface Written {
  channel: Channel;
  entity: Entity;
  link: Link;
  state: WrittenState;
}

/** Says whether the record includes every property that was written. */
export function covers(resolved: ResolvedRecord, { sent, lists = {} }: WrittenState): boolean {
  const hasValues = Object.entries(sent).every(([name, value]) => value === null || name in resolved.values);
  return hasValues && Object.keys(lists).every((name) => name in resolved.lists);
}

/**
 * Returns the part of a write in doubt that the record shows, if any. The rest does not count as written, because
 * someone else may have made the same change to one field.
 */
export function landedPart(
  set: EntitySet,
  { channel, link, state }: Written,
  resolved: ResolvedRecord,
): WrittenState | undefined {
  const seen = observationOf(link, channel.publisher.id)?.seen ?? {};
  const part: WrittenState = { sent: {}, fields: state.fields, lists: undefined };
  for (const property of channel.space.model.properties) {
    const { name } = property;
    const [found, written] = [resolved.values[name], state.sent[name]];
    if (found === undefined || written === undefined || found === (seen[name] ?? null)) continue;
    const isEarlierWrite =
      link.settling?.includes(name) &&
      readsAsWritten(property, resolved, { sent: link.sent ?? {}, fields: link.settlingFields });
    if (readsAsWritten(property, resolved, state) && (found === written || !isEarlierWrite)) part.sent[name] = written;
  }
  for (const [name, list] of channel.lists) {
    const written = state.lists?.[name];
    if (written && listHasLanded(set, list, written, resolved.lists[name], seen[name]))
      (part.lists ??= {})[name] = written;
  }
  return (part.lists ?? Object.keys(part.sent).length > 0) ? part : undefined;
}

function listHasLanded(
  set: EntitySet,
  list: ListChannel,
  written: NonNullable<WrittenState['lists']>[string],
  items: ResolvedRecord[] | undefined,
  seen: unknown,
): boolean {
  if (!items) return false;
  const pairs = pairChildren(set, list.entry, items, candidatesOf(set, written), 'alike');
  if (pairs.size === items.length && items.length === written.length && seen !== digestOfItems(items)) return true;
  const states = new Map(written.map((child) => [child.entity, child]));
  return [...pairs].some(([item, entity]) => {
    const [link, childState] = [linkByKey(entity, list.space.id, item.key.text), states.get(entity.id)];
    return (
      !link ||
      (childState !== undefined &&
        landedPart(set, { channel: list, entity, link, state: childState }, item) !== undefined)
    );
  });
}

/**
 * A list may show no sign of a write in doubt, and still have an unknown item that the hub wrote and someone then
 * edited. Such an item is linked to the child like a newly matched record, so that a difference is a conflict and not
 * an edit.
 */
export function linkLookalikes(
  step: Step,
  set: EntitySet,
  { channel, state }: Pick<Written, 'channel' | 'state'>,
  resolved: ResolvedRecord,
): void {
  for (const [name, list] of channel.lists) {
    const [written = [], items = []] = [state.lists?.[name], resolved.lists[name]];
    const states = new Map(written.map((child) => [child.entity, child]));
    for (const [item, child] of pairChildren(set, list.entry, items, candidatesOf(set, written), 'half-alike')) {
      if (areUnlinked(set, list.entry, item, child)) {
        linkChild(step, set, list, child, item);
        set.touch(child, SAVE_ORDER.child(1));
      }
      const childState = states.get(child.id);
      if (childState) linkLookalikes(step, set, { channel: list, state: childState }, item);
    }
  }
}

/**
 * When a record becomes readable again, this looks for the hub's last write in it, before anything counts as an edit.
 */
export function noteUnreadWrite(
  step: Step,
  set: EntitySet,
  target: Omit<Written, 'state'>,
  resolved: ResolvedRecord,
): void {
  const { channel, entity, link } = target;
  const state = link.unread;
  if (!state || !channel.subscriber) return;
  delete link.unread;
  set.touch(entity);
  const part = landedPart(set, { ...target, state }, resolved);
  if (!part?.lists) linkLookalikes(step, set, { channel, state }, resolved);
  if (part) noteOwnWrite({ step, set, isResponse: false }, { ...target, state: part }, resolved);
}

function candidatesOf(set: EntitySet, written: NonNullable<WrittenState['lists']>[string]): Candidate[] {
  return written.flatMap(({ entity: id, sent, fields }) => {
    const entity = set.get(id);
    return entity ? [{ entity, values: sent, fields }] : [];
  });
}

/** Sets `sent` and `seen` for what was written. Merging the same record afterwards then finds only real edits. */
export function noteOwnWrite(
  own: OwnWrite,
  { channel, entity, link, state }: Written,
  resolved?: ResolvedRecord,
  depth = 0,
): void {
  const { seen } = observe(link, channel.publisher.id);
  const sent = (link.sent ??= {});
  link.written ??= {};
  link.turn += 1;
  for (const property of channel.space.model.properties) {
    const { name } = property;
    const [written, found] = [state.sent[name], resolved?.values[name]];
    if (written === undefined) continue;
    sent[name] = written;
    const isOwn = own.isResponse || (resolved !== undefined && readsAsWritten(property, resolved, state));
    seen[name] = found !== undefined && isOwn ? found : written;
  }
  if (channel.subscriber?.subscribing.rewritesLate) {
    link.settling = [...new Set([...(link.settling ?? []), ...Object.keys(state.sent)])];
    if (state.fields) link.settlingFields = { ...link.settlingFields, ...state.fields };
  }
  const isMerged = depth === 0 && state.lists !== undefined && wasMerged(entity);
  if (isMerged) switchItemLinks(own.step, own.set, { channel, entity, link });
  for (const [name, list] of channel.lists) {
    const written = state.lists?.[name];
    if (!written) continue;
    noteOwnList(own, entity, list, written, resolved?.lists[name], depth + 1);
    if (isMerged) noteItems(own.set, { channel, entity, link }, name, []);
    sent[name] = digestOfMembers(written.map((child) => child.entity));
    Reflect.deleteProperty(seen, name);
  }
  own.set.touch(entity, SAVE_ORDER.child(depth));
}

function noteOwnList(
  own: OwnWrite,
  parent: Entity,
  list: ListChannel,
  written: NonNullable<WrittenState['lists']>[string],
  items: ResolvedRecord[] | undefined,
  depth: number,
): void {
  const { step, set } = own;
  const pairs = pairChildren(
    set,
    list.entry,
    items ?? [],
    candidatesOf(set, written),
    own.isResponse ? 'in-order' : 'half-alike',
  );
  const itemOf = new Map([...pairs].map(([item, entity]) => [entity, item]));
  const writtenIds = new Set(written.map((child) => child.entity));
  for (const child of childrenIn(set, parent, list)) {
    const link = liveLink(child, list.space.id);
    const item = itemOf.get(child);
    const keepsKey = writtenIds.has(child.id) && (!item || item.key.text === link?.key?.text);
    if (!link || keepsKey) continue;
    if (item) delete link.key;
    else link.ended = 'deleted';
    set.touch(child, SAVE_ORDER.releasesKey);
  }
  for (const state of written) {
    const entity = set.get(state.entity);
    if (!entity) continue;
    const item = itemOf.get(entity);
    const link = item
      ? linkChild(step, set, list, entity, item)
      : (liveLink(entity, list.space.id) ?? addLink(step, entity, list.space, undefined));
    if (item) link.ownKey = item.ownKey;
    observe(link, list.publisher.id).seen[list.by] = parent.id;
    noteOwnWrite(own, { channel: list, entity, link, state }, item, depth);
  }
}
