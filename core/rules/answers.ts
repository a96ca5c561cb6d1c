import { announceChange, endWrite, reopen } from '../entity/deliveries';
import { isGone, type Delivery } from '../entity/delivery';
import { addHistory } from '../entity/history';
import { removeLink, writableLink } from '../entity/links';
import { addFollowUp, type Step } from '../entity/step';
import type { Entity } from '../entity/types';
import { endpointById, modelById } from '../hub/topology';
import type { Subscriber } from '../hub/types';
import { keepLoser, takeValue } from './merge';
import { sharesItems } from './related-data';
import { takesFrom } from './view';

/** What a person's answer to a problem does to its entity. The next delivery acts on it. */

export function goneMessage({ system }: Subscriber, key: string | undefined): string {
  return `${system.name} no longer has the record with key "${key ?? ''}". Resolve it with --create to make it again`;
}

/** The person's answer does not apply to this kind of problem. */
export class UnfitAnswer extends Error {}

function noteAnswer(step: Step, entity: Entity, delivery: Delivery, message: string): void {
  delete delivery.refusal?.digest;
  delete delivery.retry;
  reopen(delivery, 'answered', step.cause.since);
  addHistory(step, entity, { event: 'resolved', endpoint: delivery.endpoint, message });
}

export function answerWithLink(step: Step, entity: Entity, delivery: Delivery, key: string): void {
  delivery.answer = { link: key, isGone: isGone(delivery) || undefined };
  delete delivery.linkRefusal;
  noteAnswer(step, entity, delivery, `to be linked to key "${key}"`);
}

/** For a record that its system no longer has, the link to that record is dropped. */
export function answerWithCreate(step: Step, entity: Entity, delivery: Delivery): void {
  const link = writableLink(entity, endpointById(step.hub, delivery.endpoint)?.space.id ?? '');
  if (link && !isGone(delivery)) {
    throw new UnfitAnswer(
      `its record exists under key "${link.key?.text ?? ''}", so --create would double it. Use replay`,
    );
  }
  // The ended link keeps the old key known, and has what refers to the entity sent again with the new one.
  if (link?.key) link.ended = 'replaced';
  else if (link) removeLink(entity, link);
  endWrite(entity, delivery);
  delivery.answer = 'create';
  delete delivery.linkRefusal;
  noteAnswer(step, entity, delivery, 'to be created');
}

/**
 * Has the next sync send a failed delivery again. It stays failed until that sync has read its source, so that a record
 * which was mended there goes out as it is now.
 */
export function replayDelivery(step: Step, entity: Entity, delivery: Delivery): void {
  const { status } = delivery;
  if (status.state !== 'failed') return;
  for (const link of entity.links) delete link.bounces;
  delete delivery.refusal?.digest;
  delete delivery.retry;
  delete status.dismissed;
  status.isTransient = true;
  addHistory(step, entity, { event: 'resolved', endpoint: delivery.endpoint, message: 'replayed' });
}

/** Ends the review of a property by choosing the given system's value. Every other value is kept as a loser. */
export function keepValueOf(step: Step, entity: Entity, property: string, system: string): void {
  const stored = entity.values[property];
  const disputes = entity.conflicts.filter((conflict) => conflict.property === property);
  const hasHubValue = entity.links.some((link) => link.system === system && link.sent?.[property] === stored?.value);
  const chosen = disputes.find((conflict) => conflict.system === system);
  const kept = chosen ?? (stored?.system === system || hasHubValue ? stored : undefined);
  if (!kept || !stored) throw new UnfitAnswer('--keep must name a system that has one of the values in conflict');

  entity.conflicts = entity.conflicts.filter((conflict) => !disputes.includes(conflict));
  for (const lost of [stored, ...disputes].filter(({ value }) => value !== kept.value))
    keepLoser(step, entity, property, kept, lost);
  if (chosen) {
    const { value, endpoint, at } = chosen;
    takeValue(entity, property, { value, endpoint, system, at });
    const model = modelById(step.hub, entity.model);
    if (model && sharesItems(step.hub, model)) addFollowUp(step, entity, { kind: 'items' });
  } else {
    // The choice also holds for the hubs that have had this value and replaced it.
    delete stored.route;
  }
  const values = { [property]: kept.value };
  addHistory(step, entity, { event: 'resolved', endpoint: kept.endpoint, values, message: 'this value is kept' });
  announceChange(
    step,
    entity,
    ({ subscriber, space }) =>
      disputes.some((conflict) => conflict.space === space.id) ||
      (chosen !== undefined && takesFrom(step.hub, subscriber, chosen)),
  );
}
