import { sqlConnector } from '../../../connectors/sql';
import type { Connection } from '../../../core/connector/connection';
import type { Result } from '../../../core/connector/failure';
import { textOf, toJson } from '../../../core/values/json';
import { readDate, readInstant } from '../../../core/values/time';
import type { JsonObject } from '../../../core/values/types';
import { stopTimeouts } from '../../support/timers';
import {
  change,
  creation,
  exact,
  failure,
  faultyLine,
  getOne,
  json,
  listAll,
  onEachDatabase,
  open,
  outcomes,
  shape,
  target,
  valueOf,
} from './shared-support';

const values = (count: number, row: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `(${row(index)})`).join();
const idsOf = (records: JsonObject[]) => records.map(({ id }) => textOf(id));

onEachDatabase((database) => {
  const { engine, query } = database;
  const connect = (overrides = {}, table = 't', url = database.url) =>
    open(sqlConnector, { url }, { table }, overrides);
  const clock = { sqlite: 'text', postgres: 'timestamp', mysql: 'datetime(6)' }[engine];
  const instant = engine === 'postgres' ? 'timestamptz' : 'timestamp(6)';
  const onServers = engine === 'sqlite' ? () => {} : test;

  onServers('reads, finds and writes rows as a user who is granted only some columns', async () => {
    await query('create table t (serial_no int default 0 primary key, id int, name text, salary int)');
    const url = new URL(database.url);
    const user = engine === 'postgres' ? 'narrow' : `narrow@'${url.hostname}'`;
    await query(`create user ${user}`);
    await query(`grant select (id, name), insert (id, name, salary), update (name) on t to ${user}`);
    Object.assign(url, { username: 'narrow', password: '' });
    const narrow = (fields: object, isExhaustive: boolean) =>
      connect({ shape: { ...shape('Row', { id: 'integer', ...fields }), isExhaustive } }, 't', url.href);

    const connection = await narrow({ name: 'string' }, true);
    expect(await outcomes(connection.create([creation({ id: 1, name: 'Ada' })]))).toEqual(['ok']);
    expect(await outcomes(connection.update([change(1, { name: 'Eve' })]))).toEqual(['ok']);
    const row = json({ id: 1, name: 'Eve' });
    expect(valueOf(await connection.find([{ field: 'name', value: 'eve' }]))).toMatchObject([{ record: row }]);
    expect((await getOne(connection, '1'))?.record).toEqual(row);
    expect(await listAll(connection)).toEqual([row]);
    expect(await listAll(await narrow({}, false))).toEqual([row]);
    await expect((await narrow({ salary: 'integer' }, true)).check()).rejects.toThrow('may not read the column salary');
  });

  test('keeps long numbers, days, times and JSON exact', async () => {
    const decimal = engine === 'sqlite' ? 'text' : 'decimal(40, 20)';
    await query(
      `create table t (id bigint primary key, amount ${decimal}, day date, at ${clock}, data json, flag boolean, ratio float)`,
    );
    const connection = await connect({ timezone: 'America/New_York', shape: shape('Row', { flag: 'boolean' }) });
    const amount = '12345678901234567890.12345678901234567891';
    const fields = {
      id: exact('8202522731445525543'),
      day: '2024-02-29',
      data: { n: exact(7), s: '\\"' },
      flag: true,
      ratio: exact('0.1'),
    };
    const write = creation({ ...fields, amount: exact(amount), at: '2024-03-31T06:30:00.123456Z' });
    const record = valueOf((await connection.create([write]))[0]).current!.record as JsonObject;
    expect(record).toMatchObject(fields);
    expect(textOf(record.amount)).toBe(amount);
    expect(readInstant(record.at, { timezone: 'America/New_York' })).toBe('2024-03-31T06:30:00.123456000Z');
    expect(await listAll(connection)).toEqual([record]);
    for (const key of ['8202522731445525542', '08202522731445525543', 'abc', '9'.repeat(30), '\0']) {
      expect(await getOne(connection, key)).toBeNull();
      expect(await outcomes(connection.delete([target(key)]))).toEqual(['gone']);
    }
  });

  test('quotes every name', async () => {
    await query(
      'create table "a.""b`?" (id integer primary key, "order" text, "x.y" text, "q""`?$1" text, "__proto__" text)',
    );
    const connection = await connect({}, 'a."b`?');
    const fields = { id: 1, order: "\\'); --", x: { y: 'dotted' }, 'q"`?$1': '?', ['__proto__']: 'p' };
    valueOf((await connection.create([creation(fields)]))[0]);
    valueOf((await connection.update([change(1, { 'x.y': 'changed' })]))[0]);
    expect(Object.values((await listAll(connection))[0])).toEqual([exact(1), "\\'); --", 'changed', '?', 'p']);
  });

  test('finds a table by its schema, and names what is missing', async () => {
    const schema = { sqlite: 'main', postgres: 'public', mysql: database.url.split('/').at(-1) }[engine];
    await expect((await connect()).check()).rejects.toMatchObject(failure('stopped', /no table t\b/));
    await query('create table t (id integer primary key, name text)');
    await query('insert into t values (1, null)');
    expect(await listAll(await connect({}, `${schema}.t`))).toEqual([json({ id: 1, name: null })]);
    const wrong = await connect({ shape: shape('Row', { Name: 'string' }) });
    await expect(listAll(wrong)).rejects.toMatchObject(failure('stopped', /no column Name; did you mean name/));

    const connection = await connect();
    expect((await connection.create([creation({ id: 2, phone: '1' })]))[0]).toMatchObject(failure('stopped', /phone/));
    await query('alter table t add column phone text');
    expect(await outcomes(connection.create([creation({ id: 2, phone: '1' })]))).toEqual(['ok']);
  });

  test('pages by a composite key, and resumes', async () => {
    await query('create table t (a varchar(9) not null, b bigint not null, primary key (a, b))');
    await query(`insert into t values ${values(2500, (n) => `'x/${n % 2}', ${8202522731445525000n + BigInt(n)}`)}`);
    const connection = await connect({ key: ['a', 'b'] });
    const all = await listAll(connection);
    expect([all.length, new Set(all.map(({ b }) => textOf(b))).size]).toEqual([2500, 2500]);
    const { value: first } = await connection.list({})[Symbol.asyncIterator]().next();
    expect(await listAll(connection, { resume: first.resume })).toEqual(all.slice(1000));
    expect(await listAll(connection, { checkpoint: first.checkpoint })).toEqual(all.slice(1000));
    expect(
      await outcomes(connection.delete([target('x%2F1/8202522731445525001'), target('x%2F0/8202522731445525001')])),
    ).toEqual(['ok', 'gone']);
  });

  test('loses no row where the key repeats or is null, and changes none of them', async () => {
    await query('create table t (id integer, n integer)');
    await query(`insert into t values ${values(2300, (n) => `${n < 3 ? 'null' : Math.floor(n / 1100)}, ${n}`)}`);
    const connection = await connect();
    expect((await listAll(connection)).map(({ n }) => Number(textOf(n))).sort((a, b) => a - b)).toEqual([
      ...Array(2300).keys(),
    ]);
    expect(await outcomes(connection.update([change(2, { n: 0 })]))).toEqual(['refused']);
    expect(await outcomes(connection.create([creation({ n: 1 })]))).toEqual(['refused']);
    expect(await query('select count(*), count(distinct n) from t')).toEqual([['2300', '2300']]);
  });

  test('tells keys apart by letter case and trailing space', async () => {
    await query('create table t (id varchar(9) primary key)');
    await query("insert into t values ('abc')");
    expect(await outcomes((await connect()).delete(['ABC', 'abc ', 'abc'].map(target)))).toEqual([
      'gone',
      'gone',
      'ok',
    ]);
  });

  test("an incremental read keeps ties and nulls, in the system's zone", async () => {
    await query(`create table t (id integer primary key, at ${clock})`);
    await query(`insert into t values ${values(1500, (n) => `${n}, '2024-05-01 06:00:00.000500'`)}`);
    await query("insert into t values (-1, null), (-2, '2024-05-01 05:59:59.999999'), (-3, '2020-01-01 00:00:00')");
    const connection = await connect({ modifiedAt: 'at', timezone: 'America/New_York' });
    const ids = idsOf(await listAll(connection, { since: '2024-05-01T10:00:00.000500000Z' }));
    expect([ids.length, ids[0]]).toEqual([1501, '-1']);
  });

  test('an incremental read covers the hour that the clocks repeat', async () => {
    await query(`create table t (id integer primary key, at ${clock})`);
    await query("insert into t values (1, '2024-11-03 01:10:00')");
    const connection = await connect({ modifiedAt: 'at', timezone: 'America/New_York' });
    expect(await listAll(connection, { since: '2024-11-03T05:50:00.000000000Z' })).toHaveLength(1);
  });

  test.each([
    ['unix', 'bigint', '1714557599', '1714557600'],
    ['unix-ms', 'bigint', '1714557599000', '1714557600001'],
    ['dd.MM.yyyy', 'text', "'30.04.2024'", "'02.05.2024'"],
    [undefined, 'text', "'2024-05-01T11:00:00+02:00'", "'2024-04-30T23:30:00-11:00'"],
  ])('an incremental read follows the format %s', async (format, type, older, newer) => {
    await query(`create table t (id integer primary key, at ${type})`);
    await query(`insert into t values (1, ${older}), (2, ${newer})`);
    const modifiedAtOf = ({ at }: JsonObject) => {
      try {
        return readInstant(at, { timezone: 'UTC', format });
      } catch {
        return undefined;
      }
    };
    const connection = await connect({ modifiedAt: 'at', modifiedAtOf });
    expect(idsOf(await listAll(connection, { since: '2024-05-01T10:00:00.000000000Z' }))).toEqual(['2']);
  });

  test('reaches into a JSON column', async () => {
    await query('create table t (id integer primary key, address json)');
    const connection = await connect({ shape: shape('Row', { 'address.city': 'string' }) });
    await connection.create([creation({ id: 1, address: { city: 'Oslo', zip: '0150' } }), creation({ id: 2 })]);
    await connection.update([change(1, { 'address.city': 'Bodø' }), change(2, { 'address.city': 'Bergen' })]);
    expect((await listAll(connection)).map(({ address }) => address)).toEqual([
      { city: 'Bodø', zip: '0150' },
      { city: 'Bergen' },
    ]);
    expect(valueOf(await connection.find([{ field: 'address.city', value: 'BODØ' }]))).toHaveLength(1);
  });

  const idsFound = async (connection: Required<Connection>, field: string, value: unknown) =>
    idsOf(valueOf(await connection.find([{ field, value: toJson(value) }])).map(({ record }) => record as JsonObject));

  test('looks for a whole JSON value a page at a time, and stops when it has plenty', async () => {
    await query('create table t (id integer primary key, data json)');
    await query(`insert into t values ${values(2500, (n) => `${n}, '${n < 2499 ? '[0]' : '{"b": 1.0, "a": [2]}'}'`)}`);
    const throttle = jest.fn(async () => {});
    const connection = await connect({ shape: shape('Row', { data: 'json' }), throttle });
    expect(await idsFound(connection, 'data', { a: [2], b: 1 })).toEqual(['2499']);
    const requests = throttle.mock.calls.length;
    expect(await idsFound(connection, 'data', [0])).toHaveLength(100);
    expect(throttle.mock.calls.length - requests).toBeLessThan(requests - 1);
  });

  test("one row's broken JSON hides no other from a look-up", async () => {
    await query('create table t (id integer primary key, address text)');
    await query(`insert into t values (1, ''), (2, '{"city": "Oslo", "main": true}')`);
    const connection = await connect({ shape: shape('Row', { 'address.city': 'string' }) });
    expect(await idsFound(connection, 'address.city', 'oslo')).toEqual(['2']);
    expect(await idsFound(connection, 'address.main', true)).toEqual(['2']);
    expect(await idsFound(connection, 'id', '9'.repeat(30))).toEqual([]);
  });

  test.each([clock, 'varchar(30)'])('finds a day and a time however a column of %s spells them', async (type) => {
    await query(`create table t (id integer primary key, at ${type})`);
    await query("insert into t values (1, '2024-05-01 23:30:00'), (2, '2024-05-02 00:00:00'), (3, null)");
    const as = (at: 'date' | 'datetime') => connect({ shape: shape('Row', { at }), timezone: 'America/New_York' });
    expect(await idsFound(await as('date'), 'at', '2024-05-01')).toEqual(['1']);
    expect(await idsFound(await as('date'), 'at', '9999-12-31')).toEqual([]);
    expect(await idsFound(await as('datetime'), 'at', '2024-05-02T03:30:00Z')).toEqual(['1']);
  });

  test('a row that breaks a rule fails alone', async () => {
    await query('create table t (id integer primary key, name varchar(3) not null check (length(name) < 4))');
    const writes = [
      { id: 1, name: 'a' },
      { id: 1, name: 'b' },
      { id: 2 },
      { id: 3, name: 'long' },
      { id: 'x', name: 'c' },
      { id: 4, name: 'd' },
    ];
    expect(await outcomes((await connect()).create(writes.map(creation)))).toEqual([
      'ok',
      ...Array(4).fill('refused'),
      'ok',
    ]);
  });

  test('a refusal names the column at fault', async () => {
    await query('create table parent (id integer primary key)');
    await query('insert into parent values (1)');
    await query(`create table t (id integer primary key, code varchar(3), units smallint, price decimal(4, 2), born date,
      label varchar(9) not null, email varchar(9), owner integer, buyer integer, score integer,
      constraint rule1 unique (email), constraint rule2 foreign key (owner) references parent (id),
      constraint rule3 foreign key (buyer) references parent (id), constraint rule4 check (score in (1, 2)))`);
    const connection = await connect();
    const sound = { code: 'a', units: 1, price: 1, born: '2024-01-01', label: 'a', owner: 1, buyer: 1, score: 1 };
    await connection.create([creation({ ...sound, id: 1, email: 'taken' }), creation({ ...sound, id: 2 })]);
    const ofAll = { label: null, email: 'taken', owner: 7, score: 3 };
    const faults = engine === 'sqlite' ? ofAll : { ...ofAll, code: 'long', units: 99_999, price: 100, born: 'soon' };
    const named = ([result]: Result<unknown>[]) => {
      expect(result).toMatchObject({ failure: { kind: 'refused' } });
      const message = result.ok ? '' : result.failure.message;
      return [...Object.keys(sound), 'email'].filter((name) => new RegExp(`\\b${name}\\b`).test(message));
    };
    for (const [name, value] of Object.entries(faults)) {
      expect(named(await connection.create([creation({ ...sound, id: 3, [name]: value })]))).toEqual([name]);
      expect(named(await connection.update([change(2, { buyer: 1, [name]: value })]))).toEqual([name]);
    }
    for (const id of [1, 'x']) {
      expect((await connection.create([creation({ ...sound, id })]))[0]).toMatchObject(failure('refused', /\bid\b/));
    }
    expect(await query('select count(*) from t')).toEqual([['2']]);
  });

  test('a part of a key may be empty text', async () => {
    await query(
      'create table t (item varchar(9) not null, variant varchar(9) not null, n integer, primary key (item, variant))',
    );
    const connection = await connect({ key: ['item', 'variant'] });
    const writes = ['', 'red'].map((variant) => creation({ item: 'chair', variant, n: 1 }));
    expect(await outcomes(connection.create(writes))).toEqual(['ok', 'ok']);
    expect(await outcomes(connection.update([change('chair/', { n: 2 })]))).toEqual(['ok']);
    expect(await query('select variant, n from t order by variant')).toEqual([
      ['', '2'],
      ['red', '1'],
    ]);
  });

  onServers('a 32-bit float keeps the digits that it has, and can be found by them', async () => {
    await query(`create table t (id ${engine === 'mysql' ? 'float' : 'real'} primary key)`);
    const numbers = [
      '-0.3',
      '0.1',
      '12345.75',
      '1234567',
      ...Array.from({ length: 20 }, (_, n) => String(2000001 + n)),
    ];
    await query(`insert into t values ${values(numbers.length, (n) => numbers[n])}`);
    const connection = await connect();
    expect(idsOf(await listAll(connection)).map(Number)).toEqual(numbers.map(Number));
    expect(await outcomes(connection.delete(numbers.slice(0, 4).map((text) => target(text))))).toEqual(
      Array(4).fill('ok'),
    );
  });

  onServers("a day that is kept as an instant is the system's day", async () => {
    await query(`create table t (id integer primary key, at ${instant})`);
    const timezone = 'Europe/Oslo';
    const instants = await connect();
    await instants.create([
      creation({ id: 1, at: '2024-04-30T22:00:00Z' }),
      creation({ id: 2, at: '2024-05-01T00:00:00Z' }),
    ]);
    const days = await connect({ shape: shape('Row', { at: 'date' }), timezone });
    await days.create([creation({ id: 3, at: '2024-05-01' })]);
    expect((await listAll(days)).map(({ at }) => readDate(at, { timezone }))).toEqual(Array(3).fill('2024-05-01'));
    expect((await idsFound(days, 'at', '2024-05-01')).sort()).toEqual(['1', '2', '3']);
    expect((await getOne(instants, 3))!.record).toMatchObject({ at: '2024-04-30T22:00:00Z' });
  });

  onServers("keeps instants apart in the hour that the server's clock repeats", async () => {
    await query(`create table t (at ${instant} primary key, n integer, seen ${instant})`);
    const times = Array.from({ length: 60 }, (_, n) =>
      new Date(Date.parse('2024-04-06T12:30:00Z') + n * 180_000).toISOString().replace('.000', ''),
    );
    const connection = await connect({ key: ['at'] });
    const done = times.map(() => 'ok');
    expect(await outcomes(connection.create(times.map((at, n) => creation({ at, n }))))).toEqual(done);
    expect(await outcomes(connection.update(times.map((at) => change(at, { seen: at }))))).toEqual(done);
    const rows = times.map((at, n) => json({ at, n, seen: at }));
    expect(await listAll(connection)).toEqual(rows);
    expect((await connection.get(times.map(target))).map((result) => valueOf(result)?.record)).toEqual(rows);
  });

  onServers("keeps instants whatever the server's zone", async () => {
    await query(`create table t (id integer primary key, at ${instant})`);
    const connection = await connect({ modifiedAt: 'at', timezone: 'Asia/Tokyo' });
    await connection.create([
      creation({ id: 1, at: '2024-05-01T10:00:00.000001Z' }),
      creation({ id: 2, at: '2024-05-01T10:00:00.000002Z' }),
    ]);
    expect(await listAll(connection, { since: '2024-05-01T10:00:00.000002000Z' })).toEqual([
      json({ id: 2, at: '2024-05-01T10:00:00.000002Z' }),
    ]);
  });

  if (engine === 'postgres') {
    test('finds text in a database whose encoding is not UTF-8', async () => {
      await query("create database latin encoding 'LATIN1' template template0");
      database.url = database.url.replace(/\w+$/, 'latin');
      await query('create table t (id integer primary key, name text)');
      const connection = await connect();
      await connection.create([creation({ id: 1, name: 'Ada' }), creation({ id: 2, name: 'Åse' })]);
      expect(await query('select length(name) from t')).toEqual([['3'], ['3']]);
      expect([await idsFound(connection, 'name', 'ADA'), await idsFound(connection, 'name', 'åSE')]).toEqual([
        ['1'],
        ['2'],
      ]);
    });

    test("reads and writes PostgreSQL's own types", async () => {
      await query(
        'create table t (id uuid primary key default gen_random_uuid(), tags text[], code char(4), bytes bytea, price money)',
      );
      const connection = await connect();
      const fields = { tags: ['a,"b', null], code: 'ab', bytes: 'AAEC', price: exact('1.50') };
      const record = valueOf((await connection.create([creation(fields)]))[0]).current!.record as JsonObject;
      expect(record).toMatchObject(fields);
      expect(
        (await connection.get([target('no uuid'), target(textOf(record.id))])).map((result) => valueOf(result)?.record),
      ).toEqual([undefined, record]);
    });
  }

  if (engine === 'mysql') {
    test("pages by a TIMESTAMP through the hour that the server's clock repeats", async () => {
      await query('create table t (at timestamp primary key)');
      await query(`set statement time_zone = '+00:00' for
        insert into t select '2024-04-06 12:30:00' + interval seq * 2 second from seq_1_to_5000`);
      const times = (await listAll(await connect({ key: ['at'] }))).map(({ at }) => at);
      expect([times.length, new Set(times).size]).toEqual([5000, 5000]);
    });

    test("a write in that hour leaves the table's own times in the server's zone", async () => {
      await query('create table t (id integer primary key, at timestamp, made datetime default now())');
      const instants = ['2024-04-06T13:30:00Z', '2024-04-06T14:30:00Z', '2024-07-01T00:00:00Z'];
      const connection = await connect();
      (await connection.create(instants.map((at, id) => creation({ id, at })))).map(valueOf);
      expect((await listAll(connection)).map(({ at }) => at)).toEqual(instants);
      for (const [id, at] of instants.entries()) expect(await idsFound(connection, 'at', at)).toEqual([String(id)]);
      expect(await query('select count(*) from t where made > now() - interval 11 hour')).toEqual([['3']]);
    });

    test('never sends in the clear where the address asks for TLS', async () => {
      const check = async (parameter: string) => (await connect({}, 't', `${database.url}?${parameter}`)).check();
      for (const parameter of ['ssl-mode=REQUIRED', 'sslmode=require', 'useSSL=true', 'tls=true'])
        await expect(check(parameter)).rejects.toMatchObject(failure('stopped', /ssl=true/));
      await expect(check('ssl=true')).rejects.toMatchObject(failure('stopped', /does not support secure/));
    });
  }

  for (const fault of ['cut', 'hold'] as const) {
    onServers(`a commit whose answer is lost (${fault}) is unknown, and a read is tried again`, async () => {
      await query('create table t (id integer primary key)');
      const line = await faultyLine(database.url, /commit\b|offset/, fault);
      // Only an answer that is held has to run into the time limit.
      stopTimeouts();
      line.onHold = () => jest.advanceTimersByTime(31_000);
      const connection = await connect({ timeoutMs: 30_000 }, 't', line.url);
      await connection.check();
      line.armed = true;
      expect(await outcomes(connection.create([creation({ id: 1 }), creation({ id: 2 })]))).toEqual([
        'unknown',
        'retry',
      ]);
      await expect(listAll(connection)).rejects.toMatchObject(failure('retry', /./));
      line.armed = false;
      expect(idsOf(await listAll(connection))).toEqual(['1']);
    });
  }

  onServers('an unknown user stops the endpoint, and the password is not shown', async () => {
    const connection = await connect({}, 't', database.url.replace(/\/\/\w+@/, '//s3cret:s3cret@'));
    await expect(connection.check()).rejects.toMatchObject(failure('stopped', /^(?!.*s3cret).*\*\*\*/));
  });
});
