import { describeInBrowser, type Tab } from '../support/browser';
import { eventually, gate, hubFile, useConsole } from '../support/console';
import { endpoint } from '../support/hub';

describeInBrowser("the console's pages on a hub's data", () => {
  const { product, consoleTest } = useConsole();

  consoleTest('Replay sends the mended record, and every page shows what is true now', async (hub, open) => {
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
    await eventually(async () => (await tab.row('Problems', 'no address')).at(-1)?.replace(/\s/g, '')).toBe(
      'ReplayLinkDismiss',
    );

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
    await eventually(() => tab.row('Audit trail', 'a ada')).toContain('Contact a ada Ada from b');
    await tab.follow('a ada');
    await eventually(() => tab.row('Delivery', 'out')).toContain('not linked');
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

  consoleTest('shows what is held, undoes it, filters entities, and answers duplicates by key', async (hub, open) => {
    for (const [id, name] of Object.entries({ 1: 'Ada', 2: 'Ada', 3: 'Bea', 4: 'Bea' }))
      hub.a.add('contacts', { id, name, email: `${id}@example.com` });
    const models = { Contact: { match: ['name'], properties: { name: 'string', email: 'string' } } };
    await hub.deploy({ models, endpoints: { in: endpoint('a', 'publish', { changeLimit: 2 }) } });
    await hub.sync();
    for (const id of '123') hub.a.edit('contacts', id, { email: null });
    const since = new Date().toISOString();
    await hub.trySync();

    const tab = await open('held');
    await eventually(() => tab.row('Held at in', 'a 3')).toEqual(['a 3 Bea', 'email', '3@example.com', 'empty']);
    await eventually(() => tab.page.getByText(/spokewise (resolve|sync)/).count()).toBe(0);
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
    await eventually(() => tab.page.locator(':focus').inputValue()).toBe('none');
    await tab.page.goto(`${product.url}/#/hubs/${hub.name}/changes?since=${since}`);
    await tab.row('Changes', 'a 3');
    await tab.button('Undo…').click();
    await eventually(async () => (await tab.row('To restore', 'a 3')).slice(1)).toEqual([
      'email',
      'empty',
      '3@example.com',
    ]);
    await tab.confirm('Undo');
    await tab.sees('Sync done');

    await tab.follow('Entities');
    await tab.field('Whole value').fill('3@example.com');
    await tab.field('Property').selectOption('email');
    await tab.button('Filter').click();
    await tab.field('Remove the filter on email').waitFor();
    await eventually(() => tab.row('Entities', 'a 3')).toEqual(['a 3', 'Bea', '3@example.com']);
    await eventually(() => tab.page.locator('tbody tr').count()).toBe(1);

    await tab.follow('Duplicates');
    await tab.button('Find duplicates').click();
    for (const [count, key] of [
      ['1 of 2', '2'],
      ['1 of 1', 'n'],
    ]) {
      await tab.sees(count);
      await tab.button('Not the same').click({ trial: true });
      await tab.page.keyboard.press(key);
    }
    await tab.sees('All are answered');
    expect((await hub.api('GET', '/models/Contact/entities')).entities).toHaveLength(3);
    await tab.button('Find duplicates').click();
    await tab.sees('No Contact seems to be there twice');
  });

  consoleTest('asks which entity a new record is, and takes the answer from one key', async (hub, open) => {
    const acme = { name: 'Acme Ltd.', phone: '020 7946 0018', city: 'London' };
    for (const id of '12') hub.a.add('contacts', { ...acme, id, email: `${id}@example.com` });
    hub.b.add('contacts', {
      ...acme,
      id: '7',
      name: 'ACME Limited',
      phone: '0044 20 7946 0018',
      email: '2@example.com',
    });
    const properties = {
      name: { type: 'string', compare: 'company' },
      phone: { type: 'string', compare: 'phone' },
      email: { type: 'string', compare: 'email' },
      city: 'string',
    };
    const systems = { a: { country: 'GB' }, b: { country: 'DE' } };
    const endpoints = { a: endpoint('a', 'publish'), b: endpoint('b', 'publish', { after: 'a' }) };
    await hub.deploy({ systems, models: { Contact: { match: ['name'], properties } }, endpoints });
    await hub.trySync();

    const tab = await open('duplicates');
    await tab.sees('A new record in b:');
    await eventually(() => tab.page.getByRole('rowheader').allInnerTexts()).toEqual([
      'name other spelling',
      'phone other spelling',
      'email differs',
      'city',
    ]);
    const answer = tab.page.getByRole('button', { name: 'Link to a 2' });
    const key = await answer.getAttribute('aria-keyshortcuts');
    // The notice goes by itself, so it is watched for from the start.
    await Promise.all([tab.sees('b 7 is linked'), tab.page.keyboard.press(key!)]);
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

  consoleTest('follows a hidden sync, marks other spellings, and shows what a merge would lose', async (hub, open) => {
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
    await eventually(async () => (await tab.row('Values in each system', 'Acme')).at(-1)).toMatch(
      /^ACME Limited\s+other spelling$/,
    );
    await tab.button('Merge').click();
    await tab.field('Key of the other record').fill('2');
    await eventually(async () => (await tab.row('To merge', 'name')).at(-1)).toMatch(/^Bolt\s+loses$/);
    await eventually(async () => (await tab.row('To merge', 'phone')).at(-1)).toBe('2');
    await tab.confirm('Merge');
    await eventually(async () => (await tab.row('Timeline', 'merged'))[3]).toBe('with a key "2"');
    // The duplicate's problem has an Unmerge button too, further down.
    await tab.button('Unmerge').first().click();
    await tab.field('Record').selectOption('a 2');
    await tab.confirm('Unmerge');
    await eventually(async () => (await tab.row('Timeline', 'left, as Contact'))[3]).toBe(
      'a key "2" left, as Contact a 2 Bolt',
    );
  });

  consoleTest('names and filters by what is referred to, and fits a narrow window', async (hub, open) => {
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
    await eventually(async () => (await tab.row('Lost values', 'Acme')).at(-1)).toMatch(/^[ab] acme Acme from a$/);

    // An error goes once the filter is mended, and once a filter is removed.
    await tab.page.goto(`${product.url}/#/hubs/${hub.name}/entities?model=Contact`);
    await tab.field('Property').selectOption('employer');
    const filterBy = async (key: string) => {
      await tab.field('Key of the Company').fill(key);
      await tab.button('Filter').click();
    };
    const notice = tab.page.getByText('No Company has the key "nobody"');
    const remove = tab.field('Remove the filter on employer');
    await filterBy('nobody');
    await notice.waitFor();
    await filterBy('bolt');
    await remove.waitFor();
    await notice.waitFor({ state: 'detached' });
    await filterBy('nobody');
    await notice.waitFor();
    await remove.click();
    await notice.waitFor({ state: 'detached' });

    await tab.follow('Build');
    await tab.field('Hub file').waitFor();
    await fitsNarrowWindows(tab, '.editor', 60);
  });
});

/** The element gets the whole width but for its margins, and the page does not scroll sideways. */
async function fitsNarrowWindows({ page }: Tab, selector: string, margins: number) {
  for (const width of [390, 600]) {
    await page.setViewportSize({ width, height: 800 });
    const element = page.locator(selector).first();
    await eventually(async () => (await element.boundingBox())?.width).toBeGreaterThan(width - margins);
    await eventually(() => page.evaluate('document.documentElement.scrollWidth')).toBe(width);
  }
}
