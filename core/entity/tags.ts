import { canMatch, isFirstCreate } from '../holds/held-creates';
import { memo } from '../hub/memo';
import { endpointById, modelById, namesParent, subscriberById, subscribersOf } from '../hub/topology';
import type { Hub, Model, Property, ReferenceProperty } from '../hub/types';
import { digest } from '../values/digest';
import { isAwaitingGrace, waitsForParent, waitsOf, type Delivery, type DeliveryState } from './delivery';
import { referenceOf } from './entity';
import { matchTagsOfEntity, similarTags } from './match-tags';
import { extraLinks, isBeingRemoved, movingLinks } from './merged';
import { termsOf } from './terms';
import type { Entity } from './types';

/**
 * Entities are found by two lists of texts that follow from their state: `keys`, which no two entities share, and
 * `tags`. Tags that end in a time sort by it, so that a range of them is a queue.
 */

export type Kind = Pick<Entity, 'model' | 'transactionType'>;
export interface TagRange {
  from: string;
  to: string;
}

export const LATER_LANE = 'later';
const TIME_WIDTH = 15;
const POSITION_WIDTH = 5;
/** Sorts after every character that an id or a time holds. */
const LAST = '\u{10FFFF}';

const sortable = (time: number): string => String(Math.max(0, Math.floor(time))).padStart(TIME_WIDTH, '0');
const kindText = (kind: Kind): string => `${kind.model}|${kind.transactionType}`;

export const tag = {
  kind: (kind: Kind): string => `kind|${kindText(kind)}`,
  refersTo: (entity: string): string => `ref|${entity}`,
  childOf: (parent: string): string => `child|${parent}`,
  listedIn: (parentKey: string): string => `listed|${parentKey}`,
  absorbedBy: (survivor: string): string => `absorbed|${survivor}`,
  duplicate: (space: string, isDismissed: boolean): string => `${isDismissed ? 'dismissed-' : ''}duplicate|${space}`,
  /** It has given up a key of this space, which another entity is yet to take. */
  moving: (space: string): string => `moving|${space}`,
  /** It has a key in this space that stands for no record of it: a placeholder's, or one that was deleted or replaced. */
  idleKey: (space: string): string => `idle-key|${space}`,
  waitsFor: (entity: string): string => `waits|${entity}`,
  waitsForMatch: (endpoint: string): string => `unmatched|${endpoint}`,
  inState: (endpoint: string, state: Exclude<DeliveryState, 'due'>): string => `${state}|${endpoint}`,
  retryProblems: (endpoint: string): string => `again|${endpoint}`,
  /** The subscriber is about to create its record, and has no `match` to search for it by. */
  newRecord: (endpoint: string, via: 'poll' | 'push'): string => `new|${endpoint}|${via}`,
  heldCreate: (endpoint: string): string => `held-create|${endpoint}`,
  /** A held create whose record has been found in the subscriber's system. */
  twin: (endpoint: string): string => `twin|${endpoint}`,
  creating: (space: string): string => `creating|${space}`,
  followUp: (owner: string): string => `follow|${owner}`,
  /** Numbered from 1, so that an entity's conflicts can be counted in the index. */
  conflict: (endpoint: string, number: number): string => `conflict|${endpoint}|${number}`,
  /** One for each entity that has a problem to show. */
  problem: 'problem',
  problemOf: (endpoint: string, state: DeliveryState): string => `problem|${endpoint}|${state}`,
  dismissedWait: (endpoint: string): string => `dismissed-wait|${endpoint}`,
  extraKey: (kind: Kind, name: string, value: string): string =>
    `extra|${kindText(kind)}|${digest(JSON.stringify([name, value]))}`,
};

/** How the tags begin by which outstanding work is found: deliveries that are due, and follow-ups. */
export const WORK_TAGS = ['due|', tag.followUp('')];
export const isWorkTag = (text: string): boolean => WORK_TAGS.some((start) => text.startsWith(start));

export function exactly(text: string): TagRange {
  return { from: text, to: text };
}

export function startingWith(prefix: string): TagRange {
  return { from: prefix, to: prefix + LAST };
}

