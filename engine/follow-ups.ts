import { waitsOf } from '../core/entity/delivery';
import { isLive } from '../core/entity/entity';
import { encodeKey, tag } from '../core/entity/tags';
import type { Entity, FollowUp, MovingLinks } from '../core/entity/types';
import { modelById, publisherById, subscriberById } from '../core/hub/topology';
import { endWaits, redirect, resendParent, resendReferences, takeItems } from '../core/rules/consequences';
import { followParent } from '../core/rules/deletion';
import { promoteDuplicate } from '../core/rules/duplicates';
import { forgetDelivered } from '../core/rules/forget';
import { inherit } from '../core/rules/identity';
import { mergeEqualChildren, nestedLists } from '../core/rules/merged-children';
import { redirectBack, releaseFromRest, restore } from '../core/rules/unmerge';
import { partChildren, rejoinChildren } from '../core/rules/unmerged-children';
import type { Runtime } from './runtime';
import { changeTagged, transact } from './transact';
import type { WorkingSet } from './working-set';

/**
 * A follow-up is work that one entity's change causes for others, such as deleting its children. It is stored with the
 * change, carried out here, and then removed, so a crash cannot lose it.
 */

/** Up to 200 tags, MongoDB merges their index ranges in order instead of sorting all that they hold. */
const PAGE = 200;

type Pending<Kind extends FollowUp['kind']> = { entity: Entity; followUp: FollowUp & { kind: Kind } }[];

/**
 * Carries out the follow-ups that this work stored, and wakes the subscribers that have new deliveries. With
 * `isRecovery` it also carries out the endpoint's other follow-ups, which an earlier attempt may have left.
 */
export async function flushOutbox(
  runtime: Runtime,
  options: { isRecovery?: boolean; except?: string } = {},
): Promise<void> {
  const { store, outbox, cause } = runtime;
  for (let isRecovering = options.isRecovery === true; isRecovering || outbox.followUps.size > 0;) {
    const ids = take(outbox.followUps, PAGE);
    const entities = await (ids.length > 0
      ? store.entities.byIds(ids)
      : store.entities.page([tag.followUp(cause.owner)], undefined, PAGE));
    if (ids.length === 0 && entities.length === 0) isRecovering = false;
    await doFollowUps(runtime, entities);
  }
  // A saga's own dispatcher looks at its queue anyway when the saga ends.
  runtime.outbox.due.delete(options.except ?? '');
  await wakeSubscribers(runtime);
}

export async function wakeSubscribers(runtime: Runtime, when?: 'now'): Promise<void> {
  const subscribers = [...runtime.outbox.due].flatMap((id) => subscriberById(runtime.hub, id) ?? []);
  runtime.outbox.due.clear();
  await Promise.all(subscribers.map((subscriber) => runtime.wakeSubscriber(subscriber, when)));
}

function take(ids: Set<string>, most: number): string[] {
  const taken: string[] = [];
  for (const id of ids) if (taken.push(id) === most) break;
  for (const id of taken) ids.delete(id);
  return taken;
}

async function doFollowUps(base: Runtime, entities: Entity[]): Promise<void> {
  const pending = entities.flatMap((entity) =>
    entity.followUps.filter(({ cause }) => cause.owner === base.cause.owner).map((followUp) => ({ entity, followUp })),
  );
  if (pending.length === 0) return;
  const since = pending.reduce((oldest, { followUp }) => Math.min(oldest, followUp.cause.since), Infinity);
  const runtime = { ...base, fence: undefined, cause: { ...base.cause, ...pending[0]?.followUp.cause, since } };
  await carryOut(runtime, pending);
  await removeFollowUps(runtime, pending);
}

async function removeFollowUps(runtime: Runtime, pending: Pending<FollowUp['kind']>): Promise<void> {
  const done = new Set(pending.map(({ entity, followUp }) => `${entity.id} ${followUp.id}`));
  await transact(runtime, async (set) => {
    for (const entity of await set.loadIds([...new Set(pending.map((item) => item.entity.id))])) {
      const left = entity.followUps.filter(({ id }) => !done.has(`${entity.id} ${id}`));
      if (left.length === entity.followUps.length) continue;
      entity.followUps = left;
      set.touch(entity);
    }
  });
}

