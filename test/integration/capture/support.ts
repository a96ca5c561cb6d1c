import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ServerProcess } from '../../support/database-process';
import { ALL_OPERATIONS, endpoint, useProduct, type TestHub } from '../../support/hub';
import { waitUntil } from '../../support/product';
import type { Row } from '../../support/rest-system';

/** What the tests of `capture: log` share. */

export const { withHub, product } = useProduct();

export const MODELS = { Contact: { properties: { name: 'string' } } };
export const captured = (resource: Row, options: Row = {}) => ({
  ...{ system: 'db', type: 'publish', model: 'Contact', key: 'id', resource },
  ...{ capture: 'log', operations: ALL_OPERATIONS, ...options },
});
export const table = (name: string, options?: Row) => captured({ table: name }, options);

export function partsOf(db: Row, endpoints: Row, type = 'subscribe') {
  const b = endpoint('b', type, { operations: ALL_OPERATIONS });
  return { systems: { db: { connector: 'sql', ...db } }, models: MODELS, endpoints: { ...endpoints, b } };
}

export const names = (hub: TestHub) => hub.b.column('contacts', 'name');
export const arrive = (hub: TestHub, ...wanted: string[]) =>
  waitUntil(() => names(hub).join() === wanted.sort().join(), wanted.join()).catch(async (error) => {
    throw new Error(`${error.message}, and got ${names(hub)}: ${JSON.stringify(await hub.problems())}`);
  });
export const statusOf = (hub: TestHub) => hub.api('GET', '/status');
export const rows = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, n) => `(${from + n}, 'n${from + n}')`).join();

/** What the check of a hub file says about each endpoint of `db`. */
export async function checked(hub: TestHub, parts: ReturnType<typeof partsOf>) {
  const { stdout } = await hub.cli('check', hub.file(parts), '--json');
  return JSON.parse(stdout).endpoints.flatMap(({ system, message }: Row) => (system === 'db' ? [message] : []));
}

/** How many endpoints of a draft have the offer. */
export async function offersOf(hub: TestHub, url: string) {
  const { stderr, status } = await hub.cli('init', url);
  if (status !== 0) throw new Error(stderr);
  return readFileSync(join(hub.folder, 'hub.yaml'), 'utf8').match(/# capture: log/g)?.length;
}

export function onServer(start: () => Promise<ServerProcess>) {
  let server: ServerProcess;
  beforeAll(async () => void (server = await start()));
  afterAll(() => server.stop());
  return {
    crash: () => server.crash(),
    async database(...statements: string[]) {
      const url = await server.createDatabase();
      const sql = async (...texts: string[]) => {
        let result: unknown[][] = [];
        for (const text of texts) result = await server.query(url, text);
        return result;
      };
      await sql(...statements);
      return { url, sql };
    },
  };
}

export const ITEMS = 'create table items (id int primary key, name varchar(20))';

/** What holds for both kinds of server. `oddKey` has columns of many types, each with a value. */
export function followsTheLog(server: ReturnType<typeof onServer>, oddKey: [type: string, value: string][]) {
  test(
    'changes arrive by themselves, both ways with no echo, under any key and through a crash of the server',
    withHub(async (hub) => {
      const key = oddKey.map((_, place) => `k${place}`);
      const columns = oddKey.map(([type], place) => `k${place} ${type}`);
      const { url, sql } = await server.database(
        ITEMS,
        `insert into items values ${rows(1, 3)}`,
        `create table odd (${columns}, name varchar(20), primary key (${key}))`,
      );
      const odd = table('odd', { key, keySpace: 'odd' });
      await hub.deploy(partsOf({ url }, { items: table('items', { type: 'both', keySpace: 'items' }), odd }, 'both'));
      await arrive(hub, 'n1', 'n2', 'n3');
      await hub.sync();

      await sql(`insert into odd values (${oddKey.map(([, value]) => value)}, 'odd')`);
      await sql(`update items set id = 10, name = 'ten' where id = 1`, 'delete from items where id = 2');
      await arrive(hub, 'n3', 'odd', 'ten');
      await sql('alter table items add column note text');
      await server.crash();
      await sql(`update odd set name = 'even'`, `insert into items values (4, 'n4', 'new')`);
      await arrive(hub, 'even', 'n3', 'n4', 'ten');

      hub.b.edit('contacts', hub.b.all('contacts').find(({ name }) => name === 'n3')!.id, { name: 'three' });
      const writes = hub.b.writes.length;
      await hub.sync();
      expect(await sql('select name from items where id = 3')).toEqual([['three']]);
      expect((await hub.sync()).odd.read).toBe(0);
      expect(hub.b.writes).toHaveLength(writes);
      expect((await statusOf(hub)).captures).toMatchObject([{ system: 'db', endpoints: ['items', 'odd'], gap: null }]);
    }),
  );

  test.concurrent(
    'init offers it for a table, whose TRUNCATE waits for approval however small it is',
    withHub(async (hub) => {
      const { url, sql } = await server.database(ITEMS, `insert into items values ${rows(1, 3)}`);
      await sql('create view shown as select * from items');
      expect(await offersOf(hub, url)).toBe(1);
      await hub.deploy(partsOf({ url }, { items: table('items') }));
      await hub.sync();
      await sql('truncate table items');
      await hub.trySync();
      await hub.problem('delete-limit');
      expect(names(hub)).toHaveLength(3);
      await hub.api('POST', '/resolutions', { kind: 'delete-limit', approve: true });
      await hub.sync();
      expect(names(hub)).toEqual([]);
    }),
  );
}
