import { childrenIn, isLive, referenceOf } from '../entity/entity';
import type { EntitySet } from '../entity/entity-set';
import { linkByKey, liveLink } from '../entity/links';
import { absorbedInto, isLeaving, movingLinks, pathToSurvivor, wasMerged } from '../entity/merged';
import type { Step } from '../entity/step';
import { encodeKey } from '../entity/tags';
import type { Entity, Link, StoredValue, Unmerged } from '../entity/types';
import type { Channel, ListChannel } from '../hub/channel';
import { modelById, publishersOf, spaceById } from '../hub/topology';
import type { ChildrenProperty, Hub } from '../hub/types';
import { comparisonsOf, matchFormOf } from '../matching/values';
import type { Key, Values } from '../values/types';
import { deleteEntity, reviveEntity } from './deletion';
import { absorb, handOver } from './identity';
import type { Listing } from './item-links';
import { areOneValue } from './merge';
import { releaseAbsorbed, releaseLinks } from './unmerge';

/** A nested child that both of two merged entities have is merged too, and is taken out again with its parent. */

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

const cameWith = (child: Entity, { by }: ChildrenProperty, parent: string): boolean =>
  child.values[by]?.via?.includes(parent) === true;

const mayMerge = (child: Entity): boolean =>
  isLive(child) && !child.isForgotten && !child.deliveries.some(({ write }) => write);

/** The parent that first listed the child, unless that is its present one. */
const originOf = ({ values }: Entity, { by }: ChildrenProperty): string | undefined => values[by]?.via?.[0];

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

/** Children that were one only through a child of the other side become one again. It is safe to repeat. */
export function rejoinChildren(step: Step, set: EntitySet, from: Entity, { entity: leaver }: Unmerged): void {
  // The parent's own children have no origin.
  const staying = [undefined, ...(from.formerIds ?? [])];
  const leaving = [leaver, ...(set.get(leaver)?.formerIds ?? [])];
  for (const list of nestedLists(step.hub, from)) {
    const children = set.childrenOf(from, { model: list.child.id, by: list.by });
    const parted = children.filter(({ unmergedAt }) => unmergedAt !== undefined);
    for (const side of [staying, leaving]) {
      // The parents take their turns in the order of their merges.
      const turns = side.map((origin) => parted.filter((child) => originOf(child, list) === origin));
      for (const [turn, moved] of turns.entries()) mergePairs(step, set, list, turns.slice(0, turn).flat(), moved);
    }
  }
}