/** A subscriber's queue: all of it, one lane, or a lane up to a time. */
export function dueRange(endpoint: string, lane?: string, upTo?: number): TagRange {
  if (lane === undefined) return startingWith(`due|${endpoint}|`);
  const prefix = `due|${endpoint}|${lane}|`;
  return upTo === undefined ? startingWith(prefix) : { from: prefix, to: prefix + sortable(upTo) + LAST };
}

/** The failed deliveries that the hub is to try again by the given time. */
export function retryRange(endpoint: string, upTo: number): TagRange {
  return { from: `retry|${endpoint}|`, to: `retry|${endpoint}|${sortable(upTo)}` };
}

/** Reads a due tag. In the later lane, `time` is when the delivery may be sent. In other lanes it equals `since`. */
export function parseDueTag(text: string): { lane: string; time: number; since: number } {
  const [, , lane = '', time = '', since = time] = text.split('|');
  return { lane, time: Number.parseInt(time), since: Number.parseInt(since) };
}

/** Ids would not give the source's order, since an entity that was referred to before it was read has an earlier one. */
function dueTag({ endpoint, lane, since, position }: Delivery, notBefore: number | undefined): string {
  if (notBefore !== undefined) return `${dueRange(endpoint, LATER_LANE).from}${sortable(notBefore)}|${since}`;
  const place = position === undefined ? '' : `.${position.toString(36).padStart(POSITION_WIDTH, '0')}`;
  return dueRange(endpoint, lane).from + sortable(since) + place;
}

/** JSON keeps apart texts that are not valid Unicode, which the store would make alike. */
export function encodeKey(space: string, key: string): string {
  return `${space}|${JSON.stringify(key)}`;
}

export function decodeKey(encoded: string): string {
  return JSON.parse(encoded.slice(encoded.indexOf('|') + 1)) as string;
}

export const keyOfLock = (lock: string): string => `|${lock}`;

export function ownedKeys(entity: Entity): string[] {
  return [...entity.links, ...entity.deliveries.map((delivery) => delivery.reserved)].flatMap((holder) =>
    holder?.key ? [encodeKey(holder.space, holder.key.text)] : [],
  );
}

/** Returns the tags of children that were stored ahead of a parent that has one of this entity's keys. */
export function orphanTags(parent: Entity): string[] {
  return parent.links.flatMap(({ space, key, ended }) =>
    key && ended === undefined ? [tag.listedIn(encodeKey(space, key.text))] : [],
  );
}

export function keysOfSpace(space: string): TagRange {
  return startingWith(`${space}|"`);
}

export function isShownAsProblem(delivery: Delivery): boolean {
  const { status } = delivery;
  return status.state !== 'due' && status.state !== 'held' && !status.dismissed && !waitsForParent(delivery);
}

export function isDismissed({ status }: Delivery): boolean {
  return status.state !== 'due' && status.dismissed === true;
}

function identityTags(hub: Hub, model: Model | undefined, entity: Entity): string[] {
  if (entity.absorbedBy !== undefined) return [];
  const observations = entity.links.flatMap((link) => link.observations);
  const tags = observations.flatMap(({ extraKeys = {} }) =>
    Object.entries(extraKeys).map(([name, value]) => tag.extraKey(entity, name, value)),
  );
  if (!model || model.match.length === 0) return tags;
  return [...tags, ...matchTagsOfEntity(hub, model, entity)];
}

function deliveryTags(delivery: Delivery): string[] {
  const { endpoint, status } = delivery;
  const tags = waitsOf(delivery).map((wait) => tag.waitsFor(wait.entity));
  if (status.state === 'due') {
    tags.push(dueTag(delivery, status.notBefore));
  } else {
    const { state, dismissed } = status;
    const { isTransient, retryAt } = status.state === 'failed' ? status : {};
    tags.push(tag.inState(endpoint, state));
    tags.push(...(isShownAsProblem(delivery) ? [tag.problem, tag.problemOf(endpoint, state)] : []));
    if (waitsOf(delivery).some(({ isForMatch }) => isForMatch)) tags.push(tag.waitsForMatch(endpoint));
    if (state === 'waiting' && dismissed) tags.push(tag.dismissedWait(endpoint));
    if ((state === 'ambiguous' || isTransient) && !dismissed) tags.push(tag.retryProblems(endpoint));
    if (retryAt !== undefined && (!dismissed || isAwaitingGrace(delivery))) tags.push(retryRange(endpoint, retryAt).to);
  }
  return tags;
}

