import { duplicateEndpoints } from '../core/entity/merged';
import { encodeKey, exactly, tag } from '../core/entity/tags';
import type { Entity } from '../core/entity/types';
import { MOVED } from '../core/holds/address';
import { warningText } from '../core/holds/warning';
import { endpointById, endpointsAndLookups, publishersOf, subscribersOf } from '../core/hub/topology';
import type { Endpoint } from '../core/hub/types';
import { AWAITS_LOOKUP } from '../core/maps/lookup-rows';
import {
  answersBut,
  PROBLEM_KINDS,
  problemsOfEntity,
  shortId,
  type Problem,
  type ProblemKind,
} from '../core/rules/problems';
import type { Key } from '../core/values/types';
import {
  HELD_RECORDS,
  HOLD_FIELDS,
  type EndpointState,
  type Hold,
  type ParkedRecord,
  type StoredReceipt,
} from '../store/types';
import { pagesOf } from './pages';
import type { Runtime } from './runtime';

/** Gathers a hub's problems from where their causes are stored. */

type Source = Pick<Runtime, 'hub' | 'store'>;

export interface ProblemQuery {
  kind?: ProblemKind;
  /** By name. */
  endpoint?: string;
  keys?: string[];
  /** The dismissed problems in place of the open ones. */
  dismissed?: boolean;
}

const PARKED_KINDS = ['rejected', 'ambiguous'] as const;
const DELIVERY_KINDS = ['waiting', 'failed', 'ambiguous', 'unknown-outcome'] as const;
const PAGE = 1000;
const EXAMPLES = 3;
const MOST_RECEIPT_PROBLEMS = 10_000;

/** This value of a parked record's `dismissed` hides it until the next sync has acted on the person's answer. */
export const ANSWERED = '';

const faultProblemId = ({ id }: Endpoint): string => `e${shortId([id], 4)}`;
/** The id depends on the keys, so that an approval covers only the deletions that the person was shown. */
const deleteLimitProblemId = ({ id }: Endpoint, keys: string[]): string => `d${shortId([id, keys.join()], 4)}`;
export const holdProblemId = ({ id }: Endpoint, { digest }: Hold): string => `h${shortId([id, digest], 4)}`;
export const receiptProblemId = ({ id }: StoredReceipt): string => `c${shortId([id], 10)}`;

function problemsOfEndpoint(endpoint: Endpoint, state: EndpointState | undefined): Problem[] {
  const about = { endpoint: endpoint.name, key: null, model: endpoint.model.name };
  const problems: Problem[] = [];
  const faults = [
    endpoint.publishing && state?.readFault,
    endpoint.publishing?.capture && state?.logFault,
    endpoint.subscribing && state?.writeFault,
    state?.ownFault,
  ].filter((fault) => ![MOVED, AWAITS_LOOKUP].some((shownElsewhere) => fault?.summary?.endsWith(shownElsewhere)));
  const fault = faults.find((fault) => fault && !fault.isDismissed) ?? faults.find(Boolean);
  if (fault)
    problems.push({
      id: faultProblemId(endpoint),
      kind: 'endpoint',
      ...about,
      message: fault.message,
      since: fault.at,
      dismissed: fault.isDismissed ? true : undefined,
    });
  const heldDeletions = state?.heldDeletions;
  if (heldDeletions) {
    problems.push({
      id: deleteLimitProblemId(endpoint, heldDeletions.keys),
      kind: 'delete-limit',
      ...about,
      message: heldDeletions.message,
      since: heldDeletions.at,
      dismissed: heldDeletions.isDismissed ? true : undefined,
    });
  }
  for (const field of HOLD_FIELDS) {
    const hold = state?.[field];
    if (!hold || hold.isApproved) continue;
    const kind = HELD_RECORDS.find((records) => records.field === field)?.problem ?? 'held';
    const { message, at: since } = hold;
    const dismissed = hold.isDismissed ? true : undefined;
    const isMoved = field === 'heldResource' || undefined;
    problems.push({ id: holdProblemId(endpoint, hold), kind, ...about, message, since, isMoved, dismissed });
  }
  return problems;
}

/** The problems of whole endpoints, and of receipts. There are few. */
async function endpointProblems({ hub, store }: Source, dismissed = false): Promise<Problem[]> {
  const states = await store.endpoints.all();
  const hasReceipts = hub.endpoints.some(({ publishing }) => publishing?.receipts);
  const receipts = hasReceipts
    ? await store.receipts.list(
        { states: dismissed ? ['dismissed'] : ['failed', 'unknown-outcome'] },
        MOST_RECEIPT_PROBLEMS,
      )
    : [];
  const ofReceipt = (receipt: StoredReceipt): Problem[] => {
    const endpoint = endpointById(hub, receipt.publisher);
    if (!endpoint) return [];
    const { state, dismissedAs, sourceKey, message = '', at: since } = receipt;
    const kind = (dismissed ? dismissedAs : state) === 'failed' ? 'failed' : 'unknown-outcome';
    const subject = { ...subjectOf(endpoint, sourceKey), answers: answersBut(kind, 'link') };
    return [{ id: receiptProblemId(receipt), kind, ...subject, message, since, dismissed: dismissed || undefined }];
  };
  return [
    ...endpointsAndLookups(hub).flatMap((endpoint) => problemsOfEndpoint(endpoint, states.get(endpoint.id))),
    ...receipts.flatMap(ofReceipt),
  ].filter((problem) => (problem.dismissed ?? false) === dismissed);
}

