import { describeInBrowser, launchBrowser, Tab } from '../support/browser';
import { endpoint, TestHub } from '../support/hub';
import { HOLDABLE, killDuring } from '../support/kill-operation';
import { Product, TOKEN, waitUntil } from '../support/product';

let product: Product;
let hub: TestHub;

beforeEach(async () => {
  product = new Product();
  await product.start(HOLDABLE);
  hub = await TestHub.create(product);
});
afterEach(async () => {
  await hub.close();
  await product.stop();
});

test('an undo goes on after kill -9, and restores each value once', async () => {
  const RECORDS = 800;
  const exportWith = (phone: string) => {
    const rows = Array.from({ length: RECORDS }, (_, id) =>
      JSON.stringify({ id, name: `P${id}`, phone: `${phone} ${id}` }),
    );
    hub.write('in.jsonl', `${rows.join('\n')}\n`);
    return hub.sync('in');
  };
  await hub.deploy({ endpoints: { in: endpoint('disk', 'publish', { path: 'in.jsonl' }) } });
  await exportWith('right');
  const since = new Date().toISOString();
  await exportWith('wrong');
  await expect(hub.api('POST', '/undos', { apply: true })).rejects.toThrow(/400.*at least one/);

  await killDuring(product, { kind: 'undo', done: { $gt: 0 } }, () =>
    hub.api('POST', '/undos', { since, apply: true }),
  );
  await product.start();
  await waitUntil(async () => (await hub.api('GET', '/status')).operations.length === 0, 'the undo');

  const { changes } = await hub.api('GET', `/changes?since=${since}&limit=1`);
  let answer = await hub.api('POST', '/undos', { run: changes[0].run, wait: 0 });
  const { running } = answer;
  expect(running).toEqual(expect.any(String));
  while (answer.running) answer = await hub.api('POST', `/undos/${running}`, { wait: 0 });
  expect(answer).toMatchObject({ applied: false, restored: 0, kept: 0 });
  await expect(hub.api('POST', `/undos/${running}`, {})).rejects.toThrow(/404.*No undo/);
  expect((await hub.trace('Contact', 'disk', String(RECORDS - 1))).values.phone).toBe(`right ${RECORDS - 1}`);
});

describeInBrowser('the page of changes', () => {
  test('filters them, shows the preview, and undoes', async () => {
    for (const id of [1, 2]) hub.a.add('contacts', { id, name: `P${id}`, phone: 'right' });
    await hub.deploy({ endpoints: { a: endpoint('a', 'both'), b: endpoint('b', 'both') } });
    await hub.sync();
    for (const id of [1, 2]) hub.a.edit('contacts', id, { phone: '<b>wrong</b>' });
    await hub.sync();
    hub.b.edit('contacts', hub.b.one('contacts', { name: 'P2' }).id, { phone: 'mended' });

    const browser = await launchBrowser();
    try {
      const tab = await Tab.open(browser, `${product.url}/#token=${TOKEN}`);
      await tab.follow(hub.name);
      await tab.follow('Changes');
      await tab.field('Property').selectOption('phone');
      await tab.button('Filter').click();
      expect(await tab.row('Changes', 'update')).toContainEqual(expect.stringContaining('right → <b>wrong</b>'));
      await tab.button('Undo…').click();
      await tab.sees('This restores 1 value, and keeps 1.');
      await tab.confirm('Undo');
      await tab.sees('Sync done');
      expect(tab.faults).toEqual([]);
    } finally {
      await browser.close();
    }
    expect(hub.a.column('contacts', 'phone')).toEqual(['mended', 'right']);
    expect((await hub.cli('audit')).stdout).toContain('restored: 1, kept: 1');
  });
});
