import { addFollowUp, type Step } from '../entity/step';
import type { Entity, Loser, LoserSide } from '../entity/types';
import { memo } from '../hub/memo';
import { listsOf, modelById, publishersOf } from '../hub/topology';
import type { Hub, RecordMap } from '../hub/types';
import { usesOf } from '../hub/uses';
import type { Value } from '../values/types';
import { digestOfValue } from './last-seen';

/** With `skipIndex`, a publisher's values are kept only until they are delivered. */

export const skipIndexEndpoints = memo(
  (hub: Hub): Set<string> =>
    new Set(publishersOf(hub).flatMap(({ id, publishing }) => (publishing.skipIndex ? [id] : []))),
);

const readsModel = (map: RecordMap, model: string): boolean =>
  map.model.id === model || listsOf(map).some((list) => readsModel(list.map, model));

/** Says whether the value is one that must not be kept. With no endpoint, its system's publishers decide. */
export function isForgottenSide(hub: Hub, model: string, { endpoint, system, value }: LoserSide): boolean {
  const endpoints = skipIndexEndpoints(hub);
  if (endpoints.size === 0 || value === null) return false;
  if (endpoint !== undefined) return endpoints.has(endpoint);
  const readers = publishersOf(hub).filter((one) => one.system.id === system && readsModel(one.map, model));
  return readers.length > 0 && readers.every(({ id }) => endpoints.has(id));
}

/** What may be kept of a loser. As after an `erase`, it goes with its lost value, and a kept value becomes empty. */
export function withoutForgotten<Kept extends Loser>(hub: Hub, model: string, loser: Kept): Kept | undefined {
  if (isForgottenSide(hub, model, loser.lost)) return undefined;
  return isForgottenSide(hub, model, loser.kept) ? { ...loser, kept: { ...loser.kept, value: null } } : loser;
}

/** Says whether this is a value that the entity had, and has forgotten. */
export function wasForgotten({ links }: Entity, name: string, value: Value): boolean {
  return links.some(({ observations }) =>
    observations.some(({ forgotten }) => forgotten && forgotten[name] === digestOfValue(name, value)),
  );
}

/** To be called before an entity is stored. A nested child is needed until its parent is delivered too. */
export function forgetDelivered(step: Step, entity: Entity, isParentDone = false): boolean {
  const endpoints = skipIndexEndpoints(step.hub);
  if (endpoints.size === 0) return false;
  const isNeeded = entity.deliveries.length > 0 || entity.followUps.some(({ kind }) => kind === 'parent');
  if (isNeeded || (!isParentDone && usesOf(step.hub, entity).some((use) => use.depth > 0))) return false;

  // References are keys, which are kept: without them a parent could not find its children.
  const properties = modelById(step.hub, entity.model)?.properties ?? [];
  const isKept = ([name]: [string, unknown]): boolean =>
    properties.some((property) => property.name === name && property.kind === 'reference') ||
    // A value under review has not been delivered yet.
    entity.conflicts.some(({ property }) => property === name);
  const before = Object.entries(entity.values);
  const kept = before.filter((pair) => isKept(pair) || !endpoints.has(pair[1].endpoint));
  entity.values = Object.fromEntries(kept);
  for (const observation of entity.links.flatMap((link) => link.observations)) {
    const seen = Object.entries(observation.seen);
    if (!endpoints.has(observation.endpoint) || seen.length === 0) continue;
    const digests = seen.map(([name, value]) => [name, digestOfValue(name, value)] as const);
    observation.forgotten = { ...observation.forgotten, ...Object.fromEntries(digests) };
    observation.seen = {};
  }
  forgetJoined(entity, endpoints);
  if (kept.length === before.length) return false;
  entity.isForgotten = true;
  entity.related = [];
  if (properties.some(({ kind }) => kind === 'children')) addFollowUp(step, entity, { kind: 'children' });
  return true;
}

/** What was noted for an unmerge before a publisher got `skipIndex`. */
function forgetJoined({ links }: Entity, endpoints: Set<string>): void {
  for (const { joined, observations } of links) {
    if (!joined) continue;
    if (observations.some(({ endpoint }) => endpoints.has(endpoint))) joined.own = {};
    for (const [name, old] of Object.entries(joined.replaced))
      if (old && endpoints.has(old.endpoint)) joined.replaced[name] = null;
  }
}
