import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import { describeInBrowser, launchBrowser, Tab } from '../support/browser';
import { endpoint, TestHub } from '../support/hub';
import { Product, TOKEN } from '../support/product';

const hubFile = ({ name, a, b }: TestHub) => `hub: ${name}
systems:
  a: { connector: rest, baseUrl: '${a.url}' }
  b: { connector: rest, baseUrl: '${b.url}' }
# first
models:
  Contact:
    properties: { name: string, email: string }
# second
endpoints:
  in: { system: a, type: publish, model: Contact, resource: { path: /contacts }, key: id }
  out: { system: b, type: subscribe, model: Contact, resource: { path: /contacts }, key: id }
`;

const METADATA = `<edmx:Edmx Version="4.0" xmlns:edmx="http://docs.oasis-open.org/odata/ns/edmx"><edmx:DataServices>
<Schema Namespace="S" xmlns="http://docs.oasis-open.org/odata/ns/edm">
<EntityType Name="Product"><Key><PropertyRef Name="Id"/></Key><Property Name="Id" Type="Edm.Int32"/><Property Name="Name" Type="Edm.String"/></EntityType>
<EntityContainer Name="C"><EntitySet Name="Products" EntityType="S.Product"/></EntityContainer>
</Schema></edmx:DataServices></edmx:Edmx>`;