async function carryOut(runtime: Runtime, all: Pending<FollowUp['kind']>): Promise<void> {
  const ofKind = <Kind extends FollowUp['kind']>(kind: Kind): Pending<Kind> =>
    all.filter((item): item is Pending<Kind>[number] => item.followUp.kind === kind);
  const idsOf = (pending: Pending<FollowUp['kind']>): string[] => [...new Set(pending.map(({ entity }) => entity.id))];

  await moveLosersAndReceipts(runtime, ofKind('loser'), ofKind('receipt'));
  await followAbsorptions(runtime, ofKind('absorbed'));
  await followUnmerges(runtime, ofKind('unmerged'));
  await resendParents(runtime, ofKind('parent'));
  await updateChildren(runtime, idsOf(ofKind('children')));

  const targets = idsOf(ofKind('items'));
  await changeTagged(runtime, targets.map(tag.refersTo), async (set, referrers) => {
    await set.loadTargets(referrers);
    const changed = new Set(targets);
    for (const referrer of referrers) takeItems(set.step, set, referrer, changed);
  });

  for (const { entity, followUp } of ofKind('key').filter((item) => item.followUp.replaced)) {
    await changeTagged(runtime, [tag.refersTo(entity.id)], (set, referrers) => {
      for (const referrer of referrers) resendReferences(set.step, set, referrer, followUp.space);
    });
  }
  await changeTagged(runtime, idsOf([...ofKind('key'), ...ofKind('absorbed')]).map(tag.waitsFor), checkWaits);
}

export async function checkWaits(set: WorkingSet, waiters: Entity[]): Promise<void> {
  const waits = waiters.flatMap(({ deliveries }) => deliveries.flatMap(waitsOf));
  await set.loadIds([...new Set(waits.map(({ entity }) => entity))]);
  for (const waiter of waiters) endWaits(set.step, set, waiter);
}

/** A parent may return while its children are being deleted, so they are looked at until none has to change. */
async function updateChildren(runtime: Runtime, parents: string[]): Promise<void> {
  for (let changes = 1; changes > 0;) {
    changes = 0;
    await changeTagged(runtime, parents.map(tag.childOf), async (set, children) => {
      await set.loadTargets(children);
      for (const child of children) {
        const own = parentsOf(set, child);
        // If a child has several parents, it is deleted as soon as one of them is.
        const parent = own.find(({ deleted }) => deleted) ?? own[0];
        const hasFollowed = parent !== undefined && followParent(set.step, parent, child);
        const isParentDone = own.some(({ deliveries }) => deliveries.length === 0);
        if ((isParentDone && forgetDelivered(set.step, child, true)) || hasFollowed) set.touch(child);
        if (hasFollowed) changes += 1;
      }
    });
  }
}

function parentsOf(set: WorkingSet, child: Entity): Entity[] {
  const { hub } = set.step;
  const lists = hub.models.flatMap(({ properties }) => properties.filter((property) => property.kind === 'children'));
  return lists
    .filter((list) => list.child === modelById(hub, child.model))
    .flatMap(({ by }) => {
      const id = child.values[by]?.value;
      return (typeof id === 'string' && set.get(id)) || [];
    });
}

async function resendParents(runtime: Runtime, pending: Pending<'parent'>): Promise<void> {
  if (pending.length === 0) return;
  const distinct = new Map(
    pending.map(({ followUp }) => [JSON.stringify([followUp.parent, followUp.subscribers]), followUp]),
  );
  await transact(runtime, async (set) => {
    await set.loadIds([...distinct.values()].map(({ parent }) => parent));
    for (const followUp of distinct.values()) {
      const parent = set.survivor(followUp.parent);
      if (parent) resendParent(set.step, set, parent, followUp);
    }
  });
}

/** Loads the entity and the keys that it has given up. Returns nothing if someone else has done the follow-up. */
async function loadMoving(set: WorkingSet, id: string, followUp: FollowUp & MovingLinks): Promise<Entity | undefined> {
  await set.loadKeys(followUp.links.flatMap(({ space, key }) => (key ? [encodeKey(space, key.text)] : [])));
  const [entity] = await set.loadIds([id]);
  return entity?.followUps.some((open) => open.id === followUp.id) ? entity : undefined;
}

async function followAbsorptions(runtime: Runtime, pending: Pending<'absorbed'>): Promise<void> {
  for (const { entity, followUp } of pending) {
    const { id } = entity;
    await transact(runtime, async (set) => {
      const absorbed = await loadMoving(set, id, followUp);
      const survivor = set.survivor(id);
      if (absorbed && survivor && survivor !== absorbed) inherit(set.step, set, absorbed, survivor, followUp);
    });
    if (followUp.folds && nestedLists(runtime.hub, entity).length > 0) await mergeChildren(runtime, id);
    await changeTagged(runtime, [tag.refersTo(id)], async (set, referrers) => {
      const [absorbed] = referrers.length > 0 ? await set.loadIds([id]) : [];
      await set.loadTargets(referrers);
      if (absorbed) for (const referrer of referrers) redirect(set.step, set, referrer, absorbed);
    });
  }
}

