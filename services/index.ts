import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { HistoryEvent } from '../core/entity/types';
import { safeMessage } from '../core/errors';
import { leadsToHub } from '../core/hub/between-hubs';
import { runLeader, subscriberById } from '../core/hub/topology';
import { hubConnection } from '../engine/between-hubs/connection';
import { OtherHub } from '../engine/between-hubs/other-hub';
import { findOtherHub, readersOf, readIfBehind } from '../engine/between-hubs/readers';
import { captureOf } from '../engine/capture/captures';
import { confirmingMissing } from '../engine/connections/confirm-missing';
import { Connections, type ConnectionSettings, type Lease } from '../engine/connections/pool';
import { dispatchDirectly } from '../engine/delivering/direct';
import { connectorOf, Deployments, type Deployment } from '../engine/deployments';
import { loadLookups } from '../engine/lookups/load';
import { noCause, type Runtime } from '../engine/runtime';
import { newId, openDatabase, type Database } from '../store/database';
import type { EntityStore } from '../store/types';
import { Coalescer } from './coalescer';
import { migrationLog } from './migration-log';
import { Heartbeat } from './heartbeat';
import { workflowId } from './ids';
import { entityPagesOf } from './sagas';
import { Temporal } from './temporal';
import { loadTemporalSettings, type TemporalSettings } from './temporal-settings';

/** What a worker or the API holds open for as long as it runs. */
export interface Services {
  database: Database;
  temporal: Temporal;
  temporalSettings: TemporalSettings;
  deployments: Deployments;
  connections: Connections;
  environment: ConnectionSettings['environment'];
  /** Where people open the console, for links from the Temporal UI. */
  consoleUrl?: string;
  log: Logger;
  close(): Promise<void>;
}

export interface ServiceSettings extends ConnectionSettings {
  mongodbUrl: string;
  /** By default it is taken from the environment, with Temporal's other settings. */
  temporalAddress?: string;
  /** The default is `SPOKEWISE_URL`. */
  consoleUrl?: string;
  log: Logger;
}

export async function openServices(settings: ServiceSettings): Promise<Services> {
  const { environment, log } = settings;
  const temporalSettings = loadTemporalSettings(settings.temporalAddress);
  const database = await openDatabase(settings.mongodbUrl, migrationLog(log));
  const temporal = await Temporal.connect(temporalSettings, database.installation).catch(async (error: unknown) => {
    await database.close();
    throw error;
  });
  if (!temporal.isSearchable)
    log.warn('The Temporal namespace lacks the Spokewise search attributes, and they could not be added');
  const connections = new Connections(database, settings);
  const close = async (): Promise<void> => {
    await connections.close();
    await Promise.all([temporal.close(), database.close()]);
  };
  return {
    database,
    temporal,
    temporalSettings,
    deployments: new Deployments(database),
    connections,
    environment,
    consoleUrl: (settings.consoleUrl ?? environment.SPOKEWISE_URL)?.replace(/\/+$/, '') || undefined,
    log,
    close,
  };
}

export interface RuntimeOptions {
  signal?: AbortSignal;
  heartbeat?: Heartbeat;
  workflow?: HistoryEvent['workflow'];
}

