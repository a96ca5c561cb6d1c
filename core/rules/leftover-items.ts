import { referenceOf } from '../entity/entity';
import { SAVE_ORDER, type EntitySet } from '../entity/entity-set';
import { observationOf } from '../entity/links';
import type { Step } from '../entity/step';
import type { Entity, Link } from '../entity/types';
import type { ListChannel } from '../hub/channel';
import { hadItem, noteItems, ownerOfItem, setAside, switchItemLinks, type Listing } from './item-links';
import { digestOfContents, digestOfItems, type ResolvedRecord } from './resolved-record';
import { redirectBack } from './unmerge';

/**
 * A two-way record goes on listing the children that an unmerge has taken from its entity, until the hub writes it.
 * These leftovers are the hub's own writes, and must not be read as new children.
 */

interface Sorting {
  step: Step;
  set: EntitySet;
  root: Link;
  /** The keys of the leftovers in one of the record's lists, nested ones included. */
  keys: string[];
  /** The lists that have leftovers, each with the link of what holds it. */
  lists: [Link, string][];
}

/** Has `apply` merge the record of an entity with a merge in its past, so that only real edits to its lists count. */
export function withoutLeftovers(
  step: Step,
  set: EntitySet,
  listing: Listing,
  record: ResolvedRecord,
  apply: (record: ResolvedRecord) => boolean,
): boolean {
  const { channel, entity, link } = listing;
  for (const [name, list] of channel.lists) fetchChildren(step, set, entity, list, record.lists[name] ?? []);
  switchItemLinks(step, set, listing, record);
  const seen = observationOf(link, channel.publisher.id)?.seen;
  const sortings = new Map<string, Sorting>();
  const lists: ResolvedRecord['lists'] = {};
  for (const [name, items] of Object.entries(record.lists)) {
    const sorting = { step, set, root: link, keys: [], lists: [] };
    sortings.set(name, sorting);
    lists[name] = ownItems(sorting, listing, name, items);
    // While the record was a duplicate, `seen` had a digest of the list's contents, and now it needs one of the keys.
    // An edit from that time is not lost, because it shows in the links of the items.
    if (seen?.[name] === digestOfContents(items)) seen[name] = digestOfItems(lists[name]);
  }
  const published = apply({ ...record, lists });
  for (const [name, { keys, lists }] of sortings) {
    noteItems(set, listing, name, keys);
    // An empty digest matches no list, so the hub writes this one again, without the leftovers.
    for (const [holder, list] of lists) (holder.sent ??= {})[list] = '';
  }
  return published;
}

/** A record that has left may be read before the unmerge has moved its children. */
function fetchChildren(step: Step, set: EntitySet, parent: Entity, list: ListChannel, items: ResolvedRecord[]): void {
  for (const item of items) {
    const [child] = ownerOfItem(set, list, item) ?? [];
    const from = child && referenceOf(child, list.by);
    if (child && from !== undefined && child.values[list.by]?.via?.includes(parent.id))
      redirectBack(step, set, child, from, { entity: parent.id, links: [], values: {}, systems: [] });
  }
}

/** The items without the leftovers, at every depth. The leftovers are noted in `sorting`. */
function ownItems(sorting: Sorting, holder: Listing, name: string, items: ResolvedRecord[]): ResolvedRecord[] {
  const { set } = sorting;
  const list = holder.channel.lists.get(name);
  if (!list || !holder.channel.contested.has(name)) return items;
  const family = new Set(set.childrenAndOrphansOf(holder.entity, list));
  return items.flatMap((item) => {
    const [entity, link] = ownerOfItem(set, list, item) ?? [];
    if (!entity || !link) return item;
    // An edit belongs to a child that a merge is yet to move here.
    const isComing = set.survivor(referenceOf(entity, list.by) ?? '') === holder.entity;
    const isOwn = family.has(entity) || (isComing && !isAsLastSeen(sorting, list, item));
    if (isOwn && (entity.absorbedBy === undefined || link.ended === 'deleted')) {
      const nested = Object.entries(item.lists).map(
        ([name, items]) => [name, ownItems(sorting, { channel: list, entity, link }, name, items)] as const,
      );
      return { ...item, lists: Object.fromEntries(nested) };
    }
    const isLeftover = isAsLastSeen(sorting, list, item);
    partFromChild(sorting, list, item, isLeftover);
    if (!isLeftover) return item;
    sorting.lists.push([holder.link, name]);
    return [];
  });
}

function isAsLastSeen(sorting: Sorting, list: ListChannel, item: ResolvedRecord): boolean {
  const [, link] = ownerOfItem(sorting.set, list, item) ?? [];
  const seen = observationOf(link, list.publisher.id)?.seen;
  if (!seen || link?.ended === 'deleted' || !hadItem(sorting.root, item.key.text)) return false;
  return (
    Object.entries(item.values).every(([name, value]) => name === list.by || (seen[name] ?? null) === value) &&
    [...list.lists].every(([name, nested]) =>
      (item.lists[name] ?? []).every((one) => isAsLastSeen(sorting, nested, one)),
    )
  );
}

/** Unlinks an item from another entity's child. Unless it is a leftover, it gives up its key, and so becomes a new child. */
function partFromChild(sorting: Sorting, list: ListChannel, item: ResolvedRecord, isLeftover: boolean): void {
  const { set, keys } = sorting;
  for (const [name, nested] of list.lists)
    for (const one of item.lists[name] ?? []) partFromChild(sorting, nested, one, isLeftover);
  const [child, link] = ownerOfItem(set, list, item) ?? [];
  if (!child || !link) return;
  setAside(set, list, child, (other) => other === link);
  if (isLeftover) keys.push(item.key.text);
  else {
    delete link.key;
    set.touch(child, SAVE_ORDER.releasesKey);
  }
}
