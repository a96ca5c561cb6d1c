import { announceChange } from '../entity/deliveries';
import { isLive } from '../entity/entity';
import { SAVE_ORDER, type EntitySet } from '../entity/entity-set';
import { addHistory } from '../entity/history';
import { pathToSurvivor } from '../entity/merged';
import { addFollowUp, type Step } from '../entity/step';
import type { Entity, Link, StoredValue } from '../entity/types';
import { modelById } from '../hub/topology';
import { areOneValue, keepForeignValues, keepLoser, takeValue } from './merge';
import { sharesItems } from './related-data';

/** What becomes of an absorbed entity's values: at the merge, and when one of its duplicate records is edited. */

/** Has every subscriber, and whatever carries its Related Data, look at the entity again. */
export function announceValues(step: Step, entity: Entity): void {
  const model = modelById(step.hub, entity.model);
  if (isLive(entity)) announceChange(step, entity, () => true);
  if (model && sharesItems(step.hub, model)) addFollowUp(step, entity, { kind: 'items' });
}

/** The survivor takes a value where it has none, or has it from this same entity. Otherwise the value is a loser. */
function offer(step: Step, set: EntitySet, absorbed: Entity, name: string, given: StoredValue): boolean {
  const path = pathToSurvivor(set, absorbed);
  const survivor = path.pop() ?? absorbed;
  const stored = survivor.values[name];
  if ((stored?.value ?? null) === given.value) return false;
  const kept = survivor.deleted ? { ...survivor.deleted, value: null } : stored;
  if (kept && (survivor.deleted ?? (kept.value !== null && !stored?.mergedFrom?.includes(absorbed.id)))) {
    keepLoser(step, survivor, name, kept, given);
    return false;
  }
  const property = modelById(step.hub, survivor.model)?.properties.find((one) => one.name === name);
  if (property) keepForeignValues(step, survivor, property, given);
  takeValue(survivor, name, { ...given, mergedFrom: [...(given.mergedFrom ?? []), ...path.map(({ id }) => id)] });
  return true;
}

/** Fills the survivor's empty values, for a merge that a person asked for. */
export function foldValues(step: Step, set: EntitySet, absorbed: Entity, survivor: Entity): void {
  for (const [name, given] of Object.entries(absorbed.values))
    if (given.value !== null) offer(step, set, absorbed, name, given);
  announceValues(step, survivor);
}

/** Passes on the edits to a duplicate record. If the survivor does not take one, a dismissed problem shows again. */
export function passOnEdits(step: Step, set: EntitySet, absorbed: Entity, link: Link, names: string[]): void {
  const survivor = set.survivor(absorbed.id);
  if (!survivor || survivor === absorbed || names.length === 0) return;
  const edits = Object.entries(absorbed.values).filter(([name]) => names.includes(name));
  const taken = edits.filter(([name, given]) => offer(step, set, absorbed, name, given));
  if (taken.length > 0) {
    const values = Object.fromEntries(taken.map(([name, { value }]) => [name, value]));
    const message = `in its duplicate record "${link.key?.text ?? ''}"`;
    addHistory(step, survivor, { event: 'published', endpoint: taken[0]?.[1].endpoint, values, message });
    announceValues(step, survivor);
  }
  if (edits.some(([name, given]) => !areOneValue(step, survivor, name, given, survivor.values[name])))
    showDuplicate(link);
  set.touch(survivor, SAVE_ORDER.survivor);
}

export function showDuplicate(link: Link): void {
  if (link.duplicate === 'dismissed') delete link.duplicate;
}
