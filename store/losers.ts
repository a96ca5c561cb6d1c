import type { Db } from 'mongodb';
import { unlessDuplicate, type CollectionSetup } from './collection';
import { pack, unpack, type Packed } from './packing';
import { startsWith } from './prefix';
import type { LoserStore, StoredLoser } from './types';

interface LoserDocument {
  _id: string;
  hubId: string;
  entity: string;
  at: number;
  state: Packed;
}

export const losersSetup: CollectionSetup = {
  name: 'losers',
  indexes: [{ key: { hubId: 1, at: 1 } }, { key: { hubId: 1, entity: 1, at: 1 } }],
};

export function loserStore(db: Db, hubId: string): LoserStore {
  const collection = db.collection<LoserDocument>(losersSetup.name);

  return {
    async add(losers) {
      const documents = losers.map((loser) => ({
        _id: `${hubId}|${loser.id}`,
        hubId,
        entity: loser.entity,
        at: loser.at,
        state: pack(loser),
      }));
      if (documents.length > 0) await unlessDuplicate(collection.insertMany(documents, { ordered: false }));
    },

    async list(entity, newest) {
      const found = await collection
        .find(entity === undefined ? { hubId } : { hubId, entity }, { sort: { at: -1 }, limit: newest })
        .toArray();
      return found.reverse().map(({ state }) => unpack(state) as StoredLoser);
    },

    async page(after, limit) {
      const filter = { _id: { ...startsWith(`${hubId}|`), $gt: `${hubId}|${after ?? ''}` } };
      const found = await collection.find(filter, { sort: { _id: 1 }, limit }).toArray();
      return found.map(({ state }) => unpack(state) as StoredLoser);
    },

    async replace(loser) {
      await collection.updateOne({ _id: `${hubId}|${loser.id}` }, { $set: { state: pack(loser) } });
    },

    async remove(ids) {
      if (ids.length > 0) await collection.deleteMany({ _id: { $in: ids.map((id) => `${hubId}|${id}`) } });
    },
  };
}
