import { BULK_LANE, LIVE_LANE } from '../../core/entity/deliveries';
import { linkByKey, liveLink, observationOf } from '../../core/entity/links';
import { movingLinks } from '../../core/entity/merged';
import { encodeKey, tag } from '../../core/entity/tags';
import type { Sign } from '../../core/holds/signs';
import { COUNTERPART_FIELD, leadsToHub } from '../../core/hub/between-hubs';
import { channelOf, depthOf, type Channel } from '../../core/hub/channel';
import { endpointById, parentReference } from '../../core/hub/topology';
import type { Hub, Publisher } from '../../core/hub/types';
import { readRecord } from '../../core/maps/read-record';
import { RecordError, type Reading } from '../../core/maps/reading';
import { extraKeyTags, matchTagsOf } from '../../core/rules/identify';
import { digestOfRecord, keysNamedIn, resolveRecord } from '../../core/rules/resolved-record';
import { takeDeletion } from '../../core/rules/take-deletion';
import { takeRecord, type Reader, type TakeResult } from '../../core/rules/take-record';
import { unsettledCreates } from '../../core/rules/unsettled-creates';
import { noteWrittenBack, showsOverwrite, writerOf } from '../../core/rules/write-back';
import { digestJson } from '../../core/values/digest';
import { getField } from '../../core/values/fields';
import type { Candidate, Screen } from '../holds/screen';
import { Lease } from '../matching/leases';
import { gatherRelatedData } from '../related-data';
import type { Runtime } from '../runtime';
import { transact } from '../transact';
import { WorkingSet } from '../working-set';
import { kindOfRecord, type Arrival } from './arrival';
import { isScored, matchPage, type Matched } from './match-page';

/** Merges a page of records: a few reads, the rules in memory, one bulk write. */

/** A page or a read that publishes more than this is a backlog, which live changes may overtake. */
const MOST_LIVE_CHANGES = 50;

interface Item extends Candidate {
  /** A new record as it will be read once it is known, where that has more fields. */
  later?: Reading;
  matched?: Matched;
  result?: TakeResult;
}

/** No two arrivals may have the same key. `position` is the number of records that the run has published so far. */
export async function mergeArrivals(
  runtime: Runtime,
  publisher: Publisher,
  arrivals: Arrival[],
  screen: Screen,
  position: number,
): Promise<Map<Arrival, TakeResult>> {
  const channel = channelOf(runtime.hub, publisher);
  const published = new Set<Arrival>();
  const lease = new Lease(runtime, 'new-records');
  const items = await lease.around(() =>
    transact(
      runtime,
      async (set) => {
        const tried = await mergeInto(runtime, set, screen, lease, arrivals);
        // What an earlier try has stored keeps its place, so the rest is numbered around it.
        const queued = tried.filter(({ arrival, result }) => result?.is === 'published' || published.has(arrival));
        placeInQueues(set, channel, queued, position);
        // A backlog's short last page belongs to it, or it would overtake the pages before it.
        const earlier = arrivals.every(({ via }) => via === 'poll') ? position : 0;
        if (earlier + queued.length > MOST_LIVE_CHANGES) demote(set);
        return tried;
      },
      (set, tried) => {
        for (const { arrival, result } of tried) {
          const entity = result?.is === 'published' ? set.byKey(channel.space.id, arrival.key.text) : undefined;
          if (!entity || !set.saved.has(entity)) continue;
          published.add(arrival);
          runtime.outbox.notePublished(entity.id);
        }
      },
    ),
  );
  screen.notePublished([...published]);
  const resultOf = ({ arrival, result }: Item): TakeResult =>
    published.has(arrival) && result?.is === 'unchanged' ? { is: 'published' } : (result ?? { is: 'unchanged' });
  return new Map(items.map((item) => [item.arrival, resultOf(item)]));
}

