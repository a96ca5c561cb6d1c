import type { Db, Filter } from 'mongodb';
import { chunks } from '../core/chunks';
import { filtered, type Change, type ChangeFilter } from '../core/entity/changes';
import { withoutEntities, withoutValues, withoutValuesFrom, type Revision } from '../core/entity/history';
import {
  BY_MARK,
  BY_NUMBER,
  BY_STAMP,
  BY_TERM,
  BY_TIME,
  contentOf,
  HIGHEST_REV,
  historySetup,
  markOf,
  NUMBERED,
  PENDING,
  revisionsOf,
  termsOfFilter,
  valuesFromTerm,
  type PageDocument,
} from './history-pages';
import { HistoryWriter } from './history-writer';
import { startsWithPattern } from './prefix';
import type { ChangePage, HistoryStore } from './types';

/** A page of changes ends early once its values take this much. */
const MOST_BYTES = 16_000_000;
const PAGES_AT_ONCE = 20;
const ENTITIES_AT_ONCE = 100;
/** A pending page is kept for this long, since the worker that left it may only be hanging. */
const LONGEST_SAVE_MS = 24 * 3_600_000;
/** The time of a page that has expired, and is kept only for its number. */
const EXPIRED = 0;
/** A failover can take back a page that only the primary had, and its number is then given again. */
const readConcern = 'majority';

export class BadCursor extends Error {}
/** Changes that came after the cursor have been removed for their age. */
export class ExpiredCursor extends Error {}

/** The place of the next change: a page's number, a revision in that page, and a change of that revision. */
type Cursor = [page: number, revision: number, change: number];

function parseCursor(text: string): Cursor {
  const [, page, revision, change] = /^([1-9]\d{0,14})\.(\d{1,9})\.(\d{1,9})$/.exec(text) ?? [];
  if (page === undefined) throw new BadCursor();
  return [Number(page), Number(revision), Number(change)];
}

function* changesFrom(page: PageDocument, [number, firstRevision, firstChange]: Cursor): Iterable<[Change, Cursor]> {
  for (const [revision, { changes }] of revisionsOf(page).entries()) {
    for (const [position, change] of changes.entries()) {
      const isBefore = revision < firstRevision || (revision === firstRevision && position < firstChange);
      if (page.number > number || !isBefore) yield [change, [page.number, revision, position]];
    }
  }
}

const marksOfEntity = (id: string): RegExp => startsWithPattern(`${id}|`);

const sizeOf = ({ values }: Change): number =>
  values.reduce((size, one) => size + String(one.old?.value).length + String(one.new?.value).length, 0);

