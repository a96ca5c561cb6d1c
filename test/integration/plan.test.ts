import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { inspectionWorkflowId } from '../../services/inspections';
import { ALL_OPERATIONS, contacts, endpoint, useProduct } from '../support/hub';
import { inspect, LINES, ORDERS, SHOP, withDatabase } from '../support/inspections';
import { waitUntil } from '../support/product';
import { withTemporal } from '../support/temporal';

const { hubTest, withHub, product } = useProduct();

hubTest('a plan foretells a deploy and a sync, field by field, and changes nothing', async (hub) => {
  for (const name of ['Ada', 'Bea', 'Cy']) hub.a.add('contacts', { id: name, name, phone: '1' });
  const deleting = { operations: ALL_OPERATIONS };
  await hub.deployOneWay({ ...deleting, detectDeletes: true }, deleting);
  await hub.sync();
  hub.a.edit('contacts', 'Ada', { phone: '2' });
  hub.a.remove('contacts', 'Cy');
  hub.a.add('contacts', { id: 'Di', name: 'Di' });
  hub.a.add('contacts', { id: 'Ed', name: { first: 'Ed' } });
  const endpoints = {
    'from-a': endpoint('a', 'publish', { ...deleting, detectDeletes: true }),
    'to-b': endpoint('b', 'subscribe', deleting),
    'to-c': endpoint('c', 'subscribe'),
  };
  const before = (await hub.api('GET', '/status')).endpoints;

  const { status, stdout } = await hub.cli('plan', hub.file({ endpoints }), '--json');
  const plan = JSON.parse(stdout);
  expect([status, hub.writeCount, plan.version, plan.changesLeftOut]).toEqual([0, 3, 2, 0]);
  expect((await hub.api('GET', '/status')).endpoints).toEqual(before);
  const keyInB = (name: string) => String(hub.b.one('contacts', { name }).id);
  expect(plan.changes.filter((change) => change.endpoint === 'to-b')).toEqual([
    { endpoint: 'to-b', operation: 'delete', key: keyInB('Cy'), sourceKey: 'Cy', fields: [] },
    {
      ...{ endpoint: 'to-b', operation: 'update', key: keyInB('Ada'), sourceKey: 'Ada' },
      fields: [{ field: 'phone', old: '1', value: '2' }],
    },
    {
      endpoint: 'to-b',
      operation: 'create',
      key: '(new 1)',
      sourceKey: 'Di',
      fields: [{ field: 'name', value: 'Di' }],
    },
  ]);
  expect(plan.newProblems).toEqual([expect.objectContaining({ kind: 'rejected', endpoint: 'from-a', key: 'Ed' })]);

  await hub.deploy({ endpoints });
  expect(plan).toMatchObject(await hub.trySync());
});

hubTest('a hub that does not exist is planned without being made, with references to new records', async (hub) => {
  hub.a.add('contacts', { id: 'ada', name: 'Ada' });
  hub.a.add('orders', { id: 7, contact: 'ada', total: 1.5, lines: LINES });
  const file = hub.file({
    models: SHOP,
    systems: { dw: { connector: 'warehouse', url: 'sqlite:./disk/dw.db' } },
    endpoints: {
      'orders-to-b': endpoint('b', 'subscribe', { ...ORDERS, obtainKey: { header: 'Location' } }),
      'orders-from-a': endpoint('a', 'publish', ORDERS),
      'from-a': endpoint('a', 'publish'),
      'to-b': endpoint('b', 'subscribe', { obtainKey: { field: 'data.id' } }),
      'to-file': { system: 'disk', model: 'Contact', type: 'batch-subscribe', resource: { path: 'out/{batch}.csv' } },
      'to-dw': { system: 'dw', model: 'Contact', type: 'subscribe' },
    },
  });

  const { status, stdout } = await hub.cli('plan', file);
  expect(stdout).toContain('to-b: create (new 1), from ada\n  name: "Ada"');
  expect(stdout).toContain('orders-to-b: create (new 2), from 7\n  contact: "(new 1)"\n  total: 1.5');
  expect(stdout).toContain('to-file: create, from ada');
  expect(stdout).toContain('to-dw: create ada, from ada');
  expect(stdout).toContain('version 1: no problems');
  expect([status, hub.writeCount, readdirSync(join(hub.folder, 'disk'))]).toEqual([0, 0, []]);
  expect((await product.http('GET', `/v1/hubs/${hub.name}/status`)).body.detail).toContain('There is no hub');
});

hubTest('a two-way draft is planned with its matches and read-backs', async (hub) => {
  hub.a.add('contacts', { id: 'a1', name: 'Ada', email: 'ada@example.com', phone: '1' });
  hub.a.add('contacts', { id: 'a2', name: 'Bea', email: 'bea@example.com' });
  hub.b.add('contacts', { id: 'b1', name: 'Ada', email: 'ada@example.com', phone: null });
  const parts = {
    models: contacts({ match: ['email'] }),
    endpoints: { a: endpoint('a', 'both'), b: endpoint('b', 'both') },
  };
  await hub.api('PUT', '/draft', { text: hub.text(parts), folder: hub.folder });

  const plan = await inspect(hub, 'plans');
  expect(plan.changes).toMatchObject([
    { endpoint: 'b', operation: 'update', key: 'b1', fields: [{ field: 'phone', old: null, value: '1' }] },
    { endpoint: 'b', operation: 'create', sourceKey: 'a2' },
  ]);
  expect(hub.b.requests.filter(({ method, key }) => method !== 'GET' || (key ?? 'b1') !== 'b1')).toEqual([]);
  await hub.deploy(parts);
  // A plan reads both systems before it delivers. A sync need not, and a late read would count the new record too.
  const areRead = async () => (await hub.api('GET', '/status')).endpoints.every(({ lastReadAt }) => lastReadAt);
  hub.a.before = hub.b.before = async ({ method, url }) => {
    if (method !== 'GET' || url.includes('?')) await waitUntil(areRead, 'both reads');
  };
  expect(plan).toMatchObject(await hub.trySync());
});