/** Each of `own` takes in at most one of `moved`. Two children that one parent has listed stay two. */
function mergePairs(step: Step, set: EntitySet, list: ChildrenProperty, given: Entity[], moved: Entity[]): void {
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

/** Readies the children for their parent's unmerge. It returns them all, and their follow-ups do the rest. */
export function partChildren(step: Step, set: EntitySet, from: Entity, unmerged: Unmerged): Entity[] {
  const { entity: leaver, links, systems } = unmerged;
  const entity = set.get(leaver);
  const leaving = [...links, ...(entity?.links ?? [])];
  // Its duplicates may be with an entity that it has absorbed, or with one that had absorbed it.
  const duplicates = [
    ...(entity ? absorbedInto(set, entity) : []).flatMap((absorbed) => absorbed.links),
    ...absorbedInto(set, from)
      .flatMap((holder) => [...holder.links, ...movingLinks(holder)])
      .filter(({ mergedFrom }) => mergedFrom?.includes(leaver)),
  ];
  const records = [...leaving, ...duplicates].flatMap(({ space, key }) => (key ? encodeKey(space, key.text) : []));
  /** Says whether the record that removed a child is on the given side, where that is known. */
  const isRemoverOn = ({ deleted }: Entity, leaves: boolean): boolean | undefined =>
    deleted?.record === undefined || deleted.withParent ? undefined : records.includes(deleted.record) === leaves;
  const family: Entity[][] = [];
  for (const list of nestedLists(step.hub, from)) {
    const children = set.childrenOf(from, { model: list.child.id, by: list.by });
    family.push(children);
    // An earlier attempt may have moved a holder already.
    const isOfLeaver = (child: Entity): boolean =>
      cameWith(child, list, leaver) || referenceOf(child, list.by) === leaver;
    // Each comes before its holder, since it looks at the holder's deletion, and its links must not leave with the holder.
    const depthOf = (child: Entity): number => pathToSurvivor(set, child).length;
    for (const child of children.toSorted((one, other) => depthOf(other) - depthOf(one))) {
      if (isLive(child)) splitChild(step, set, list, child, systems);
      const [holder, parent] = [set.get(child.absorbedBy), child.values[list.by]];
      const leaves = parent?.via ? parent.via.includes(leaver) : systems.includes(parent?.system ?? '');
      if (!holder) {
        const [own, others] = leaves ? [leaving, from.links] : [from.links, leaving];
        if (isRemoverOn(child, !leaves) ?? isReplacedBy(child, own, others)) reviveChild(step, set, child);
      } else if (isOfLeaver(child) !== isOfLeaver(holder)) {
        // Either of the two may be the one that leaves.
        const survivor = set.survivor(child.id) ?? holder;
        if (isLeaving(set, child)) continue;
        const isRemoved = isRemoverOn(survivor, isOfLeaver(child));
        if (isRemoved === undefined) passOnDeletion(step, set, survivor, child);
        else if (isRemoved && survivor.deleted) {
          deleteEntity(step, child, survivor.deleted);
          set.touch(child);
        }
        releaseAbsorbed(step, set, child);
      }
    }
  }
  return family.flat();
}

/** A child that a matched record and one that stays both list becomes two, and each goes with its own record. */
function splitChild(step: Step, set: EntitySet, { by }: ChildrenProperty, child: Entity, systems: string[]): void {
  const readers = child.links.flatMap((link) => {
    const endpoint = link.observations.find(({ status }) => status)?.endpoint;
    return endpoint === undefined ? [] : { link, endpoint, system: link.system };
  });
  const parent = child.values[by];
  // An item that the hub has written counts only if its record had it first. An earlier release did not note that as
  // `joined`, but it shows in the record that made the child, and in the last one to name the child's parent.
  const maker = readers.find(({ link }) => !link.joined);
  const isOwn = ({ link, endpoint }: (typeof readers)[number]): boolean =>
    !link.written || link.joined !== undefined || link === maker?.link || endpoint === parent?.endpoint;
  const sources = readers.filter((reader) => !reader.link.ended && isOwn(reader));
  const leaving = sources.filter(({ system }) => systems.includes(system));
  const [first, staying] = [leaving[0], sources.find((source) => !leaving.includes(source))];
  const space = first && spaceById(step.hub, first.link.space);
  if (!first || !staying || !space || !parent) return;
  const links = leaving.map(({ link }) => link);
  const twin = releaseLinks(step, set, child, space, links);
  twin.values[by] = { ...parent, endpoint: first.endpoint, system: first.system, via: undefined };
  child.values[by] = { ...parent, endpoint: staying.endpoint, system: staying.system };
  for (const entity of [twin, child]) set.touch(entity);
}

const sourceOf = ({ links }: Entity): Link | undefined =>
  links.find(({ ended, observations }) => ended !== 'deleted' && observations.some(({ status }) => status));

/** A one-way list replaces all children. Says whether one on the other side has, while the child's source still lists it. */
function isReplacedBy(child: Entity, own: Link[], others: Link[]): boolean {
  const isRemover = ({ system }: Link): boolean => system === child.deleted?.system;
  if (own.some(isRemover) || !others.some(isRemover)) return false;
  return own.some(({ system, ended }) => system === sourceOf(child)?.system && !ended);
}

/** A removal stays with the record in which it was made, so the child returns when it parts from that record. */
function reviveChild(step: Step, set: EntitySet, child: Entity): void {
  const { deleted } = child;
  if (!deleted || deleted.withParent || deleted.undo !== undefined) return;
  const source = sourceOf(child);
  const endpoint = source?.observations[0]?.endpoint;
  if (!source || endpoint === undefined) return;
  reviveEntity(step, child, { endpoint, system: source.system });
  set.touch(child);
}

/** If the record that leaves has removed the child from its list, the removal leaves with it. */
function passOnDeletion(step: Step, set: EntitySet, holder: Entity, child: Entity): void {
  const { deleted, links } = holder;
  const link = links.findLast(({ space, ended }) => space === deleted?.space && ended === 'deleted');
  if (!deleted || deleted.withParent || !link?.mergedFrom?.includes(child.id)) return;
  reviveEntity(step, holder, deleted);
  deleteEntity(step, child, deleted);
  set.touch(child);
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