// Each test has a hub and tabs of its own.
describeInBrowser('the console, for a team', () => {
  const product = new Product();
  let browser: Browser;
  let bobsToken: string;
  let hub: TestHub;
  let tabs: Tab[];

  const open = async (page: string, token = TOKEN) => {
    const tab = await Tab.open(browser, `${product.url}/#token=${token}`);
    tabs.push(tab);
    await tab.button('Sign out').waitFor();
    await tab.page.goto(`${product.url}/#/hubs/${hub.name}/${page}`);
    return tab;
  };
  const save = async (tab: Tab) => {
    await tab.button('Save draft').click();
    await tab.sees('Saved as the draft');
  };
  const stored = () => hub.api('GET', '');

  beforeAll(async () => {
    [browser] = await Promise.all([launchBrowser(), product.start()]);
    bobsToken = (await product.http('POST', '/v1/tokens', { name: 'bob', role: 'admin' })).body.token;
  });
  beforeEach(async () => {
    [hub, tabs] = [await TestHub.create(product), []];
  });
  afterEach(async () => {
    await Promise.all([hub.close(), ...tabs.map(({ page }) => page.close())]);
    expect(tabs.flatMap(({ faults }) => faults)).toEqual([]);
  });
  afterAll(() => Promise.all([browser?.close(), product.stop()]));

  test('two editors lose nothing to each other', async () => {
    await hub.deployText(hubFile(hub));
    const [ada, bob] = await Promise.all([open('build'), open('build', bobsToken)]);
    await Promise.all([ada.edit('# first', '# by Ada'), bob.edit('# second', '# by Bob')]);
    await save(ada);
    await bob.button('Save draft').click();
    await bob.sees(/changed meanwhile: a draft was saved by admin/);
    expect(await bob.field('Their changes').innerText()).toContain('+# by Ada');
    await bob.button('Merge with my edits').click();
    expect(await bob.page.getByText('changed meanwhile').count()).toBe(0);
    await save(bob);

    await ada.button('Discard').click();
    await ada.button('Discard', ada.dialog).click();
    await ada.sees(/a draft was saved by bob/);
    await ada.confirm('Cancel');
    await ada.sees('Not saved: the hub has changed');
    await ada.button('Take theirs').click();
    await ada.button('Review and deploy').click();
    await ada.sees('Deploying and syncing would');

    await bob.edit('# by Bob', '# by Bob, later');
    await save(bob);
    await ada.button('Deploy').click();
    await ada.button('Deploy', ada.dialog).click();
    await ada.sees(/a draft was saved by bob/);
    expect(await ada.field('Changes since').innerText()).toContain('+# by Bob, later');
    const text = hubFile(hub).replace('# first', '# by Ada').replace('# second', '# by Bob, later');
    expect(await stored()).toMatchObject({ version: 1, draft: { text, by: 'bob' } });
  });

  test('neither a save nor a rollback undoes what a colleague has deployed meanwhile', async () => {
    await hub.deployText(hubFile(hub));
    const tab = await open('build', bobsToken);
    await tab.edit('# second', '# by Bob');
    await hub.deployText(hubFile(hub).replace('# first', '# by Ada\nhistory: 30d'));
    await tab.button('Save draft').click();
    await tab.sees(/changed meanwhile: version 2 was deployed by admin/);
    expect(await tab.field('Their changes').innerText()).toContain('+# by Ada');
    expect(await stored()).toMatchObject({ version: 2, draft: null });

    await tab.follow('Versions');
    await tab.button('Roll back to 1').click();
    await tab.dialog.getByText('history').waitFor();
    await hub.deployText(hubFile(hub).replace('# first', '# by Ada, later\nhistory: 30d'));
    await tab.row('Versions', '3 live');
    // A narrow window shows this label, which must not be that of the table around the dialog.
    expect(await tab.dialog.locator('td').first().getAttribute('data-label')).toBe('setting');
    await tab.button('Roll back', tab.dialog).click();
    await tab.sees(/changed meanwhile: version 3 was deployed by admin/);
  });

  test('dropping the links of a moved system is refused if the hub has changed since the dialog opened', async () => {
    hub.a.add('contacts', { name: 'Test' });
    hub.c.add('contacts', { id: 2001, name: 'Real' });
    await hub.deployText(hubFile(hub));
    await hub.sync();
    const moved = hubFile(hub).replace(`'${hub.b.url}'`, `'${hub.c.url}'`);
    await hub.deployText(moved);
    await hub.trySync();

    const tab = await open('held');
    await tab.button('Drop the links').click();
    expect(await tab.page.getByText(/--drop-links|--approve/).count()).toBe(0);
    await hub.api('PUT', '/draft', { text: moved.replace('# first', '# by Bob') });
    await tab.sees('has a draft');
    await tab.button('Drop the links', tab.dialog).click();
    await tab.sees(/changed meanwhile: a draft was saved/);
    await tab.confirm('Cancel');
    await tab.button('Drop the links').click();
    await tab.confirm('Drop the links');
    await tab.sees('The links are dropped');
    expect((await stored()).draft.text).toContain('# by Bob');
  });

  test('unsaved edits outlast a sign-out and a rename, and a rollback leaves a note on the draft', async () => {
    await hub.deployText(hubFile(hub));
    await hub.deployText(hubFile(hub).replace('# first', '# bad idea'));
    const tab = await open('build');
    await tab.edit('# second', '# mine');
    await tab.button('Sign out').click();
    await tab.sees('are not saved');
    await tab.confirm('Sign out');
    await hub.api('POST', '/renames', { name: `${hub.name}-new` });
    hub.name += '-new';
    await tab.field('Token').fill(TOKEN);
    await tab.page.keyboard.press('Enter');
    await save(tab);
    expect((await stored()).draft).toMatchObject({ text: expect.stringContaining('# mine'), mistakes: [] });

    await tab.follow('Versions');
    await tab.button('Roll back to 1').click();
    await tab.sees('The hub has a draft');
    await tab.confirm('Roll back');
    await tab.follow('Build');
    await tab.button('Merge them into the draft').click();
    await save(tab);
    expect((await stored()).draft).toMatchObject({ text: hubFile(hub).replace('# second', '# mine'), basedOn: 3 });
  });

  test('a deploy warns of its plan, and cannot be cancelled once it is under way', async () => {
    await hub.api('PUT', '/draft', { text: hubFile(hub) });
    const [reading, deploying] = [gate(), gate()];
    hub.a.before = () => reading.opened.then(() => ({ status: 401 }));
    const tab = await open('review');
    await tab.page.route('**/deployments', (route) => deploying.opened.then(() => route.continue()));
    await tab.button('Deploy').click();
    await tab.sees('The plan is not ready yet');
    reading.open();
    await tab.sees('The plan says that in cannot work');
    await tab.button('Deploy anyway').click();
    await tab.sees('It goes on if you close');
    expect(await tab.button('Cancel').count()).toBe(0);
    await tab.confirm('Close');
    deploying.open();
    await tab.sees('Version 1 is live');
  });

  test('the forms refuse mistakes, use real fields, and can be undone in the editor', async () => {
    hub.a.add('contacts', { FullName: 'Ada', contact: { EMail: 'ada@example.com' } });
    hub.c.before = ({ headers }) => (headers.authorization === 'Bearer s3cret' ? { raw: METADATA } : { status: 401 });
    await hub.deployText(hubFile(hub));
    const tab = await open('build');
    const refuses = async (verb: string, reason: RegExp) => {
      await tab.button(verb, tab.dialog).click();
      await tab.dialog.getByRole('alert').filter({ hasText: reason }).waitFor();
    };
    await tab.button('Add an endpoint').click();
    await tab.field('Path').fill('/leads');
    for (const [Name, Key, Schedule, reason] of [
      ['my leads', 'id', '', /cannot be a name/],
      ['leads', 'id', '5', /duration such as 5m/],
      ['leads', '', '', /key/],
    ] as const) {
      for (const [label, value] of Object.entries({ Name, Key, Schedule })) await tab.field(label).fill(value);
      await refuses('Add to the draft', reason);
    }
    await tab.confirm('Cancel');

    await tab.button('Map fields').click();
    await tab.button('Take all').click();
    expect(await tab.row('After, in the hub', 'ada@example.com')).toEqual(['email', 'ada@example.com']);
    expect(await tab.dialog.locator('.sample').allInnerTexts()).toEqual(['Ada', 'ada@example.com']);
    await tab.field('Field 1').fill('FullName ');
    await refuses('Apply to the draft', /ends with a space/);
    await tab.field('Field 1').fill('FullName');
    await tab.confirm('Apply to the draft');
    expect(await tab.editorText()).toContain('map: { FullName: name, contact.EMail: email }');
    await tab.field('Hub file').press('Control+z');
    expect(await tab.editorText()).toBe(hubFile(hub));

    const expectation = {
      name: 'a name',
      from: 'in',
      record: { id: 1, name: 'Ada' },
      expect: { out: { name: 'Bea' } },
    };
    writeFileSync(join(hub.folder, 'hub.test.yaml'), JSON.stringify([expectation]));
    await tab.button('Test').click();
    expect((await tab.row('Tests', 'a name'))[1]).toMatch(/^fails.*Ada/);
    await tab.confirm('Close');

    await tab.button('Add a system').click();
    await tab.field('Address').fill(`${hub.c.url}/odata`);
    await tab.field("System's name").fill('erp');
    await tab.field('Auth').selectOption('bearer');
    await tab.field('Token').fill('s3cret');
    await tab.button('Add to the draft').click();
    await tab.sees('Set ERP_BEARER');
    await tab.confirm('Close');
    expect(await tab.editorText()).toMatch(/bearer: .?\$\{ERP_BEARER\}[^]*Products/);

    await tab.field('Hub file').press('Control+End');
    await tab.page.keyboard.type('hist');
    await tab.page.getByRole('option', { name: 'history' }).waitFor();
  });

  test('Replay sends the mended record, and every page shows what is true now', async () => {
    hub.a.add('contacts', { id: 'ada', name: 'Ada', email: 'ada@example.com' });
    await hub.deployText(hubFile(hub));
    const tab = await open('find?text=ada');
    await tab.sees('No entity has this key');
    await hub.sync();
    hub.b.before = ({ body }) => body.email === 'wrong' && { status: 422, body: { error: 'no address' } };
    hub.a.edit('contacts', 'ada', { email: 'wrong' });
    await hub.trySync();
    await tab.button('Search').click();
    await tab.follow('Contact ada');
    expect((await tab.row('Problems', 'no address')).at(-1)?.replace(/\s/g, '')).toBe('ReplayLinkDismiss');

    hub.a.edit('contacts', 'ada', { email: 'new@example.com' });
    await tab.button('Replay').click();
    await tab.sees(/Sync done.* 0 open problems/);
    await tab.page.getByRole('table', { name: 'Problems' }).waitFor({ state: 'detached' });
    expect(hub.b.writes.map(({ body }) => body.email)).toEqual(['ada@example.com', 'wrong', 'new@example.com']);

    await tab.follow('Verify');
    await tab.button('Verify now').click();
    await tab.sees('No differences');
    await hub.api('DELETE', '/relations/Contact?system=b&key=2001');
    await tab.follow('Audit');
    expect(await tab.row('Audit trail', 'a ada')).toContain('Contact a ada Ada from b');
    await tab.follow('a ada');
    expect(await tab.row('Delivery', 'out')).toContain('not linked');
    await tab.follow('Verify');
    await tab.sees('No differences');

    await tab.follow('Relations');
    await tab.button('Upload').click();
    const buffer = Buffer.from('a,b\nada,Ærø\n', 'latin1');
    await tab.field('CSV file').setInputFiles({ name: 'links.csv', mimeType: 'text/csv', buffer });
    await tab.field('Encoding').selectOption('windows-1252');
    await tab.confirm('Upload');
    await tab.row('Links', 'Ærø');
  });

  test('filters entities, shows what is held, undoes it, and takes answers on duplicates from the keyboard', async () => {
    for (const [id, name] of Object.entries({ 1: 'Ada', 2: 'Ada', 3: 'Bea', 4: 'Bea' }))
      hub.a.add('contacts', { id, name, email: `${id}@example.com` });
    const models = { Contact: { match: ['name'], properties: { name: 'string', email: 'string' } } };
    await hub.deploy({ models, endpoints: { in: endpoint('a', 'publish', { changeLimit: 2 }) } });
    await hub.sync();
    for (const id of '123') hub.a.edit('contacts', id, { email: null });
    const since = new Date().toISOString();
    await hub.trySync();

    const tab = await open('held');
    expect(await tab.row('Held at in', 'a 3')).toEqual(['a 3 Bea', 'email', '3@example.com', 'empty']);
    expect(await tab.page.getByText(/spokewise (resolve|sync)/).count()).toBe(0);
    await tab.button('Approve').click();
    await tab.confirm('Approve');
    await hub.sync();
    await tab.follow('Changes');
    await tab.button('Last hour').click();
    // Undo is offered once there is a filter.
    await tab.button('Undo…').click({ trial: true });
    await tab.field('Run').fill('none');
    await tab.page.keyboard.press('Enter');
    await tab.sees('No changes found');
    expect(await tab.page.locator(':focus').inputValue()).toBe('none');
    await tab.page.goto(`${product.url}/#/hubs/${hub.name}/changes?since=${since}`);
    await tab.button('Undo…').click();
    expect((await tab.row('To restore', 'a 3')).slice(1)).toEqual(['email', 'empty', '3@example.com']);
    await tab.confirm('Undo');
    await tab.sees('Sync done');

    await tab.follow('Entities');
    await tab.field('Whole value').fill('3@example.com');
    await tab.field('Property').selectOption('email');
    await tab.button('Filter').click();
    await tab.field('Remove the filter on email').waitFor();
    expect(await tab.row('Entities', 'a 3')).toEqual(['a 3', 'Bea', '3@example.com']);
    expect(await tab.page.locator('tbody tr').count()).toBe(1);

    await tab.follow('Duplicates');
    await tab.button('Find duplicates').click();
    for (const [count, key] of [
      ['1 of 2', '2'],
      ['1 of 1', 'n'],
    ]) {
      await tab.sees(count);
      await tab.button('Not the same').waitFor();
      await tab.page.keyboard.press(key);
    }
    await tab.sees('All are answered');
    expect((await hub.api('GET', '/models/Contact/entities')).entities).toHaveLength(3);
    await tab.button('Find duplicates').click();
    await tab.sees('No Contact seems to be there twice');
  });

  test('asks which entity a new record is, and takes the answer from one key', async () => {
    for (const id of '12') hub.a.add('contacts', { id, name: 'Ada', email: `${id}@example.com` });
    hub.b.add('contacts', { id: '7', name: 'Ada', email: '2@example.com' });
    const models = { Contact: { match: ['name'], properties: { name: 'string', email: 'string' } } };
    const endpoints = { a: endpoint('a', 'publish'), b: endpoint('b', 'publish', { after: 'a' }) };
    await hub.deploy({ models, endpoints });
    await hub.trySync();

    const tab = await open('duplicates');
    await tab.sees('A new record in b:');
    const answer = tab.page.getByRole('button', { name: 'Link to a 2' });
    await tab.page.keyboard.press((await answer.getAttribute('aria-keyshortcuts'))!);
    await tab.sees('b 7 is linked');
    await hub.sync();
    const { entities } = await hub.api('GET', '/models/Contact/entities?where=email%3D2@example.com');
    expect(entities).toMatchObject([
      {
        keys: [
          { system: 'a', key: '2' },
          { system: 'b', key: '7' },
        ],
      },
    ]);
  });

  test('follows a hidden sync, tells a spelling from a difference, and shows what a merge would lose', async () => {
    hub.a.add('contacts', { id: '1', name: 'Acme Ltd', email: 'post@acme.example' });
    hub.a.add('contacts', { id: '2', name: 'Bolt', email: 'post@bolt.example', phone: '2' });
    hub.b.add('contacts', { id: '7', name: 'ACME Limited', email: 'post@acme.example' });
    const properties = { name: { type: 'string', compare: 'company' }, email: 'string', phone: 'string' };
    const endpoints = { a: endpoint('a', 'publish'), b: endpoint('b', 'publish', { after: 'a' }) };
    await hub.deploy({ models: { Contact: { match: ['email'], properties } }, endpoints });
    const reading = gate();
    hub.a.before = () => reading.opened.then(() => undefined);
    const tab = await open('entities');
    await tab.sees('The hub has no Contact yet');
    await tab.button('Sync now').click();
    await tab.button('Hide').click();
    reading.open();

    await tab.follow(/a 1/);
    expect((await tab.row('Values in each system', 'Acme')).at(-1)).toMatch(/^ACME Limited\s+other spelling$/);
    await tab.button('Merge').click();
    await tab.field('Key of the other record').fill('2');
    expect((await tab.row('To merge', 'name')).at(-1)).toMatch(/^Bolt\s+loses$/);
    expect((await tab.row('To merge', 'phone')).at(-1)).toBe('2');
    await tab.confirm('Merge');
    expect((await tab.row('Timeline', 'merged'))[3]).toBe('with a key "2"');
    // The duplicate's problem has an Unmerge button too, further down.
    await tab.button('Unmerge').first().click();
    await tab.field('Record').selectOption('a 2');
    await tab.confirm('Unmerge');
    expect((await tab.row('Timeline', 'left, as Contact'))[3]).toBe('a key "2" left, as Contact a 2 Bolt');
  });

  test('names what a conflict refers to, and fits a narrow window', async () => {
    const models = {
      Company: { match: ['name'], properties: { name: 'string' } },
      Contact: { match: ['name'], properties: { name: 'string', employer: { references: 'Company' } } },
    };
    const companies = (system: string) => endpoint(system, 'both', { model: 'Company', path: '/companies' });
    for (const system of [hub.a, hub.b]) {
      for (const name of ['Acme', 'Bolt']) system.add('companies', { id: name.toLowerCase(), name });
      system.add('contacts', { id: 'ada', name: 'Ada', employer: 'acme' });
    }
    hub.b.edit('contacts', 'ada', { employer: 'bolt' });
    const first = { 'a-companies': companies('a'), 'b-companies': companies('b') };
    await hub.deploy({ models, endpoints: first });
    await hub.sync();
    await hub.deploy({ models, endpoints: { ...first, a: endpoint('a', 'both'), b: endpoint('b', 'both') } });
    await hub.trySync('a', 'b');
    expect((await hub.problem('conflict')).message).toMatch(/[ab] bolt \(Bolt\) in b/);

    const tab = await open('overview');
    await tab.follow('1 conflict');
    await tab.row('Problems', 'bolt Bolt');
    await fitsNarrowWindows(tab, 'td.text', 90);
    await tab.button('Keep b').click();
    await tab.confirm('Keep b');
    await tab.follow('Lost values');
    await tab.row('Lost values', 'ada Ada');
    expect((await tab.row('Lost values', 'Acme')).at(-1)).toMatch(/^[ab] acme Acme from a$/);

    await tab.follow('Build');
    await tab.field('Hub file').waitFor();
    await fitsNarrowWindows(tab, '.editor', 60);
  });
});

/** The element gets the whole width but for its margins, and the page does not scroll sideways. */
async function fitsNarrowWindows({ page }: Tab, selector: string, margins: number) {
  for (const width of [390, 600]) {
    await page.setViewportSize({ width, height: 800 });
    expect((await page.locator(selector).first().boundingBox())?.width).toBeGreaterThan(width - margins);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
  }
}

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}
