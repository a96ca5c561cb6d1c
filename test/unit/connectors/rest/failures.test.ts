import { gzipSync } from 'node:zlib';
import { HANG_UP } from '../../../support/rest-system';
import { stopTimeouts } from '../../../support/timers';
import { failure, open, startSystem } from './setup';

test.each([
  // status, list, get, create, update and delete
  [400, 'stopped', 'refused', 'refused', 'refused'],
  [401, 'stopped', 'stopped', 'stopped', 'stopped'],
  [403, 'stopped', 'forbidden', 'forbidden', 'forbidden'],
  [404, 'stopped', null, 'gone', 'gone'],
  [408, 'retry', 'retry', 'unknown', 'unknown'],
  [410, 'stopped', null, 'gone', 'gone'],
  [429, 'retry', 'retry', 'retry', 'retry'],
  [500, 'retry', 'retry', 'unknown', 'unknown'],
  [503, 'retry', 'retry', 'retry', 'retry'],
])('status %i is sorted by the kind of call', async (status, list, get, create, change) => {
  const system = await startSystem();
  system.before = () => ({ status, body: { error: 'because' } });
  const things = await open(system);
  expect(await things.listFailure()).toEqual(failure(list, 'because'));
  expect(await things.get(1)).toEqual(get && failure(get, 'because'));
  expect(await things.create()).toEqual(failure(create, `POST /things answered ${status}.*because`));
  expect(await things.update(1, {})).toEqual(failure(change));
  expect(await things.delete(1)).toEqual(failure(change));
  expect(system.requests).toHaveLength(5);
});

test('Retry-After is read as seconds, or as a date by the clock of the system', async () => {
  const system = await startSystem();
  const things = await open(system);
  system.before = () => ({ status: 429, headers: { 'retry-after': '6' } });
  expect((await things.create()).retryAfterMs).toBe(6000);
  const headers = { date: 'Wed, 01 May 2024 10:00:00 GMT', 'retry-after': 'Wed, 01 May 2024 10:00:09 GMT' };
  system.before = () => ({ status: 503, headers });
  expect((await things.listFailure()).retryAfterMs).toBe(9000);
});

test.each([
  ['dropped connection', () => HANG_UP, 'no answer: the connection was dropped'],
  ['time-out', () => new Promise<void>(() => jest.advanceTimersByTime(300)), 'no answer: timed out after 300 ms'],
])('a %s leaves a write unknown and a read to be retried', async (_, hook, cause) => {
  stopTimeouts();
  const system = await startSystem();
  system.after = hook;
  const things = await open(system, {}, {}, { timeoutMs: 300 });
  expect(await things.create({ name: 'Ada' })).toEqual(failure('unknown', cause));
  expect(await things.get(1)).toEqual(failure('retry'));
  expect(system.all('things')).toHaveLength(1);
});

test('a write that never left is retried, and a TLS fault stops the endpoint', async () => {
  const system = await startSystem();
  const overTls = await open(system, {}, { baseUrl: system.url.replace('http', 'https') });
  expect(await overTls.create()).toEqual(failure('stopped', 'TLS'));
  const things = await open(system);
  await system.close();
  expect(await things.create()).toEqual(failure('retry', 'ECONNREFUSED'));
});

test('sockets are used again, but not after they have been idle', async () => {
  stopTimeouts();
  const system = await startSystem();
  const things = await open(system);
  for (let count = 0; count < 10; count++) await things.create();
  const busy = system.connections;
  expect(busy).toBeLessThan(3);
  await new Promise((resolve) => setImmediate(resolve));
  jest.advanceTimersByTime(1500);
  await things.create();
  expect(system.connections).toBe(busy + 1);
});

test('a page that is not JSON is no list and no record, and leaves a create unknown', async () => {
  const system = await startSystem();
  system.before = () => ({ raw: '<html>Sign in</html>', headers: { location: '/things/4' } });
  const things = await open(system);
  expect(await things.listFailure()).toEqual(failure('stopped', 'not JSON.*Sign in'));
  expect(await things.get(1)).toEqual(failure('stopped'));
  expect(await things.create()).toEqual(failure('unknown', 'Sign in'));
});

