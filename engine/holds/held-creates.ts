import { deliveryTo, reopen } from '../../core/entity/deliveries';
import { transition } from '../../core/entity/delivery';
import { matchTagsOfEntity } from '../../core/entity/match-tags';
import { exactly, tag } from '../../core/entity/tags';
import type { Entity } from '../../core/entity/types';
import { canMatch, FEWEST_TWINS } from '../../core/holds/held-creates';
import { joinMatch } from '../../core/holds/join-matches';
import { followsHeldCreate, leadersOf, reopenFollowers } from '../../core/holds/second-copies';
import { subscribersOf } from '../../core/hub/topology';
import type { Subscriber } from '../../core/hub/types';
import { describeEntity } from '../../core/rules/identity';
import type { EndpointState, Hold } from '../../store/types';
import { flushOutbox } from '../follow-ups';
import { holdProblemId } from '../problems';
import { inBulkFor, type Runtime } from '../runtime';
import { changeTagged, transact } from '../transact';
import type { WorkingSet } from '../working-set';
import { newRecordTags } from './find-twins';
import { updateHold } from './update-hold';

/** Holds a subscriber's creates, and lets them go again. Each held delivery is marked on its own entity. */

const EXAMPLES = 3;

/**
 * Holds every new record, with a twin or not: one that differs by a single edit would be doubled just the same. One or two
 * twins say nothing about the others, and are held alone.
 */
export async function holdCreates(runtime: Runtime, subscriber: Subscriber, twins: Map<string, string>): Promise<void> {
  const { endpoints } = runtime.store;
  const { heldCreates: former } = await endpoints.get(subscriber.id);
  const message = `Records that are to be created are in ${subscriber.system.name} already. They are being counted`;
  const fresh: Hold = { digest: runtime.newId(), count: 0, message, at: runtime.now() };
  // The problem comes first, so that a crash leaves no record held unseen.
  if (!former) await endpoints.update(subscriber.id, { set: { heldCreates: fresh } });
  let hold = former ?? fresh;
  const holdsAll = twins.size >= FEWEST_TWINS;
  await changeTagged(runtime, newRecordTags(subscriber), (set, entities) => {
    for (const entity of entities) {
      const delivery = deliveryTo(entity, subscriber.id);
      if (!delivery || !(holdsAll || delivery.held || twins.has(entity.id))) continue;
      // An approval of the former count must not cover this record.
      if (!delivery.held) hold = { ...fresh, digest: `${fresh.digest}+`, at: hold.at };
      const twin = twins.get(entity.id);
      if (delivery.status.state === 'held' && delivery.held?.twin === twin) continue;
      delivery.held = { twin };
      transition(delivery, 'held', {});
      set.touch(entity);
    }
  });
  const counted = await described(runtime, subscriber, hold);
  await updateHold(runtime, subscriber, 'heldCreates', (stored) => ({
    heldCreates:
      stored?.digest === counted.digest ? { ...stored, count: counted.count, message: counted.message } : counted,
    heldUnderMatch: matchOf(runtime, subscriber),
  }));
}

const matchOf = ({ hub }: Runtime, subscriber: Subscriber): string =>
  canMatch(hub, subscriber) ? JSON.stringify(subscriber.model.match) : '';

function release(set: WorkingSet, { id }: Subscriber, entity: Entity, isApproved = false): void {
  const delivery = deliveryTo(entity, id);
  if (!delivery?.held) return;
  delete delivery.held;
  if (isApproved) delivery.answer = 'create';
  reopen(delivery, 'answered', set.step.cause.since);
  reopenFollowers(entity, set.step.cause.since);
  set.touch(entity);
}

/** A deploy may have removed the subscriber whose held creates these were following. */
async function releaseStranded(runtime: Runtime, subscriber: Subscriber): Promise<void> {
  const isStranded = (entity: Entity): boolean => {
    const delivery = deliveryTo(entity, subscriber.id);
    return delivery !== undefined && !delivery.held && !followsHeldCreate(runtime.hub, subscriber, entity, delivery);
  };
  const tags = [tag.inState(subscriber.id, 'held')];
  if (!(await runtime.store.entities.page(tags, undefined, 1)).some(isStranded)) return;
  await changeTagged(runtime, tags, (set, entities) => {
    for (const entity of entities.filter(isStranded)) {
      reopenFollowers(entity, set.step.cause.since);
      set.touch(entity);
    }
  });
  await flushOutbox(runtime);
}

export async function releaseCreates(runtime: Runtime, subscriber: Subscriber, isApproved = false): Promise<void> {
  await changeTagged(runtime, [tag.heldCreate(subscriber.id)], (set, entities) => {
    for (const entity of entities) release(set, subscriber, entity, isApproved);
  });
  await runtime.store.endpoints.update(subscriber.id, { set: { heldCreates: undefined, heldUnderMatch: undefined } });
}

