import { isLive } from '../entity/entity';
import type { EntitySet } from '../entity/entity-set';
import { linkByKey, liveLink } from '../entity/links';
import { isLeaving } from '../entity/merged';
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

/** Merges each child that has come from `absorbed` into an equal one of the survivor's. It is safe to repeat. */
export function mergeEqualChildren(step: Step, set: EntitySet, absorbed: Entity, survivor: Entity): void {
  const { hub } = step;
  for (const list of nestedLists(hub, survivor)) {
    const { child: model, by } = list;
    const children = set.childrenOf(survivor, { model: model.id, by });
    const moved = children.filter((child) => cameWith(child, list, absorbed.id));
    const taken = new Set(moved.map(({ absorbedBy }) => absorbedBy));
    const own = children.filter((one) => !cameWith(one, list, absorbed.id) && !taken.has(one.id) && mayMerge(one));
    // Two systems may each have properties that the other lacks.
    const names = model.properties
      .filter(({ kind, name }) => kind !== 'children' && name !== by)
      .map(({ name }) => name)
      .filter((name) => [own, moved].every((side) => side.some(({ values }) => values[name])));
    const formsOf = ({ values }: Entity): unknown[] =>
      names.map((name) => {
        const spelling = comparisonsOf(model).has(name) ? matchFormOf(hub, model, name, values[name]) : undefined;
        return spelling?.text ?? values[name]?.value ?? null;
      });
    const alike = new Map<string, Set<Entity>>();
    for (const child of own.filter((one) => formsOf(one).some((form) => form !== null))) {
      const content = JSON.stringify(formsOf(child));
      alike.set(content, (alike.get(content) ?? new Set<Entity>()).add(child));
    }
    for (const child of moved.filter(mayMerge)) {
      const candidates = alike.get(JSON.stringify(formsOf(child))) ?? new Set();
      for (const twin of candidates) {
        if (!names.every((name) => areOneValue(step, child, name, child.values[name], twin.values[name]))) continue;
        candidates.delete(twin);
        absorb(step, set, child, twin, { folds: true });
        break;
      }
    }
  }
}

/** Readies the children for their parent's unmerge. Follow-ups on the entities that it returns do the rest. */
export function partChildren(step: Step, set: EntitySet, from: Entity, unmerged: Unmerged): Entity[] {
  const { entity: leaver, links, systems } = unmerged;
  const leaving = [...links, ...(set.get(leaver)?.links ?? [])];
  const holders = new Set<Entity>();
  for (const list of nestedLists(step.hub, from)) {
    const children = set.childrenOf(from, { model: list.child.id, by: list.by });
    // The absorbed ones come first, since they look at their holder's deletion.
    for (const child of children.toSorted((one, other) => Number(!one.absorbedBy) - Number(!other.absorbedBy))) {
      const [holder, parent] = [set.get(child.absorbedBy), child.values[list.by]];
      const leaves = parent?.via ? parent.via.includes(leaver) : systems.includes(parent?.system ?? '');
      if (!holder) {
        if (leaves) reviveIfListed(step, set, child, leaving, from.links);
        else reviveIfListed(step, set, child, from.links, leaving);
      } else if (cameWith(child, list, leaver) !== cameWith(holder, list, leaver)) {
        // Either of the two may be the one that leaves.
        const survivor = set.survivor(child.id) ?? holder;
        holders.add(survivor).add(holder);
        if (isLeaving(set, child)) continue;
        passOnDeletion(step, set, survivor, child);
        releaseAbsorbed(step, set, child);
      }
    }
  }
  return [...holders];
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
