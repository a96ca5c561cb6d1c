import { shortValue, withoutValuesFrom, type Revision } from '../core/entity/history';
import type { Hub } from '../core/hub/types';
import { isForgottenSide, skipIndexEndpoints, withoutForgotten } from '../core/rules/forget';
import type { HubStore, StoredLoser } from '../store/types';
import { pagesOf } from './pages';
import type { Runtime } from './runtime';

const PAGE = 100;
const LOSERS_AT_ONCE = 500;

/** The time of the oldest change that the hub still keeps. */
export const historyStart = (runtime: Runtime): number => runtime.now() - runtime.hub.historyMs;

/** Removes what is too old, and the values from endpoints that have been given `skipIndex` since they were recorded. */
export async function pruneHistory(runtime: Runtime): Promise<void> {
  await runtime.store.history.expire(historyStart(runtime));
  await runtime.store.history.forgetValuesFrom([...skipIndexEndpoints(runtime.hub)]);
  await pruneLosers(runtime);
}

/** A version stores no loser that it would remove, so a worker looks only once for each. */
const pruned = new WeakSet<Hub>();

async function pruneLosers({ hub, store }: Runtime): Promise<void> {
  if (skipIndexEndpoints(hub).size === 0 || pruned.has(hub)) return;
  for await (const page of pagesOf(LOSERS_AT_ONCE, (after) => store.losers.page(after, LOSERS_AT_ONCE))) {
    const gone: string[] = [];
    for (const loser of page) {
      const left = withoutForgotten(hub, loser.model, loser);
      if (left === loser) continue;
      // The history comes first, because the loser shows which of its values are to go.
      await forgetInEvents(hub, store, loser);
      if (left) await store.losers.replace(left);
      else gone.push(loser.id);
    }
    await store.losers.remove(gone);
  }
  pruned.add(hub);
}

/** Where a loser names no endpoint, as in version 0.1.0, neither do the events of its conflict and of the answer. */
async function forgetInEvents(hub: Hub, { history }: HubStore, loser: StoredLoser): Promise<void> {
  const values = [loser.kept, loser.lost]
    .filter((side) => side.endpoint === undefined && isForgottenSide(hub, loser.model, side))
    .map(({ value }) => shortValue(value));
  if (values.length === 0) return;
  await history.eraseValues(
    loser.entity,
    (property, { value, system }) => system === undefined && property === loser.property && values.includes(value),
  );
}

/** An entity's revisions, newest first, from the one that it was loaded at. */
export async function* revisionsOf(
  { store, hub }: Runtime,
  entity: { id: string; rev: number },
): AsyncIterable<Revision> {
  for (let before: number | undefined = entity.rev + 1; before !== undefined;) {
    const page: Revision[] = await store.history.revisions(entity.id, before, PAGE);
    for (const revision of page) yield withoutValuesFrom(revision, skipIndexEndpoints(hub));
    before = page.length < PAGE ? undefined : page.at(-1)?.rev;
  }
}
