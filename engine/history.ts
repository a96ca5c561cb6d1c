import { withoutValuesFrom, type Revision } from '../core/entity/history';
import type { Hub } from '../core/hub/types';
import { skipIndexEndpoints, withoutForgotten } from '../core/rules/forget';
import type { Runtime } from './runtime';

const PAGE = 100;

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

async function pruneLosers({ hub, store: { losers } }: Runtime): Promise<void> {
  if (skipIndexEndpoints(hub).size === 0 || pruned.has(hub)) return;
  for (const loser of await losers.list()) {
    const left = withoutForgotten(hub, loser.model, loser);
    if (left !== loser) await (left ? losers.replace(left) : losers.remove([loser.id]));
  }
  pruned.add(hub);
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
