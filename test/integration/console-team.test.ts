import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeInBrowser, type Tab } from '../support/browser';
import { eventually, gate, hubFile, useConsole } from '../support/console';
import type { TestHub } from '../support/hub';
import { TOKEN } from '../support/product';

const METADATA = `<edmx:Edmx Version="4.0" xmlns:edmx="http://docs.oasis-open.org/odata/ns/edmx"><edmx:DataServices>
<Schema Namespace="S" xmlns="http://docs.oasis-open.org/odata/ns/edm">
<EntityType Name="Product"><Key><PropertyRef Name="Id"/></Key><Property Name="Id" Type="Edm.Int32"/><Property Name="Name" Type="Edm.String"/></EntityType>
<EntityContainer Name="C"><EntitySet Name="Products" EntityType="S.Product"/></EntityContainer>
</Schema></edmx:DataServices></edmx:Edmx>`;

const stored = (hub: TestHub) => hub.api('GET', '');

async function save(tab: Tab) {
  await tab.button('Save draft').click();
  await tab.sees('Saved as the draft');
}

describeInBrowser('the console, for a team that edits a hub', () => {
  const { product, consoleTest } = useConsole();
  let bobsToken: string;

  beforeAll(async () => {
    bobsToken = (await product.http('POST', '/v1/tokens', { name: 'bob', role: 'admin' })).body.token;
  });

  consoleTest('two editors lose nothing to each other', async (hub, open) => {
    await hub.deployText(hubFile(hub));
    const [ada, bob] = await Promise.all([open('build'), open('build', bobsToken)]);
    await Promise.all([ada.edit('# first', '# by Ada'), bob.edit('# second', '# by Bob')]);
    await save(ada);
    await bob.button('Save draft').click();
    await bob.sees(/changed meanwhile: a draft was saved by admin/);
    await eventually(() => bob.field('Their changes').innerText()).toContain('+# by Ada');
    await bob.button('Merge with my edits').click();
    await eventually(() => bob.page.getByText('changed meanwhile').count()).toBe(0);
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
    await eventually(() => ada.field('Changes since').innerText()).toContain('+# by Bob, later');
    const text = hubFile(hub).replace('# first', '# by Ada').replace('# second', '# by Bob, later');
    expect(await stored(hub)).toMatchObject({ version: 1, draft: { text, by: 'bob' } });
  });

  consoleTest('neither a save nor a rollback undoes what a colleague has deployed meanwhile', async (hub, open) => {
    await hub.deployText(hubFile(hub));
    const tab = await open('build', bobsToken);
    await tab.edit('# second', '# by Bob');
    await hub.deployText(hubFile(hub).replace('# first', '# by Ada\nhistory: 30d'));
    await tab.button('Save draft').click();
    await tab.sees(/changed meanwhile: version 2 was deployed by admin/);
    await eventually(() => tab.field('Their changes').innerText()).toContain('+# by Ada');
    expect(await stored(hub)).toMatchObject({ version: 2, draft: null });

    await tab.follow('Versions');
    await tab.button('Roll back to 1').click();
    await tab.dialog.getByText('history').waitFor();
    await hub.deployText(hubFile(hub).replace('# first', '# by Ada, later\nhistory: 30d'));
    await tab.row('Versions', '3 live');
    // A narrow window shows this label, which must not be that of the table around the dialog.
    await eventually(() => tab.dialog.locator('td').first().getAttribute('data-label')).toBe('setting');
    await tab.button('Roll back', tab.dialog).click();
    await tab.sees(/changed meanwhile: version 3 was deployed by admin/);
  });

  consoleTest('dropping links is refused if the hub has changed since the dialog opened', async (hub, open) => {
    hub.a.add('contacts', { name: 'Test' });
    hub.c.add('contacts', { id: 2001, name: 'Real' });
    await hub.deployText(hubFile(hub));
    await hub.sync();
    const moved = hubFile(hub).replace(`'${hub.b.url}'`, `'${hub.c.url}'`);
    await hub.deployText(moved);
    await hub.trySync();

    const tab = await open('held');
    await tab.button('Drop the links').click();
    await tab.dialog.waitFor();
    await eventually(() => tab.page.getByText(/--drop-links|--approve/).count()).toBe(0);
    await hub.api('PUT', '/draft', { text: moved.replace('# first', '# by Bob') });
    await tab.sees('has a draft');
    await tab.button('Drop the links', tab.dialog).click();
    await tab.sees(/changed meanwhile: a draft was saved/);
    await tab.confirm('Cancel');
    await tab.button('Drop the links').click();
    // The notice goes by itself, so it is watched for from the start.
    await Promise.all([tab.sees('The links are dropped'), tab.confirm('Drop the links')]);
    expect((await stored(hub)).draft.text).toContain('# by Bob');
  });

  consoleTest('edits outlast a sign-out and a rename, and a rollback leaves a note on the draft', async (hub, open) => {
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
    expect((await stored(hub)).draft).toMatchObject({ text: expect.stringContaining('# mine'), mistakes: [] });

    await tab.follow('Versions');
    await tab.button('Roll back to 1').click();
    await tab.sees('The hub has a draft');
    await tab.confirm('Roll back');
    await tab.follow('Build');
    await tab.button('Merge them into the draft').click();
    await save(tab);
    expect((await stored(hub)).draft).toMatchObject({ text: hubFile(hub).replace('# second', '# mine'), basedOn: 3 });
  });

  consoleTest('a deploy warns of its plan, and cannot be cancelled once it is under way', async (hub, open) => {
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
    await eventually(() => tab.button('Cancel').count()).toBe(0);
    await tab.confirm('Close');
    deploying.open();
    await tab.sees('Version 1 is live');
  });

  consoleTest('the forms refuse mistakes, use real fields, and can be undone in the editor', async (hub, open) => {
    hub.a.add('contacts', { FullName: 'Ada', contact: { EMail: 'ada@example.com' } });
    hub.c.before = ({ headers }) => (headers.authorization === 'Bearer s3cret' ? { raw: METADATA } : { status: 401 });
    await hub.deployText(hubFile(hub));
    // The router can hold up Back only between pages that it has opened itself.
    const tab = await open('versions');
    await tab.follow('Audit');
    await tab.row('Audit trail', 'Deploy');
    await tab.follow('Build');
    await tab.button('Add a system').click();
    await tab.field('Address').fill('half');
    await tab.page.keyboard.press('Escape');
    await tab.button('Keep editing').click();
    await tab.page.evaluate('history.back()');
    await tab.confirm('Discard');
    await tab.row('Audit trail', 'Deploy');
    await tab.follow('Build');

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
    // A browser closes a dialog by itself at a second Escape.
    await tab.field('Path').focus();
    for (let times = 0; times < 3; times++) await tab.page.keyboard.press('Escape');
    await tab.button('Keep editing').click();
    await eventually(() => tab.dialog.locator(':focus').inputValue()).toBe('/leads');
    await tab.page.evaluate('history.back()');
    await tab.button('Keep editing').click();
    await eventually(() => tab.field('Name').inputValue()).toBe('leads');
    await tab.confirm('Cancel');

    await tab.button('Map fields').click();
    await tab.button('Take all').waitFor();
    await tab.page.keyboard.press('Escape');
    await tab.dialog.waitFor({ state: 'detached' });
    await tab.button('Map fields').click();
    await tab.button('Take all').click();
    await tab.page.keyboard.press('Escape');
    await tab.button('Keep editing').click();
    await eventually(() => tab.row('After, in the hub', 'ada@example.com')).toEqual(['email', 'ada@example.com']);
    await eventually(() => tab.dialog.locator('.sample').allInnerTexts()).toEqual(['Ada', 'ada@example.com']);
    await tab.field('Field 1').fill('FullName ');
    await refuses('Apply to the draft', /ends with a space/);
    await tab.field('Field 1').fill('FullName');
    await tab.confirm('Apply to the draft');
    await eventually(() => tab.editorText()).toContain('map: { FullName: name, contact.EMail: email }');
    await tab.field('Hub file').press('Control+z');
    await eventually(() => tab.editorText()).toBe(hubFile(hub));

    const expectation = {
      name: 'a name',
      from: 'in',
      record: { id: 1, name: 'Ada' },
      expect: { out: { name: 'Bea' } },
    };
    writeFileSync(join(hub.folder, 'hub.test.yaml'), JSON.stringify([expectation]));
    await tab.button('Test').click();
    await eventually(async () => (await tab.row('Tests', 'a name'))[1]).toMatch(/^fails.*Ada/);
    await tab.confirm('Close');

    await tab.button('Add a system').click();
    await tab.field('Address').fill(`${hub.c.url}/odata`);
    await tab.field("System's name").fill('erp');
    await tab.field('Auth').selectOption('bearer');
    await tab.field('Token').fill('s3cret');
    await tab.button('Add to the draft').click();
    await tab.sees('Set ERP_BEARER');
    await tab.confirm('Close');
    await eventually(() => tab.editorText()).toMatch(/bearer: .?\$\{ERP_BEARER\}[^]*Products/);

    await tab.field('Hub file').press('Control+End');
    await tab.page.keyboard.type('hist');
    await tab.page.getByRole('option', { name: 'history' }).waitFor();
  });
});
