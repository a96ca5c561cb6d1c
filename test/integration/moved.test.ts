import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { endpoint, useProduct } from '../support/hub';
import { inspect } from '../support/inspections';
import { Sqlite } from '../support/sqlite';

const { hubTest } = useProduct();

hubTest('a plan foretells a moved target, and --drop-links starts afresh there', async (hub) => {
  const endpoints = { 'from-a': endpoint('a', 'publish'), 'to-b': endpoint('b', 'subscribe') };
  hub.a.add('contacts', { id: 1, name: 'Test' });
  await hub.deploy({ endpoints });
  await hub.sync();
  hub.c.add('contacts', { id: 2001, name: 'Real' });
  const moved = { endpoints, systems: { b: { baseUrl: hub.c.url } } };
  expect((await inspect(hub, 'plans', { text: hub.text(moved) })).newProblems).toMatchObject([{ kind: 'held' }]);

  const file = join(hub.folder, 'moved.yaml');
  writeFileSync(file, JSON.stringify({ ...JSON.parse(hub.text(moved)), environments: { prod: {} } }));
  expect(await hub.cli('deploy', file, '--env', 'prod')).toMatchObject({ status: 0 });
  await hub.trySync();
  const problem = await hub.problem('held');
  expect(problem).toMatchObject({ isMoved: true, message: expect.stringContaining('key "2001" is another record') });
  const advised = /spokewise deploy FILE (.*)/.exec(problem.message)![1].split(' ');
  expect(await hub.cli('deploy', file, ...advised)).toMatchObject({ status: 0 });
  await hub.sync();
  expect(hub.c.column('contacts', 'name')).toEqual(['Real', 'Test']);
});

hubTest('a file and a table that lead to other records are held until they are approved', async (hub) => {
  for (const name of ['test', 'real']) {
    hub.write(`${name}.csv`, `id,name\n1,${name}\n`);
    const database = new Sqlite(join(hub.folder, 'disk', `${name}.db`));
    database.exec(
      `create table people (id integer primary key, name text); insert into people values (1, 'a ${name}')`,
    );
    database.close();
  }
  const parts = (name: string) => ({
    models: { Contact: { properties: { name: 'string' } } },
    systems: { db: { connector: 'sql', url: `sqlite:./disk/${name}.db` } },
    endpoints: {
      file: endpoint('disk', 'publish', { path: `${name}.csv` }),
      table: { system: 'db', type: 'publish', model: 'Contact', key: 'id', resource: { table: 'people' } },
      'to-b': endpoint('b', 'subscribe'),
    },
  });
  await hub.deploy(parts('test'));
  await hub.sync();
  await hub.deploy(parts('real'));
  await hub.trySync();
  expect((await hub.problems()).map(({ kind, endpoint }) => `${kind} ${endpoint}`)).toEqual([
    'held file',
    'held table',
  ]);
  expect(hub.b.column('contacts', 'name')).toEqual(['a test', 'test']);
  await hub.api('POST', '/resolutions', { kind: 'held', approve: true });
  await hub.sync();
  expect(hub.b.column('contacts', 'name')).toEqual(['a real', 'real']);
});

hubTest('a target that takes only writes gets its records, and check says that it cannot be seen', async (hub) => {
  for (const name of ['Ada', 'Bea', 'Cy']) hub.a.add('contacts', { name });
  hub.b.before = ({ method }) => method === 'GET' && { status: 405 };
  await hub.deployOneWay();
  expect((await hub.sync())['to-b'].created).toBe(3);
  expect(await hub.cli('check', hub.name)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/cannot look into these targets.*\n {2}to-b: .*405/),
  });
});