hubTest('a plan shows a system that refuses, and refuses what a deploy would', async (hub) => {
  hub.a.add('contacts', { name: 'Ada' });
  await hub.deployOneWay();
  await hub.sync();
  hub.c.before = () => ({ status: 401 });
  const from = endpoint('a', 'publish');
  const text = hub.text({
    endpoints: { 'from-a': from, 'to-b': endpoint('b', 'subscribe'), 'to-c': endpoint('c', 'subscribe') },
  });
  expect(await inspect(hub, 'plans', { text })).toMatchObject({
    changes: [],
    newProblems: [{ kind: 'endpoint', endpoint: 'to-c' }],
  });

  const stranding = hub.file({
    endpoints: { 'from-a': { ...from, key: 'email' }, 'to-b': endpoint('b', 'subscribe') },
  });
  expect(await hub.cli('plan', stranding)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--drop-links'),
  });
});

hubTest('a long plan lists the first changes and counts the rest', async (hub) => {
  hub.write('in.csv', ['id,name,email,phone', ...Array.from({ length: 1100 }, (_, id) => `${id},N${id},,`)].join('\n'));
  const from = { system: 'disk', model: 'Contact', type: 'publish', key: 'id', resource: { path: 'in.csv' } };
  const plan = await inspect(hub, 'plans', { text: hub.text({ endpoints: { from, to: endpoint('b', 'subscribe') } }) });
  expect([plan.endpoints.to.created, plan.changes.length, plan.changesLeftOut]).toEqual([1100, 1000, 100]);
  for (const { sourceKey, fields } of plan.changes) expect(fields[0].value).toBe(`N${sourceKey}`);
});

test(
  "a plan works on each endpoint's host, and leaves no copy behind",
  withHub(async (hub) => {
    await product.startWorker(['--host', 'office'], { OFFICE_URL: hub.a.url });
    hub.a.add('contacts', { name: 'Ada' });
    const text = hub.text({
      systems: { a: { baseUrl: '${OFFICE_URL}' } },
      endpoints: { a: endpoint('a', 'both', { host: 'office' }), b: endpoint('b', 'both') },
    });
    hub.b.add('contacts', { name: 'Bea' });
    expect(await inspect(hub, 'plans', { text })).toMatchObject({
      problems: 0,
      endpoints: { a: { read: 1, created: 1 }, b: { read: 1, created: 1 } },
    });
    await withDatabase(product, async (db) => {
      const { _id, hubId } = (await db.collection('inspections').findOne({ hub: hub.name }))!;
      const id = String(_id);
      // The copy is dropped after the result is given, in the workflow's last step.
      await withTemporal(({ workflow }) => workflow.result(inspectionWorkflowId({ hubId, kind: 'plan', id })));
      const names = (await db.collections()).map(({ collectionName }) => collectionName);
      expect(names.filter((name) => name.startsWith(`scratch.${id}.`))).toEqual([]);
    });
  }),
);

hubTest('a plan foretells the writes and conflicts of a derived property, and verify agrees', async (hub) => {
  for (const name of ['Ada Byron', 'Bea Smith', 'Cher']) hub.a.add('contacts', { id: name.slice(0, 3), name });
  const file = {
    models: { Contact: { properties: { name: 'string' } } },
    endpoints: {
      a: endpoint('a', 'both'),
      b: endpoint('b', 'both', {
        derive: { name: 'first & " " & last' },
        map: {
          first: { expression: '$substringBefore(name, " ")' },
          last: { expression: '$substringAfter(name, " ")' },
        },
      }),
    },
  };
  await hub.deploy(file);
  await hub.sync();
  hub.a.edit('contacts', 'Ada', { name: 'Ada Lovelace' });
  hub.b.edit('contacts', hub.b.one('contacts', { first: 'Ada' }).id, { last: 'King' });
  hub.b.edit('contacts', hub.b.one('contacts', { first: 'Bea' }).id, { first: 'Bea Ann' });

  const plan = JSON.parse((await hub.cli('plan', hub.file(file), '--json')).stdout);
  expect(plan.changes).toMatchObject([
    { endpoint: 'a', key: 'Bea', fields: [{ field: 'name', old: 'Bea Smith', value: 'Bea Ann Smith' }] },
  ]);
  expect(plan.newProblems).toMatchObject([{ kind: 'conflict' }]);
  expect([(await hub.trySync()).problems, hub.writeCount]).toEqual([1, 4]);
  expect((await inspect(hub, 'verifications')).differences).toEqual([]);
});
