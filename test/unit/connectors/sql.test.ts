import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { sqlConnector } from '../../../connectors/sql';
import { warehouseConnector } from '../../../connectors/warehouse';
import type { Connection } from '../../../core/connector/connection';
import { connectionContext } from '../../support/connection-context';

let outside: string;
let root: string;
const opened: { close(): unknown }[] = [];

beforeEach(() => {
  outside = mkdtempSync(join(tmpdir(), 'spokewise-sqlite-'));
  mkdirSync((root = join(outside, 'root')));
});
afterEach(async () => {
  for (const resource of opened.splice(0)) await resource.close();
  rmSync(outside, { recursive: true });
});

function kept<T extends Connection | Sqlite.Database>(resource: T) {
  opened.push(resource);
  return resource;
}
const place = (url: string) => ({ settings: { url }, folder: root, filesRoot: root });
const table = async (url: string, overrides = {}) =>
  kept(await sqlConnector.connect(connectionContext({ ...place(url), resource: { table: 't' }, ...overrides })));
const warehouse = async (url: string) =>
  kept(await warehouseConnector.connect(connectionContext({ ...place(url), resource: {} })));
const stops = (message: RegExp) => ({ failure: { kind: 'stopped', message: expect.stringMatching(message) } });

test("a user's SQLite file is never made", async () => {
  await expect((await table('sqlite:./typo.db')).check()).rejects.toMatchObject(
    stops(/no database at sqlite:.\/typo.db/),
  );
  expect(existsSync(join(root, 'typo.db'))).toBe(false);
});

test('a SQLite file stays inside the root, through links too', async () => {
  kept(new Sqlite(join(outside, 'private.db'))).exec('create table t (id)');
  symlinkSync(join(outside, 'private.db'), join(root, 'link.db'));
  symlinkSync(join(outside, 'new.db'), join(root, 'dangling.db'));
  symlinkSync(outside, join(root, 'folder'));
  for (const path of ['../private.db', 'link.db', join(outside, 'private.db')]) {
    await expect((await table(`sqlite:${path}`)).check()).rejects.toMatchObject(stops(/outside/));
  }
  for (const path of ['dangling.db', 'folder/new.db']) {
    await expect((await warehouse(`sqlite:${path}`)).upsert!([])).rejects.toMatchObject(stops(/outside|link/));
  }
  expect(existsSync(join(outside, 'new.db'))).toBe(false);
});

test('the first write makes a warehouse, and a reader does not hold it up', async () => {
  const connection = await warehouse('sqlite:./reports/data.db');
  await connection.check();
  expect(existsSync(join(root, 'reports'))).toBe(false);
  await connection.upsert!([{ RemoteID: '1' }]);
  kept(new Sqlite(join(root, 'reports/data.db'))).exec('begin; select * from Record');
  expect(await connection.upsert!([{ RemoteID: '2' }])).toMatchObject([{ ok: true }]);
});

test("a write waits for another's lock, and is tried later if the lock stays", async () => {
  const other = kept(new Sqlite(join(root, 'data.db'))).exec(
    'create table t (id integer primary key); begin immediate',
  );
  const create = (connection: Connection) => connection.create!([{ fields: {}, idempotencyKey: 'k' }]);
  const patient = create(await table('sqlite:data.db'));
  const hasty = create(await table('sqlite:data.db', { timeoutMs: 200 }));
  expect(await hasty).toMatchObject([{ failure: { kind: 'retry' } }]);
  other.exec('commit');
  expect(await patient).toMatchObject([{ ok: true }]);
});

test('a page of long rows is a short one', async () => {
  kept(new Sqlite(join(root, 'data.db'))).exec(`
    create table t (id integer primary key, scan blob);
    with recursive n (id) as (select 1 union all select id + 1 from n where id < 70)
    insert into t select id, zeroblob(750000) from n`);
  const sizes: number[] = [];
  for await (const { records } of (await table('sqlite:data.db')).list!({})) sizes.push(records.length);
  expect(sizes).toEqual([27, 17, 17, 9]);
});

test('an address of another kind is a mistake, unless it comes from the environment', () => {
  const accepted = ['oracle://db', 'data.db', '${DB_URL}', 'postgres://db/a'].map(
    (url) => sqlConnector.settings.safeParse({ url }).success,
  );
  expect(accepted).toEqual([false, false, true, true]);
});