export function historyStore(db: Db, hubId: string): HistoryStore {
  const pages = db.collection<PageDocument>(historySetup.name);
  const writer = new HistoryWriter(db, hubId);
  const numbered = { hubId, ...NUMBERED };
  const pending = { hubId, number: PENDING };

  async function firstPageSince(time: number): Promise<number> {
    const options = { projection: { number: 1 }, sort: { storedAt: 1, number: 1 }, hint: BY_TIME } as const;
    return (await pages.findOne({ ...numbered, storedAt: { $gte: time } }, options))?.number ?? Infinity;
  }

  function oldestPage(): Promise<Pick<PageDocument, 'storedAt' | 'expiredBefore'> | null> {
    const options = { projection: { storedAt: 1, expiredBefore: 1 }, sort: { number: 1 }, hint: BY_NUMBER } as const;
    return pages.findOne(numbered, options);
  }

  async function read(filter: ChangeFilter, from: Cursor, last: number, limit: number): Promise<ChangePage> {
    const first = filter.since === undefined ? from[0] : Math.max(from[0], await firstPageSince(filter.since));
    const query = {
      hubId,
      terms: { $all: termsOfFilter(filter) },
      number: { $gte: first, $lte: last },
      firstAt: { $lte: filter.until ?? Infinity },
    };
    const options = {
      projection: { marks: 0, terms: 0 },
      hint: BY_TERM,
      batchSize: PAGES_AT_ONCE,
      readConcern,
    } as const;
    const changes: Change[] = [];
    let bytes = 0;
    for await (const page of first > last ? [] : pages.find(query, options).sort({ number: 1 })) {
      for (const [stored, place] of changesFrom(page, from)) {
        const change = filtered(stored, filter);
        if (!change) continue;
        if (changes.length === limit || bytes > MOST_BYTES) return { changes, next: place.join('.'), hasMore: true };
        changes.push(change);
        bytes += sizeOf(change);
      }
    }
    return { changes, next: [last + 1, 0, 0].join('.'), hasMore: false };
  }

  /** Revisions keep their places and their marks, so that cursors stay right and none can be appended again. */
  async function edit(query: Filter<PageDocument>, hint: object, change: (one: Revision) => Revision): Promise<void> {
    for await (const found of pages.find(query, { hint, batchSize: PAGES_AT_ONCE })) {
      for (let page: PageDocument | null = found; page; page = await pages.findOne({ _id: found._id, hubId })) {
        const { _id, number, edits } = page;
        const { terms, revisions } = contentOf(revisionsOf(page).map(change));
        const { matchedCount } = await pages.updateOne(
          { _id, hubId, number, edits: edits ?? { $exists: false } },
          { $set: { terms, revisions }, $inc: { edits: 1 } },
        );
        if (matchedCount === 1) break;
      }
    }
  }

  return {
    async changes(filter, after, limit) {
      const from: Cursor = after === undefined ? [1, 0, 0] : parseCursor(after);
      await writer.settle();
      const last = (await writer.lastPage(readConcern)).number;
      if (from[0] > last + 1) throw new BadCursor();
      const page = await read(filter, from, last, limit);
      // This comes after the reading, since pages can expire while they are being read.
      if (after !== undefined && from[0] <= last && (await firstPageSince(EXPIRED + 1)) > from[0])
        throw new ExpiredCursor();
      return page;
    },

    async revisions(entity, before, limit) {
      await writer.settle();
      const newest = markOf({ entity, rev: (before ?? HIGHEST_REV) - 1 });
      const marks = { $elemMatch: { $gte: newest, $lte: markOf({ entity, rev: 0 }) } };
      // The index gives the order, whereas a sort on a list field would read all of the entity's pages.
      const options = { projection: { revisions: 1 }, hint: BY_MARK, limit, batchSize: PAGES_AT_ONCE };
      const found: Revision[] = [];
      for await (const page of pages.find({ ...numbered, marks }, options))
        found.push(...revisionsOf(page).filter((one) => one.entity === entity));
      return found;
    },

    async *revisionsOfAll(entities, { since = EXPIRED, changesOnly } = {}) {
      if (entities.length === 0) return;
      await writer.settle();
      const wanted = new Set(entities);
      const query = {
        ...numbered,
        marks: { $in: entities.map(marksOfEntity) },
        storedAt: { $gte: since },
        ...(changesOnly && { terms: { $all: termsOfFilter({}) } }),
      };
      // Only the numbers are sorted, since the pages may not fit in memory together.
      const found = await pages.find(query, { projection: { number: 1 }, hint: BY_MARK }).toArray();
      const numbers = found.map(({ number }) => number).sort((one, other) => one - other);
      for (const some of chunks(numbers, PAGES_AT_ONCE)) {
        const options = { projection: { revisions: 1 }, sort: { number: 1 }, hint: BY_NUMBER } as const;
        for await (const page of pages.find({ hubId, number: { $gt: PENDING, $in: some } }, options))
          yield* revisionsOf(page).filter(({ entity }) => wanted.has(entity));
      }
    },

    async erase(entities, holders = []) {
      await writer.settle();
      const erased = new Set(entities);
      const change = (revision: Revision): Revision => withoutEntities(revision, erased);
      await edit(pending, BY_STAMP, change);
      for (const some of chunks([...entities, ...holders], ENTITIES_AT_ONCE)) {
        const prefixes = some.map(marksOfEntity);
        await edit({ ...numbered, marks: { $in: prefixes } }, BY_MARK, change);
      }
    },

    async eraseValues(entity, isGone) {
      await writer.settle();
      await edit({ ...numbered, marks: marksOfEntity(entity) }, BY_MARK, (one) =>
        one.entity === entity ? withoutValues(one, isGone) : one,
      );
    },

    async forgetValuesFrom(endpoints) {
      const forgotten = new Set(endpoints);
      for (const endpoint of endpoints)
        await edit({ ...numbered, terms: valuesFromTerm(endpoint) }, BY_TERM, (one) =>
          withoutValuesFrom(one, forgotten),
        );
    },

    async expire(before) {
      const abandoned = Date.now() - LONGEST_SAVE_MS;
      await writer.settle();
      await pages.deleteMany({ ...pending, storedAt: { $lt: abandoned } }, { hint: BY_STAMP });
      const oldest = await oldestPage();
      if (!oldest || oldest.storedAt >= before) return;
      const last = await writer.lastPage();
      // The last page always stays, because the next one is numbered after it.
      const kept = Math.min(last.number, await firstPageSince(before));
      const mark = { expiredBefore: Math.max(before, oldest.expiredBefore ?? 0) };
      const { deletedCount } = await pages.deleteMany(
        { hubId, number: { $gt: PENDING, $lt: kept } },
        { hint: BY_NUMBER },
      );
      const hasLastExpired = last.storedAt !== EXPIRED && last.storedAt < before;
      if (deletedCount > 0 || hasLastExpired)
        await pages.updateOne({ hubId, number: kept }, { $max: mark }, { hint: BY_NUMBER });
      if (hasLastExpired)
        await pages.updateOne(
          { hubId, number: last.number },
          { $set: { storedAt: EXPIRED, terms: [], revisions: contentOf([]).revisions } },
          { hint: BY_NUMBER },
        );
    },

    expiredBefore: async () => (await oldestPage())?.expiredBefore ?? 0,
  };
}
