import type { AnyBulkWriteOperation, Collection } from 'mongodb';
import { unlessDuplicate } from './collection';
import type { EntityDocument } from './entity-document';
import { groupsOf, guardedPipeline } from './group-update';

/** A document to store, and the one that it follows. With none before it, it is inserted. */
export interface EntityWrite {
  document: EntityDocument;
  before?: Partial<EntityDocument>;
}

interface Update {
  id: string;
  bytes: number;
  parts: Partial<EntityDocument> & Pick<EntityDocument, 'rev'>;
}

const PARTS = ['keys', 'tags', 'terms', 'values', 'state'] as const;

function isSame(one: unknown, other: unknown): boolean {
  if (!Array.isArray(one) || !Array.isArray(other)) return one === other;
  return one.length === other.length && one.every((item, position) => item === other[position]);
}

/** Only the parts that differ are sent, so a delivery neither rewrites the values nor touches their index. */
function updateOf({ document, before }: EntityWrite): Update {
  const { _id: id, rev, stamp, bytes } = document;
  const changed = PARTS.filter((part) => !isSame(document[part], before?.[part]));
  return { id, bytes, parts: { rev, stamp, bytes, ...Object.fromEntries(changed.map((one) => [one, document[one]])) } };
}

function updateOne(hubId: string, { id: _id, parts }: Update): AnyBulkWriteOperation<EntityDocument> {
  return { updateOne: { filter: { _id, hubId, rev: parts.rev - 1 }, update: { $set: parts }, hint: { _id: 1 } } };
}

/** Updates each document that is still at the revision before its new one. */
function updateGroup(hubId: string, updates: Update[]): AnyBulkWriteOperation<EntityDocument> {
  const ids = updates.map(({ id }) => id);
  const all = updates.map(({ parts }) => parts);
  const isNext = { $eq: [{ $add: ['$rev', 1] }, '$$next.rev'] };
  const update = guardedPipeline(ids, all, isNext, { $mergeObjects: ['$$ROOT', '$$next'] });
  return { updateMany: { filter: { _id: { $in: ids }, hubId }, update, hint: { _id: 1 } } };
}

/** Which of the entities were last written by the save with this stamp. */
export async function stampedAmong(
  collection: Collection<EntityDocument>,
  { hubId, stamp }: Pick<EntityDocument, 'hubId' | 'stamp'>,
  ids: string[],
): Promise<Set<string>> {
  const found = collection.find({ _id: { $in: ids }, hubId, stamp }, { projection: { _id: 1 }, hint: { _id: 1 } });
  return new Set((await found.toArray()).map(({ _id }) => _id));
}

/** The documents are of one hub and have one stamp. Gives the ids of those that were stored. */
export async function writeEntities(collection: Collection<EntityDocument>, all: EntityWrite[]): Promise<Set<string>> {
  const first = all[0]?.document;
  if (!first) return new Set();
  const ids = all.map(({ document }) => document._id);
  const updates = all.filter(({ before }) => before).map(updateOf);
  const singly = (some: Update[]): AnyBulkWriteOperation<EntityDocument>[] =>
    some.map((update) => updateOne(first.hubId, update));
  const groups = groupsOf(updates, ({ bytes }) => bytes);
  const writes = [
    ...all.filter(({ before }) => !before).map(({ document }) => ({ insertOne: { document } })),
    ...groups.flatMap((group) => (group.length > 1 ? updateGroup(first.hubId, group) : singly(group))),
  ];

  const writing = collection.bulkWrite(writes, { ordered: false });
  if (await unlessDuplicate(writing)) {
    const { insertedCount, modifiedCount } = await writing;
    if (insertedCount + modifiedCount === all.length) return new Set(ids);
  } else if (updates.length > 1) {
    // A key that is taken ends its whole group. One by one, the others go through.
    await unlessDuplicate(collection.bulkWrite(singly(updates), { ordered: false }));
  }
  return stampedAmong(collection, first, ids);
}
