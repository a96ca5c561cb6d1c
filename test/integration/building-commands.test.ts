import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { useProduct, type TestHub } from '../support/hub';
import { spokewise } from '../support/product';
import { Sqlite } from '../support/sqlite';

const { hubTest } = useProduct();

const textOf = (hub: TestHub, file: string) => readFileSync(join(hub.folder, file), 'utf8');

/** Drafts a hub from the sample, syncs it, and gives the answer to a query on its warehouse. */
async function warehoused(hub: TestHub, file: string, content: string, query: string) {
  hub.write(file, content);
  const { stdout } = await hub.cli('init', `disk/${file}`, '--json');
  hub.name = JSON.parse(stdout).hub;
  await hub.deployText(textOf(hub, 'hub.yaml'));
  await hub.sync();
  const database = new Sqlite(join(hub.folder, `${hub.name}.db`), { readonly: true });
  try {
    return database.prepare(query).raw().all();
  } finally {
    database.close();
  }
}

hubTest('init drafts a hub that takes a CSV file in unchanged, and never overwrites a file', async (hub) => {
  const sample = 'Agent No;Phone;Price;Hired;Seen\n007;+4712;12,50;25/04/2024;03/04/2024\n008;0044;3;03/04/2024;\n';
  const query = 'select RemoteID, phone, price, hired, seen from Agent order by 1';
  expect(await warehoused(hub, 'agents [1].csv', sample, query)).toEqual([
    ['007', '+4712', 12.5, '2024-04-25', '03/04/2024'],
    ['008', '0044', 3, '2024-04-03', null],
  ]);
  writeFileSync(join(hub.folder, 'hub.yaml'), 'mine');
  expect(await hub.cli('init', 'disk/agents [1].csv')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--out'),
  });
  expect(textOf(hub, 'hub.yaml')).toBe('mine');
});

hubTest("init makes children of a JSON record's list", async (hub) => {
  const order = { id: 7, ship: { city: 'Oslo' }, lines: [{ sku: 'x', qty: 2 }] };
  const query = 'select shipCity, sku, qty from "Order" o join OrderLine on OrderRemoteID = o.RemoteID';
  expect(await warehoused(hub, 'order.json', JSON.stringify(order), query)).toEqual([['Oslo', 'x', 2]]);
});

hubTest('templates apply adds to a file, keeping its comments and permissions', async (hub) => {
  const file = join(hub.folder, 'hub.yaml');
  const before = '# Ours\nhub: shop\nmodels:\n  Buyer:\n    properties:\n      name: string # stays\n';
  writeFileSync(file, before, { mode: 0o600 });
  const apply = (...more: string[]) =>
    hub.cli('templates', 'apply', 'csv-customers', file, '--model', 'Buyer', ...more);
  expect((await apply('--show-changes')).stdout).toContain('Buyer.email');
  expect(textOf(hub, 'hub.yaml')).toBe(before);

  expect((await apply('--system', 'erp', '--host', 'plant', '--transaction-type', 'lead')).status).toBe(0);
  const after = textOf(hub, 'hub.yaml');
  for (const part of ['# Ours', '# stays', 'system: erp', 'host: plant', 'transactionType: lead'])
    expect(after).toContain(part);
  expect([statSync(file).mode & 0o777, readdirSync(hub.folder)]).toEqual([0o600, ['disk', 'hub.yaml']]);
  expect((await apply('--system', 'erp', '--transaction-type', 'lead')).status).toBe(2);
  expect(textOf(hub, 'hub.yaml')).toBe(after);
});

hubTest('templates list and schema print what is shipped', async (hub) => {
  expect((await hub.cli('templates', 'list')).stdout).toMatch(/csv-customers +files/);
  expect(JSON.parse((await hub.cli('schema')).stdout)).toMatchObject({ title: 'Spokewise hub file' });
});

hubTest("plan names the lines of a draft's mistakes", async (hub) => {
  await hub.api('PUT', '/draft', { text: `hub: ${hub.name}\nsystem: {}` });
  expect(await hub.cli('plan', hub.name)).toMatchObject({ status: 2, stderr: expect.stringContaining('draft:2:1: ') });
});

hubTest('an address that serves something else, and a token that no header can carry, are named', async (hub) => {
  hub.a.before = () => ({ raw: '<html>', headers: { 'content-type': 'text/html' } });
  const failure = async (words: string[], env: Record<string, string>) =>
    (await spokewise(words, { cwd: hub.folder, env: { ...hub.product.env, ...env } })).stderr;
  expect(await failure(['hubs'], { SPOKEWISE_URL: hub.a.url })).toContain('is not a Spokewise API');
  expect(await failure(['api', '--port', '0'], { SPOKEWISE_TOKEN: 'a few words with spaces' })).toContain('no spaces');
});
