import { isLive, referenceOf } from '../entity/entity';
import type { EntitySet } from '../entity/entity-set';
import { absorbedInto, isLeaving, movingLinks, pathToSurvivor } from '../entity/merged';
import type { Step } from '../entity/step';
import { encodeKey } from '../entity/tags';
import type { Entity, Link, Unmerged } from '../entity/types';
import { spaceById } from '../hub/topology';
import type { ChildrenProperty } from '../hub/types';
import { deleteEntity, reviveEntity } from './deletion';
import { cameWith, mergePairs, nestedLists, originOf } from './merged-children';
import { releaseAbsorbed, releaseLinks } from './unmerge';

/** When an entity is unmerged, each nested child goes with the parent that it came with. */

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
