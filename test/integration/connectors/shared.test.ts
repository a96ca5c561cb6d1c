import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import os from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { MongoClient } from 'mongodb';
import { filesConnector } from '../../../connectors/files';
import { mongodbConnector } from '../../../connectors/mongodb';
import { restConnector } from '../../../connectors/rest';
import { sqlConnector } from '../../../connectors/sql';
import { warehouseConnector } from '../../../connectors/warehouse';
import type { Connection } from '../../../core/connector/connection';
import type { Connector } from '../../../core/connector/connector';
import { textOf } from '../../../core/values/json';
import { keyOf } from '../../../core/values/keys';
import type { JsonObject } from '../../../core/values/types';
import { freePorts } from '../../../workers/servers/ports';
import { RestSystem } from '../../support/rest-system';
import {
  change,
  creation,
  failure,
  getOne,
  json,
  listAll,
  onEachDatabase,
  open,
  outcomes,
  shape,
  target,
  valueOf,
} from './shared-support';

/** An empty system that holds people, with a `name` and a `phone`. */
interface Subject {
  connector: Connector;
  settings(): object;
  resource: object;
  key?: string;
  /** Its settings if its server were at this port. */
  at?(port: number): object;
  /** The names that it holds, for a connector that cannot list. */
  names?(): Promise<unknown[]>;
  /** It finds text in any letter case, and notices an edit since the hub's read, by itself. */
  isDatabase?: boolean;
  /** It has no way to recognise a repeated create. */
  createsTwice?: boolean;
}

const NAMES = ['Ada', " Robert'); drop table people; --", '{"$ne": null}', '.*', '%', 'a\\b"c\nd', 'Åse Øy 😀', '007'];

function behavesLikeAConnector(subject: Subject) {
  const { connector, key = 'id' } = subject;
  const traits = connector.traits(connector.resource.parse(subject.resource));
  const connect = (overrides = {}, settings = subject.settings()) =>
    open(connector, settings, subject.resource, {
      key: [key],
      shape: shape('Person', { name: 'string', phone: 'string' }),
      ...overrides,
    });

  /** Stores people by whichever way the connector has, and gives their keys. */
  async function add(connection: Required<Connection>, names: string[]) {
    const people = names.map((name) => ({ name, phone: '1' }));
    const keys = names.map((_, index) => `k${index}`);
    if (traits.writes === 'mirror') {
      (
        await connection.upsert(
          people.map((person, index) => json({ ...person, RemoteID: keys[index], IsDeleted: false })),
        )
      ).map(valueOf);
    } else if (traits.writes === 'files') {
      await connection.files.stage(
        'batch',
        'attempt',
        Readable.from(people.map((person, index) => ({ ...person, id: keys[index] }))),
      );
      await connection.files.publish('batch', 'attempt');
    } else {
      for (const [index, person] of people.entries()) {
        const { current } = valueOf((await connection.create([creation(person)]))[0]);
        keys[index] = keyOf(current!.record, [key])!.text;
      }
    }
    return keys;
  }
  const namesIn = async (connection: Connection) =>
    (await (subject.names?.() ?? listAll(connection).then((all) => all.map(({ name }) => name)))).sort();

  test('has the abilities that its traits promise', async () => {
    const connection = await connect();
    const writing = { records: ['create', 'update', 'delete'], files: ['files'], mirror: ['upsert'] }[traits.writes!];
    const promised = [...(traits.reads ? ['list'] : []), ...(traits.looksUp ? ['get', 'find'] : []), ...writing];
    expect(Object.keys(connection)).toEqual(expect.arrayContaining(promised));
    await connection.check();
  });

  test('refuses an unknown option', () => {
    expect(connector.settings.safeParse({ ...subject.settings(), unknown: 1 }).success).toBe(false);
    expect(connector.resource.safeParse({ ...subject.resource, unknown: 1 }).success).toBe(false);
  });

  test('keeps text as it is', async () => {
    const connection = await connect();
    await add(connection, NAMES);
    expect(await namesIn(connection)).toEqual(NAMES.toSorted());
  });

  test('keeps the rate limit', async () => {
    const throttle = jest.fn(async () => {});
    await add(await connect({ throttle }), ['Ada']);
    expect(throttle).toHaveBeenCalled();
  });

  if (subject.at) {
    test('tries again later where nothing answers', async () => {
      const { port } = await freePorts('port');
      const connection = await connect({ timeoutMs: 300 }, subject.at!(port));
      await expect(connection.check()).rejects.toMatchObject(failure('retry', /./));
      const write =
        traits.writes === 'mirror'
          ? connection.upsert([json({ RemoteID: '1' })])
          : connection.create([creation({ name: 'Ada' })]);
      expect(await outcomes(write)).toEqual(['retry']);
    });
  }

  if (!subject.createsTwice) {
    test('a repeated write changes nothing', async () => {
      const connection = await connect();
      const write = creation({ name: 'Ada' });
      for (const isRepeat of [false, true]) {
        if (traits.writes === 'mirror') await add(connection, ['Ada']);
        else if (traits.writes === 'records') valueOf((await connection.create([write]))[0]);
        else await (isRepeat ? connection.files.publish('batch', 'attempt') : add(connection, ['Ada']));
      }
      expect(await namesIn(connection)).toEqual(['Ada']);
    });
  }

  if (traits.writes !== 'records') return;

  test('gets by key, in the order asked', async () => {
    const connection = await connect();
    const [ada, bea] = await add(connection, ['Ada', 'Bea']);
    const found = await connection.get([bea, '999', ada].map(target));
    expect(found.map((result) => (valueOf(result)?.record as JsonObject | undefined)?.name)).toEqual([
      'Bea',
      undefined,
      'Ada',
    ]);
  });

  test('finds by a value, which is never a pattern', async () => {
    const connection = await connect();
    await add(connection, NAMES);
    for (const name of NAMES) {
      const value = subject.isDatabase ? ` ${name.trim().toUpperCase()}\t` : name;
      const found = valueOf(
        await connection.find([
          { field: 'name', value },
          { field: 'phone', value: '1' },
        ]),
      );
      expect(found.map(({ record }) => textOf((record as JsonObject).name))).toEqual([name]);
    }
  });

  if (subject.isDatabase) {
    test('finds what the hub takes for the same text', async () => {
      const connection = await connect();
      const long = 'é'.repeat(20_000);
      const names = ['Straße', 'MASSE', 'Rene\u0301e', 'ΟΔΟΣ', 'Işık', `${long}a`, `${long}b`, 'Strase'];
      await add(connection, names);
      const found = [];
      for (const value of ['STRASSE', 'Maße', 'RENÉE', 'οδοσ', 'IŞIK', `${long}A`])
        found.push(...valueOf(await connection.find([{ field: 'name', value }])));
      expect(found.map(({ record }) => names.indexOf((record as JsonObject).name as string))).toEqual([
        0, 1, 2, 3, 4, 5,
      ]);
    });
  }

  test('an update changes only its fields, and null clears', async () => {
    const connection = await connect();
    const [ada] = await add(connection, ['Ada']);
    const { current } = valueOf((await connection.update([change(ada, { phone: null })]))[0]);
    expect(current!.record).toMatchObject({ name: 'Ada', phone: null });
    expect((await getOne(connection, ada))!.record).toEqual(current!.record);
  });

  test('an update never overwrites an edit that the hub has not seen', async () => {
    const connection = await connect();
    const [ada] = await add(connection, ['Ada']);
    const read = await getOne(connection, ada);
    await connection.update([change(ada, { name: 'Edited' })]);
    expect(await outcomes(connection.update([change(ada, { name: 'Late' }, read)]))).toEqual(['stale']);
    if (subject.isDatabase)
      expect(await outcomes(connection.update([change(ada, { phone: '2' }, read)]))).toEqual(['ok']);
    expect(await namesIn(connection)).toEqual(['Edited']);
  });

  test('a deleted record is gone, and the others stay', async () => {
    const connection = await connect();
    const [ada] = await add(connection, ['Ada', 'Bea']);
    expect(await outcomes(connection.delete([target(ada)]))).toEqual(['ok']);
    expect(await outcomes(connection.update([change(ada, { phone: '2' })]))).toEqual(['gone']);
    expect(await namesIn(connection)).toEqual(['Bea']);
  });
}

