import { ConnectorError, summaryOf } from '../../core/connector/failure';
import { dueRange } from '../../core/entity/tags';
import { EngineError } from '../../core/errors';
import { isLookupTable } from '../../core/hub/lookups';
import { runFollowers, runMembers, subscribersOf } from '../../core/hub/topology';
import type { Publisher } from '../../core/hub/types';
import { matchesLoosely, scoredSpaces } from '../../core/matching/values';
import { endOfCooldown } from '../../core/retry';
import type { EndpointState, Fault } from '../../store/types';
import { beginFullRead, catchUpWithLogs } from '../capture/reading';
import { faultOf } from '../faults';
import { flushOutbox, wakeSubscribers } from '../follow-ups';
import { countHeld, releaseApproved, reviewHeld } from '../holds/held';
import { judgeRead } from '../holds/judge';
import { judgeLargePush } from '../holds/large-push';
import { confirmAddress } from '../holds/moved';
import { requireLookups } from '../lookups/load';
import { runLookup } from '../lookups/run';
import { awaitLookups } from '../lookups/wait';
import { Lease } from '../matching/leases';
import { reindexIfAsked } from '../matching/reindex';
import { retryWaitingCreates, wakeAfterRead } from '../matching/waiting-creates';
import { withCause, type Runtime } from '../runtime';
import { sourceOf, toStored } from './arrival';
import { applyDeletions, detectDeletions } from './deletions';
import { Intake } from './intake';
import { readResource, type Read } from './read';
import { writeReceipts } from './receipts';
import { retakePostponed, reviewParked } from './review';

/**
 * One run of a publisher and its children's publishers. It merges pushed records, reads the resource if a read was
 * asked for, reviews parked records, and writes receipts.
 */

/** During a long read, dispatchers are woken and progress is stored no more often than this. */
const REPORT_EVERY_MS = 1000;

export interface RunResult {
  endpoints: (Intake['counts'] & { endpoint: string; problem?: string })[];
  /** The ids of the first few entities that it published. */
  entities: string[];
  /** It merged pushes, and was not asked to read. */
  isLive?: boolean;
}

/** Stops a run that kept going after it timed out. What it has read may be older than what its successor has merged. */
export class RunLost extends EngineError {
  constructor() {
    super('Another run of this publisher has begun');
  }
}

interface Member {
  intake: Intake;
  state: EndpointState;
  read?: Read;
  /** How many records it has put aside until the read is complete. */
  staged: number;
  fault?: Fault;
}

