import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client, Connection } from '@temporalio/client';
import { contacts, endpoint, type TestHub } from '../hub';
import { waitUntil } from '../product';
import type { RestSystem, Row } from '../rest-system';
import { toCommonJs } from './common-js';
import { completionsOf } from './fragments';
import { ROOT } from './pages';
import type { Reader } from './reader';
import { Sqlite } from '../sqlite';

/**
 * For each page with commands, input or output: what must be there for them to work, and what must come of them.
 * The commands that a walk leaves are run after it.
 */

interface Setting {
  reader: Reader;
  hub: TestHub;
  /** What `SPOKEWISE_ALERT_URL` points at. */
  alerts: RestSystem;
}

/** For a page that starts its own `run` or `dev`: only the servers are shared. */
function leaveTheProduct(reader: Reader) {
  const mongodb = new URL(reader.env.MONGODB_URL!);
  mongodb.pathname += `-${reader.hub.name}`;
  reader.env = { MONGODB_URL: mongodb.href };
}

/** Makes the folder a checkout that is installed and built already. */
function makeCheckout(reader: Reader) {
  const { folder } = reader.hub;
  const filter = (path: string) => !/\/(\.spokewise|out)$/.test(path);
  for (const path of ['package.json', 'examples/shop'])
    cpSync(join(ROOT, path), join(folder, path), { recursive: true, filter });
  for (const path of ['dist', 'test']) symlinkSync(join(ROOT, path), join(folder, path));
  mkdirSync(join(folder, 'scripts'));
  reader.save('scripts/setup.js', '');
}

/** Deploys the page's hub file, with the test's REST systems in place of the addresses that it names. */
function deployHubFile({ hub, hubFile }: Reader) {
  const systems = [hub.a, hub.b, hub.c];
  hub.name = /^hub: (.*)/m.exec(hubFile)![1];
  return hub.deployText(hubFile.replaceAll(/\$\{\w+_URL\}/g, () => systems.shift()!.url));
}

/** The hub that pages call `shop`: contacts and orders go from `shop`, which is `hub.a`, to `crm`, which is `hub.b`. */
function shop(hub: TestHub, contactOptions: Row = {}) {
  const rest = ({ url }: RestSystem) => ({ connector: 'rest', baseUrl: url });
  const orders = { model: 'Order', path: '/orders' };
  return {
    systems: { shop: rest(hub.a), crm: rest(hub.b) },
    models: {
      ...contacts(contactOptions),
      Order: { properties: { contact: { references: 'Contact' }, total: 'decimal' } },
    },
    endpoints: {
      contacts: endpoint('shop', 'publish'),
      orders: endpoint('shop', 'publish', orders),
      'to-crm': endpoint('crm', 'subscribe'),
      'orders-to-crm': endpoint('crm', 'subscribe', orders),
    },
  };
}

function expectTheShopExampleDone(out: string) {
  const { accounts, deals } = JSON.parse(readFileSync(join(out, 'crm.json'), 'utf8'));
  const accountName = 'Harbour Café';
  const accountId = accounts.find(({ title }: Row) => title === accountName).id;
  expect([accounts.length, deals.length]).toEqual([5, 6]);
  expect(deals).toContainEqual(
    expect.objectContaining({ reference: '1003', accountId, accountName, stage: 'WON', total: 296.15 }),
  );
  const warehouse = new Sqlite(join(out, 'warehouse.db'));
  const skus = warehouse.prepare(`select sku from OrderLine where OrderRemoteID = '1005' order by 1`).pluck().all();
  warehouse.close();
  expect(skus).toEqual(['CUP-8OZ', 'TEA-250G']);
}

/** One at a time, so that their keys in the CRM are known. */
async function syncTwoContacts(hub: TestHub) {
  await hub.deploy(shop(hub));
  for (const id of ['ada', 'bea']) {
    hub.a.add('contacts', { id, phone: '1' });
    await hub.sync('contacts');
  }
}

