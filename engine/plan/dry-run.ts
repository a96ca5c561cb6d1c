import { publisherById, publishersOf, runLeader, subscribersOf } from '../../core/hub/topology';
import type { Endpoint, Publisher, Subscriber } from '../../core/hub/types';
import { COOLDOWN_MS } from '../../core/retry';
import { PARKED_KINDS, type HubStore } from '../../store/types';
import { runBackfills } from '../backfill';
import { claimMessages } from '../delivering/claim';
import { compensateMessage, deliverMessage, stopMessage } from '../delivering/message';
import { retryProblems } from '../delivering/retry-failed';
import { awaitsLeaders, isAboutToLook } from '../holds/when-to-look';
import { runDispatcher, type Dispatch } from '../orchestration/dispatcher';
import { runSaga, type SagaSteps } from '../orchestration/saga';
import { failRun, runPublisher } from '../publishing/run';
import { hasParked, oldestDue } from '../queues';
import { noCause, type Runtime } from '../runtime';
import { sweep } from '../sweep';
import { startReads } from '../syncing/progress';
import { askForRun, chosenLeaders, followersOf } from '../syncing/runs';
import { recordingLinks } from './links';
import type { Progress } from './progress';
import { Recorder } from './recorder';

/** Runs a sync on a scratch copy of the hub. It does one step at a time what the workflows would do concurrently. */

/** A subscriber whose queue does not move for this many claims is left as it is. */
const MOST_IDLE_TURNS = 12;

export interface Hosts {
  /** The host of the current worker. */
  host?: string;
  /** The hosts that have no worker, each with the problem that this makes. */
  absent: [host: string, reason: string][];
}

export class DryRun {
  readonly runtime: Runtime;
  private readonly idle = new Map<Subscriber, { head?: string; written: number; turns: number }>();

  constructor(
    real: Runtime,
    scratch: HubStore,
    private readonly progress: Progress,
  ) {
    const { hub } = real;
    const recorder = new Recorder(hub, progress);
    const write: HubStore['claims']['write'] = (id, token, journal) => {
      recorder.announce(journal.intents);
      return scratch.claims.write(id, token, journal);
    };
    // Nothing is spread from the real runtime, so that no way to the real store or to Temporal comes along.
    this.runtime = {
      hub,
      version: real.version,
      env: real.env,
      store: {
        ...scratch,
        entities: recordingLinks(hub, scratch.entities, progress),
        claims: { ...scratch.claims, write },
      },
      connect: async (endpoint, use) => recorder.wrap(endpoint, await real.connect(endpoint, use), use),
      traits: (endpoint) => real.traits(endpoint),
      addressOf: (endpoint) => real.addressOf(endpoint),
      checkLog: real.checkLog,
      startedAt: real.startedAt,
      wakeSubscriber: () => Promise.resolve(),
      wakePublisher(publisher) {
        const { id } = runLeader(hub, publisher);
        if (!progress.runs.includes(id)) progress.runs.push(id);
        return Promise.resolve();
      },
      now: () => real.now() + progress.skippedMs,
      newId: () => real.newId(),
      sleep: (ms) => real.sleep(ms),
      heartbeat: (progress) => real.heartbeat(progress),
      ...noCause(),
    };
  }

  /**
   * Asks for the runs that a sync would. Work that the real hub has in progress, or has stopped, is tried again from
   * the start.
   */
  async begin(): Promise<void> {
    const { runtime } = this;
    const { hub, store } = runtime;
    const states = await store.endpoints.all();
    // If the whole hub is paused, as after a restore, the plan shows what resuming it would do.
    const resumed = hub.endpoints.every(({ id }) => states.get(id)?.paused) ? { paused: false } : {};
    for (const { endpoint, asked } of states.values()) {
      const set = {
        run: undefined,
        checkpoint: undefined,
        logFault: undefined,
        writeFault: undefined,
        notBefore: undefined,
        ...resumed,
      };
      await store.endpoints.update(endpoint, { served: asked, set });
    }
    await startReads(runtime, { id: '', at: runtime.now(), baseline: [] });
    await sweep(runtime);
    const chosen = chosenLeaders(hub, undefined);
    const read = new Set([...chosen, ...followersOf(hub, chosen)]);
    for (const publisher of publishersOf(hub).filter((publisher) => !read.has(runLeader(hub, publisher)))) {
      if (await hasParked(runtime, publisher, [...PARKED_KINDS])) await askForRun(runtime, publisher, 'review');
    }
  }