/** The children move all at once, since each is compared with all of the survivor's, and must not be listed beside its twin. */
async function mergeChildren(runtime: Runtime, id: string): Promise<void> {
  await transact(runtime, async (set) => {
    const [absorbed] = await set.loadIds([id]);
    const survivor = set.survivor(id);
    if (!absorbed || !survivor || survivor === absorbed) return;
    const [, ...children] = await set.loadFamilies([absorbed], 1);
    if (children.length === 0) return;
    await set.loadTargets(children);
    await set.loadFamilies([survivor], 1);
    for (const child of children) redirect(set.step, set, child, absorbed);
    mergeEqualChildren(set.step, set, absorbed, survivor);
  });
}

async function followUnmerges(runtime: Runtime, pending: Pending<'unmerged'>): Promise<void> {
  // In a chain each holder has a follow-up. The survivor's comes first, since it has the children.
  const rankOf = ({ entity }: Pending<'unmerged'>[number]): number => Number(entity.absorbedBy !== undefined);
  for (const { entity, followUp } of pending.toSorted((one, other) => rankOf(one) - rankOf(other))) {
    const { id } = entity;
    // The children come first, so that the record that leaves never lists a child of the entity that stays.
    if (nestedLists(runtime.hub, entity).length > 0) await unmergeChildren(runtime, id, followUp);
    await transact(runtime, async (set) => {
      const [leaver] = await set.loadIds([followUp.entity]);
      const from = await loadMoving(set, id, followUp);
      if (!from || !leaver) return;
      releaseFromRest(set.step, set, leaver);
      restore(set.step, set, from, leaver, followUp);
      // A duplicate takes the place of a record that has left, or the entity would be created there once more.
      if (isLive(from) && !from.deliveries.some(({ write }) => write))
        for (const { space } of followUp.links) promoteDuplicate(set.step, set, from, space);
    });
    await changeTagged(runtime, [tag.refersTo(id)], async (set, referrers) => {
      if (!(await loadMoving(set, id, followUp))) return;
      await set.loadIds([followUp.entity]);
      await set.loadTargets(referrers);
      for (const referrer of referrers) redirectBack(set.step, set, referrer, id, followUp);
    });
  }
}

async function unmergeChildren(runtime: Runtime, id: string, followUp: FollowUp & { kind: 'unmerged' }): Promise<void> {
  async function loadParent(set: WorkingSet): Promise<Entity | undefined> {
    const from = await loadMoving(set, id, followUp);
    await set.loadIds([followUp.entity]);
    if (from) await set.loadFamilies([from], 1);
    return from;
  }
  const children = await transact(runtime, async (set) => {
    const from = await loadParent(set);
    return from ? partChildren(set.step, set, from, followUp) : [];
  });
  if (children.every(({ unmergedAt }) => unmergedAt === undefined)) return;
  const pending = children.flatMap((entity) =>
    entity.followUps.flatMap((one) => (one.kind === 'unmerged' ? { entity, followUp: one } : [])),
  );
  await followUnmerges(runtime, pending);
  // Done once more, these would part the children that are joined next.
  await removeFollowUps(runtime, pending);
  await transact(runtime, async (set) => {
    const from = await loadParent(set);
    if (from) rejoinChildren(set.step, set, from, followUp);
  });
}

/** Moves losers and receipts to their own collections. */
async function moveLosersAndReceipts(
  runtime: Runtime,
  losers: Pending<'loser'>,
  receipts: Pending<'receipt'>,
): Promise<void> {
  const stamp = ({ entity, followUp }: Pending<FollowUp['kind']>[number]): { id: string; at: number } => ({
    id: `${entity.id}-${followUp.id}`,
    at: followUp.at,
  });
  await runtime.store.losers.add(
    losers.map((item) => ({
      ...item.followUp.loser,
      ...stamp(item),
      entity: item.entity.id,
      model: item.entity.model,
    })),
  );
  await runtime.store.receipts.add(
    receipts.map((item) => ({ ...item.followUp.receipt, ...stamp(item), state: 'due' })),
  );
  for (const id of new Set(receipts.map(({ followUp }) => followUp.receipt.publisher))) {
    const publisher = publisherById(runtime.hub, id);
    if (publisher) await runtime.wakePublisher(publisher);
  }
}