export async function runPublisher(base: Runtime, leader: Publisher, id: string): Promise<RunResult> {
  const { store, hub } = base;
  if (isLookupTable(leader)) {
    const counts = { endpoint: leader.name, published: 0, rejected: 0, ...(await runLookup(base, leader)) };
    return { endpoints: [counts], entities: [] };
  }
  if (hub.lookups.length > 0) await awaitLookups(base, leader);
  const fence = async (): Promise<void> => {
    if ((await store.endpoints.get(leader.id)).latestRun !== id) throw new RunLost();
  };
  const runtime = withCause(base, { owner: leader.id, since: base.now(), bulk: false, run: id }, fence);
  const state = await store.endpoints.update(leader.id, { set: { run: { id, read: 0 }, latestRun: id } });
  const all: Member[] = [];
  for (const publisher of state.paused ? [] : runMembers(hub, leader)) {
    const own = publisher === leader ? state : await store.endpoints.get(publisher.id);
    if (!own.paused) all.push({ intake: new Intake(runtime, publisher, id, own), state: own, staged: 0 });
  }
  const reads = state.asked.read > state.served.read;
  const members = (await areReady(runtime, all, reads)) ? all : [];
  const reviews = reads || state.asked.review > state.served.review;

  for (const member of members) await reindexIfAsked(runtime, member.intake.publisher, member.state);
  for (const member of members) await releaseApproved(member.intake, member.state);
  const publishers = members.map(({ intake }) => intake.publisher);
  if (reads) await catchUpWithLogs(runtime, publishers);
  for (const member of members) await tryStep(member, () => takeInbox(member.intake, undefined, members));
  const hasRead = reads && members.length > 0 && (await readInTurn(runtime, members));
  for (const member of members) {
    const { intake, read } = member;
    const complete = read?.isComplete && read.resumedRequest === undefined ? read : undefined;
    intake.screen.isReading = false;
    if (reviews) await tryStep(member, () => reviewParked(intake, complete));
    if (reviews) await tryStep(member, () => reviewHeld(intake));
    await tryStep(member, async () => {
      await retakePostponed(intake);
      await applyDeletions(intake);
    });
    await countHeld(intake, member.state, reviews);
    const writers = subscribersOf(hub).filter(({ space }) => space === intake.publisher.space);
    if (reviews || mayHaveEndedDoubts(member)) await retryWaitingCreates(runtime, writers);
  }
  await flushOutbox(runtime, { isRecovery: true });
  for (const member of members) await tryStep(member, () => writeReceipts(runtime, member.intake.publisher));

  // Followers are asked before this run counts as served, so that a sync finds their requests.
  const followers = hasRead ? runFollowers(hub, leader) : [];
  for (const follower of followers) await store.endpoints.update(follower.id, { ask: 'read' });
  for (const member of all) await report(member);
  // The first part of a resumed read is older than the requests made since, so those get a read of their own.
  const served = { ...state.asked, read: members[0]?.read?.resumedRequest ?? state.asked.read };
  // A read that has missed changes serves no request, so a sync waits for the one that finds them.
  if (members.some(({ read }) => read?.needsFullRead)) served.read = state.served.read;
  await store.endpoints.update(leader.id, { served, set: { run: undefined, checkpoint: undefined } });
  if (served.read < state.asked.read) await runtime.wakePublisher(leader);
  for (const follower of followers) await runtime.wakePublisher(follower);
  await releaseBatches(runtime);
  for (const publisher of reads ? runMembers(hub, leader) : []) await wakeAfterRead(runtime, publisher);
  const endpoints = all.map(({ intake, fault }) => ({
    endpoint: intake.publisher.name,
    ...intake.counts,
    problem: fault?.summary,
  }));
  const isLive = !reads && endpoints.some(({ read }) => read > 0);
  return { endpoints, entities: runtime.outbox.published, isLive };
}

/** A push can settle a doubtful record, and no read may ever follow. Before a first read, the creates wait anyway. */
function mayHaveEndedDoubts({ intake: { publisher, counts }, state }: Member): boolean {
  const isUnread = publisher.publishing.polled && state.lastReadAt === undefined;
  return counts.read > 0 && matchesLoosely(publisher.model) && !isUnread;
}

/** Runs a step and says whether it worked. A system's failure stops only that step. */
async function tryStep(member: Member, step: () => Promise<unknown>, ofRead = false): Promise<boolean> {
  try {
    await step();
    return true;
  } catch (error) {
    if (!(error instanceof ConnectorError)) throw error;
    const { message, retryAfterMs } = error.failure;
    const at = member.intake.runtime.now();
    const fault = { message, summary: summaryOf(error.failure), at, retryAt: endOfCooldown(at, retryAfterMs), ofRead };
    if (ofRead || !member.fault) member.fault = fault;
    return false;
  }
}

/** A run does nothing at all while one of its publishers lacks a lookup table, or leads to other records than those that are linked. */
async function areReady(runtime: Runtime, members: Member[], ofRead: boolean): Promise<boolean> {
  for (const member of members) {
    const { intake, state } = member;
    if (!(await tryStep(member, () => requireLookups(runtime, intake.publisher), ofRead))) return false;
    if (!(await tryStep(member, () => confirmAddress(runtime, intake.publisher, state), ofRead))) return false;
  }
  return true;
}

