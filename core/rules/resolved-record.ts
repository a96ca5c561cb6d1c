import { isLiveChild } from '../entity/entity';
import type { EntitySet } from '../entity/entity-set';
import { addLink, hasFormerKey, itemPrefix, linkByKey, liveLink, observationOf } from '../entity/links';
import { absorbedInto, pathToSurvivor } from '../entity/merged';
import type { Step } from '../entity/step';
import { encodeKey } from '../entity/tags';
import type { Entity, Link } from '../entity/types';
import type { Channel, ListChannel } from '../hub/channel';
import { memo } from '../hub/memo';
import type { RecordMap, Space } from '../hub/types';
import type { ChildReading } from '../maps/reading';
import { digest } from '../values/digest';
import type { Key, Values } from '../values/types';
import type { Found } from './as-written';
import { renamedReferences } from './provenance';

/** What a record says, with its references turned into entities. */
export interface ResolvedRecord extends Found {
  key: Key;
  ownKey?: Key[];
  lists: Record<string, ResolvedRecord[]>;
  outdated?: ChildReading['outdated'];
}

const referenceSpaces = memo((map: RecordMap): Map<string, Space> => {
  const read = [...map.entries.filter((entry) => entry.kind === 'reference'), ...map.derive];
  return new Map(read.flatMap(({ property, space }) => (space ? [[property.name, space] as const] : [])));
});

/** Every key that a reading names: its own, its references' and its children's. */
export function keysNamedIn(channel: Channel, reading: ChildReading): string[] {
  const keys = [encodeKey(channel.space.id, reading.key.text)];
  for (const [name, space] of referenceSpaces(channel.map)) {
    const key = reading.references[name];
    if (key) keys.push(encodeKey(space.id, key.text));
  }
  return keys.concat(
    [...channel.lists].flatMap(([name, list]) =>
      (reading.children[name] ?? []).flatMap((item) => keysNamedIn(list, item)),
    ),
  );
}

/** A key that the hub does not know gets a placeholder, which its record fills when it is read. */
export function resolveRecord(step: Step, set: EntitySet, channel: Channel, reading: ChildReading): ResolvedRecord {
  const values = { ...reading.values };
  let via: ResolvedRecord['via'];
  for (const [name, space] of referenceSpaces(channel.map)) {
    const key = reading.references[name];
    if (key !== undefined) values[name] = key && targetOf(step, set, space, key);
    const passed = key ? absorbedOnTheWay(set, space, key) : [];
    if (passed.length > 0) via = { ...via, [name]: passed };
  }
  const lists: ResolvedRecord['lists'] = {};
  for (const [name, list] of channel.lists) {
    const items = reading.children[name];
    if (items) lists[name] = items.map((item) => resolveRecord(step, set, list, item));
  }
  const { key, ownKey, record, outdated } = reading;
  return { key, ownKey, values, lists, via, record, outdated };
}

function absorbedOnTheWay(set: EntitySet, space: Space, { text }: Key): string[] {
  const owner = set.byKey(space.id, text);
  if (!owner || (owner.absorbedBy === undefined && !owner.hasAbsorbed)) return [];
  const path = pathToSurvivor(set, owner).map(({ id }) => id);
  return [...(linkByKey(owner, space.id, text)?.mergedFrom ?? []), ...path.slice(0, -1)];
}

/** Says whether the record refers to something by a key that has since been replaced. */
export function namesFormerKey(set: EntitySet, channel: Channel, reading: ChildReading): boolean {
  const isFormer = ([name, space]: [string, Space]): boolean => {
    const key = reading.references[name];
    const owner = key ? set.byKey(space.id, key.text) : undefined;
    const target = owner && set.survivor(owner.id);
    const current = target && hasFormerKey(target, space.id) ? liveLink(target, space.id)?.key : undefined;
    return current !== undefined && current.text !== key?.text;
  };
  return (
    [...referenceSpaces(channel.map)].some(isFormer) ||
    [...channel.lists].some(([name, list]) => reading.children[name]?.some((item) => namesFormerKey(set, list, item)))
  );
}

export function targetOf(step: Step, set: EntitySet, space: Space, key: Key): string {
  const owner = set.byKey(space.id, key.text);
  if (owner) return (set.survivor(owner.id) ?? owner).id;
  const placeholder = set.create(space);
  addLink(step, placeholder, space, key);
  set.touch(placeholder);
  return placeholder.id;
}

/** Members are sorted first, because the order of a list is not significant. */
export function digestOfMembers(members: string[]): string {
  return digest(JSON.stringify(members.toSorted()));
}

export const digestOfItems = (items: ResolvedRecord[]): string => digestOfMembers(items.map((item) => item.key.text));

export const digestOfRecord = ({ audience = '' }: Channel, resolved: ResolvedRecord): string =>
  digestOfResolved(resolved) + audience;

export const digestOfContents = (items: ResolvedRecord[]): string =>
  digestOfMembers(items.map((item) => item.key.text + digestOfResolved(item)));

function digestOfResolved({ values, lists }: ResolvedRecord): string {
  const nested = Object.entries(lists).map(([name, items]) => [name, digestOfContents(items)]);
  return digest(JSON.stringify([Object.entries(values).sort(([a], [b]) => (a < b ? -1 : 1)), nested]));
}

/** Whether anything in the record differs from what its publisher last saw. */
export function isRecordChanged(
  set: EntitySet,
  channel: Channel,
  entity: Entity,
  link: Link,
  resolved: ResolvedRecord,
): boolean {
  const observation = observationOf(link, channel.publisher.id);
  if (!observation) return true;
  if (observation.digest !== undefined) return observation.digest !== digestOfRecord(channel, resolved);
  if (Object.entries(resolved.values).some(([name, value]) => observation.seen[name] !== value)) return true;
  if (renamedReferences({ channel, link }, resolved).length > 0) return true;
  return [...channel.lists].some(([name, list]) => {
    const items = resolved.lists[name];
    return items !== undefined && isListChanged(set, list, entity, observation.seen[name], items);
  });
}

export function isListChanged(
  set: EntitySet,
  list: ListChannel,
  parent: Entity,
  seen: Values[string] | undefined,
  items: ResolvedRecord[],
): boolean {
  if (parent.absorbedBy !== undefined) return seen !== digestOfContents(items);
  if (seen !== digestOfItems(items)) return true;
  const { space, by } = list;
  const listed = new Set<Entity>();
  for (const item of items) {
    const child = set.byKey(space.id, item.key.text);
    const link = child && linkByKey(child, space.id, item.key.text);
    if (!child || !link || link.ended !== undefined || isRecordChanged(set, list, child, link, item)) return true;
    // The child may have been stored for a new parent that then lost a race to be inserted.
    if (observationOf(link, list.publisher.id)?.seen[by] !== parent.id) return true;
    listed.add(child);
  }
  // Children are stored before their parent, so after a crash they can be newer than the parent's observation.
  return childrenListedBy(set, parent, list).some(
    (child) => !listed.has(child) && isLiveChild(parent, child) && liveLink(child, space.id)?.key !== undefined,
  );
}

/** The parent's children, apart from those that are items of one of its duplicate records. */
export function childrenListedBy(set: EntitySet, parent: Entity, list: ListChannel): Entity[] {
  const prefixes = absorbedInto(set, parent)
    .flatMap((absorbed) => liveLink(absorbed, list.parentSpace.id)?.key ?? [])
    .map((key) => itemPrefix(list.parentSpace, key));
  return set
    .childrenAndOrphansOf(parent, list)
    .filter((child) => !prefixes.some((prefix) => liveLink(child, list.space.id)?.key?.text.startsWith(prefix)));
}
