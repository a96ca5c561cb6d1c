import { isLive } from '../entity/entity';
import type { EntitySet } from '../entity/entity-set';
import { linkByKey, liveLink } from '../entity/links';
import { absorbedInto, isLeaving, pathToSurvivor } from '../entity/merged';
import type { Step } from '../entity/step';
import type { Entity, Link, Unmerged } from '../entity/types';
import { modelById, publishersOf } from '../hub/topology';
import type { ChildrenProperty, Hub } from '../hub/types';
import { comparisonsOf, matchFormOf } from '../matching/values';
import type { Key } from '../values/types';
import { deleteEntity, reviveEntity } from './deletion';
import { absorb, handOver } from './identity';
import { areOneValue } from './merge';
import { releaseAbsorbed } from './unmerge';

/** A nested child that both of two merged entities have is merged too, and is taken out again with its parent. */

/** The lists whose children are only ever read inside their parent. Records of their own are never merged unasked. */
export function nestedLists(hub: Hub, { model }: Entity): ChildrenProperty[] {
  const lists = modelById(hub, model)?.properties.filter((property) => property.kind === 'children') ?? [];
  return lists.filter(({ child }) => !publishersOf(hub).some((publisher) => publisher.model === child));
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

/** Readies the children for their parent's unmerge. It returns them all, and their follow-ups do the rest. */
export function partChildren(step: Step, set: EntitySet, from: Entity, unmerged: Unmerged): Entity[] {
  const { entity: leaver, links, systems } = unmerged;
  const leaving = [...links, ...(set.get(leaver)?.links ?? [])];
  const family: Entity[][] = [];
  for (const list of nestedLists(step.hub, from)) {
    const children = set.childrenOf(from, { model: list.child.id, by: list.by });
    family.push(children);
    // Each comes before its holder, since it looks at the holder's deletion, and its links must not leave with the holder.
    const depthOf = (child: Entity): number => pathToSurvivor(set, child).length;
    for (const child of children.toSorted((one, other) => depthOf(other) - depthOf(one))) {
      const [holder, parent] = [set.get(child.absorbedBy), child.values[list.by]];
      const leaves = parent?.via ? parent.via.includes(leaver) : systems.includes(parent?.system ?? '');
      if (!holder) {
        if (leaves) reviveIfListed(step, set, child, leaving, from.links);
        else reviveIfListed(step, set, child, from.links, leaving);
      } else if (cameWith(child, list, leaver) !== cameWith(holder, list, leaver)) {
        // Either of the two may be the one that leaves.
        const survivor = set.survivor(child.id) ?? holder;
        if (isLeaving(set, child)) continue;
        passOnDeletion(step, set, survivor, child);
        releaseAbsorbed(step, set, child);
      }
    }
  }
  return family.flat();
}

/** A one-way list replaces all children. One that its own source still lists returns when it parts from that list. */
function reviveIfListed(step: Step, set: EntitySet, child: Entity, own: Link[], others: Link[]): void {
  const { deleted } = child;
  if (!deleted || deleted.withParent || deleted.undo !== undefined) return;
  const isRemover = ({ system }: Link): boolean => system === deleted.system;
  const source = child.links.find(({ ended, observations }) => !ended && observations.some(({ status }) => status));
  const endpoint = source?.observations[0]?.endpoint;
  if (!source || endpoint === undefined || own.some(isRemover) || !others.some(isRemover)) return;
  if (!own.some(({ system, ended }) => system === source.system && !ended)) return;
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
