import { appendFileSync, utimesSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { filesConnector } from '../../../../connectors/files';
import { fetchFiles } from '../../../../connectors/files/fetch-files';
import { Spool } from '../../../../connectors/files/spool';
import { claimDataDir } from '../../../../workers/servers/data-dir';
import { connectionContext } from '../../../support/connection-context';
import { stops, useFolder } from './folder';

const folder = useFolder();
const csv = (...rows: string[]) => ['id,name', ...rows].join('\n');

describe('a glob', () => {
  test("gives each key once, with a later file's fields over an earlier one's", async () => {
    folder.save('3.jsonl', '{"id":"a","name":"new","home":{"zip":"2"}}');
    folder.save('2.jsonl', '{"id":"a","phone":null}');
    folder.save(
      '1.jsonl',
      '{"id":"a","name":"old","phone":"1","vip":true,"home":{"zip":"1","city":"Oslo"}}\n{"id":"b"}',
    );
    expect((await folder.read({ path: '*.jsonl' })).records).toEqual([
      { id: 'b' },
      { id: 'a', name: 'new', phone: null, vip: true, home: { zip: '2', city: 'Oslo' } },
    ]);
    expect((await folder.read({ path: '*.jsonl', pick: 'newest' })).sources).toMatchObject([
      { place: '3.jsonl, line 1' },
    ]);
  });

  test.each([
    ['*', ['a (1).csv', 'b.csv']],
    ['a (?).csv', ['a (1).csv']],
    ['{b,z}.csv', ['b.csv']],
    ['*/*.csv', ['x/c.csv']],
    ['**/*.csv', ['a (1).csv', 'b.csv', 'x/c.csv', 'x/y/d.csv']],
  ])('%s passes over hidden and unfinished files', async (path, expected) => {
    const names = ['a (1).csv', 'b.csv', 'x/c.csv', 'x/y/d.csv', '.e.csv', '~$f.csv', 'g.csv.part', '.spokewise/h.csv'];
    for (const name of names) folder.save(name, csv(`${name},n`));
    symlinkSync(folder.path(), folder.path('x/loop'));
    const { records, incomplete } = await folder.read({ path, format: 'csv' });
    expect([records, incomplete]).toEqual([expected.map((id) => ({ id, name: 'n' })), false]);
  });

  test('that finds nothing, or an empty file, is incomplete', async () => {
    expect(await folder.read({ path: 'in/*.csv' })).toMatchObject({ records: [], incomplete: true });
    folder.save('in/1.csv', csv('1,a'));
    folder.save('in/2.csv', '');
    expect(await folder.read({ path: 'in/*.csv' })).toMatchObject({ records: [{ id: '1' }], incomplete: true });
  });
});

test('a missing file or root stops the read', async () => {
  await expect(folder.read({ path: 'in.csv' })).rejects.toMatchObject(stops(/in\.csv.*no such file/));
  await expect(folder.read({ path: '*.csv' }, { settings: { root: 'typo' } })).rejects.toMatchObject(stops(/typo/));
});

test('maxAge wants one fresh file', async () => {
  await expect(folder.read({ path: '*.csv', maxAge: '2h' })).rejects.toMatchObject(stops(/maxAge.*none matches/));
  folder.save('in.csv', csv('1,a'));
  await expect(folder.read({ path: '*.csv', maxAge: '5m' })).rejects.toMatchObject(stops(/maxAge \(5m\)/));
  expect((await folder.read({ path: '*.csv', maxAge: '2h', settle: '30m' })).records).toHaveLength(1);
});

test('a growing file is left for the next run', async () => {
  folder.save('1.csv', csv('1,a'));
  writeFileSync(folder.path('2.csv'), csv('2,b'));
  const upload = setInterval(() => appendFileSync(folder.path('2.csv'), 'b'), 5);
  try {
    expect(await folder.read({ path: '*.csv' })).toMatchObject({
      sources: [{ record: { id: '1' }, isProvisional: true }],
      incomplete: true,
    });
    expect(await folder.read({ path: '*.csv', pick: 'newest' })).toMatchObject({ records: [], incomplete: true });
  } finally {
    clearInterval(upload);
  }
  expect(await folder.read({ path: '*.csv', settle: '50ms' })).toMatchObject({ records: [{}, {}], incomplete: false });
});

test('a growing file on a share whose clock is behind is left too', async () => {
  const append = () => {
    const then = new Date(Date.now() - 20_000);
    appendFileSync(folder.path('in.csv'), csv('1,a'));
    utimesSync(folder.path('in.csv'), then, then);
  };
  append();
  const upload = setInterval(append, 400);
  const read = await folder.read({ path: 'in.csv' }).finally(() => clearInterval(upload));
  expect(read).toMatchObject({ records: [], incomplete: true });
});

test('a file that changes while it is read is tried again', async () => {
  folder.save('in.csv', csv('1,a'));
  const spool = await Spool.open();
  const add = spool.add.bind(spool);
  spool.add = (chunks) => add(chunks).finally(() => appendFileSync(folder.path('in.csv'), 'more'));
  const context = connectionContext({ settings: { root: folder.path() }, resource: { path: 'in.csv' } });
  await expect(fetchFiles(context, spool)).rejects.toMatchObject({ failure: { kind: 'retry' } });
  await spool.close();
});

describe('local paths', () => {
  beforeEach(() => {
    folder.save('../root-2/private.csv', csv('1,a'));
    symlinkSync(folder.path('../root-2/private.csv'), folder.path('link.csv'));
    symlinkSync(folder.path('../root-2'), folder.path('door'));
  });

  test.each(['../root-2/private.csv', 'link.csv', 'door/private.csv', '*.csv', 'door/*.csv'])(
    '%s is not read',
    (path) => expect(folder.read({ path })).rejects.toMatchObject(stops(/outside the system's root/)),
  );

  test.each(['../root-2/new.csv', 'link.csv', 'door/new/{batch}.csv'])('%s is not written', async (path) => {
    await expect(folder.write({ path }, [])).rejects.toMatchObject(stops(/outside the system's root/));
    expect(readdirSync(folder.path('door/'))).toEqual(['private.csv']);
  });

  test('the root itself must be inside filesRoot', async () => {
    const settings = { root: 'root/door' };
    expect((await folder.read({ path: 'private.csv' }, { settings })).records).toHaveLength(1);
    const confined = folder.read({ path: 'private.csv' }, { settings, filesRoot: folder.path() });
    await expect(confined).rejects.toMatchObject(stops(/SPOKEWISE_FILES_ROOT/));
  });

  test("the hub's own state is never read", async () => {
    folder.save('.spokewise/state.json', '[]');
    await expect(folder.read({ path: '.spokewise/*.json' })).rejects.toMatchObject(stops(/own state/));
    const data = await claimDataDir(folder.path('data'));
    folder.save('data/state.json', '[{"id":"secret"}]');
    expect((await folder.read({ path: '**/*.json' })).records).toEqual([]);
    data.release();
  });
});

describe('mistakes in a hub file', () => {
  test.each([
    [{ path: 'out-*.csv' }, false, ['path']],
    [{ path: 'out-{batch}.csv' }, true, ['path']],
    [{ path: 'in.dat' }, true, ['path']],
    [{ path: 'in.json', delimiter: ';', sheet: 'A' }, true, ['delimiter', 'sheet']],
    [{ path: 'out.csv', maxAge: '1h' }, false, ['maxAge']],
    [{ path: 'out-{batch}.CSV', decimal: ',' }, false, []],
  ])('%j, reading: %s', (resource, reads, options) => {
    const mistakes = filesConnector.mistakes!(filesConnector.resource.parse(resource), { reads, writes: !reads });
    expect(mistakes.map(({ path }) => path[0])).toEqual(options);
  });

  test.each([
    [{ root: 'sftp://user@host/in', password: 'x' }, /hostKey/],
    [{ root: './in', password: 'x' }, /password does not apply/],
    [{ root: 'https://host/in' }, /not https/],
  ])('%j', (settings, message) => {
    expect(filesConnector.settings.safeParse(settings).error?.message).toMatch(message);
  });
});