describe('rest', () => {
  let system: RestSystem;
  beforeEach(async () => void (system = Object.assign(await RestSystem.start(), { etags: 'optional', pageSize: 3 })));
  afterEach(() => system.close());
  behavesLikeAConnector({
    connector: restConnector,
    settings: () => ({ baseUrl: system.url }),
    resource: { path: '/people', idempotencyHeader: 'Idempotency-Key' },
    at: (port) => ({ baseUrl: `http://127.0.0.1:${port}` }),
  });
});

describe('files', () => {
  let root: string;
  beforeEach(() => void (root = mkdtempSync(join(os.tmpdir(), 'spokewise-files-'))));
  afterEach(() => rmSync(root, { recursive: true }));
  behavesLikeAConnector({
    connector: filesConnector,
    settings: () => ({ root }),
    resource: { path: 'people.jsonl', settle: '1ms' },
  });
});

describe('mongodb', () => {
  const database = `connector-test-${randomUUID()}`;
  afterEach(async () => {
    const client = new MongoClient(process.env.MONGODB_URL!, { runtimeAdapters: { os } });
    await client.db(database).dropDatabase();
    await client.close();
  });
  behavesLikeAConnector({
    connector: mongodbConnector,
    settings: () => ({ database }),
    resource: { collection: 'people' },
    key: '_id',
    at: (port) => ({ database, url: `mongodb://127.0.0.1:${port}` }),
    isDatabase: true,
  });
});

onEachDatabase((database) => {
  const settings = () => ({ url: database.url });
  const at =
    database.engine === 'sqlite' ? undefined : (port: number) => ({ url: database.url.replace(/:\d+\//, `:${port}/`) });

  describe('sql', () => {
    const id = { sqlite: 'integer', postgres: 'serial', mysql: 'integer auto_increment' }[database.engine];
    beforeEach(() => database.query(`create table people (id ${id} primary key, name text, phone text)`));
    behavesLikeAConnector({
      connector: sqlConnector,
      settings,
      resource: { table: 'people' },
      at,
      isDatabase: true,
      createsTwice: true,
    });
  });

  describe('warehouse', () => {
    const names = async () => (await database.query('select name from "Person"')).flat();
    behavesLikeAConnector({ connector: warehouseConnector, settings, resource: {}, at, names });
  });
});