/** The tags that follow from the entity alone, whatever its hub file says. */
export function stateTags(entity: Entity): string[] {
  const tags = [tag.kind(entity), ...entity.deliveries.flatMap(deliveryTags)];
  if (entity.absorbedBy !== undefined) tags.push(tag.absorbedBy(entity.absorbedBy));
  for (const { listedIn } of entity.links) if (listedIn !== undefined) tags.push(tag.listedIn(listedIn));
  for (const { space, key, ended } of entity.links)
    if (key && (ended !== undefined || entity.deleted || !entity.published)) tags.push(tag.idleKey(space));
  for (const followUp of entity.followUps) tags.push(tag.followUp(followUp.cause.owner));
  for (const { space } of movingLinks(entity)) tags.push(tag.moving(space));
  for (const link of extraLinks(entity).filter((one) => !isBeingRemoved(entity, one))) {
    const isHidden = link.duplicate === 'dismissed';
    tags.push(tag.duplicate(link.space, isHidden), ...(isHidden ? [] : [tag.problem]));
  }
  const conflicts = new Map<string, number>();
  for (const { endpoint } of entity.conflicts) {
    const number = (conflicts.get(endpoint) ?? 0) + 1;
    conflicts.set(endpoint, number);
    tags.push(tag.conflict(endpoint, number), tag.problem);
  }
  return tags;
}

function newRecordTags(hub: Hub, entity: Entity, delivery: Delivery): string[] {
  const { endpoint, status, held } = delivery;
  const subscriber = subscriberById(hub, endpoint);
  const tags = held ? [tag.heldCreate(endpoint)] : [];
  if (!subscriber || !isFirstCreate(subscriber, entity, delivery)) return tags;
  if (held?.twin !== undefined) tags.push(tag.twin(endpoint));
  if (status.state !== 'due' && status.state !== 'waiting') return tags;
  if (canMatch(hub, subscriber) && matchTagsOfEntity(hub, subscriber.model, entity).length > 0) return tags;
  const isPushed = entity.links.some(({ observations }) => observations.some(({ pushed }) => pushed));
  return [...tags, tag.newRecord(endpoint, isPushed ? 'push' : 'poll')];
}

/** The references by which children are found: those of lists, and of subscribers that have a `parent`. */
const parentReferences = memo((hub: Hub): Set<Property> => {
  const isFamily = (model: Model, property: ReferenceProperty): boolean =>
    subscribersOf(hub).some(
      (child) => child.model === model && endpointById(hub, child.parent ?? '')?.model === property.target,
    );
  return new Set(
    hub.models.flatMap((model) =>
      model.properties.filter(
        (property) => property.kind === 'reference' && (namesParent(model, property) || isFamily(model, property)),
      ),
    ),
  );
});

export function indexEntity(hub: Hub, entity: Entity): { keys: string[]; tags: string[]; terms: number[] } {
  return { ...keysAndTagsOf(hub, entity), terms: termsOf(entity) };
}

export function keysAndTagsOf(hub: Hub, entity: Entity): { keys: string[]; tags: string[] } {
  const model = modelById(hub, entity.model);
  const identity = identityTags(hub, model, entity);
  const tags = [...stateTags(entity), ...identity];
  if (model && entity.absorbedBy === undefined) tags.push(...similarTags(hub, model, entity));
  for (const { endpoint, write } of entity.deliveries) {
    const space = endpointById(hub, endpoint)?.space.id;
    if (space !== undefined && write?.intent.operation === 'create') tags.push(tag.creating(space));
  }
  for (const property of model?.properties ?? []) {
    const target = property.kind === 'reference' ? referenceOf(entity, property.name) : undefined;
    if (property.kind !== 'reference' || target === undefined) continue;
    tags.push(tag.refersTo(target));
    if (parentReferences(hub).has(property)) tags.push(tag.childOf(target));
  }
  for (const delivery of entity.deliveries) tags.push(...newRecordTags(hub, entity, delivery));

  const locks = entity.locks.filter((lock) => identity.includes(lock)).map(keyOfLock);
  return { keys: [...new Set([...ownedKeys(entity), ...locks])], tags: [...new Set(tags)] };
}
