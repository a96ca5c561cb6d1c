import { isLive } from '../core/entity/entity';
import { linkByKey } from '../core/entity/links';
import { pathToSurvivor } from '../core/entity/merged';
import { encodeKey } from '../core/entity/tags';
import type { Entity, Link } from '../core/entity/types';
import type { Space } from '../core/hub/types';
import { absorb } from '../core/rules/identity';
import { keepLoser } from '../core/rules/merge';
import { MergeRefusal, takeOut } from '../core/rules/unmerge';
import { flushOutbox } from './follow-ups';
import type { Runtime } from './runtime';
import { transact } from './transact';
import { WorkingSet } from './working-set';

/** Merges and unmerges at a person's request. Once the first entity is stored, follow-ups finish the work. */

export interface RecordName {
  space: Space;
  key: string;
}

interface Named {
  owner: Entity;
  link: Link;
  survivor: Entity;
}

async function find(set: WorkingSet, { space, key }: RecordName): Promise<Named> {
  await set.loadKeys([encodeKey(space.id, key)]);
  const owner = set.byKey(space.id, key);
  const link = owner && linkByKey(owner, space.id, key);
  if (!owner || !link) throw new MergeRefusal(`No ${space.model.name} has the key "${key}" in ${space.system.name}.`);
  return { owner, link, survivor: set.survivor(owner.id) ?? owner };
}

const isMoving = ({ followUps }: Entity): boolean =>
  followUps.some(({ kind }) => kind === 'absorbed' || kind === 'unmerged');

/** The entities that a merge or an unmerge of this record can change, or that may still be changing it. */
async function involvedIn(set: WorkingSet, { owner, survivor }: Named): Promise<Entity[]> {
  const others = await set.loadIds([...(survivor.formerIds ?? []), ...(survivor.apartFrom ?? [])]);
  const isOwn = (other: Entity): boolean => set.survivor(other.id) === survivor;
  return [...pathToSurvivor(set, owner), ...others.filter((other) => isOwn(other) || isMoving(other))];
}

/** A write's outcome is stored on the entity that it was decided for, so its link must not move meanwhile. */
async function refuseIfBusy(set: WorkingSet, named: Named): Promise<void> {
  const isBusy = (entity: Entity): boolean =>
    isMoving(entity) || entity.deliveries.some(({ write, isCreatingChildren }) => write ?? isCreatingChildren);
  if ((await involvedIn(set, named)).some(isBusy))
    throw new MergeRefusal('The hub is at work on that entity: a write or a merge is not settled yet. Try again then.');
}

/** Finishes what an earlier request has left, if it was cut short. */
async function finishEarlier(runtime: Runtime, names: RecordName[]): Promise<void> {
  const set = new WorkingSet(runtime);
  for (const name of names) runtime.outbox.note((await involvedIn(set, await find(set, name))).filter(isMoving));
  await flushOutbox(runtime);
}

/** Folds the second record's entity into the first's. `absorbed` is null if they are one entity already. */
export async function mergeEntities(
  runtime: Runtime,
  names: [RecordName, RecordName],
): Promise<{ entity: string; absorbed: string | null }> {
  await finishEarlier(runtime, names);
  let absorbedId: string | null = null;
  let entity = '';
  await transact(
    runtime,
    async (set) => {
      // After a conflict the absorbed entity may be stored already, and then its follow-up does the rest.
      if (absorbedId !== null) return undefined;
      const [first, second] = [await find(set, names[0]), await find(set, names[1])];
      const [survivor, absorbed] = [first.survivor, second.survivor];
      entity = survivor.id;
      if (survivor === absorbed) return undefined;
      if (survivor.transactionType !== absorbed.transactionType)
        throw new MergeRefusal('The two entities are of different transaction types.');
      for (const [place, named] of [first, second].entries()) {
        const which = `The ${place === 0 ? 'first' : 'second'} entity`;
        if (!isLive(named.survivor))
          throw new MergeRefusal(`${which} ${named.survivor.deleted ? 'is deleted' : 'has not been published'}.`);
        await refuseIfBusy(set, named);
      }
      for (const conflict of absorbed.conflicts) {
        const held = [survivor, absorbed].flatMap(({ values }) => values[conflict.property] ?? []);
        const kept = held.find(({ value }) => value !== null) ?? held[0] ?? { system: conflict.system, value: null };
        keepLoser(set.step, absorbed, conflict.property, kept, conflict);
      }
      absorb(set.step, set, absorbed, survivor, { folds: true });
      return absorbed;
    },
    (set, absorbed) => {
      if (absorbed && set.saved.has(absorbed)) absorbedId = absorbed.id;
    },
  );
  await flushOutbox(runtime);
  return { entity, absorbed: absorbedId };
}

/** Returns the entity that stays, and the one that has left it. */
export async function unmergeRecord(runtime: Runtime, name: RecordName): Promise<{ entity: string; unmerged: string }> {
  const askedAt = runtime.now();
  const { owner, survivor } = await find(new WorkingSet(runtime), name);
  await finishEarlier(runtime, [name]);
  // If this very request was cut short, it is finished now, and must not take anything else out.
  const isRepeat = survivor.followUps.some((one) => one.kind === 'unmerged' && one.entity === owner.id);
  let stored = isRepeat ? { entity: survivor.id, unmerged: owner.id } : undefined;
  const result = await transact(
    runtime,
    async (set) => {
      if (stored) return stored;
      const named = await find(set, name);
      await refuseIfBusy(set, named);
      // Whoever asked may have given up and asked again. Done twice, an unmerge would go on to split either entity.
      if (named.survivor.id !== survivor.id || (named.survivor.unmergedAt ?? 0) > askedAt)
        throw new MergeRefusal('The entity may have changed while this request waited. Trace it, and ask again.');
      return { entity: named.survivor.id, unmerged: takeOut(set.step, set, named.owner, named.link).id };
    },
    (set, tried) => {
      if ([...set.saved].some(({ id }) => id === tried.entity)) stored = tried;
    },
  );
  await flushOutbox(runtime);
  return result;
}