/** Names a record by its key in a publisher's own system. */
function subjectOf({ name, system }: Endpoint, key: Key | undefined): Pick<Problem, 'endpoint' | 'key' | 'keySystem'> {
  return { endpoint: name, key: key?.text ?? null, keySystem: key && system.name };
}

/** A hold's examples are taken from its records each time, so that none is left once a record has been erased. */
async function withExamples({ hub, store }: Source, problem: Problem): Promise<Problem> {
  const records = HELD_RECORDS.find((some) => some.problem === problem.kind);
  const publisher = publishersOf(hub).find(({ name }) => name === problem.endpoint);
  const hold = records && publisher && (await store.endpoints.get(publisher.id))[records.field];
  if (!hold || holdProblemId(publisher, hold) !== problem.id) return problem;
  const held = await store.parked.page({ endpoint: publisher.id, kinds: [records.kind] }, undefined, EXAMPLES);
  const examples = held.flatMap(
    ({ suspicion }) => suspicion?.signs.find(({ id }) => suspicion.heldFor?.includes(id))?.example ?? [],
  );
  return { ...problem, message: warningText(hub, publisher, problem.id, hold.message, examples) };
}

function problemsOfParked({ hub }: Source, parked: ParkedRecord): Problem[] {
  const { id, kind, key, message = '', at: since } = parked;
  const endpoint = endpointById(hub, parked.endpoint);
  if (!endpoint || (kind !== 'rejected' && kind !== 'ambiguous') || parked.dismissed === ANSWERED) return [];
  const dismissed = parked.dismissed === undefined ? undefined : true;
  return [{ id, kind, ...subjectOf(endpoint, key), message, model: endpoint.model.name, since, dismissed }];
}

async function* parkedProblems(source: Source, { kind, endpoint, keys }: ProblemQuery): AsyncIterable<Problem[]> {
  const kinds = PARKED_KINDS.filter((one) => one === (kind ?? one));
  const owner = source.hub.endpoints.find(({ name }) => name === endpoint)?.id;
  if (kinds.length === 0 || (endpoint !== undefined && owner === undefined)) return;
  for await (const page of pagesOf(PAGE, (after) =>
    source.store.parked.page({ endpoint: owner, kinds, keys }, after, PAGE),
  ))
    yield page.flatMap((parked) => problemsOfParked(source, parked));
}

function tagsOf({ id, space }: Endpoint, { kind, dismissed }: ProblemQuery): string[] {
  const kinds = DELIVERY_KINDS.filter((one) => one === (kind ?? one));
  const duplicates = (kind ?? 'duplicate') === 'duplicate' ? [tag.duplicate(space.id, dismissed === true)] : [];
  if (dismissed) return [...kinds.map((kind) => tag.inState(id, kind)), ...duplicates];
  const deliveries = kinds.map((kind) => tag.problemOf(id, kind));
  return [...deliveries, ...duplicates, ...((kind ?? 'conflict') === 'conflict' ? [tag.conflict(id, 1)] : [])];
}

function entitiesFor({ hub, store }: Source, query: ProblemQuery): AsyncIterable<Entity[]> | Promise<Entity[]>[] {
  const { kind, endpoint, keys, dismissed } = query;
  const spaces = [...new Set(hub.endpoints.map(({ space }) => space.id))];
  if (keys) return [store.entities.byKeys(spaces.flatMap((space) => keys.map((key) => encodeKey(space, key))))];
  const owners = hub.endpoints.filter(({ name }) => name === (endpoint ?? name));
  const isAllOpen = !dismissed && (kind ?? endpoint) === undefined;
  const tags = isAllOpen ? [tag.problem] : owners.flatMap((owner) => tagsOf(owner, query));
  return tags.length > 0 ? pagesOf(PAGE, (after) => store.entities.page(tags, after, PAGE)) : [];
}

