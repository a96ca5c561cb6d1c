import { childrenIn, referenceOf } from '../entity/entity';
import { SAVE_ORDER, type EntitySet } from '../entity/entity-set';
import { itemPrefix, linkByKey, liveLink } from '../entity/links';
import { absorbedInto } from '../entity/merged';
import type { Step } from '../entity/step';
import type { Entity, Link } from '../entity/types';
import type { Channel, ListChannel } from '../hub/channel';
import { digest } from '../values/digest';
import { reviveEntity } from './deletion';
import { handOver } from './identity';
import type { ResolvedRecord } from './resolved-record';

/**
 * After a merge, several records of one system may list the same nested child. The child keeps a link to each of those
 * items, with what was last seen and sent there. Only the link in its parent's present record is live. The others are
 * set aside as `replaced`, until an unmerge or a deletion makes their record the parent's again.
 */

export interface Listing {
  channel: Channel;
  entity: Entity;
  link: Link;
}

interface Switching {
  step: Step;
  set: EntitySet;
  /** The link of the record as a whole. */
  root: Link;
  /** How the keys begin in records that their system has merged or replaced. This record's list speaks for those. */
  superseded: string[];
  /** The keys that the record lists now, where it has just been read. */
  listed: Set<string>;
}

export const withNested = (items: ResolvedRecord[]): ResolvedRecord[] =>
  items.flatMap((item) => [item, ...withNested(Object.values(item.lists).flat())]);

/** Says whether the record had this item when the hub last read or wrote it as its entity's own. */
export function hadItem({ items }: Link, key: string): boolean {
  const wanted = digest(key);
  return !items || Object.values(items).some((keys) => keys.includes(wanted));
}

/** Notes the items that one of the record's lists has now, which are those of its children and the `others`. */
export function noteItems(set: EntitySet, { channel, entity, link }: Listing, name: string, others: string[]): void {
  const keysIn = (parent: Entity, list: ListChannel): string[] =>
    childrenIn(set, parent, list).flatMap((child) => [
      ...[liveLink(child, list.space.id)?.key?.text ?? []].flat(),
      ...[...list.lists.values()].flatMap((nested) => keysIn(child, nested)),
    ]);
  const list = channel.lists.get(name);
  if (list) link.items = { ...link.items, [name]: [...keysIn(entity, list), ...others].map(digest) };
}

/** Makes the links in this record the live ones of the entity's children, at every depth. It is safe to repeat. */
export function switchItemLinks(step: Step, set: EntitySet, listing: Listing, record?: ResolvedRecord): void {
  const { channel, entity, link } = listing;
  const superseded = [entity, ...absorbedInto(set, entity)]
    .flatMap(({ links }) => links)
    .filter(({ space, ended }) => space === link.space && (ended === 'merged' || ended === 'replaced'))
    .flatMap(({ key }) => (key ? itemPrefix(channel.space, key) : []));
  const listed = new Set(withNested(Object.values(record?.lists ?? {}).flat()).map(({ key }) => key.text));
  switchLists({ step, set, root: link, superseded, listed }, channel, entity, link);
}

/** Without a link, the parent is itself a child that the record does not list. */
function switchLists(switching: Switching, channel: Channel, parent: Entity, link: Link | undefined): void {
  if (link && !link.key) return;
  const { set, superseded } = switching;
  const prefix = link?.key && itemPrefix(channel.space, link.key);
  for (const [name, list] of channel.lists) {
    const children = childrenIn(set, parent, list);
    if (prefix !== undefined)
      for (const child of children.filter(({ absorbedBy }) => absorbedBy === undefined))
        takeUpItem(switching, list, child, prefix);
    for (const child of children) {
      // The hub is about to write the child into this record, so its absence here is no removal.
      if (channel.contested.has(name))
        setAside(set, list, child, ({ key }) =>
          [prefix ?? [], superseded].flat().every((start) => key?.text.startsWith(start) === false),
        );
      switchLists(switching, list, child, liveLink(child, list.space.id));
    }
  }
}

export function setAside(set: EntitySet, { space }: Channel, child: Entity, isMeant: (link: Link) => boolean): void {
  for (const link of child.links) {
    if (link.space !== space.id || link.ended !== undefined || !isMeant(link)) continue;
    link.ended = 'replaced';
    set.touch(child, SAVE_ORDER.child(1));
  }
}

/** Gives the child its item in the record, which may be that of a child that it has absorbed. */
function takeUpItem(switching: Switching, list: ListChannel, child: Entity, prefix: string): void {
  const { step, set, root, listed } = switching;
  const isThere = ({ space, key, ended }: Link): boolean => {
    if (space !== list.space.id || !key?.text.startsWith(prefix)) return false;
    // The record may have been written without the item since the link was set aside.
    return ended === undefined || (ended === 'replaced' && (listed.has(key.text) || hadItem(root, key.text)));
  };
  const owner = [child, ...absorbedInto(set, child)].find(({ links }) => links.some(isThere));
  const found = owner?.links.filter(isThere) ?? [];
  const link = found.find(({ ended }) => ended === undefined) ?? found[0];
  if (!owner || !link?.key) return;

  // The hub has moved the child between its parents. The record has not.
  const parent = referenceOf(child, list.by) ?? null;
  for (const { seen } of link.observations.filter(({ seen }) => seen[list.by] !== parent)) {
    seen[list.by] = parent;
    set.touch(owner, SAVE_ORDER.child(1));
  }
  setAside(set, list, child, (other) => other !== link);
  if (owner === child && link.ended === undefined) return;
  delete link.ended;
  if (owner !== child) handOver(step, set, owner, child, [link]);
  // Another record of this system has removed the child, and no longer speaks for the parent.
  const { deleted } = child;
  if (deleted?.space === link.space && !deleted.withParent && deleted.undo === undefined && listed.has(link.key.text))
    reviveEntity(step, child, deleted);
  set.touch(child, SAVE_ORDER.child(1));
}

/** The child that an item is linked to, and the link. */
export function ownerOfItem(set: EntitySet, { space }: Channel, item: ResolvedRecord): [Entity, Link] | undefined {
  const child = set.byKey(space.id, item.key.text);
  const link = child && linkByKey(child, space.id, item.key.text);
  return link && [child, link];
}