  /** Continues until all is done, or returns the next endpoint if its work must run on another host. */
  async advance({ host, absent }: Hosts): Promise<Endpoint | undefined> {
    const reasons = new Map<string | undefined, string>(absent);
    for (;;) {
      this.runtime.heartbeat();
      const subscriber = await this.nextSubscriber();
      const publisher = subscriber ? undefined : publisherById(this.runtime.hub, this.progress.runs[0]);
      const endpoint = subscriber ?? publisher;
      if (!endpoint) return undefined;
      const reason = reasons.get(endpoint.host);
      if (reason === undefined && endpoint.host !== host) return endpoint;
      if (subscriber) await this.deliver(subscriber, reason);
      if (publisher) await this.read(publisher, reason);
    }
  }

  /** Deliveries begin once all reads are over. Runs that they call for, such as for receipts, come after them. */
  private async nextSubscriber(): Promise<Subscriber | undefined> {
    const { runtime, progress } = this;
    if (!progress.isDelivering && progress.runs.length > 0) return undefined;
    const states = await runtime.store.endpoints.all();
    const working = subscribersOf(runtime.hub).filter(
      ({ id }) => !states.get(id)?.paused && !states.get(id)?.writeFault,
    );
    if (!progress.isDelivering) {
      await runBackfills(runtime);
      for (const subscriber of working) await retryProblems(runtime, subscriber);
      progress.isDelivering = true;
    }
    for (const subscriber of working.filter((candidate) => (this.idle.get(candidate)?.turns ?? 0) < MOST_IDLE_TURNS)) {
      const state =
        subscriber.type === 'batch-subscribe-messages'
          ? await runtime.store.endpoints.update(subscriber.id, { set: { flushUpTo: runtime.now() } })
          : states.get(subscriber.id);
      if ((await oldestDue(runtime, subscriber, state)) !== undefined && !(await this.givesWay(subscriber)))
        return subscriber;
    }
    return undefined;
  }

  /** Dispatchers run one after the other here, so one that waits for another's look has to let that one run. */
  private async givesWay(subscriber: Subscriber): Promise<boolean> {
    const { runtime } = this;
    if (!(await awaitsLeaders(runtime, subscriber))) return false;
    return !(await isAboutToLook(runtime, subscriber, await runtime.store.endpoints.get(subscriber.id)));
  }

  private async read(publisher: Publisher, hostFault: string | undefined): Promise<void> {
    const { runtime } = this;
    this.progress.runs.shift();
    if (hostFault === undefined) await runPublisher(runtime, publisher, runtime.newId());
    else await failRun(runtime, publisher, hostFault);
  }

  /** Runs the subscriber's dispatcher, with one saga after another and with its waits skipped. */
  private async deliver(subscriber: Subscriber, hostFault: string | undefined): Promise<void> {
    const { runtime, progress } = this;
    const saga = (message: string): SagaSteps => ({
      run: async ({ step }) =>
        hostFault === undefined
          ? (step === 'deliver' ? deliverMessage : compensateMessage)(runtime, subscriber, message)
          : { is: 'stopped', reason: hostFault, hasProgressed: false },
      reasonOf(error) {
        throw error;
      },
      stopEndpoint: (reason, retryAfterMs) => stopMessage(runtime, subscriber, message, reason, retryAfterMs),
      pause: (ms) => runtime.sleep(ms),
    });
    let sagas = Promise.resolve();
    await runDispatcher({
      claim: (running) => this.claim(subscriber, running),
      async startSaga({ id }, onEnd) {
        await (sagas = sagas.then(() => runSaga(saga(id), subscriber)).then(onEnd));
        return true;
      },
      wakeUps: () => 0,
      waitUntil: (isMet, ms = 0) => Promise.resolve((progress.skippedMs += isMet() ? 0 : Math.max(ms, COOLDOWN_MS))),
    });
  }

  /** Claims nothing for a subscriber that has stopped, or whose queue stands still. */
  private async claim(subscriber: Subscriber, running: string[]): Promise<Dispatch> {
    const { runtime, progress } = this;
    const before = this.idle.get(subscriber) ?? { turns: 0, written: -1 };
    const isStopped = (await runtime.store.endpoints.get(subscriber.id)).writeFault !== undefined;
    if (isStopped || before.turns >= MOST_IDLE_TURNS || (await this.givesWay(subscriber))) return { messages: [] };
    const dispatch = await claimMessages(runtime, subscriber, running);
    const head = dispatch.messages[0]?.entities.join() ?? before.head;
    const written = progress.writes.length + progress.writesLeftOut;
    const isIdle = head === before.head && written === before.written;
    this.idle.set(subscriber, { head, written, turns: isIdle ? before.turns + 1 : 0 });
    return dispatch;
  }
}