/** Runs a procedure on a hub's real store, systems and workflows. */
export async function withRuntime<Result>(
  services: Services,
  deployment: Deployment,
  procedure: (runtime: Runtime) => Promise<Result>,
  { signal, workflow, heartbeat }: RuntimeOptions = {},
): Promise<Result> {
  const { database, temporal, connections } = services;
  const { hub, hubId, version } = deployment;
  const leases = new Map<string, Lease>();
  const store = database.storeOf(hubId);
  const save: EntityStore['save'] = async (entities) => {
    const lost = await store.entities.save(entities);
    if (entities.some(({ changes = [] }) => changes.length > 0)) wakeReadersSoon(services, hubId);
    return lost;
  };
  const runtime: Runtime = {
    hub,
    version,
    store: { ...store, entities: { ...store.entities, save } },
    async connect(endpoint, use, fence) {
      if (leadsToHub(endpoint)) {
        const other = await findOtherHub(acrossHubs(services), deployment, endpoint);
        // Work on the other hub's store connects to none of its systems, so its runtime holds nothing open.
        const theirs = await withRuntime(acrossHubs(services), other, (made) => Promise.resolve(made), {
          signal,
          workflow,
        });
        return hubConnection(new OtherHub({ ...deployment, runtime }, endpoint, { ...other, runtime: theirs }));
      }
      const name = `${endpoint.id} ${use ?? ''}`;
      const lease = leases.get(name) ?? connections.lease(deployment, endpoint, use);
      leases.set(name, lease);
      const connection = await lease.connection.catch((error: unknown) => {
        if (leases.delete(name)) lease.release();
        throw error;
      });
      return confirmingMissing(connection, runtime.store, endpoint, fence);
    },
    traits: (endpoint) => connectorOf(deployment, endpoint).traits(endpoint.resource),
    addressOf: (endpoint) => connections.addressOf(deployment, endpoint),
    env: deployment.env,
    startedAt: performance.timeOrigin,
    wakeSubscriber: (subscriber, when) =>
      when === 'now'
        ? dispatchNow(services, hubId, subscriber.id)
        : temporal.wake('dispatcher', deployment, subscriber, when),
    wakePublisher: (publisher, when) => temporal.wake('publisherRun', deployment, runLeader(hub, publisher), when),
    wakeCapture: ({ id, system, host }) => temporal.startCapture(deployment, { id, system: system.name, host }),
    async checkLog(publisher) {
      const capture = captureOf(hub, publisher);
      const log = capture && (await connections.openLog(deployment, capture.id, [publisher]));
      try {
        await log?.check();
      } finally {
        await log?.close();
      }
    },
    now: Date.now,
    newId,
    sleep: (ms) => sleep(ms, undefined, { signal }),
    heartbeat: () => signal?.throwIfAborted(),
    workflow,
    ...noCause(),
  };
  try {
    await loadLookups(runtime);
    return await procedure(heartbeat?.attachTo(runtime) ?? runtime);
  } finally {
    for (const lease of leases.values()) lease.release();
  }
}

/** A process looks at a subscriber's queue once at a time, so that its run and its sagas do not race for the slots. */
const looks = new Coalescer(0);

/** Claims under the live version, as a dispatcher does. The caller may still be working under an earlier one. */
function dispatchNow(services: Services, hubId: string, endpoint: string): Promise<void> {
  const { deployments, temporal, consoleUrl } = services;
  return looks.run(workflowId.dispatcher(hubId, endpoint), async () => {
    const live = await deployments.find(hubId);
    const subscriber = live && subscriberById(live.hub, endpoint);
    if (!subscriber) return;
    const entityPages = entityPagesOf(consoleUrl, live.name);
    await withRuntime(services, live, (runtime) =>
      dispatchDirectly(runtime, subscriber, (message) => temporal.startSaga(live, subscriber, message, entityPages)),
    );
  });
}

/** What a hub may reach follows from its file, and not from the token of whoever makes it work. */
const acrossHubs = (services: Services): Services => ({
  ...services,
  database: services.database.unlimited ?? services.database,
});

/** Has the hubs that read this one catch up with its changes. */
export async function wakeReaders(services: Services, hubId: string): Promise<void> {
  const { database, deployments } = services;
  const records = await database.hubs.all();
  const source = records.find(({ id }) => id === hubId);
  for (const record of records) {
    // A hub that cannot be loaded is reported by its own sweep, and must not keep the others waiting.
    const reader = await deployments.of(record).catch(() => undefined);
    if (!source || !reader) continue;
    for (const publisher of readersOf(source, reader.hub))
      await withRuntime(services, reader, (runtime) =>
        readIfBehind(runtime, publisher, database.storeOf(hubId).history),
      );
  }
}

const readerWakeUps = new Coalescer(250);

/** No save waits for this, since the sweep makes up for a wake-up that is lost. */
function wakeReadersSoon(services: Services, hubId: string): void {
  readerWakeUps
    .run(hubId, () => wakeReaders(acrossHubs(services), hubId))
    .catch((error: unknown) => services.log.debug({ cause: safeMessage(error) }, 'Waking other hubs failed'));
}