/** Yields the problems a page at a time. The query uses indexes, so a few are found quickly among many. */
export async function* openProblems(source: Source, query: ProblemQuery = {}): AsyncIterable<Problem[]> {
  const keys = query.keys && new Set<string | null>(query.keys);
  const isWanted = ({ kind, endpoint, key, dismissed }: Problem): boolean =>
    (dismissed ?? false) === (query.dismissed ?? false) &&
    kind === (query.kind ?? kind) &&
    endpoint === (query.endpoint ?? endpoint) &&
    (keys?.has(key) ?? true);
  const ofEndpoints = (await endpointProblems(source, query.dismissed)).filter(isWanted);
  yield await Promise.all(ofEndpoints.map((problem) => withExamples(source, problem)));
  for await (const page of parkedProblems(source, query)) yield page.filter(isWanted);
  for await (const page of entitiesFor(source, query))
    yield page.flatMap((entity) => problemsOfEntity(source.hub, entity)).filter(isWanted);
}

const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);

async function countConflicts({ store }: Source, { id }: Endpoint): Promise<number> {
  let total = 0;
  for (let number = 1, more = 1; more > 0; number += 1) {
    more = await store.entities.count(exactly(tag.conflict(id, number)));
    total += more;
  }
  return total;
}

/** An endpoint's open problems of these three kinds. */
export async function countProblemsAt(
  source: Source,
  endpoint: Endpoint,
): Promise<{ rejected: number; ambiguous: number; conflicts: number }> {
  const { parked, entities } = source.store;
  const [rejected, records, deliveries, conflicts] = await Promise.all([
    parked.countProblems([endpoint.id], 'rejected'),
    parked.countProblems([endpoint.id], 'ambiguous'),
    entities.count(exactly(tag.problemOf(endpoint.id, 'ambiguous'))),
    countConflicts(source, endpoint),
  ]);
  return { rejected, ambiguous: records + deliveries, conflicts };
}

async function countDuplicates({ hub, store }: Source, isDismissed: boolean): Promise<number> {
  return sum(
    await Promise.all(
      duplicateEndpoints(hub).map(({ space }) => store.entities.count(exactly(tag.duplicate(space.id, isDismissed)))),
    ),
  );
}

/** It counts in the indexes, and loads no entity and no parked record. */
export async function countProblemsByKind(source: Source): Promise<Record<ProblemKind, number>> {
  const { hub, store } = source;
  const counts = Object.fromEntries(PROBLEM_KINDS.map((kind) => [kind, 0])) as Record<ProblemKind, number>;
  const add = (kind: ProblemKind, counting: Promise<number>): Promise<unknown> =>
    counting.then((count) => (counts[kind] += count));
  const ids = hub.endpoints.map(({ id }) => id);
  const [few, someEntity] = await Promise.all([
    endpointProblems(source),
    store.entities.queue(exactly(tag.problem), 1),
    ...PARKED_KINDS.map((kind) => add(kind, store.parked.countProblems(ids, kind))),
  ]);
  for (const { kind } of few) counts[kind] += 1;
  if (someEntity.length === 0) return counts;
  await Promise.all([
    ...hub.endpoints.map((endpoint) => add('conflict', countConflicts(source, endpoint))),
    add('duplicate', countDuplicates(source, false)),
    ...subscribersOf(hub).flatMap(({ id }) =>
      DELIVERY_KINDS.map((kind) => add(kind, store.entities.count(exactly(tag.problemOf(id, kind))))),
    ),
  ]);
  return counts;
}

export async function countProblems(source: Source): Promise<number> {
  return sum(Object.values(await countProblemsByKind(source)));
}

/**
 * Counts dismissed deliveries as those in a state minus those shown. Waits have a tag of their own, because a child
 * that only waits for its parent is neither shown nor dismissed.
 */
async function countDismissedDeliveries({ hub, store: { entities } }: Source): Promise<number> {
  const counts = subscribersOf(hub).flatMap(({ id }) =>
    DELIVERY_KINDS.map(async (kind) => {
      if (kind === 'waiting') return entities.count(exactly(tag.dismissedWait(id)));
      const all = await entities.count(exactly(tag.inState(id, kind)));
      return all === 0 ? 0 : Math.max(0, all - (await entities.count(exactly(tag.problemOf(id, kind)))));
    }),
  );
  return sum(await Promise.all(counts));
}

export async function countDismissed(source: Source): Promise<number> {
  const { hub, store } = source;
  const ids = hub.endpoints.map(({ id }) => id);
  const [few, deliveries, duplicates, rejected, hidden] = await Promise.all([
    endpointProblems(source, true),
    countDismissedDeliveries(source),
    countDuplicates(source, true),
    store.parked.countProblems(ids, 'rejected', true),
    store.parked.countProblems(ids, 'ambiguous', true),
  ]);
  // The index does not tell an ambiguous record that is dismissed from one that is answered.
  let ambiguous = 0;
  for await (const page of hidden > 0 ? parkedProblems(source, { kind: 'ambiguous' }) : [])
    ambiguous += page.filter(({ dismissed }) => dismissed).length;
  return few.length + deliveries + duplicates + rejected + ambiguous;
}
