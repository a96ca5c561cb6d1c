import type { ListOptions, Page } from '../../core/connector/connection';
import { ConnectorError } from '../../core/connector/failure';
import { channelOf } from '../../core/hub/channel';
import { readingFingerprint } from '../../core/hub/fingerprint';
import { modifiedAtOf } from '../../core/maps/modified-at';
import { collectFields, fieldsAfterRead } from '../../core/rules/new-fields';
import { parseJson, stringifyJson } from '../../core/values/json';
import { keyOf } from '../../core/values/keys';
import { instantFromMillis, instantToMillis } from '../../core/values/time';
import type { Instant, JsonObject, Key } from '../../core/values/types';
import type { EndpointState } from '../../store/types';
import { Retrier } from '../calls';
import { Checkpoints, type ReadProgress } from './checkpoints';
import type { Incoming, Intake } from './intake';

/** Reads a publisher's resource from end to end. */

/** Small pages are merged in one batch, unless they are slow to come. */
const BATCH_RECORDS = 1000;
const BATCH_MS = 500;

export interface Read {
  since?: Instant;
  /** Nothing was left out, so a record that is missing is not there. */
  isComplete: boolean;
  /** A record that is missing may be there all the same, as when a row had no readable key. */
  hasGaps: boolean;
  /** The keys that were read. They are kept only if deletions or children need them. */
  keys: Map<string, Key>;
  watermark?: EndpointState['watermark'];
  connectorState?: string;
  fields?: EndpointState['fields'];
  /** Set where the read went on from a checkpoint: the request for which an earlier attempt read the first part. */
  resumedRequest?: number;
  /** It has missed changes that left `modifiedAt` as it was. Its suspects wait for a read of everything. */
  needsFullRead?: true;
}

export interface ReadOptions {
  /** The parents' keys, for records whose address includes their parent's key. */
  parents?: Key[];
  keepsKeys: boolean;
  /** The number of the request that it serves. Left out, the read neither stores a checkpoint nor goes on from one. */
  request?: number;
  /** Called with one batch at a time, while the next is being read. */
  take: (batch: Incoming[]) => Promise<void>;
}

export async function readResource(intake: Intake, options: ReadOptions): Promise<Read> {
  const { runtime, publisher } = intake;
  const { overlapMs, detectDeletes, changeTracking, capture } = publisher.publishing;
  const { incremental } = runtime.traits(publisher);
  let startedAt = instantFromMillis(runtime.now());
  const fingerprint = readingFingerprint(publisher) + (channelOf(runtime.hub, publisher).audience ?? '');
  const isIncremental =
    publisher.modifiedAt !== undefined &&
    !capture &&
    (incremental === 'always' || (incremental === 'optional' && !detectDeletes && changeTracking));
  const { watermark, connectorState, fullReadRequest, fields } = await runtime.store.endpoints.get(publisher.id);
  const state = connectorState === undefined ? undefined : (parseJson(connectorState) as JsonObject);
  const stored = isIncremental ? watermark : undefined;
  let newest = stored?.fingerprint === fingerprint ? stored.at : undefined;
  const isFullReadDue = stored?.fullReadRequest !== fullReadRequest || isTimeForFullRead(intake, stored);
  const since =
    newest === undefined || isFullReadDue
      ? undefined
      : instantFromMillis(Math.floor(instantToMillis(newest)) - overlapMs);
  const read: Read = { since, isComplete: true, hasGaps: false, keys: new Map() };

  const seenFields = new Set<string>();
  const parentOfKey = new Map<string, string>();
  const batcher = new Batcher(() => runtime.now(), options.take);
  const checkpoints = new Checkpoints(intake, since);
  let { request } = options;
  const onResume = (progress: ReadProgress): void => {
    ({ request, startedAt, newest, connectorState: read.connectorState } = progress);
    read.resumedRequest = request;
    read.hasGaps = true;
  };
  try {
    for (const parentKey of options.parents ?? [undefined]) {
      const list = (checkpoint?: string): AsyncIterable<Page> =>
        pagesWithRetries(intake, { since, parentKey, state, checkpoint });
      for await (const page of request === undefined ? list() : checkpoints.pages(list, onResume)) {
        notePage(intake, read, page, options.keepsKeys);
        collectFields(seenFields, page);
        for (const { record } of isIncremental ? page.records : []) {
          const modifiedAt = modifiedAtOf(publisher, record);
          if (modifiedAt !== undefined && modifiedAt > (newest ?? '')) newest = modifiedAt;
        }
        const { records, rejected = [] } = parentKey ? withoutRepeats(intake, page, parentKey, parentOfKey) : page;
        await intake.reject(rejected);
        await batcher.add(records.map((source) => ({ source, parentKey, via: 'poll' })));
        if (request === undefined || !read.isComplete) continue;
        const progress = { request, startedAt, newest, connectorState: read.connectorState };
        await checkpoints.saveIfDue(page, progress, () => batcher.end());
      }
    }
  } finally {
    await batcher.end();
  }
  const sawAll = runtime.traits(publisher).flat === true || (since === undefined && !read.hasGaps);
  read.fields = fieldsAfterRead(fields, seenFields, { version: runtime.version, sawAll });
  const fullReadAt = since === undefined ? startedAt : (stored?.fullReadAt ?? startedAt);
  if (newest !== undefined && read.isComplete)
    read.watermark = { at: newest < startedAt ? newest : startedAt, fingerprint, fullReadAt, fullReadRequest };
  return read;
}