export const WALKS: Record<string, (setting: Setting) => Promise<void>> = {
  async 'README.md'({ reader, hub }) {
    leaveTheProduct(reader);
    makeCheckout(reader);
    expect(await reader.runThrough(/^npm start$/)).toContain('shop, version 1: no problems.');
    expectTheShopExampleDone(join(hub.folder, 'examples/shop/out'));
    expect(await reader.runThrough(/--dev$/)).toContain('shop is live at version 1');
    await reader.stop();

    reader.save('hub.yaml', reader.hubFile);
    reader.save('customers.csv', 'number,name,city\n1,Harbour Café,Bergen\n');
    Object.assign(reader.env, { CRM_URL: hub.a.url, CRM_TOKEN: 'a-token' });
    await reader.runThrough(/^spokewise run/);
    expect(hub.a.all('accounts')).toMatchObject([{ title: 'Harbour Café', address: { city: 'Bergen' } }]);
  },

  async 'docs/getting-started.md'({ reader }) {
    leaveTheProduct(reader);
    reader.save('customers.csv', reader.take('csv'));
    reader.expectShown(reader.take('text'), await reader.runThrough(/^spokewise run/));
    expect(await reader.runThrough(/^spokewise trace/)).toMatch(/city +"Bergen"/);
  },

  async 'docs/recipes/database-to-warehouse.md'({ reader, hub }) {
    leaveTheProduct(reader);
    new Sqlite(join(hub.folder, 'sales.db')).exec(reader.take('sql')).close();
    await reader.runThrough(/^spokewise run/);
    const warehouse = new Sqlite(join(hub.folder, 'sales-warehouse.db'));
    const totals = warehouse.prepare(reader.take('sql')).raw().all();
    warehouse.close();
    expect(totals).toEqual([['Harbour Café', 42.5]]);
  },

  async 'docs/first-sync.md'({ reader, hub }) {
    for (const system of [hub.a, hub.b]) {
      const [names, ...rows] = reader
        .take('csv')
        .trim()
        .split('\n')
        .map((line) => line.split(','));
      for (const row of rows)
        system.add('customers', Object.fromEntries(names.map((name, at) => [name, row[at] || null])));
    }
    const text = reader.hubFile.replace('shop', hub.name);
    reader.save('hub.yaml', text.replace('${ERP_URL}', hub.a.url).replace('${CRM_URL}', hub.b.url));
    expect(await reader.runThrough(/plan/)).toMatch(/crm "73" to erp "3" \(score 0\.99\d: .*name one letter apart/);
    expect(await reader.runThrough(/problems/)).toMatch(/it may be erp key "4" \(score .*different name/);
    await reader.runTheRest();
    const [erp, crm] = [hub.a, hub.b].map((system) => system.all('customers').map(({ name }) => name));
    expect([erp.length, crm.length, erp[0]]).toEqual([7, 7, 'Acme Ltd.']);
    expect(crm.slice(0, 3)).toEqual(['ACME Limited', 'Harbour Cafe', 'Northwind Traders']);
  },

  async 'docs/monitoring.md'({ reader, hub, alerts }) {
    hub.a.add('contacts', { name: 'Ada' });
    hub.b.before = () => ({ status: 401 });
    await hub.deploy(shop(hub));
    await hub.trySync('contacts');

    const connection = await Connection.connect({ address: process.env.TEMPORAL_ADDRESS });
    const query = reader.take('sql').replace('shop', hub.name);
    const count = async () => (await new Client({ connection }).workflow.count(query)).count;
    await waitUntil(count, 'the failed saga').finally(() => connection.close());

    const alert = await waitUntil(() => alerts.writes.find(({ body }) => body.hub === hub.name), 'the alert');
    const shown = JSON.parse(reader.take('json').replaceAll('shop', hub.name));
    expect(alert!.body).toEqual({ ...shown, lagSeconds: expect.any(Number), at: expect.any(String) });
  },

  async 'docs/hub-file.md'({ reader, hub }) {
    reader.save('hub.yaml', reader.hubFile.replace('title: name', 'title: nmae'));
    expect((await hub.cli('validate', 'hub.yaml')).stderr).toBe(reader.take('text'));
  },

  async 'docs/templates.md'({ reader, hub }) {
    reader.save('hub.yaml', 'hub: mine\n');
    expect(await reader.runThrough(/list$/)).toContain('rest-contacts');
    await reader.runTheRest();
    expect(readFileSync(join(hub.folder, 'hub.yaml'), 'utf8')).toContain('crm-contacts:');
  },

  async 'docs/related-data.md'({ reader, hub }) {
    const { a: erp, b: crm, c: books } = hub;
    erp.add('customers', { id: 1, name: 'Acme Corp', vat: 'V1' });
    erp.add('orders', { customer: 1 });
    await deployHubFile(reader);
    await hub.sync();
    books.one('invoices', { billedTo: 'Acme Corp', knownAs: null, duns: null });
    crm.add('customers', { id: 2, name: 'ACME', vat: 'V1', duns: '15-048-3782' });
    await hub.sync('crm-customers');
    books.one('invoices', { billedTo: 'Acme Corp', knownAs: 'ACME', duns: '15-048-3782' });
    erp.edit('customers', 1, { name: 'Acme Holding' });
    crm.edit('customers', 2, { name: 'Acme Holding' });
    await hub.sync('erp-customers');
    books.one('invoices', { billedTo: 'Acme Corp', knownAs: 'Acme Holding', duns: '15-048-3782' });
  },

  async 'docs/two-way.md'({ reader, hub }) {
    const updatedAt = '2020-01-01T00:00:00Z';
    hub.a.add('contacts', { id: 1, name: 'Earlier', email: 'x@example.org', creditLimit: 5, updatedAt });
    hub.b.add('users', { name: 'Later', email: 'X@example.org', creditLimit: 9 });
    await deployHubFile(reader);
    await hub.sync();
    expect([hub.a.all('contacts'), hub.b.all('users')]).toMatchObject([
      [{ name: 'Later' }],
      [{ name: 'Later', creditLimit: 5 }],
    ]);

    const links = reader.take('csv');
    reader.save('links.csv', links);
    reader.expectShown(links, await reader.runThrough(/relations export/));
  },

  async 'docs/simulation.md'({ reader }) {
    makeCheckout(reader);
    reader.adapt = (line) => line.replace(/--seeds \d+/, '--seeds 1');
    expect(await reader.runThrough(/simulate/)).toContain('0 failed');
  },

  async 'docs/connectors/writing-a-connector.md'({ reader, hub }) {
    mkdirSync(join(hub.folder, 'node_modules/spokewise-notes'), { recursive: true });
    symlinkSync(ROOT, join(hub.folder, 'node_modules/spokewise'));
    reader.save('node_modules/spokewise-notes/index.js', toCommonJs(reader.take('ts')));
    reader.save('node_modules/spokewise-notes/test.js', toCommonJs(reader.take('ts')));
    hub.b.etags = 'optional';
    hub.b.before = ({ path }) => {
      if (path === '/reset') for (const { id } of hub.b.all('inbox')) hub.b.remove('inbox', id);
    };
    const options = { cwd: join(hub.folder, 'node_modules/spokewise-notes'), env: { NOTES_URL: hub.b.url } };
    const { stdout } = await promisify(execFile)(process.execPath, ['--test-reporter=tap', 'test.js'], options);
    expect(stdout).toMatch(/^# pass 12\n# fail 0$/m);

    const source =
      '  old-notes: { system: notes, type: publish, model: Note, resource: { notebook: old }, keySpace: old }\n';
    const fragment = reader
      .take('yaml')
      .replace('https://notes.example.org', hub.a.url)
      .replace('[create]', '[create], keySpace: new, ignoreSameSystemConstraint: true');
    hub.a.add('old', { text: 'Hello' });
    await hub.deployText(completionsOf(fragment + source)[0].replace('hub: example', `hub: ${hub.name}`));
    await hub.sync();
    expect(hub.a.column('inbox', 'text')).toEqual(['Hello']);
  },

  async 'docs/problems.md'({ reader, hub }) {
    const email = 'orders@harbour-cafe.example';
    hub.a.add('contacts', { id: 'c1', name: 'Harbour Café', email });
    hub.a.add('orders', { id: 1003, contact: 'c1' });
    for (const id of [7001, 7002]) hub.b.add('contacts', { id, email });
    await hub.deploy(shop(hub, { match: ['email'] }));
    await hub.trySync();
    const { id } = (await hub.problems()).find(({ kind }) => kind === 'ambiguous')!;
    reader.adapt = (line) => line.replace(' ID ', ` ${id} `);

    expect(await reader.runThrough(/problems/)).toContain(id);
    expect(await reader.runThrough(/trace/)).toMatch(/orders-to-crm +waiting/);
    expect(await reader.runThrough(/search/)).toContain('shop c1');
    await reader.runTheRest();
    expect(hub.b.one('orders').contact).toBe(7001);
  },

  async 'docs/merging.md'({ reader, hub }) {
    hub.a.add('contacts', { id: 1, name: 'Ada' });
    hub.a.add('contacts', { id: 2, name: 'Ada L', phone: '2' });
    hub.a.add('orders', { id: 1003, contact: 2 });
    await hub.deploy(shop(hub));
    await hub.sync();
    const [first, second] = ['Ada', 'Ada L'].map((name) => hub.b.one('contacts', { name }).id);

    expect(await reader.runThrough(/problems/)).toContain(`does not write to "${second}"`);
    await hub.trySync();
    expect([hub.b.one('orders').contact, hub.b.one('contacts', { id: first }).phone]).toEqual([first, '2']);
    await reader.runTheRest();
    expect([hub.b.one('orders').contact, hub.b.one('contacts', { id: first }).phone]).toEqual([second, null]);
  },

  async 'docs/when-something-went-wrong.md'({ reader, hub }) {
    await hub.deploy(shop(hub));
    for (const id of [1, 2, 3]) hub.a.add('contacts', { id, phone: 'right' });
    await hub.sync('contacts');
    for (const id of [1, 2, 3]) hub.a.edit('contacts', id, { phone: 'wrong' });
    await hub.sync('contacts');
    const { run } = (await hub.api('GET', '/changes')).changes.at(-1);
    hub.a.edit('contacts', 3, { phone: 'mended' });
    await hub.sync('contacts');
    reader.adapt = (line) => line.replace('RUN', run);
    await reader.runTheRest();
    expect(hub.b.column('contacts', 'phone')).toEqual(['mended', 'right', 'right']);
  },

  async 'docs/plan.md'({ hub }) {
    await syncTwoContacts(hub);
    hub.file(shop(hub));
    hub.a.edit('contacts', 'ada', { phone: '2' });
    hub.a.add('contacts', { id: 'di', name: 'Di' });
    hub.a.add('orders', { id: 7, contact: 'di', total: 1.5 });
  },

  async 'docs/verify.md'({ hub }) {
    await syncTwoContacts(hub);
    hub.b.edit('contacts', 2001, { phone: '9' });
    hub.b.remove('contacts', 2002);
  },

  async 'docs/versions.md'({ reader, hub }) {
    const version = (schedule: string, map: Row) => ({
      endpoints: {
        'erp-customers': endpoint('a', 'publish', { schedule }),
        'crm-accounts': endpoint('b', 'subscribe', { map }),
      },
    });
    for (const schedule of ['2h', '1h', '15m']) await hub.deploy(version(schedule, { name: 'name' }));
    hub.file(version('5m', { name: 'name', phone: 'phone' }));
    reader.expectShown(reader.take('text'), await reader.runThrough(/diff/));
    expect(await reader.runThrough(/rollback/)).toContain('version 5, which repeats version 3');
  },

  async 'docs/access.md'({ reader, hub }) {
    for (const retries of [1, 2, 3, 4]) await hub.deployOneWay({ retries });
    const token = (await reader.runThrough(/create ops/)).trim();
    await hub.product.http('POST', `/v1/hubs/${hub.name}/rollbacks`, {}, { Authorization: `Bearer ${token}` });
  },

  async 'docs/http-api.md'({ reader, hub }) {
    await hub.deployOneWay();
    const { id } = JSON.parse(await reader.runThrough(/^curl/));
    expect(await hub.awaitSync(id)).toMatchObject({ hub: hub.name, problems: 0 });
    expect((await hub.product.http('GET', '/v1/hubs/shp')).body).toEqual(JSON.parse(reader.take('json')));
  },

  async 'docs/deploying.md'({ reader, hub }) {
    hub.file(shop(hub));
    expect(await reader.runThrough(/^spokewise deploy/)).toContain('is now live at version 1');
  },
};
