import type { ListChannel } from '../hub/channel';
import type { Space } from '../hub/types';
import type { Values } from '../values/types';
import type { Entity } from './types';

export function newEntity(id: string, space: Space): Entity {
  return {
    id,
    rev: 0,
    model: space.model.id,
    transactionType: space.transactionType,
    published: false,
    values: {},
    links: [],
    related: [],
    deliveries: [],
    conflicts: [],
    followUps: [],
    locks: [],
    history: [],
  };
}

export function isLive(entity: Entity): boolean {
  return entity.published && !entity.deleted && entity.absorbedBy === undefined;
}

/** To a warehouse, an entity that was absorbed is as good as deleted. */
export const isRemoved = (entity: Entity): boolean => entity.deleted !== undefined || entity.absorbedBy !== undefined;

/**
 * A child that was deleted with its parent counts as live as soon as the parent returns, even before its follow-up
 * runs.
 */
export function isLiveChild(parent: Entity, child: Entity): boolean {
  const isBack = child.deleted?.withParent === true && !parent.deleted;
  return isLive(isBack ? { ...child, deleted: undefined } : child);
}

/** A placeholder has only a key, which a reference or an import named. No record of it has been read or written. */
export function isPlaceholder(entity: Entity): boolean {
  return !entity.published && !entity.deleted && entity.links.every((link) => link.observations.length === 0);
}

export function plainValues(entity: Entity): Values {
  return Object.fromEntries(Object.entries(entity.values).map(([name, stored]) => [name, stored.value]));
}

export function referenceOf(entity: Entity, property: string): string | undefined {
  const value = entity.values[property]?.value;
  return typeof value === 'string' ? value : undefined;
}

/** The entities that a rule may look at, already loaded. */
export interface Neighbours {
  get(id: string | undefined): Entity | undefined;
  /** The entity, or the one that absorbed it. */
  survivor(id: string): Entity | undefined;
  /** Removed ones too, in the order that the hub first read them. */
  childrenOf(parent: Entity, child: { model: string; by: string }): Entity[];
}

export const childrenIn = (neighbours: Neighbours, parent: Entity, { space, by }: ListChannel): Entity[] =>
  neighbours.childrenOf(parent, { model: space.model.id, by });
