import { isReferencedIn } from '../hub/uses';
import type { Space } from '../hub/types';
import { joinKey, splitKey } from '../values/keys';
import type { Key } from '../values/types';
import { addFollowUp, type Step } from './step';
import type { Entity, Link, Observation } from './types';

/** Finds, adds and removes the links between an entity and its records. */

/**
 * Returns the link to the record that a subscriber writes to, which is the first link in the space that has not ended.
 */
export function liveLink(entity: Entity, space: string): Link | undefined {
  return entity.links.find((link) => link.space === space && link.ended === undefined);
}

/** The live link or, failing that, one whose record was only made inactive. */
export function writableLink(entity: Entity, space: string): Link | undefined {
  return liveLink(entity, space) ?? entity.links.find((link) => link.space === space && link.ended === 'inactive');
}

/** Whether records in this space may refer to the entity by a key that is no longer its own. */
export function hasFormerKey(entity: Entity, space: string): boolean {
  if (entity.hasAbsorbed) return true;
  return entity.links.some((link) => link.space === space && link.ended !== undefined && link.ended !== 'inactive');
}

/** The key of its record there or, if that is gone, of the last one it had. */
export function lastKeyIn(entity: Entity, space: string): Key | undefined {
  return (writableLink(entity, space) ?? entity.links.findLast((link) => link.space === space))?.key;
}

/** The link to the record whose deletion deleted the entity. */
export function deletingLink({ links, deleted }: Entity): Link | undefined {
  return links.findLast((link) => link.space === deleted?.space && link.ended === 'deleted');
}

export function linkByKey(entity: Entity, space: string, key: string): Link | undefined {
  return entity.links.find((link) => link.space === space && link.key?.text === key);
}

/** A nested child's key starts with its parent's. */
export const itemPrefix = ({ keyParts }: Space, { text }: Key): string => joinKey([...splitKey(text, keyParts), '']);

export function addLink(step: Step, entity: Entity, space: Space, key: Key | undefined): Link {
  const known = key && linkByKey(entity, space.id, key.text);
  const link = known ?? { space: space.id, system: space.system.id, key, turn: 0, observations: [] };
  const replaced = entity.links.some((other) => other.space === space.id && other.ended !== undefined);
  if (known) delete known.ended;
  else entity.links.push(link);
  if (key) announceKey(step, entity, space.id, replaced);
  return link;
}

/** Lets what refers to the entity know that it has a key, or another key, in this space. */
export function announceKey(step: Step, entity: Entity, space: string, replaced: boolean): void {
  if (entity.rev > 0 && isReferencedIn(step.hub, space)) addFollowUp(step, entity, { kind: 'key', space, replaced });
}

export function removeLink(entity: Entity, link: Link): void {
  entity.links = entity.links.filter((other) => other !== link);
  entity.conflicts = entity.conflicts.filter((conflict) => conflict.space !== link.space);
}

/** Frees a key for another record. A deleted source's link stays, since it says who gets the entity if that returns. */
export function releaseKey(entity: Entity, link: Link): void {
  if (link.ended === 'deleted' && link.observations.some(({ status }) => status === 'published')) delete link.key;
  else removeLink(entity, link);
}

export function observationOf(link: Link | undefined, endpoint: string): Observation | undefined {
  return link?.observations.find((observation) => observation.endpoint === endpoint);
}

export function observe(link: Link, endpoint: string): Observation {
  const known = observationOf(link, endpoint);
  if (known) return known;
  const observation = { endpoint, seen: {} };
  link.observations.push(observation);
  return observation;
}

/** The link by which a person knows the entity: that of the given publisher, or else of the first. */
export function sourceLink(entity: Entity, publisher?: string): Link | undefined {
  const keyed = entity.links.filter((link) => link.key);
  return (
    keyed.find((link) => publisher !== undefined && link.ended === undefined && observationOf(link, publisher)) ??
    keyed.find((link) => link.observations.some((observation) => observation.status !== undefined)) ??
    keyed[0]
  );
}

export function isDisputed(entity: Entity, link: Link | undefined, property: string): boolean {
  return entity.conflicts.some((conflict) => conflict.property === property && conflict.space === link?.space);
}
