import { memo } from '../hub/memo';
import type { Endpoint, Hub } from '../hub/types';
import type { Neighbours } from './entity';
import { liveLink } from './links';
import type { Entity, Link, MovingLinks } from './types';

/**
 * An absorbed entity keeps its id, its values, and each record that its survivor has a counterpart of. Those records are
 * duplicates. Because so much is kept, a merge can be taken back.
 */

/** The entities that were merged into this one, directly or not. */
export function absorbedInto(neighbours: Neighbours, { formerIds = [] }: Entity): Entity[] {
  return formerIds.flatMap((id) => neighbours.get(id) ?? []).filter(({ absorbedBy }) => absorbedBy !== undefined);
}

/** Says whether it has a merge in its past, and so may have children that another record has listed. */
export const wasMerged = ({ absorbedBy, hasAbsorbed, unmergedAt }: Entity): boolean =>
  absorbedBy === undefined && (hasAbsorbed === true || unmergedAt !== undefined);

/** The entity, the one that absorbed it, and so on up to the survivor. */
export function pathToSurvivor(neighbours: Neighbours, entity: Entity): Entity[] {
  const path = new Set([entity]);
  for (const { absorbedBy } of path) path.add(neighbours.get(absorbedBy) ?? entity);
  return [...path];
}

/** The endpoint that answers for each space's duplicates. Files, warehouse rows and nested children have none. */
const endpointsBySpace = memo((hub: Hub): Map<string, Endpoint> => {
  const readers = hub.endpoints.filter(({ publishing, type }) => publishing && type !== 'delete-publish');
  const writers = hub.endpoints.filter(
    ({ subscribing }) => subscribing?.writes === 'records' && !subscribing.onlyWritesBack,
  );
  return new Map([...readers, ...writers].map((endpoint) => [endpoint.space.id, endpoint]));
});

export interface Duplicate {
  endpoint: Endpoint;
  link: Link;
}

export const duplicateEndpoints = (hub: Hub): Endpoint[] => [...endpointsBySpace(hub).values()];

/** An absorbed entity's links to records that still exist, one for each space. */
export function extraLinks(entity: Entity): Link[] {
  if (entity.absorbedBy === undefined || !entity.published) return [];
  return entity.links.filter((link) => link.key !== undefined && link === liveLink(entity, link.space));
}

export function duplicatesOf(hub: Hub, entity: Entity): Duplicate[] {
  return extraLinks(entity).flatMap((link) => {
    const endpoint = endpointsBySpace(hub).get(link.space);
    return endpoint ? [{ endpoint, link }] : [];
  });
}

/** While the hub is deleting the record, only that delivery can be a problem. */
export const isBeingRemoved = ({ deliveries }: Entity, { duplicate }: Link): boolean =>
  duplicate === 'to-delete' && deliveries.length > 0;

/** The links that the entity has given up, and that may not have reached their new entity yet. */
export const movingLinks = ({ followUps }: Entity): MovingLinks['links'] =>
  followUps.flatMap((followUp) => ('links' in followUp ? followUp.links : []));

/** Says whether a person has told the two apart, so that matching must not join them again. */
export function areKeptApart(one: Entity, other: Entity | undefined): boolean {
  return other !== undefined && [one.apartFrom?.includes(other.id), other.apartFrom?.includes(one.id)].includes(true);
}

/** Says whether the entity has been unmerged, and is yet to get back what it had. */
export function isLeaving(neighbours: Neighbours, { id, absorbedBy }: Entity): boolean {
  return neighbours.get(absorbedBy)?.followUps.some((one) => one.kind === 'unmerged' && one.entity === id) === true;
}