/** A change that leaves `modifiedAt` as it was, or commits later than `overlap`, shows only in a read of everything. */
function isTimeForFullRead({ runtime, publisher }: Intake, watermark: EndpointState['watermark']): boolean {
  const { fullReadEveryMs = Infinity } = publisher.publishing;
  return (
    watermark?.fullReadAt !== undefined && runtime.now() - instantToMillis(watermark.fullReadAt) >= fullReadEveryMs
  );
}

/**
 * Rejects keys that another parent also has. Children numbered from 1 under each parent would otherwise overwrite each
 * other.
 */
function withoutRepeats({ publisher }: Intake, page: Page, parent: Key, parentOfKey: Map<string, string>): Page {
  const rejected = [...(page.rejected ?? [])];
  const records = page.records.filter(({ record }) => {
    const key = keyOf(record, publisher.key)?.text;
    if (key === undefined) return true;
    const first = parentOfKey.get(key) ?? parent.text;
    parentOfKey.set(key, first);
    const message = `parent "${first}" has a record with this key too; give the endpoint a key that is unique across parents`;
    if (first !== parent.text) rejected.push({ place: `parent "${parent.text}", key "${key}"`, key, message });
    return first === parent.text;
  });
  return { records, rejected };
}

function notePage({ publisher, counts }: Intake, read: Read, page: Page, keepsKeys: boolean): void {
  const { records, rejected = [] } = page;
  counts.read += records.length + rejected.length;
  if (page.gap === 'left-out') read.isComplete = false;
  if (page.gap) read.hasGaps = true;
  if (page.state) read.connectorState = stringifyJson(page.state);
  if (!keepsKeys) return;
  const keys = [
    ...records.map(({ record }) => keyOf(record, publisher.key)),
    ...rejected.map(({ key }) => (key === undefined ? undefined : { text: key })),
  ];
  for (const key of keys) {
    if (key) read.keys.set(key.text, key);
    else read.hasGaps = true;
  }
}

/** Goes on after a failure that may pass, from the last page where the connector can. */
async function* pagesWithRetries({ runtime, publisher, counts }: Intake, options: ListOptions): AsyncIterable<Page> {
  const retrier = new Retrier(runtime, publisher);
  const readBefore = counts.read;
  for (let resume: unknown; ;) {
    try {
      const connection = await runtime.connect(publisher);
      if (!connection.list)
        throw new ConnectorError({ kind: 'stopped', message: `${publisher.system.name} cannot be listed` });
      if (resume === undefined) counts.read = readBefore;
      for await (const page of connection.list({ ...options, resume })) {
        runtime.heartbeat();
        yield page;
        ({ resume } = page);
        if (resume !== undefined) retrier.reset();
      }
      return;
    } catch (error) {
      await retrier.waitOrThrow(error);
    }
  }
}

class Batcher {
  private batch: Incoming[] = [];
  private startedAt: number;
  private taking: Promise<{ error: unknown } | undefined> = Promise.resolve(undefined);

  constructor(
    private readonly now: () => number,
    private readonly take: ReadOptions['take'],
  ) {
    this.startedAt = now();
  }

  async add(records: Incoming[]): Promise<void> {
    for (const record of records) {
      this.batch.push(record);
      if (this.batch.length >= BATCH_RECORDS) await this.handOver();
    }
    if (this.now() - this.startedAt >= BATCH_MS) await this.handOver();
  }

  async end(): Promise<void> {
    await this.handOver();
    await this.handOver();
  }

  /** Waits for the batch before, and starts on this one. */
  private async handOver(): Promise<void> {
    const failure = await this.taking;
    if (failure) throw failure.error;
    const { batch } = this;
    this.batch = [];
    this.startedAt = this.now();
    if (batch.length === 0) return;
    this.taking = this.take(batch).then(
      () => undefined,
      (error: unknown) => ({ error }),
    );
  }
}
