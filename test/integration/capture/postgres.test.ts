import { Client as Temporal, Connection } from '@temporalio/client';
import { Client as Postgres } from 'pg';
import { endpoint, TestHub } from '../../support/hub';
import { POSTGRES, startPostgres } from '../../support/postgres-server';
import { Product, waitUntil } from '../../support/product';
import type { Row } from '../../support/rest-system';
import { describeWith } from '../../support/sftp-server';
import {
  arrive,
  checked,
  followsTheLog,
  ITEMS,
  MODELS,
  names,
  onServer,
  partsOf,
  product,
  rows,
  statusOf,
  table,
  withHub,
} from './support';

describeWith(POSTGRES)('PostgreSQL', () => {
  const server = onServer(() => startPostgres('wal_level=logical', 'max_replication_slots=20'));
  const SLOTS = 'select slot_name from pg_replication_slots where database = current_database()';

  followsTheLog(server, [
    ['bigint', '9007199254740993'],
    ['char(5)', `'å/%'`],
    ['numeric(8, 3)', '1.5'],
    ['timestamptz', `'2024-04-06 13:30:00.123456+02'`],
    ['timestamp', `'2024-04-06 13:30:00.5'`],
    ['bytea', `'\\x00ff'`],
    ['uuid', `'0190a5c2-7b1e-7c3a-9f00-1234567890ab'`],
    ['boolean', 'true'],
  ]);

  test.concurrent(
    'a transaction of several pages is judged as a whole',
    withHub(async (hub) => {
      const { url, sql } = await server.database(ITEMS, `insert into items values ${rows(1, 1200)}`);
      const items = table('items', { changeLimit: 1100, deleteLimit: 1100 });
      await hub.deploy({ systems: { db: { connector: 'sql', url } }, models: MODELS, endpoints: { items } });
      await hub.sync();
      await sql('update items set name = null');
      await hub.trySync();
      await hub.problem('held');
      expect((await statusOf(hub)).endpoints[0].held).toBe(1200);
    }),
  );

  test.concurrent(
    'it names what is missing, publishes no table that would break, and leaves nothing behind',
    withHub(async (hub) => {
      const { url, sql } = await server.database(
        ITEMS,
        'create table bare (id int, name text)',
        `insert into bare values (1, 'bare')`,
        'create role reader login',
        'grant select on items to reader',
      );
      const [asReader] = await checked(
        hub,
        partsOf({ url: url.replace('hub@', 'reader@') }, { items: table('items') }),
      );
      expect(asReader).toContain('ALTER ROLE reader WITH REPLICATION;');
      expect(asReader).toContain('CREATE PUBLICATION spokewise FOR TABLE ONLY public.items;');

      const items = table('items', { keySpace: 'items' });
      const parts = partsOf({ url }, { items, bare: table('bare', { keySpace: 'bare' }) });
      const { stdout } = await hub.cli('plan', hub.file(parts));
      expect(stdout).toContain('ALTER TABLE public.bare REPLICA IDENTITY FULL;');
      expect(await sql(`${SLOTS} union select pubname from pg_publication`)).toEqual([]);

      await hub.deploy(parts);
      await sql(`insert into items values ${rows(1, 1)}`);
      await hub.trySync();
      expect(await hub.problem('endpoint')).toMatchObject({ endpoint: 'bare' });
      await sql(`update bare set name = 'bar'`, 'alter table bare replica identity full');
      await hub.sync();
      expect(names(hub)).toEqual(['bar', 'n1']);

      // The slot moves on for other tables' changes, also while the hub is paused.
      await hub.api('POST', '/pause', {});
      const [[end]] = await sql('create table other as select 1', 'select pg_current_wal_lsn()');
      await waitUntil(async () => (await sql(`${SLOTS} and confirmed_flush_lsn >= '${end}'`)).length, 'the slot');
      const metric = `spokewise_slot_retained_bytes{hub="${hub.name}",system="db",slot="${await sql(SLOTS)}"} `;
      expect((await product.http('GET', '/metrics')).text).toContain(metric);

      const bare = table('bare', { keySpace: 'bare', capture: undefined });
      await hub.deploy(partsOf({ url }, { items, bare }));
      await waitUntil(async () => (await sql('select from pg_publication_rel')).length === 1, 'one table less');
      await hub.deploy(partsOf({ url }, { items: { ...items, capture: undefined }, bare }));
      await waitUntil(async () => (await statusOf(hub)).captures.length === 0, 'the end of the capture');
      expect(await sql(`${SLOTS} union select pubname from pg_publication`)).toEqual([]);
    }),
  );

  test.concurrent(
    'another worker takes over from one that is killed, reads all if the slot was lost, and tells of a large slot',
    async () => {
      const own = await new Product().start({}, 'api');
      const hub = await TestHub.create(own);
      const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS });
      try {
        const { url, sql } = await server.database(ITEMS, `insert into items values ${rows(1, 2)}`);
        const worker = await own.startWorker();
        await hub.deploy(partsOf({ url }, { items: table('items') }));
        await hub.sync();
        const [{ name: slot }] = (await statusOf(hub)).captures;
        const workflows = new Temporal({ connection }).workflow;
        const heartbeat = await waitUntil(async () => {
          for await (const { workflowId } of workflows.list({ query: `WorkflowType = 'capture'` })) {
            if (!slot.includes(workflowId.split('/')[0].toLowerCase().replaceAll('-', '_'))) continue;
            const handle = workflows.getHandle(workflowId);
            const { currentDetails } = await handle.query<Row>('__temporal_workflow_metadata');
            if (!/Position: `\w+\/\w+`\n- Lag: \d+ s/.test(currentDetails)) continue;
            const { pendingActivities } = (await handle.describe()).raw;
            return pendingActivities?.[0]?.heartbeatDetails?.payloads?.[0]?.data?.toString();
          }
          return undefined;
        }, 'the position in the details and in a heartbeat');
        expect(JSON.parse(heartbeat)).toMatchObject({
          position: expect.stringContaining('/'),
          lagSeconds: expect.any(Number),
        });

        await worker.stop('SIGKILL');
        await waitUntil(async () => (await sql(`${SLOTS} and not active`)).length, 'the slot to be free');
        await sql(`select pg_drop_replication_slot('${slot}')`, 'delete from items where id = 1');
        await sql(`insert into items values ${rows(3, 3)}`);
        await hub.api('POST', '/pause', {});
        await own.startWorker([], { SPOKEWISE_ALERT_URL: `${hub.c.url}/alerts`, SPOKEWISE_ALERT_SLOT_MB: '0' });
        await waitUntil(() => hub.c.writes.length, 'the alert');
        expect(hub.c.writes[0].body).toMatchObject({ alert: 'slot', state: 'raised', system: 'db', slot });
        await hub.api('POST', '/resume', {});
        await arrive(hub, 'n2', 'n3');
        expect((await hub.cli('status', hub.name)).stdout).toMatch(
          /A full read of db .* the replication slot was lost/,
        );
      } finally {
        await Promise.all([connection.close(), hub.close(), own.stop()]);
      }
    },
  );

  test.concurrent(
    'a table that is added while it is being written to loses nothing, and an order arrives whole',
    withHub(async (hub) => {
      const { url, sql } = await server.database(
        'create table orders (id int primary key, name text)',
        'create table lines (id int primary key, "order" int, name text) partition by range (id)',
        'create table low partition of lines for values from (0) to (100)',
        `insert into orders values ${rows(1, 1)}`,
      );
      const models = {
        Order: { properties: { name: 'string', lines: { children: 'Line', by: 'order' } } },
        Line: { properties: { name: 'string', order: { references: 'Order' } } },
      };
      const systems = { db: { connector: 'sql', url } };
      const orders = table('orders', { model: 'Order' });
      await hub.deploy({ systems, models, endpoints: { orders } });
      await hub.sync();

      const writer = new Postgres({ connectionString: url });
      await writer.connect();
      await writer.query(`begin; insert into lines values (1, 1, 'early')`);
      const lines = table('lines', { model: 'Line', parent: 'orders' });
      const b = endpoint('b', 'subscribe', { model: 'Order', path: '/orders' });
      await hub.deploy({ systems, models, endpoints: { orders, lines, b } });
      await waitUntil(async () => (await sql('select from pg_publication_rel')).length === 2, 'the second table');
      await writer.query('commit');
      await hub.sync();
      await writer.query(`insert into orders values (2, 'n2'); insert into lines values (2, 2, 'a'), (3, 2, 'b')`);
      await writer.end();
      await waitUntil(() => hub.b.all('orders').length === 2, 'the order');
      expect(hub.b.one('orders', { name: 'n1' }).lines).toMatchObject([{ name: 'early' }]);
      expect(hub.b.writes.find(({ body }) => body.name === 'n2')?.body.lines).toMatchObject([
        { name: 'a' },
        { name: 'b' },
      ]);
    }),
  );
});