/** Merges what is in the inbox now, and gives the number of records. Later pushes wake the next run. */
async function takeInbox(intake: Intake, stage?: string, members: Member[] = []): Promise<number> {
  const { runtime, publisher, counts } = intake;
  const via = stage === undefined ? 'push' : 'poll';
  const startedAt = runtime.now();
  let judged: string | undefined;
  for (let taken = 0; ;) {
    const { items, isLast } = await runtime.store.inbox.next(publisher.id, stage);
    if (items.length === 0) return taken;
    // A log names a transaction's children before their parent, so these are in their inboxes by now.
    for (const child of members.filter((one) => one.intake.publisher.parent === publisher.id))
      if (child.intake.publisher.publishing.capture)
        await tryStep(child, () => takeInbox(child.intake, undefined, members));
    for (const item of items) {
      if (item.push === undefined || item.push === judged) continue;
      await judgeLargePush(intake, item);
      judged = item.push;
    }
    const records = items.flatMap((item) => item.records);
    taken += records.length;
    runtime.heartbeat({ phase: via === 'push' ? 'merging pushed records' : 'merging', ...counts });
    await intake.take(
      records.map((stored) => ({ key: stored.key, parentKey: stored.parentKey, source: sourceOf(stored), via })),
    );
    if (via === 'push') {
      counts.read += records.length;
      await applyDeletions(intake, undefined, 'push');
      await wakeSubscribers(runtime, 'now');
      await intake.screen.storeRecent();
    }
    await runtime.store.inbox.done(items.map(({ id }) => id));
    if (isLast) return taken;
    // Pushes that come faster than they are merged must not keep the run from its read and its end.
    if (via === 'push' && items.some(({ at }) => at > startedAt))
      return runtime.wakePublisher(publisher).then(() => taken);
  }
}

/** First reads of a model that has `similar` go one after the other. */
function readInTurn(runtime: Runtime, members: Member[]): Promise<boolean> {
  const isFirst = ({ intake, state }: Member): boolean =>
    state.lastReadAt === undefined && scoredSpaces(runtime.hub).includes(intake.publisher.space);
  const lease = new Lease(runtime, 'first-read');
  return lease.around(async () => {
    if (members.some(isFirst)) await lease.take();
    return readAll(runtime, members);
  });
}

/** Says whether every member was read. */
async function readAll(runtime: Runtime, members: Member[]): Promise<boolean> {
  const isStaged = members.length > 1 || members.some(({ intake }) => intake.publisher.type === 'batch-publish');
  const stage = isStaged ? runtime.newId() : undefined;
  const clearStages = async (): Promise<void> => {
    for (const { intake } of isStaged ? members : []) await runtime.store.inbox.clearStages(intake.publisher.id);
  };
  await clearStages();
  for (const member of members) {
    if (await tryStep(member, () => readMember(member, members, stage), true)) continue;
    for (const other of members) {
      delete other.read;
      other.intake.deferred = [];
    }
    await clearStages();
    return false;
  }
  // Children go first, so that a new parent is whole by the time that it is due.
  let isWhole = true;
  for (const member of members.toReversed()) {
    const isTaken = await tryStep(member, () => finishRead(member, stage), true);
    if (!isTaken) member.intake.deferred = [];
    isWhole &&= isTaken;
  }
  return isWhole;
}

async function readMember(member: Member, members: Member[], stage: string | undefined): Promise<void> {
  const { intake } = member;
  const { runtime, publisher } = intake;
  const livesUnder = (child: Member, parent: Publisher): boolean =>
    child.intake.publisher.parent === parent.id && runtime.traits(child.intake.publisher).underParent === true;
  const parentRead = members.find((other) => livesUnder(member, other.intake.publisher))?.read;
  const { capture, detectDeletes } = publisher.publishing;
  const watermark = capture && (await beginFullRead(runtime, publisher));
  if (capture && !watermark) return;
  let reportedAt = runtime.now();
  intake.screen.isReading = true;

  member.read = await readResource(intake, {
    parents: parentRead && [...parentRead.keys.values()],
    keepsKeys: detectDeletes || members.some((other) => livesUnder(other, publisher)),
    // Only a read of everything shows what is missing, so one that detects deletions starts afresh. So does one
    // that stands in for a log, which may have been lost since the checkpoint.
    request: stage === undefined && !detectDeletes && !capture ? member.state.asked.read : undefined,
    async take(batch) {
      if (stage === undefined) await intake.take(batch);
      else await runtime.store.inbox.add(publisher.id, batch.map(toStored), { stage });
      member.staged += batch.length;
      runtime.heartbeat({ phase: 'reading', endpoint: publisher.name, ...intake.counts });
      if (runtime.now() - reportedAt < REPORT_EVERY_MS) return;
      reportedAt = runtime.now();
      await runtime.store.endpoints.update(publisher.id, {
        set: { run: { id: intake.run, read: intake.counts.read } },
      });
      // Pushes and deliveries do not wait for a long read.
      await tryStep(member, () => takeInbox(intake));
      await spareBusySubscribers(runtime);
      await flushOutbox(runtime);
    },
  });
  if (watermark) member.read.watermark = watermark;
  if (parentRead && (parentRead.since !== undefined || !parentRead.isComplete)) member.read.hasGaps = true;
}

