import { Client, Connection } from '@temporalio/client';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { contacts, endpoint, TestHub } from '../support/hub';
import { HOLDABLE, killDuring } from '../support/kill-operation';
import { Product, waitUntil } from '../support/product';
import type { Row } from '../support/rest-system';

const RECORDS = 1500;
const KEYS = Array.from({ length: RECORDS }, (_, n) => `secret-${n}`);

let product: Product;
let hub: TestHub;
let client: Client;

beforeEach(async () => {
  product = new Product();
  hub = await TestHub.create(product);
  client = new Client({ connection: await Connection.connect({ address: process.env.TEMPORAL_ADDRESS }) });
});
afterEach(async () => {
  await Promise.all([hub.close(), client.connection.close()]);
  await product.stop();
});

/** Makes a request, and kills the product once its operation matches. Gives the operation's workflow. */
async function killAt(filter: Row, request: () => Promise<unknown>) {
  const { hubId, kind, _id } = await killDuring(product, filter, request);
  return client.workflow.getHandle(`${hubId}/${kind}/${_id}`);
}

const finished = () => waitUntil(async () => (await hub.api('GET', '/status')).operations.length === 0, 'the work');

test('a deploy, a link import, a backfill and an erasure each go on after kill -9', async () => {
  await product.start(HOLDABLE);
  const models = { Contact: { properties: { ...contacts().Contact.properties, boss: { references: 'Contact' } } } };
  const source = { in: endpoint('disk', 'publish', { path: 'in.jsonl' }) };
  const scheduled = Array.from({ length: 8 }, (_, n) =>
    endpoint('a', 'publish', { path: `/p${n}`, keySpace: `k${n}`, schedule: '30d' }),
  );
  const endpoints = { ...source, ...Object.fromEntries(scheduled.map((one, n) => [`p${n}`, one])) };
  const deploy = await killAt({ kind: 'deploy', step: 'updateSchedules' }, () => hub.deploy({ models, endpoints }));
  await product.start();
  expect(await deploy.result()).toMatchObject({ state: 'done' });
  expect(await hub.api('GET', '/versions')).toMatchObject([{ version: 1, live: true }]);
  await client.schedule.getHandle(`${deploy.workflowId.split('/')[0]}/p7`).describe();

  const csv = ['disk,a:k0', ...KEYS.map((key) => `${key},a-${key}`)];
  const importing = () => hub.api('POST', '/relations/Contact', csv.join('\n'));
  const linkImport = await killAt({ kind: 'linkImport', step: 'linkRows', done: { $gt: 0 } }, importing);
  await product.start();
  await linkImport.result();
  expect(await linkImport.query('progress')).toEqual({
    step: 'linkRows',
    done: RECORDS,
    total: RECORDS,
    state: 'done',
  });
  expect(await importing()).toMatchObject({ imported: 0, unchanged: RECORDS });

  hub.write('in.jsonl', KEYS.map((id) => `${JSON.stringify({ id, name: id, boss: KEYS[0] })}\n`).join(''));
  await hub.sync('in');
  const out = endpoint('archive', 'batch-subscribe', {
    path: 'out-{batch}.jsonl',
    key: undefined,

    map: { name: 'name' },
  });
  const systems = { archive: { connector: 'files', root: './disk' } };
  await hub.deploy({ models, systems, endpoints: { ...endpoints, out } });
  const backfill = await killAt({ kind: 'backfill', done: { $gt: 0 } }, () => hub.trySync('out'));
  await backfill.terminate();
  await product.start();
  await hub.sync('out');
  const folder = join(hub.folder, 'disk');
  const files = readdirSync(folder).filter((name) => name.startsWith('out-'));
  const lines = files.flatMap((name) => readFileSync(join(folder, name), 'utf8').trim().split('\n'));
  expect([lines.length, new Set(lines.map((line) => JSON.parse(line).name)).size]).toEqual([RECORDS, RECORDS]);

  const erasing = () => hub.api('POST', '/erasures', { model: 'Contact', system: 'disk', key: KEYS[0] });
  const erase = await killAt({ kind: 'erase', step: 'removeEntities' }, erasing);
  await erase.terminate();
  await product.start();
  await finished();
  expect((await hub.trace('Contact', 'disk', KEYS[0])).values).toEqual({});

  for (const workflow of [deploy, linkImport, backfill, erase]) {
    const { events } = await workflow.fetchHistory();
    const texts = JSON.stringify(events).replaceAll(/"data":"([^"]*)"/g, (_, data) => atob(data));
    expect(texts).toContain(hub.name);
    expect(texts).not.toMatch(/secret|in\.jsonl/);
  }
});

test('with no worker the API does the work, and an interrupted deploy goes before the next one', async () => {
  await product.start(HOLDABLE, 'api');
  await hub.deployOneWay();
  await killAt({ kind: 'deploy' }, () => hub.deployOneWay({}, { retries: 1 }));
  await product.start({}, 'api');
  expect((await hub.cli('status', hub.name)).stdout).toContain('Deploy: making the version live.');
  expect((await product.http('GET', '/v1/operations')).body).toMatchObject([
    { kind: 'deploy', hub: hub.name, text: 'Deploy: making the version live' },
  ]);
  await hub.deployOneWay({}, { retries: 2 });
  expect(await hub.api('GET', '')).toMatchObject({
    version: 3,
    live: { text: expect.stringContaining('"retries": 2') },
  });
  await expect(hub.api('POST', '/relations/Contact', 'a,b\n1,7\n1,8\n')).rejects.toThrow(/422.*line 2 and line 3/);
});
