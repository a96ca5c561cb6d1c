import { ObjectId, type AnyBulkWriteOperation, type Db } from 'mongodb';
import { digest } from '../core/values/digest';
import { unlessDuplicate, type CollectionSetup } from './collection';
import { groupsOf, guardedPipeline } from './group-update';
import { pack, unpack, type Packed } from './packing';
import type { ParkedRecord, ParkedStore } from './types';

interface ParkedDocument {
  _id: string;
  hubId: string;
  endpoint: string;
  kind: ParkedRecord['kind'];
  /** A digest of the record's key. */
  key?: string;
  /** The entities that it may belong to. */
  candidates?: string[];
  isDismissed: boolean;
  stamp: string;
  state: Packed;
}

const BY_KIND = { hubId: 1, kind: 1, _id: 1 } as const;
const BY_ENDPOINT = { hubId: 1, endpoint: 1, kind: 1, _id: 1, isDismissed: 1 } as const;
const BY_KEY = { hubId: 1, key: 1 } as const;
const BY_CANDIDATE = { hubId: 1, candidates: 1 } as const;

export const parkedSetup: CollectionSetup = {
  name: 'parked',
  indexes: [{ key: BY_KIND }, { key: BY_ENDPOINT }, { key: BY_KEY }, { key: BY_CANDIDATE }],
};

/** A document to store, and the stamp of the one that it replaces. With none, it is inserted. */
interface Write {
  document: ParkedDocument;
  follows?: string;
}

const sizeOf = ({ document: { state } }: Write): number => (typeof state === 'string' ? state.length : state.length());

function replaceGroup(writes: Write[]): AnyBulkWriteOperation<ParkedDocument> {
  const ids = writes.map(({ document }) => document._id);
  const update = guardedPipeline(ids, writes, { $eq: ['$stamp', '$$next.follows'] }, '$$next.document');
  return { updateMany: { filter: { _id: { $in: ids } }, update, hint: { _id: 1 } } };
}

export function parkedStore(db: Db, hubId: string): ParkedStore {
  const collection = db.collection<ParkedDocument>(parkedSetup.name);
  const documentId = (id: string): string => `${hubId}|${id}`;
  const recordOf = ({ state, stamp }: ParkedDocument): ParkedRecord => ({ ...(unpack(state) as ParkedRecord), stamp });

  return {
    async put(records) {
      const next = new ObjectId().toHexString();
      const writes = records.map(({ stamp, ...record }): Write => {
        const { endpoint, kind, dismissed } = record;
        const document = {
          _id: documentId(record.id),
          hubId,
          endpoint,
          kind,
          key: record.key && digest(record.key.text),
          candidates: record.candidates,
          isDismissed: dismissed !== undefined,
          stamp: next,
          state: pack(record),
        };
        return { document, follows: stamp };
      });
      if (writes.length === 0) return true;
      const inserts = writes.flatMap(({ document, follows }) =>
        follows === undefined ? { insertOne: { document } } : [],
      );
      const replacements = writes.filter(({ follows }) => follows !== undefined);
      const groups = groupsOf(replacements, sizeOf).map(replaceGroup);
      const writing = collection.bulkWrite([...inserts, ...groups], { ordered: false });
      if (!(await unlessDuplicate(writing))) return false;
      const { insertedCount, modifiedCount } = await writing;
      return insertedCount + modifiedCount === writes.length;
    },

    async byIds(ids) {
      return (await collection.find({ _id: { $in: ids.map(documentId) } }).toArray()).map(recordOf);
    },

    async remove(ids) {
      if (ids.length > 0) await collection.deleteMany({ _id: { $in: ids.map(documentId) } });
    },

    async removeUnchanged(records) {
      // Records that were stored together have one stamp, and go in one statement.
      const byStamp = new Map<string | undefined, string[]>();
      for (const { id, stamp } of records)
        if (!byStamp.get(stamp)?.push(documentId(id))) byStamp.set(stamp, [documentId(id)]);
      const writes = [...byStamp].map(([stamp, ids]) => ({ deleteMany: { filter: { _id: { $in: ids }, stamp } } }));
      if (writes.length === 0) return true;
      return (await collection.bulkWrite(writes, { ordered: false })).deletedCount === records.length;
    },

    async byCandidates(endpoints, entities) {
      const filter = { hubId, candidates: { $in: entities }, endpoint: { $in: endpoints } };
      return (await collection.find(filter, { hint: BY_CANDIDATE }).toArray()).map(recordOf);
    },

    countProblems: (endpoints, kind, isHidden = false) =>
      collection.countDocuments(
        { hubId, endpoint: { $in: endpoints }, kind, isDismissed: isHidden },
        { hint: BY_ENDPOINT },
      ),

    async page({ endpoint, kinds, keys }, after, limit) {
      const filter = {
        hubId,
        kind: { $in: kinds },
        _id: { $gt: documentId(after ?? '') },
        ...(keys && { key: { $in: keys.map((key) => digest(key)) } }),
      };
      const found = collection.find(endpoint === undefined ? filter : { ...filter, endpoint }, {
        sort: { _id: 1 },
        limit,
        hint: keys ? BY_KEY : endpoint === undefined ? BY_KIND : BY_ENDPOINT,
      });
      return (await found.toArray()).map(recordOf);
    },
  };
}