/**
 * Drops wake-ups that are not needed, since a dispatcher looks at its queue anyway when a saga ends. That applies if it
 * has no room for another saga, or if it is a warehouse's, which lets a read's changes gather meanwhile.
 */
async function spareBusySubscribers({ store, hub, outbox }: Runtime): Promise<void> {
  const claims = outbox.due.size > 0 ? await store.claims.list() : [];
  for (const { id, subscribing } of subscribersOf(hub)) {
    const messages = new Set(claims.filter(({ endpoint }) => endpoint === id).map(({ message }) => message));
    if (messages.size >= (subscribing.writes === 'mirror' ? 1 : subscribing.concurrency)) outbox.due.delete(id);
  }
}

async function finishRead({ intake, read, staged }: Member, stage: string | undefined): Promise<void> {
  if (!read) return;
  // If records are missing, another run has cleared the staged pages, and the watermark must not move past them.
  if (stage !== undefined && (await takeInbox(intake, stage)) < staged) throw new RunLost();
  // While new keys are held, the old keys that have vanished must not be taken for deletions.
  const holdsNewKeys = await judgeRead(intake, read);
  if (!holdsNewKeys) await detectDeletions(intake, read);
  const isApplied = await applyDeletions(intake, read);
  const { runtime, publisher } = intake;
  // No later change in a log would bring the old keys of held records up again.
  const isSettled = isApplied && !(holdsNewKeys && publisher.publishing.capture);
  const watermark = isSettled && read.watermark ? { watermark: read.watermark } : {};
  const state = read.connectorState === undefined ? {} : { connectorState: read.connectorState };
  const set = { ...watermark, ...state, fields: read.fields, lastReadAt: runtime.now() };
  await runtime.store.endpoints.update(publisher.id, { set });
}

async function report({ intake, state, read, fault }: Member): Promise<void> {
  const { runtime, publisher, counts } = intake;
  const readFault = fault ?? (state.readFault?.ofRead && !read ? state.readFault : undefined);
  const memory = intake.screen.memory(read?.isComplete === true && read.since === undefined && !fault);
  const run = publisher.parent === undefined ? { id: intake.run, read: 0 } : undefined;
  await runtime.store.endpoints.update(publisher.id, { add: counts, set: { readFault, run, ...memory } });
}

/** A `batch-subscribe` endpoint takes a run's changes only once the run is over. */
async function releaseBatches(runtime: Runtime): Promise<void> {
  for (const subscriber of subscribersOf(runtime.hub).filter(({ type }) => type === 'batch-subscribe')) {
    if ((await runtime.store.entities.queue(dueRange(subscriber.id), 1)).length > 0)
      await runtime.wakeSubscriber(subscriber);
  }
}

/** Ends a run that could not work at all, so that nothing waits for it and its endpoint shows why. */
export async function failRun(runtime: Runtime, leader: Publisher, reason: string): Promise<void> {
  const { endpoints } = runtime.store;
  const state = await endpoints.get(leader.id);
  const readFault = { ...faultOf(runtime, state, reason), ofRead: state.asked.read > state.served.read };
  const set = { readFault, run: undefined, checkpoint: undefined, ownFault: undefined };
  await endpoints.update(leader.id, { served: state.asked, set });
  for (const publisher of runMembers(runtime.hub, leader)) await wakeAfterRead(runtime, publisher);
}