test('an answer is bounded, also after gzip', async () => {
  const system = await startSystem();
  const things = await open(system);
  const huge = Buffer.alloc(64 * 1024 * 1024 + 1, ' ');
  const headers = { 'content-encoding': 'gzip' };
  for (const answer of [{ raw: huge }, { raw: gzipSync(huge), headers }]) {
    system.before = () => answer;
    expect(await things.listFailure()).toEqual(failure('stopped', '64 MiB'));
  }
  system.before = () => ({ raw: gzipSync('[{"id":1}]'), headers });
  expect(await things.ids()).toEqual([1]);
});

describe('errors', () => {
  const errors = [
    { when: 'body.code = "THROTTLED"', is: 'retry', wait: '2s' },
    { when: 'status = 403 and headers.`x-quota` = "spent"', is: 'retry' },
    { when: 'body.deleted', is: 'gone' },
    { when: 'body.code = "LOCKED"', is: 'stop' },
    { when: '$exists(body.Fault)', is: 'failed' },
  ];

  test.each([
    [{ body: { code: 'THROTTLED' } }, { kind: 'retry', retryAfterMs: 2000 }],
    [{ status: 403, headers: { 'x-quota': 'spent' } }, { kind: 'retry' }],
    [{ body: { deleted: true } }, { kind: 'gone' }],
    [{ body: { code: 'LOCKED', Fault: {} } }, { kind: 'stopped' }],
    [{ body: { Fault: { text: 'rude' } } }, { kind: 'refused', message: expect.stringContaining('rude') }],
    [
      { status: 429, body: { Fault: {} } },
      { kind: 'retry', retryAfterMs: 0 },
    ],
    [{ status: 401, body: { Fault: {} } }, { kind: 'stopped' }],
  ])('%j means %j', async (answer, expected) => {
    const system = await startSystem();
    system.before = () => answer;
    expect(await (await open(system, { errors })).update(1, {})).toMatchObject(expected);
  });

  test('a rule can hold for one call only', async () => {
    const system = await startSystem();
    system.before = () => ({ status: 400 });
    const things = await open(system, { errors: [{ when: 'call = "get"', is: 'gone' }] });
    expect([await things.get(1), await things.update(1, {})]).toEqual([null, failure('refused')]);
  });

  test('a rule that fails leaves a write unknown', async () => {
    const things = await open(await startSystem(), { errors: [{ when: 'body.name > 1', is: 'failed' }] });
    expect(await things.create({ name: 'Ada' })).toEqual(failure('unknown', '`errors`'));
  });
});

test('check makes one read, and asks little of an endpoint that only writes', async () => {
  const system = await startSystem();
  const [reader, writer] = [await open(system), await open(system, {}, {}, { reads: false })];
  await reader.connection.check();
  expect(system.requests.map(({ method }) => method)).toEqual(['GET']);
  system.before = () => ({ status: 405 });
  await expect(reader.connection.check()).rejects.toThrow('405');
  await writer.connection.check();
  system.before = () => ({ status: 401 });
  await expect(writer.connection.check()).rejects.toThrow('401');
  system.before = () => ({ status: 403 });
  await expect(writer.connection.check()).rejects.toMatchObject({ failure: { kind: 'forbidden' } });
  const errors = [{ when: 'call = "list" and status = 403', is: 'ok' }];
  await (await open(system, { errors }, {}, { reads: false })).connection.check();
});

test('a summary names the call and its status, and nothing of the record or the answer', async () => {
  const system = await startSystem();
  system.before = () => ({ status: 503, body: { error: 'cannot save Ada' } });
  expect(await (await open(system)).update('ada@example.com', { name: 'Ada' })).toMatchObject({
    message: expect.stringContaining('cannot save Ada'),
    summary: 'PATCH /things/{key} answered 503',
  });
});