/** Lets go of the entities that a new `match` can place, once each has joined the entity of its twin, if there is one. */
async function releaseMatched(runtime: Runtime, subscriber: Subscriber): Promise<void> {
  const { id, model, space } = subscriber;
  const matchTagOf = (entity: Entity): string[] => matchTagsOfEntity(runtime.hub, model, entity);
  // Storing an entity indexes it by the new `match`.
  await changeTagged(runtime, [tag.kind({ model: model.id, transactionType: space.transactionType })], (set, page) => {
    for (const entity of page) if (entity.links.some((link) => link.space === space.id)) set.touch(entity);
  });
  await changeTagged(runtime, [tag.heldCreate(id)], async (set, entities) => {
    const matchable = entities.filter((entity) => matchTagOf(entity).length > 0);
    await set.loadTags(matchable.flatMap(matchTagOf));
    for (const entity of matchable) {
      joinMatch(set.step, set, subscriber, entity);
      release(set, subscriber, entity);
    }
  });
}

/** Acts on an approval, a new `match` or imported links. It asks no system. Says whether creates are still held. */
export async function settleHold(runtime: Runtime, subscriber: Subscriber, state: EndpointState): Promise<boolean> {
  const { store } = runtime;
  const { heldCreates: hold, heldUnderMatch = '' } = state;
  if (!hold) return false;
  if (hold.isApproved) return releaseCreates(runtime, subscriber, true).then(() => false);

  const match = matchOf(runtime, subscriber);
  const hasNewMatch = match !== '' && match !== heldUnderMatch;
  if (hasNewMatch) {
    await lookAfresh(runtime, subscriber);
    await releaseMatched(runtime, subscriber);
    await store.endpoints.update(subscriber.id, { set: { heldUnderMatch: match } });
  }
  if ((await store.entities.count(exactly(tag.twin(subscriber.id)))) === 0) {
    await lookAfresh(runtime, subscriber);
    return releaseCreates(runtime, subscriber).then(() => false);
  }
  const { count, message } = await described(runtime, subscriber, hold);
  if (message !== hold.message)
    await updateHold(runtime, subscriber, 'heldCreates', (stored) =>
      stored?.digest === hold.digest ? { heldCreates: { ...stored, count, message } } : undefined,
    );
  return true;
}

/** Records that waited for the held ones could not be compared, so the subscribers of that system list it once more. */
async function lookAfresh({ hub, store }: Runtime, subscriber: Subscriber): Promise<void> {
  for (const other of subscribersOf(hub).filter(({ system }) => system === subscriber.system)) {
    const { look } = await store.endpoints.get(other.id);
    if (other !== subscriber && look && !look.isDue)
      await store.endpoints.update(other.id, { set: { look: undefined } });
  }
}

/** For the sweep, a sync and a link import. With `asksSystem`, a saga then sees whether the twins are still there. */
export async function reviewHeldCreates(
  base: Runtime,
  subscriber: Subscriber,
  state: EndpointState | undefined,
  { asksSystem = false } = {},
): Promise<void> {
  const runtime = inBulkFor(base, subscriber);
  if (!state?.heldCreates) return releaseStranded(runtime, subscriber);
  // A saga that is looking may be changing the hold, and settles it itself.
  const claims = state.look?.isDue ? await runtime.store.claims.list(subscriber.space.id) : [];
  const isHeld = claims.length > 0 || (await settleHold(runtime, subscriber, state));
  if (isHeld && asksSystem) {
    await transact(runtime, async (set) => {
      for (const stored of await runtime.store.entities.page([tag.heldCreate(subscriber.id)], undefined, 1)) {
        const entity = set.add(stored);
        const delivery = deliveryTo(entity, subscriber.id);
        if (delivery && reopen(delivery, 'answered', runtime.cause.since)) set.touch(entity);
      }
    });
  }
  await flushOutbox(runtime);
}

function likelyCause({ system, subscribing }: Subscriber, hasCreated: boolean): string {
  if (hasCreated) return `the hub was restored from an older backup, or ${system.name} got these records another way`;
  const forgotten = 'the hub has lost its links, as when its data folder or its name changes';
  return `${subscribing.readBackBy ? 'both systems were full before the first sync' : `${system.name} was filled before the hub came`}, or ${forgotten}`;
}

async function described({ hub, store }: Runtime, subscriber: Subscriber, hold: Hold): Promise<Hold> {
  const { id, model, system } = subscriber;
  const [count, twins, examples, { counts }] = await Promise.all([
    store.entities.count(exactly(tag.heldCreate(id))),
    store.entities.count(exactly(tag.twin(id))),
    store.entities.page([tag.twin(id)], undefined, EXAMPLES),
    store.endpoints.get(id),
  ]);
  const pairs = examples.map(
    (entity) => `${describeEntity(hub, entity)} is ${system.name} key "${deliveryTo(entity, id)?.held?.twin ?? ''}"`,
  );
  const followers = subscribersOf(hub).filter((other) => leadersOf(hub, other).includes(subscriber));
  const elsewhere = followers.length > 0 ? `, there or through ${followers.map(({ name }) => name).join(' or ')}` : '';
  const message = [
    `${system.name} already has ${twins} of the ${count} ${model.name} records that are to be created there, value for value.`,
    `For example, ${pairs.join(', ')}.`,
    `Most likely ${likelyCause(subscriber, counts.created > 0)}.`,
    `None of the ${count} is created${elsewhere} until this is settled.`,
    `To link them, give ${model.name} a match and deploy it, or run: spokewise relations import ${hub.name} ${model.name} FILE`,
    `To create all ${count} anyway, run: spokewise resolve ${hub.name} ${holdProblemId(subscriber, hold)} --approve`,
  ].join('\n');
  return { ...hold, count, message };
}
