import os from 'node:os';
import { Long, MongoClient, ObjectId, type Document } from 'mongodb';
import { MongodbLog } from '../../../connectors/mongodb/log';
import { connectionContext } from '../../support/connection-context';
import { waitUntil } from '../../support/product';
import { startReplicaSet } from '../../support/replica-set';
import { arrive, captured, names, offersOf, partsOf, withHub } from './support';

describe('MongoDB', () => {
  let set: Awaited<ReturnType<typeof startReplicaSet>>;
  let client: MongoClient;
  beforeAll(async () => {
    set = await startReplicaSet({ size: 1, oplogMegabytes: 1 });
    client = new MongoClient(set.urlOf(''), { runtimeAdapters: { os } });
  });
  afterAll(() => client.close().finally(() => set.stop()));

  test(
    'changes arrive by themselves, under _id or another key, and a dropped collection waits for approval',
    withHub(async (hub) => {
      const db = client.db('shop');
      const [items, skus] = [db.collection<Document & { _id: ObjectId | Long }>('items'), db.collection('skus')];
      const [one, two] = [new ObjectId(), Long.fromString('9007199254740993')];
      await items.insertOne({ _id: one, name: 'one' });
      await skus.insertOne({ id: 'a', name: 'sku' });
      expect(await offersOf(hub, set.urlOf('shop'))).toBe(2);
      const endpoints = {
        items: captured({ collection: 'items' }, { key: '_id', keySpace: 'items' }),
        skus: captured({ collection: 'skus' }, { keySpace: 'skus' }),
      };
      await hub.deploy(partsOf({ connector: 'mongodb', url: set.urlOf(''), database: 'shop' }, endpoints));
      await hub.trySync();
      expect((await hub.problem('endpoint')).message).toContain('collMod: "skus", changeStreamPreAndPostImages');
      await db.command({ collMod: 'skus', changeStreamPreAndPostImages: { enabled: true } });
      await hub.sync();

      await items.insertOne({ _id: two, name: 'two' });
      await items.deleteOne({ _id: one });
      await skus.updateOne({ id: 'a' }, { $set: { id: 'b', name: 'moved' } });
      await arrive(hub, 'moved', 'two');
      await items.drop();
      await db.createCollection('items');
      await hub.trySync();
      await hub.problem('delete-limit');
      expect(names(hub)).toEqual(['moved', 'two']);
    }),
  );

  const logAt = (url: string, database = 'old') =>
    new MongodbLog([
      connectionContext({ settings: { url, database }, resource: { collection: 'items' }, key: ['_id'] }),
    ]);

  test('the log goes on after its database was dropped, also if that happened while nobody followed it', async () => {
    const log = logAt(set.urlOf(''), 'dropped');
    const items = client.db('dropped').collection<{ _id: number }>('items');
    let reader = await log.follow(undefined);
    try {
      await reader.close();
      await items.insertMany(Array.from({ length: 20 }, (_, _id) => ({ _id })));
      await client.db('dropped').dropDatabase();
      reader = await log.follow(reader.start.token);
      const seen = new Set<string>();
      const sees = (change: string) =>
        waitUntil(async () => {
          const { keys = [], unnamed } = (await reader.next(100)).changes.get(0) ?? {};
          for (const one of unnamed ? [unnamed] : keys) seen.add(one);
          return seen.delete(change);
        }, change);
      await sees('truncated');
      await items.insertOne({ _id: 21 });
      await sees('21');
      await client.db('dropped').dropDatabase();
      await sees('truncated');
      await items.insertOne({ _id: 22 });
      await sees('22');
    } finally {
      await reader.close().finally(() => log.close());
    }
  });

  test('a resume token that the oplog has lost is reported, and a lone server is refused', async () => {
    const [log, lone] = [logAt(set.urlOf('')), logAt(process.env.MONGODB_URL!)];
    try {
      await expect(lone.check()).rejects.toThrow('rs.initiate()');
      const first = await log.follow(undefined);
      await first.close();
      await waitUntil(async () => {
        await client
          .db('old')
          .collection('filler')
          .insertOne({ text: 'x'.repeat(500_000) });
        await client.db('admin').command({ fsync: 1 });
        const oldest = await client.db('local').collection('oplog.rs').findOne();
        return oldest!.ts.toBigInt() > first.start.order;
      }, 'the oplog to roll over');
      const second = await log.follow(first.start.token);
      await second.close();
      expect(second.lost).toBe('the resume token had expired');
    } finally {
      await Promise.all([log.close(), lone.close()]);
    }
  });
});
