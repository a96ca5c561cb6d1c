import type { Connection } from '../core/connector/connection';
import type { ResourceTraits } from '../core/connector/connector';
import type { Step } from '../core/entity/step';
import type { Cause, HistoryEvent } from '../core/entity/types';
import type { Address } from '../core/holds/address';
import type { Endpoint, Hub, Publisher, Subscriber } from '../core/hub/types';
import type { HubStore } from '../store/types';
import type { Capture } from './capture/captures';
import { Outbox } from './outbox';

/** The phase of some work, with counts. It goes to Temporal, so it never holds a record's key or values. */
export type Progress = { phase: string } & Record<string, string | number | undefined>;

/**
 * All that the hub's procedures know of the world, for one version of one hub. A worker fills it with MongoDB, Temporal
 * and real connectors; `plan` and the simulation fill it otherwise.
 */
export interface Runtime {
  hub: Hub;
  version: number;
  /** The environment that this version was deployed with. */
  env?: string;
  store: HubStore;
  /**
   * Throws a `ConnectorError`. Messages that come through it hold no secrets. The runtime closes it. `withCause` supplies
   * the fence, which the connection awaits before it repeats a write.
   */
  connect(endpoint: Endpoint, use?: 'receipts', fence?: Runtime['fence']): Promise<Connection>;
  traits(endpoint: Endpoint): ResourceTraits;
  /** Undefined while a variable is not set, which `connect` reports. */
  addressOf(endpoint: Endpoint): Address | undefined;
  /** When this process began. The store may have been restored from a backup before then. */
  startedAt: number;
  /**
   * Has the subscriber's dispatcher look at its queue soon. With `ifIdle`, one that is at work is left alone. With `now`,
   * the caller's own worker looks at the queue, as `dispatchDirectly` describes.
   */
  wakeSubscriber(subscriber: Subscriber, when?: 'ifIdle' | 'now'): Promise<void>;
  /** Has the publisher run soon. */
  wakePublisher(publisher: Publisher, when?: 'ifIdle' | 'afterPush'): Promise<void>;
  /** Has the system's log followed, unless it is already. A plan follows no log, and leaves this out. */
  wakeCapture?: (capture: Capture) => Promise<void>;
  /** Throws a `ConnectorError` if the publisher has `capture`, and its database does not allow that. */
  checkLog?: (publisher: Publisher) => Promise<void>;
  now(): number;
  /** Ids sort by time of making. */
  newId(): string;
  sleep(ms: number): Promise<void>;
  /** Shows that the work is moving on. Throws once it has been given up, by a time-out or a shutdown. */
  heartbeat(progress?: Progress): void;
  /** The workflow that the work belongs to, for the history. */
  workflow?: HistoryEvent['workflow'];
  /** What started the work. A procedure that changes entities sets it with `withCause`. */
  cause: Cause;
  outbox: Outbox;
  /** Awaited between loading entities and storing them. It throws if a later attempt has taken the work over. */
  fence?: () => Promise<void>;
}

/** The cause and outbox of a new runtime, which may only read until it is given a real cause. */
export const noCause = (): Pick<Runtime, 'cause' | 'outbox'> => ({
  cause: { owner: '', since: 0, bulk: false },
  outbox: new Outbox(),
});

/** Gives a runtime that changes entities for this cause, with an outbox of its own. */
export function withCause(runtime: Runtime, cause: Cause, fence?: Runtime['fence']): Runtime {
  const connect: Runtime['connect'] = (endpoint, use, inner = fence) => runtime.connect(endpoint, use, inner);
  return { ...runtime, connect, cause, fence, outbox: new Outbox() };
}

/** For changes to many entities on a subscriber's behalf, which live changes may overtake. */
export function inBulkFor(runtime: Runtime, { id: owner }: Endpoint, run?: string): Runtime {
  return withCause(runtime, { owner, since: runtime.now(), bulk: true, run });
}

/** Gives what the rules may know of the runtime, at this moment. */
export function stepOf(runtime: Runtime): Step {
  const { hub, version, cause, workflow } = runtime;
  return { hub, version, now: runtime.now(), cause, workflow };
}
