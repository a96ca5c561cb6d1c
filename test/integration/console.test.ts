import { readFileSync } from 'node:fs';
import type { Browser } from 'playwright-core';
import { describeInBrowser, launchBrowser, Tab } from '../support/browser';
import { TestHub } from '../support/hub';
import { Product, TOKEN } from '../support/product';

const MARKUP = '<img src=x onerror=alert(1)>';
const CREDIT = '12345678901234567890.123';
const BAD_ROWS = 45;

const hubFile = ({ name, a, b }: TestHub) => `hub: ${name}
systems:
  disk: { connector: files, root: ./disk }
  crm: { connector: rest, baseUrl: '${a.url}' }
  books: { connector: rest, baseUrl: '${b.url}' }
models:
  Customer:
    properties:
      name: { type: string, relatedData: true }
      credit: decimal
  Order:
    properties:
      number: string
      customer: { references: Customer, required: true }
  Contact:
    match: [email]
    properties: { email: string, phone: string }
endpoints:
  customers: { system: disk, type: publish, model: Customer, resource: { path: customers.csv }, key: id }
  orders: { system: disk, type: publish, model: Order, resource: { path: orders.csv }, key: number, after: customers }
  accounts: { system: crm, type: subscribe, model: Customer, resource: { path: /accounts }, key: id }
  deals:
    system: crm
    type: subscribe
    model: Order
    resource: { path: /deals }
    key: id
    map:
      # The CRM shows this.
      reference: number
      account: customer # by its own id
      branch: { value: 007 }
      ledger: { value: 12345678901234567890 }
  crm-contacts: { system: crm, type: both, model: Contact, resource: { path: /contacts }, key: id }
  books-contacts: { system: books, type: both, model: Contact, resource: { path: /contacts }, key: id }
`;