/** Gives the signs of an accident in the arrivals that the hub knows. It stores nothing. */
export async function signsAmong(runtime: Runtime, screen: Screen, arrivals: Arrival[]): Promise<Sign[]> {
  const { channel } = screen;
  const set = new WorkingSet(runtime);
  await set.loadKeys(arrivals.map(({ key }) => encodeKey(channel.space.id, key.text)));
  const items: Item[] = [];
  for (const arrival of arrivals.filter(({ key }) => set.byKey(channel.space.id, key.text)?.published))
    items.push(await readItem({ set, channel, step: set.step }, arrival));
  await loadNeighbours(runtime, set, channel, items);
  return items.flatMap((item) => screen.signsOf(set, item));
}

async function mergeInto(
  runtime: Runtime,
  set: WorkingSet,
  screen: Screen,
  lease: Lease,
  arrivals: Arrival[],
): Promise<Item[]> {
  const { step } = set;
  const { channel } = screen;
  const { space, publisher } = channel;
  const canCheck = runtime.traits(publisher).looksUp;
  // Open creates are loaded before the keys. A create that ends between the two queries then shows in the second.
  const creating = channel.subscriber ? await set.peek(tag.creating(space.id)) : [];
  await set.loadKeys(arrivals.map(({ key }) => encodeKey(space.id, key.text)));
  const creates = unsettledCreates(step.hub, space, creating);
  const reader: Reader = { step, set, channel, canCheck, creates, changed: new Set() };

  const items: Item[] = [];
  for (const arrival of arrivals) items.push(await readItem(reader, arrival));
  if (items.some(({ reading }) => reading && isScored(set, publisher, reading.key.text))) await lease.take();
  await loadNeighbours(runtime, set, channel, items);
  postponeMoving(set, channel, items);
  const suspects = await screen.suspectsAmong(set, items);
  for (const item of items.toSorted((one, other) => (one.matched?.rank ?? 0) - (other.matched?.rank ?? 0)))
    item.result ??= decide(reader, item, suspects.has(item.arrival));
  for (const item of items) noteLaterFields(reader, item);
  for (const item of items) checkWriteBack(reader, item);
  for (const item of items) overtakeEarlierRuns(reader, item);

  await gatherRelatedData(set, reader.changed);
  if (channel.publisher.parent !== undefined)
    for (const child of reader.changed) child.gatheredEarlyIn = step.cause.run;
  return items;
}

/** Has the records delivered in the order in which they were read. */
function placeInQueues(set: WorkingSet, { space }: Channel, items: Item[], first: number): void {
  for (const [offset, { arrival }] of items.entries())
    for (const delivery of set.byKey(space.id, arrival.key.text)?.deliveries ?? [])
      delivery.position ??= first + offset;
}

async function readItem(
  { set, channel, step }: Pick<Reader, 'set' | 'channel' | 'step'>,
  arrival: Arrival,
): Promise<Item> {
  const { publisher, space } = channel;
  const entity = set.byKey(space.id, arrival.key.text);
  const link = entity && linkByKey(entity, space.id, arrival.key.text);
  try {
    const kind = await kindOfRecord(publisher, arrival);
    if (kind.is === 'ignored') return { arrival, result: { is: 'unchanged' } };
    if (kind.is === 'unread') return { arrival, result: { is: 'check', turn: link?.turn ?? 0 } };
    if (kind.is === 'merged') {
      const nothing = { values: {}, references: {}, children: {}, extraKeys: {}, formerKeys: [] };
      return { arrival, reading: { ...nothing, key: arrival.key, mergedInto: kind.into } };
    }
    if (kind.is !== 'record') return { arrival, kind };
    if (arrival.via === 'poll' && arrival.checked?.found === false) return { arrival, result: { is: 'unchanged' } };
    const isKnown = link?.written !== undefined || observationOf(link, publisher.id) !== undefined;
    if (isKnown && kind.source.isProvisional) return { arrival, result: { is: 'unchanged' } };
    const reading = await readRecord(publisher, kind.source, isKnown ? 'update' : 'create');
    const by = parentProperty(step.hub, publisher);
    if (arrival.parentKey && by !== undefined) reading.references[by] ??= arrival.parentKey;
    const readsMoreLater =
      !isKnown && channel.map.entries.some(({ readOn }) => readOn.length > 0 && !readOn.includes('create'));
    const later = readsMoreLater
      ? await readRecord(publisher, kind.source, 'update').catch(() => undefined)
      : undefined;
    return { arrival, reading, later };
  } catch (error) {
    if (error instanceof RecordError) return { arrival, result: { is: 'rejected', message: error.message } };
    throw error;
  }
}

