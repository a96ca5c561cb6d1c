import { isLiveChild, type Neighbours } from '../entity/entity';
import { isDisputed, itemPrefix, liveLink, observationOf } from '../entity/links';
import { wasMerged } from '../entity/merged';
import type { Entity, Link } from '../entity/types';
import type { Channel } from '../hub/channel';
import type { ChildrenProperty, Hub } from '../hub/types';
import type { Value } from '../values/types';
import { digestOfMembers } from './resolved-record';
import { isMeantFor, visibleValue, type Viewer } from './view';

/** Works out whether the hub has changes that a two-way record has not been sent yet. */

/** The children that belong in the list that a subscriber writes. */
export function listedChildren(
  hub: Hub,
  viewer: Viewer,
  neighbours: Neighbours,
  parent: Entity,
  { child, by }: ChildrenProperty,
): Entity[] {
  return neighbours
    .childrenOf(parent, { model: child.id, by })
    .filter((entity) => isLiveChild(parent, entity) && isMeantFor(hub, viewer, entity));
}

/** If the record was only read before its endpoint became two-way, the value that was read counts as sent. */
export function lastSentOf({ publisher }: Channel, link: Link, name: string): Value | undefined {
  return link.sent && name in link.sent ? link.sent[name] : observationOf(link, publisher.id)?.seen[name];
}

export function isPropertyUnsent(
  hub: Hub,
  neighbours: Neighbours,
  channel: Channel,
  entity: Entity,
  link: Link,
  name: string,
): boolean {
  const { subscriber, space } = channel;
  if (!subscriber || isDisputed(entity, link, name)) return false;
  const list = channel.lists.get(name);
  if (!list) {
    const value = visibleValue(hub, { subscriber, space }, entity, name);
    return value !== undefined && value !== (lastSentOf(channel, link, name) ?? null);
  }
  const children = listedChildren(hub, { subscriber, space: list.space }, neighbours, entity, list.entry.property);
  if (digestOfMembers(children.map(({ id }) => id)) !== (link.sent?.[name] ?? digestOfMembers([]))) return true;
  // What was sent to the child's item in another record says nothing of this one.
  const prefix = wasMerged(entity) && link.key ? itemPrefix(space, link.key) : '';
  return children.some((child) => {
    const childLink = liveLink(child, list.space.id);
    if (childLink?.key?.text.startsWith(prefix) === false) return true;
    return !childLink || hasUnsentChanges(hub, neighbours, list, child, childLink);
  });
}

export function hasUnsentChanges(
  hub: Hub,
  neighbours: Neighbours,
  channel: Channel,
  entity: Entity,
  link: Link,
): boolean {
  return [...channel.contested].some((name) => isPropertyUnsent(hub, neighbours, channel, entity, link, name));
}