// The tests are one visit, in order: each needs what those before it did.
describeInBrowser('the console', () => {
  const product = new Product();
  let hub: TestHub;
  let browser: Browser;
  let tab: Tab;

  const search = async (text: string) => {
    await tab.field('Key or text').fill(text);
    await tab.page.keyboard.press('Enter');
  };

  beforeAll(async () => {
    [browser] = await Promise.all([
      launchBrowser(),
      product.start({ SPOKEWISE_TEMPORAL_UI_URL: 'http://127.0.0.1:8233' }),
    ]);
    hub = await TestHub.create(product);
    const bad = Array.from({ length: BAD_ROWS }, (_, row) => `B${row},Bad,${'x'.repeat(row + 1)}`);
    hub.write('customers.csv', ['id,name,credit', `C1,${MARKUP},${CREDIT}`, ...bad, ''].join('\n'));
    hub.write('orders.csv', 'number,customer\nO1,C1\nO2,B7\nO3,C1\n');
    hub.a.add('contacts', { email: 'ada@example.com', phone: '111' });
    hub.b.add('contacts', { email: 'ada@example.com', phone: '222' });
    hub.a.before = ({ body }) => body.reference === 'O3' && { status: 422, body: { error: 'the period is closed' } };
    await hub.deployText(hubFile(hub));
    tab = await Tab.open(browser, `${product.url}/#token=${TOKEN}`);
  });

  afterEach(() => expect(tab.faults).toEqual([]));
  afterAll(() => Promise.all([browser?.close(), hub?.close(), product.stop()]));

  test('signs in from the address, syncs, pauses and shows the flows', async () => {
    await tab.follow(hub.name);
    expect(tab.page.url()).not.toContain(TOKEN);
    await tab.button('Sync now').click();
    await tab.sees('Sync done');
    await tab.button('Pause accounts').click();
    expect((await tab.row('Endpoints', 'paused')).slice(0, 5)).toEqual([
      'accounts',
      'Customer to crm',
      'paused',
      '0',
      '1',
    ]);
    // The edges are drawn only once the boxes have been measured.
    const edges = tab.page.locator('.react-flow__edge');
    await edges.nth(5).waitFor({ state: 'attached' });
    expect(await edges.count()).toBe(6);
    await tab.button('Resume accounts').click();
    await tab.button('Pause accounts').waitFor();

    const picture = tab.page.locator('.picture');
    await picture
      .locator('.line', { hasText: /^customers/ })
      .getByText(`${BAD_ROWS} rejected`)
      .waitFor();
    await picture.locator('.line', { hasText: '-contacts' }).getByText('1 conflict').first().waitFor();
    const since = tab.page.getByText('totals since the hub was first deployed').locator('time');
    expect(await since.getAttribute('datetime')).toBe((await hub.api('GET', '/versions'))[0].at);
  });

  test('takes its error notices away once the API answers again', async () => {
    const notices = tab.page.getByText('The API does not answer');
    await tab.page.route('**/v1/**', (route) => route.abort());
    // The hub and its status have one notice each, and the action gets a third.
    await notices.nth(1).waitFor();
    await tab.button('Pause accounts').click();
    await notices.nth(2).waitFor();
    await tab.page.unroute('**/v1/**');
    await notices.first().waitFor({ state: 'detached' });
  });

  test('says why an order is not in the CRM, down to the rejected row', async () => {
    await tab.follow('Find');
    await search('O2');
    await tab.follow('Order O2');
    expect((await tab.row('Delivery', 'deals')).slice(2, 4)).toEqual(['waiting', expect.stringContaining('B7')]);
    await tab.follow('disk B7');
    expect(await tab.row('Problems', 'rejected')).toContainEqual(expect.stringContaining('"xxxxxxxx"'));
  });

  test('shows every digit, markup as text, Related Data and the sagas', async () => {
    await tab.follow('Find');
    await search('onerror');
    await tab.follow('Order O1');
    expect(await tab.row('Related Data', 'From')).toEqual(['name (From customer)', 'disk', MARKUP]);
    const saga = await tab.page.getByRole('link', { name: 'Saga' }).getAttribute('href');
    expect(saga).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/namespaces\/.+\/workflows\//);
    await tab.follow('disk C1');
    expect((await tab.row('Values in each system', 'credit')).slice(0, 3)).toEqual(['credit', CREDIT, CREDIT]);
    expect(await tab.page.locator('main img').count()).toBe(0);
  });

  test('groups problems by cause, and answers them', async () => {
    await tab.follow(/^Problems/);
    await tab.button(`Dismiss (${BAD_ROWS})`).click();
    await tab.confirm('Dismiss');

    const conflict = tab.page.getByRole('region', { name: /^conflict/ });
    await conflict.getByRole('button', { expanded: false }).click();
    await conflict.locator('dd').first().waitFor();
    expect((await conflict.locator('dd').allInnerTexts()).sort()).toEqual(['111', '222']);
    expect(await tab.button('Dismiss', conflict).count()).toBe(0);
    await tab.button('Keep books', conflict).click();
    expect(await tab.dialog.innerText()).toMatch(/Choose which value to keep\.$/m);
    await tab.confirm('Keep books');

    hub.a.before = undefined;
    await tab.button('Replay').click();
    await tab.sees(/Sync done.* 1 open problem/);
    expect(hub.a.column('deals', 'reference').sort()).toEqual(['O1', 'O3']);
    await tab.follow(`Dismissed (${BAD_ROWS})`);
    await tab.button(`Reopen (${BAD_ROWS})`).waitFor();
    await tab.follow('Lost values');
    expect((await tab.row('Lost values', 'phone')).slice(3)).toEqual(['222 from books', '111 from crm']);
  });

  test('finds a difference and repairs it', async () => {
    hub.a.edit('accounts', hub.a.one('accounts').id, { name: 'Changed' });
    await tab.follow('Verify');
    await tab.button('Verify now').click();
    expect((await tab.row('Differences', 'Changed')).slice(2)).toEqual(['different', 'name', MARKUP, 'Changed']);
    await tab.button('Repair').click();
    await tab.confirm('Repair');
    await tab.sees(/differences? mended/);
    expect(hub.a.one('accounts').name).toBe(MARKUP);
  });

  test('marks mistakes, maps Related Data, plans, deploys and rolls back', async () => {
    await tab.follow('Build');
    const text = await tab.editorText();
    const colourOf = async (token: string) => {
      const span = tab.page.locator('.cm-line span').getByText(token, { exact: true }).first();
      return span.evaluate((element) => element.ownerDocument.defaultView?.getComputedStyle(element).color);
    };
    const colours = await Promise.all(['systems', `'${hub.a.url}'`, '# The CRM shows this.'].map(colourOf));
    expect(new Set(colours).size).toBe(3);

    await tab.edit('reference: number', 'reference: nmbr');
    await tab.page.getByRole('button', { name: /Line 30.*nmbr/ }).click();
    expect(await tab.page.locator('.cm-lintRange-error').textContent()).toBe('nmbr');
    for (let times = 0; times < 'nmbr'.length; times++) await tab.page.keyboard.press('Delete');
    await tab.page.keyboard.type('number');
    expect(await tab.editorText()).toBe(text);

    await tab.button('Map fields').click();
    await tab.field('Endpoint').selectOption('orders');
    await tab.sees('records in disk');
    expect(await tab.field('Source of field 1').locator('optgroup').count()).toBe(1);
    await tab.field('Endpoint').selectOption('deals');
    await tab.button('Add a field').click();
    await tab.page.keyboard.type('accountName');
    await tab.field('Source of field 5').selectOption({ label: 'name (From customer)' });
    await tab.confirm('Apply to the draft');
    expect(await tab.editorText()).toBe(
      text.replace('  crm-contacts:', '      accountName: { related: name, from: customer }\n$&'),
    );

    await tab.button('Review and deploy').click();
    expect(await tab.row('Changed settings', 'accountName')).toContain('added');
    expect(await tab.row('Writes', 'O1')).toContainEqual(expect.stringContaining(MARKUP));
    await tab.button('Deploy').click();
    await tab.confirm('Deploy');
    await tab.follow('Versions');
    await tab.button('Roll back to 1').click();
    await tab.confirm('Roll back');
    expect((await tab.row('Versions', 'repeats 1'))[0]).toBe('3 live repeats 1');
    await tab.follow('Audit');
    expect(await tab.row('Audit trail', 'Roll back')).toContain('admin');
  });

  test('searches, downloads, removes and uploads relations', async () => {
    const { id } = hub.a.one('accounts');
    await tab.follow('Relations');
    const [download] = await Promise.all([tab.page.waitForEvent('download'), tab.button('Download').click()]);
    expect(readFileSync(await download.path(), 'utf8')).toContain(`C1,${id}`);
    await tab.button(`Remove the link to crm ${id}`).click();
    await tab.confirm('Remove');
    expect((await hub.trace('Customer', 'disk', 'C1')).keys).toHaveLength(1);

    await tab.button('Upload').click();
    await tab
      .field('CSV file')
      .setInputFiles({ name: 'links.csv', mimeType: 'text/csv', buffer: Buffer.from('disk,crm\nC1,77\n') });
    await tab.confirm('Upload');
    await search('77');
    expect(await tab.row('Links', '77')).toContainEqual(expect.stringContaining('C1'));
  });

  test('makes a hub from a template and a form, and renames it', async () => {
    await tab.follow('Hubs');
    await tab.button('New hub').click();
    await tab.field('Name').fill('..');
    expect(await tab.dialog.locator('input:invalid').count()).toBe(1);
    await tab.field('Name').fill(hub.name);
    await tab.page.keyboard.press('Enter');
    await tab.sees('There is already a hub');
    await tab.field('Name').fill('another');
    await tab.dialog.getByRole('alert').waitFor({ state: 'detached' });
    await tab.page.keyboard.press('Escape');
    await tab.confirm('Discard');
    // The focus is back on the button.
    await tab.page.keyboard.press('Enter');
    await tab.field('Name').fill('fresh');
    await tab.confirm('Make hub');

    await tab.button('Add from a template').click();
    await tab.field('Template').selectOption('csv-customers');
    await tab.sees('Adds models');
    await tab.confirm('Add to the draft');
    await tab.button('Add an endpoint').click();
    await tab.field('Type').selectOption('subscribe');
    await tab.field('System').selectOption('');
    const entries = {
      Name: 'accounts',
      "System's name": 'crm',
      'Base address': '${CRM_URL}',
      Path: '/accounts',
      Key: 'id',
    };
    for (const [label, value] of Object.entries(entries)) await tab.field(label).fill(value);
    await tab.confirm('Add to the draft');
    await tab.button('Save draft').click();
    await tab.sees('Saved as the draft');

    await tab.button('Rename').click();
    await tab.field('New name').fill('renamed');
    await tab.confirm('Rename');
    const { draft } = (await product.http('GET', '/v1/hubs/renamed')).body;
    expect(draft.mistakes).toEqual([]);
    expect(draft.description.endpoints).toMatchObject([{ type: 'publish' }, { name: 'accounts', system: 'crm' }]);
  });

  test('refuses a wrong token, and gives a read-only one nothing to change', async () => {
    const { token } = (await product.http('POST', '/v1/tokens', { name: 'viewer', role: 'read' })).body;
    await tab.button('Sign out').click();
    await tab.field('Token').fill('wrong');
    await tab.page.keyboard.press('Enter');
    await tab.sees('The token is not valid');
    await tab.field('Token').fill(token);
    await tab.page.keyboard.press('Enter');
    await tab.follow('Hubs');
    await tab.follow(hub.name);
    const pages = {
      Overview: 'Longest lag',
      Problems: 'B7',
      Verify: 'mended',
      Relations: 'C1',
      Build: 'no draft',
      Versions: 'repeats',
    };
    for (const [page, text] of Object.entries(pages)) {
      await tab.follow(new RegExp(`^${page}`));
      await tab.sees(text);
      const editing = /Sync|Rename|Pause|Check|Dismiss|Verify|Upload|Remove|Save|Deploy|Roll back/;
      expect(await tab.page.getByRole('button', { name: editing }).count()).toBe(0);
    }
  });

  test('shows a limited admin their own hub, with no way to make or rename one', async () => {
    await product.http('PUT', '/v1/hubs/foreign/draft', { text: '' });
    const { token } = (await product.http('POST', '/v1/tokens', { name: 'team', role: 'admin', hubs: [hub.name] }))
      .body;
    await tab.button('Sign out').click();
    await tab.field('Token').fill(token);
    await tab.page.keyboard.press('Enter');
    await tab.follow('Hubs');
    await tab.sees(hub.name);
    expect(await tab.page.getByText(/foreign|New hub/).count()).toBe(0);
    await tab.follow(hub.name);
    await tab.sees('Sync now');
    expect(await tab.page.getByRole('button', { name: /Rename/ }).count()).toBe(0);
    await tab.follow(/^Audit/);
    await tab.sees('Deploy');
  });
});