export function parentProperty(hub: Hub, publisher: Publisher): string | undefined {
  const parent = endpointById(hub, publisher.parent ?? '');
  return parent && parentReference(publisher.model, parent.model);
}

function unlinkedAmong(set: WorkingSet, { space }: Channel, items: Item[]): Item[] {
  return items.filter(({ arrival, reading }) => reading && set.byKey(space.id, arrival.key.text)?.published !== true);
}

/** A key that is on its way from one entity to another has no owner, and its record must not be taken for a new one. */
function postponeMoving(set: WorkingSet, { space }: Channel, items: Item[]): void {
  const unknown = items.filter(({ arrival }) => set.byKey(space.id, arrival.key.text)?.published !== true);
  const moving = set.all().flatMap(movingLinks);
  const keys = new Set(moving.flatMap((link) => (link.space === space.id && link.key ? [link.key.text] : [])));
  for (const item of unknown) if (keys.has(item.arrival.key.text)) item.result ??= { is: 'postponed' };
}

function markerOf({ publisher, subscriber }: Channel, { source }: Arrival): string | undefined {
  const field = leadsToHub(publisher) ? COUNTERPART_FIELD : subscriber?.subscribing.marker;
  const value = field === undefined || !source ? undefined : getField(source.record, field);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

async function loadNeighbours(runtime: Runtime, set: WorkingSet, channel: Channel, items: Item[]): Promise<void> {
  const { publisher, space } = channel;
  const readings = items.flatMap(({ reading }) => reading ?? []);
  const merges = readings.flatMap(({ formerKeys, mergedInto }) => [...formerKeys, ...(mergedInto ? [mergedInto] : [])]);
  await set.loadKeys([
    ...[...readings, ...items.flatMap(({ later }) => later ?? [])].flatMap((reading) => keysNamedIn(channel, reading)),
    ...merges.map(({ text }) => encodeKey(space.id, text)),
  ]);
  for (const item of items) item.resolved = item.reading && resolveRecord(set.step, set, channel, item.reading);

  const unlinked = unlinkedAmong(set, channel, items);
  const tags = unlinked.flatMap(({ reading, resolved }) =>
    reading && resolved
      ? [
          ...extraKeyTags(publisher, reading),
          ...matchTagsOf(runtime.hub, publisher, resolved).flatMap((text) => text ?? []),
        ]
      : [],
  );
  const named = unlinked.flatMap(({ arrival }) => [
    markerOf(channel, arrival) ?? [],
    typeof arrival.answer === 'object' ? arrival.answer.entity : [],
  ]);
  const hasUnknown = unlinked.length > 0 || items.some(({ arrival }) => !set.byKey(space.id, arrival.key.text));
  await set.loadTags(hasUnknown ? [...tags, tag.moving(space.id)] : tags);
  const chosen = await set.loadIds(named.flat());
  await matchItems(runtime, set, channel, unlinked);
  if (channel.lists.size === 0) return;

  const known = [...readings.map(({ key }) => key), ...merges].flatMap(({ text }) => set.byKey(space.id, text) ?? []);
  const scored = unlinked.flatMap(({ matched }) => set.get(matched?.verdict?.candidates[0]?.entity) ?? []);
  const parents = [...known, ...chosen, ...scored, ...tags.flatMap((item) => set.tagged(item))];
  await set.loadFamilies(parents, depthOf(channel), { withOrphans: true });
}

async function matchItems(runtime: Runtime, set: WorkingSet, channel: Channel, unlinked: Item[]): Promise<void> {
  const records = unlinked.flatMap((item) => {
    const { arrival, reading, resolved } = item;
    const { answer, isAsked = false } = arrival;
    return reading && resolved
      ? [{ item, reading, resolved, answer, isAsked, marker: markerOf(channel, arrival) }]
      : [];
  });
  const matched = await matchPage(runtime, set, channel.publisher, records);
  for (const [position, { item }] of records.entries()) item.matched = matched[position];
}

function decide(reader: Reader, { arrival, kind, reading, resolved, matched }: Item, isSuspect: boolean): TakeResult {
  const fingerprint = (): string => digestJson(arrival.source?.record ?? null);
  if (reading && resolved) {
    const marker = markerOf(reader.channel, arrival);
    return takeRecord(reader, {
      ...arrival,
      key: reading.key,
      fingerprint,
      reading,
      resolved,
      marker,
      lookalikes: matched?.lookalikes ?? [],
      verdict: matched?.verdict,
      isSuspect,
    });
  }
  const modifiedAt = kind?.is === 'deletion' ? kind.modifiedAt : undefined;
  // The screen has counted a pushed deletion, and a person may have approved one that a read has found since.
  const isCounted = arrival.via === 'push' || arrival.suspicion?.isApproved === true;
  const isCleared = arrival.isCleared ?? (isCounted && reader.channel.publisher.type !== 'delete-publish');
  return takeDeletion(reader, {
    ...arrival,
    fingerprint,
    modifiedAt,
    isCleared,
    isSuspect,
    isInferred: !arrival.source,
  });
}

/** Records the fields that are read only on update, so that they do not count as a change at the next read. */
function noteLaterFields({ step, set, channel }: Reader, { arrival, later, result }: Item): void {
  const entity = later && result?.is === 'published' ? set.byKey(channel.space.id, arrival.key.text) : undefined;
  const observation =
    entity && observationOf(linkByKey(entity, channel.space.id, arrival.key.text), channel.publisher.id);
  if (later && observation) observation.digest = digestOfRecord(channel, resolveRecord(step, set, channel, later));
}

/** An event may be older than the hub's write, so it shows that a field was overwritten only once a read confirms it. */
function checkWriteBack({ step, set, channel }: Reader, item: Item): void {
  const { arrival, reading, result } = item;
  const writer = writerOf(step.hub, channel.publisher);
  const isTaken = result?.is === 'published' || result?.is === 'unchanged';
  const entity = writer && isTaken ? set.byKey(channel.space.id, arrival.key.text) : undefined;
  const link = entity && liveLink(entity, channel.space.id);
  if (!writer || !entity || link?.key?.text !== arrival.key.text || reading?.record === undefined) return;
  const isEvent = arrival.via === 'push' && arrival.checked?.found !== true;
  if (isEvent && showsOverwrite(writer, entity, link, reading.record)) {
    if (!arrival.checked && result?.is === 'unchanged') item.result = { is: 'check', turn: link.turn };
  } else if (noteWrittenBack(step, writer, entity, link, reading.record)) set.touch(entity);
}

/**
 * A run that has timed out may still store an older read for this event, and no later event would correct that. Storing
 * the entity unchanged raises its revision, so that the late write fails.
 */
function overtakeEarlierRuns({ set, channel }: Reader, { arrival, result }: Item): void {
  const isConfirmed = arrival.via === 'push' && arrival.checked !== undefined && result?.is === 'unchanged';
  const entity = isConfirmed ? set.byKey(channel.space.id, arrival.key.text) : undefined;
  if (entity) set.touch(entity);
}

function demote(set: WorkingSet): void {
  const { since } = set.step.cause;
  for (const { deliveries, followUps } of set.changes().flat()) {
    for (const delivery of deliveries)
      if (delivery.lane === LIVE_LANE && delivery.since === since) delivery.lane = BULK_LANE;
    for (const followUp of followUps) followUp.cause = { ...followUp.cause, bulk: true };
  }
}
