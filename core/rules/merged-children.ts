import { childrenIn, isLive } from '../entity/entity';
import type { EntitySet } from '../entity/entity-set';
import { linkByKey, liveLink } from '../entity/links';
import { absorbedInto, wasMerged } from '../entity/merged';
import type { Step } from '../entity/step';
import type { Entity, Link, StoredValue } from '../entity/types';
import type { Channel, ListChannel } from '../hub/channel';
import { modelById, publishersOf } from '../hub/topology';
import type { ChildrenProperty, Hub } from '../hub/types';
import { comparisonsOf, matchFormOf } from '../matching/values';
import type { Key, Values } from '../values/types';
import { absorb, handOver } from './identity';
import type { Listing } from './item-links';
import { areOneValue } from './merge';

/** A nested child that both of two merged entities have is merged too. */

/** The lists whose children are only ever read inside their parent. Records of their own are never merged unasked. */
export function nestedLists(hub: Hub, { model }: Entity): ChildrenProperty[] {
  const lists = modelById(hub, model)?.properties.filter((property) => property.kind === 'children') ?? [];
  return lists.filter(({ child }) => !publishersOf(hub).some((publisher) => publisher.model === child));
}

/** Until a merge or an unmerge has moved all the children, a list that nobody has edited would seem to differ. */
export function areChildrenMoving(set: EntitySet, channel: Channel, entity: Entity): boolean {
  if (channel.lists.size === 0 || !wasMerged(entity)) return false;
  const isMoving = ({ followUps }: Entity): boolean =>
    followUps.some((one) => one.kind === 'unmerged' || (one.kind === 'absorbed' && one.folds === true));
  const familyOf = (parent: Entity, { lists }: Channel): Entity[] =>
    [...lists.values()].flatMap((list) =>
      childrenIn(set, parent, list).flatMap((child) => [child, ...familyOf(child, list)]),
    );
  return [entity, ...absorbedInto(set, entity), ...familyOf(entity, channel)].some(isMoving);
}

export const cameWith = (child: Entity, { by }: ChildrenProperty, parent: string): boolean =>
  child.values[by]?.via?.includes(parent) === true;

const mayMerge = (child: Entity): boolean =>
  isLive(child) && !child.isForgotten && !child.deliveries.some(({ write }) => write);

/** The parent that first listed the child, unless that is its present one. */
export const originOf = ({ values }: Entity, { by }: ChildrenProperty): string | undefined => values[by]?.via?.[0];

const originsOf = (set: EntitySet, child: Entity, list: ChildrenProperty): (string | undefined)[] =>
  [child, ...absorbedInto(set, child)].map((one) => originOf(one, list));

/** Merges each child that has come from `absorbed` into an equal one of the survivor's. It is safe to repeat. */
export function mergeEqualChildren(step: Step, set: EntitySet, absorbed: Entity, survivor: Entity): void {
  for (const list of nestedLists(step.hub, survivor)) {
    const children = set.childrenOf(survivor, { model: list.child.id, by: list.by });
    const moved = children.filter((child) => cameWith(child, list, absorbed.id));
    const taken = new Set(moved.map(({ absorbedBy }) => absorbedBy));
    const own = children.filter((one) => !cameWith(one, list, absorbed.id) && !taken.has(one.id));
    mergePairs(step, set, list, own, moved);
  }
}

/** Each of `own` takes in at most one of `moved`. Two children that one parent has listed stay two. */
export function mergePairs(step: Step, set: EntitySet, list: ChildrenProperty, given: Entity[], moved: Entity[]): void {
  const { child: model, by } = list;
  const own = given.filter(mayMerge);
  // Two systems may each have properties that the other lacks.
  const names = model.properties
    .filter(({ kind, name }) => kind !== 'children' && name !== by)
    .map(({ name }) => name)
    .filter((name) => [own, moved].every((side) => side.some(({ values }) => values[name])));
  const formsOf = ({ values }: Entity): unknown[] =>
    names.map((name) => {
      const spelling = comparisonsOf(model).has(name) ? matchFormOf(step.hub, model, name, values[name]) : undefined;
      return spelling?.text ?? values[name]?.value ?? null;
    });
  const alike = new Map<string, Set<Entity>>();
  for (const child of own.filter((one) => formsOf(one).some((form) => form !== null))) {
    const content = JSON.stringify(formsOf(child));
    alike.set(content, (alike.get(content) ?? new Set<Entity>()).add(child));
  }
  for (const child of moved.filter(mayMerge)) {
    const candidates = alike.get(JSON.stringify(formsOf(child))) ?? new Set();
    const origins = originsOf(set, child, list);
    for (const twin of candidates) {
      if (originsOf(set, twin, list).some((origin) => origins.includes(origin))) continue;
      if (!names.every((name) => areOneValue(step, child, name, child.values[name], twin.values[name]))) continue;
      candidates.delete(twin);
      absorb(step, set, child, twin, { folds: true });
      break;
    }
  }
}

/**
 * One of a merged parent's records has begun to list a child that came with another. The item gets an absorbed child of
 * its own, as if it had been there before the merge, so that each parent has one after an unmerge.
 */
export function shareChild(
  set: EntitySet,
  list: ListChannel,
  child: Entity,
  link: Link,
  { values, via, ...source }: Omit<StoredValue, 'value'> & { values: Values },
): void {
  if (originsOf(set, child, list.entry.property).includes(via?.[0])) return;
  const twin = set.create(list.space);
  for (const [name, value] of Object.entries(values))
    twin.values[name] = { ...source, value, ...(name === list.by ? { via } : {}) };
  twin.published = true;
  twin.absorbedBy = child.id;
  child.hasAbsorbed = true;
  child.formerIds = [...(child.formerIds ?? []), twin.id];
  link.mergedFrom = [twin.id];
  link.joined = { own: {}, replaced: {} };
  // It is stored after the child, so that a second attempt cannot make another.
  set.touch(twin);
}

/** A matched record lists a child that its entity had already. Once the hub has written the list, only this shows it. */
export function noteMatchedItem({ hub }: Step, parent: Listing, list: ListChannel, link: Link): void {
  const isMatched = parent.link.joined !== undefined && !parent.link.mergedFrom;
  if (isMatched && nestedLists(hub, parent.entity).includes(list.entry.property))
    link.joined ??= { own: {}, replaced: {} };
}

/** A duplicate that has become its entity's record lists absorbed children. Their survivors take over those items. */
export function survivorOfItem(step: Step, set: EntitySet, child: Entity, space: string, key: Key): Entity {
  const survivor = set.survivor(child.id) ?? child;
  const link = survivor === child ? undefined : linkByKey(child, space, key.text);
  if (!link) return child;
  const former = liveLink(survivor, space);
  if (former) former.ended = 'deleted';
  delete link.ended;
  handOver(step, set, child, survivor, [link]);
  return survivor;
}
