import { encodeKey } from '../../../core/entity/tags';
import { publishersOf } from '../../../core/hub/topology';
import { parkedOf } from '../../../engine/operations/erase';
import { eraseQuotedKeys } from '../../../engine/operations/erase-traces';
import { applyDeletions } from '../../../engine/publishing/deletions';
import { Intake } from '../../../engine/publishing/intake';
import { startReads } from '../../../engine/syncing/progress';
import { PARKED_KINDS } from '../../../store/types';
import type { Row } from '../../support/rest-system';
import { messageOf, people, person, time } from './holding-hub';
import { at, SmallHub } from './small-hub';

test.each<[string, Row, (row: Row) => Row]>([
  ['email was emptied in 30 records', {}, () => ({ email: null })],
  ['email was emptied in 30 records', {}, () => ({ email: '' })],
  ['got one and the same value in 30 records', {}, () => ({ name: 'OOPS' })],
  ['got one and the same value in 30 records', {}, () => ({ price: 0 })],
  ['restored from a backup', { modifiedAt: 'updated' }, ({ id }) => ({ phone: `old ${id}`, updated: time(3) })],
  ['Nearly all values changed at once in 30', {}, ({ id }) => ({ name: `Q${id}`, email: `q${id}@example.org` })],
])('an accident is held until it is mended: %s', async (words, options, accident) => {
  const { hub, rows, change } = await people(30, options);
  change(accident);
  rows.push(person(31));
  expect(await hub.sync()).toEqual([expect.stringContaining('P31')]);
  expect(await hub.sync()).toEqual([]);
  expect(await hub.problems()).toEqual(['held null']);
  const message = await messageOf(hub);
  expect(message).toContain(words);
  expect(message?.match(/^ {2}key "/gm)).toHaveLength(3);

  change(({ id }) => person(id), rows.slice(2));
  expect(await hub.sync()).toEqual([]);
  expect(await messageOf(hub)).toMatch(/^2 records/);
  change(({ id }) => person(id));
  expect(await hub.sync()).toEqual([]);
  expect(await hub.problems()).toEqual([]);
});

test.each<[string, (row: Row) => Row]>([
  ['a price rise', ({ price }) => ({ price: price * 2 })],
  ['a status for all', ({ price }) => ({ status: 'shipped', price: price + 1 })],
  ['new addresses and numbers', ({ id }) => ({ email: `${id}@example.com`, phone: `+1 555-${id}` })],
])('%s goes through', async (_, work) => {
  const { hub, change } = await people(150);
  change(work);
  expect(await hub.sync()).toHaveLength(150);
  expect(await hub.problems()).toEqual([]);
});

test('a changed map goes through, and later accidents are held again', async () => {
  const { hub, change, deploy } = await people(30);
  await deploy({ map: { name: 'name', phone: 'phone' }, derive: { email: '"office@example.org"' } });
  expect(await hub.sync()).toHaveLength(30);
  change(() => ({ phone: null }));
  expect(await hub.sync()).toEqual([]);
  await deploy({ changeLimit: 'off', map: { name: 'name', phone: 'phone' } });
  expect(await hub.sync()).toHaveLength(30);
  expect(await hub.problems()).toEqual([]);
});

test('a read is judged as a whole, also after it has failed halfway', async () => {
  const { hub, rows, change } = await people(600);
  change(() => ({ name: 'OOPS' }), rows.slice(99, 230));
  hub.beforePage = async (page) => {
    if (page === 2) throw new Error('killed');
  };
  await expect(hub.sync()).rejects.toThrow('killed');
  expect(await hub.deliver()).toEqual([]);
  hub.beforePage = async () => undefined;
  expect(await hub.sync()).toEqual([]);
  expect(await messageOf(hub)).toMatch(/^131 records/);
});

test('an approval lets through what was counted, and nothing else', async () => {
  const { hub, rows, change, approve } = await people(60, { modifiedAt: 'updated', resource: { since: true } });
  change(() => ({ email: null, updated: time(11) }), rows.slice(0, 20));
  await hub.sync();
  change(() => ({ updated: time(12) }), rows.slice(59));
  await hub.sync();
  await approve();
  change(() => ({ email: null, updated: time(13) }), rows.slice(20, 45));
  expect(await hub.sync()).toHaveLength(20);
  expect(await messageOf(hub)).toMatch(/^25 records/);
});

test('a full read finds what modifiedAt hid, and a hidden mend closes the hold', async () => {
  const { hub, rows, change } = await people(30, { modifiedAt: 'updated', resource: { since: true } });
  rows.push({ ...person(31), updated: time(20) });
  await hub.sync();
  rows[0]!.name = 'Late';
  expect(await hub.sync()).toEqual([]);
  await startReads(hub.runtime(), { id: 'full', at: hub.now, baseline: [], isFull: true });
  expect(await hub.sync()).toEqual(['PATCH b/people 101 {"name":"Late"}']);

  change(() => ({ email: null }), rows.slice(0, 30));
  await hub.sync();
  expect(await hub.problems()).toEqual([]);
  hub.now += 24 * 3_600_000;
  await hub.sync();
  expect(await hub.problems()).toEqual(['held null']);
  change(({ id }) => ({ email: person(id).email }));
  expect(await hub.sync()).toEqual([]);
  expect(await hub.problems()).toEqual([]);
});

test('with skipIndex an emptied column is held, and the problem quotes no value', async () => {
  const { hub, change } = await people(30, { skipIndex: true });
  change(() => ({ email: null }));
  expect(await hub.sync()).toEqual([]);
  expect(await messageOf(hub)).toMatch(/key "\d+": email is now empty\n/);
  change(({ id }) => person(id));
  await hub.sync();
  expect(await hub.store.parked.page({ kinds: [...PARKED_KINDS] }, undefined, 1)).toEqual([]);
});

describe('with skipIndex', () => {
  test.each<[string, (row: Row) => Row]>([
    ['got one and the same value in 30 records', () => ({ name: 'OOPS' })],
    ['got one and the same value in 30 records', () => ({ price: 0 })],
    ['Nearly all values changed at once in 30', ({ id }) => ({ name: `Q${id}`, email: `q${id}@example.org` })],
  ])('an accident is held until it is mended, and no value is quoted or kept: %s', async (words, accident) => {
    const { hub, change } = await people(30, { skipIndex: true });
    change(accident);
    expect(await hub.sync()).toEqual([]);
    const message = await messageOf(hub);
    expect(message).toContain(words);
    expect(message).toMatch(/key "\d+": \w+ has changed/);
    const [entity] = await hub.store.entities.byKeys([encodeKey(hub.runtime().hub.endpoints[0]!.space.id, '7')]);
    expect(message + JSON.stringify(entity)).not.toMatch(/OOPS|example\.org|555-/);
    change(({ id }) => person(id));
    expect([await hub.sync(), await hub.problems()]).toEqual([[], []]);
  });

  test.each<[string, (row: Row) => Row]>([
    ['a status for all', ({ price }) => ({ status: 'shipped', price: price + 1 })],
    ['capitals', ({ name, email }) => ({ name: name.toLowerCase(), email: email.toUpperCase() })],
    ['longer names and new addresses', ({ id, name }) => ({ name: `${name} Ltd`, email: `${id}@example.com` })],
  ])('%s goes through', async (_, work) => {
    const { hub, change } = await people(30, { skipIndex: true });
    change(work);
    expect([(await hub.sync()).length, await hub.problems()]).toEqual([30, []]);
  });

  test('a source that leads to strangers is held as moved', async () => {
    const { hub } = await people(5, { skipIndex: true });
    hub.tables['other/people'] = [1, 2, 3, 4, 5].map((n) => ({ ...person(n, 'Q'), phone: `777-${n}` }));
    hub.servers.a = 'other';
    expect(await hub.sync()).toEqual([]);
    expect(await messageOf(hub)).toContain('a now has other records');
  });
});

test.each<[string, (scene: Awaited<ReturnType<typeof people>>) => unknown]>([
  ['a delete-limit', ({ rows }) => rows.splice(0, 4)],
  [
    'a moved',
    ({ hub }) => {
      hub.tables['other/people'] = [1, 2, 3, 4, 5].map((n) => ({ ...person(n, 'Q'), phone: `777-${n}` }));
      hub.servers.a = 'other';
    },
  ],
])("an erase takes its key out of %s problem's message", async (_, accident) => {
  const scene = await people(5, { detectDeletes: true, deleteLimit: 1 });
  const { hub } = scene;
  accident(scene);
  await hub.sync();
  expect(await messageOf(hub)).toContain('"2"');
  const [entity] = await hub.store.entities.byKeys([encodeKey(hub.runtime().hub.endpoints[0]!.space.id, '2')]);
  await eraseQuotedKeys(hub.runtime(), entity!.links);
  expect(await messageOf(hub)).toMatch(/"1".*\(erased\).*"3"/);
});

test('very many held deletions are stored as one digest, and an approval covers no other set', async () => {
  const { hub } = await people(0, { detectDeletes: true });
  const runtime = hub.runtime();
  const publisher = publishersOf(runtime.hub)[0]!;
  const deleted = async (count: number) => {
    const intake = new Intake(runtime, publisher, 'run', await hub.store.endpoints.get(publisher.id));
    const take = jest.spyOn(intake, 'take').mockResolvedValue();
    intake.deferred = Array.from({ length: count }, (_, n) => ({ key: { text: String(n) }, via: 'poll' }));
    await applyDeletions(intake, { isComplete: true, hasGaps: false, keys: new Map() });
    return take.mock.calls.flat(2).length;
  };
  expect(await deleted(10_001)).toBe(0);
  const { heldDeletions } = await hub.store.endpoints.get(publisher.id);
  expect(heldDeletions).toMatchObject({ keys: [expect.any(String)], count: 10_001 });
  for (const [found, applied] of [
    [10_002, 0],
    [10_001, 10_001],
  ] as const) {
    await hub.store.endpoints.update(publisher.id, { set: { approvedDeletions: heldDeletions!.keys } });
    expect(await deleted(found)).toBe(applied);
  }
});

test('changes under the limit and new records are merged when the read ends, in its order', async () => {
  const { hub, rows, change } = await people(1100);
  change(() => ({ email: null }), rows.slice(0, 15));
  rows.push(person(2001), person(2002), person(2003));
  await hub.sync();
  expect(hub.tables['b/people']!.filter(({ email }) => email === null)).toHaveLength(15);
  expect(hub.tables['b/people']!.slice(-3).map(({ name }) => name)).toEqual(['P2001', 'P2002', 'P2003']);
  expect(await hub.problems()).toEqual([]);
});

test('one record with a new createdAt is held', async () => {
  const { hub, rows } = await people(2, { createdAt: 'made' });
  Object.assign(rows[0]!, { name: 'Stranger', made: time(9) });
  expect(await hub.sync()).toEqual([]);
  expect(await messageOf(hub)).toContain('creation time changed in 1 record.');
});

test('nested children are counted as records', async () => {
  const hub = new SmallHub();
  const lines = (order: number) => Array.from({ length: 10 }, (_, n) => ({ n, text: `line ${order}-${n}` }));
  const orders = (hub.tables['a/orders'] = [1, 2, 3].map((id): Row => ({ id, lines: lines(id) })));
  const map = { lines: { property: 'lines', key: 'n', map: { text: 'text' } } };
  await hub.deploy(
    {
      Order: { properties: { lines: { children: 'Line', by: 'order' } } },
      Line: { properties: { text: 'string', order: { references: 'Order' } } },
    },
    { a: at('a/orders', 'publish', 'Order', { map }), b: at('b/orders', 'subscribe', 'Order', { map }) },
  );
  await hub.sync();
  for (const line of orders.flatMap((order) => order.lines)) line.text = null;
  expect(await hub.sync()).toEqual([]);
  expect(await messageOf(hub)).toContain('lines.text was emptied in 30 records');
});

describe.each([{}, { detectDeletes: true }])('keys that lose their zeros, with %j', (options) => {
  async function stripped() {
    const scene = await people(0, options);
    scene.rows.push(...Array.from({ length: 30 }, (_, n) => ({ ...person(n + 1), id: `00${n + 1}` })));
    await scene.hub.sync();
    scene.change(({ id }) => ({ id: String(Number(id)) }));
    scene.rows.push(person(99));
    expect(await scene.hub.sync()).toEqual([expect.stringContaining('P99')]);
    expect(await scene.hub.sync()).toEqual([]);
    expect(await scene.hub.problems()).toEqual(['held null']);
    return scene;
  }

  test('are held until they are back', async () => {
    const { hub, rows, change } = await stripped();
    change(({ id }) => ({ id: `00${id}` }), rows.slice(0, 30));
    expect(await hub.sync()).toEqual([]);
    expect(await hub.problems()).toEqual([]);
  });

  test('are reached by an erase of the old key', async () => {
    const { hub } = await stripped();
    const runtime = hub.runtime();
    const [entity] = await hub.store.entities.byKeys([encodeKey(runtime.hub.endpoints[0]!.space.id, '007')]);
    const parked = await hub.store.parked.byIds(await parkedOf(runtime, entity!.links, []));
    expect(parked.map(({ key }) => key?.text)).toEqual(['7']);
  });

  test('are taken once approved', async () => {
    const { hub, approve } = await stripped();
    await approve();
    await hub.sync();
    expect(hub.tables['b/people']).toHaveLength('detectDeletes' in options ? 31 : 61);
    expect(await hub.problems()).toEqual([]);
  });
});

test.each<[string, (row: Row) => Row]>([
  ['emptied', () => ({ email: null })],
  ['restored', ({ id }) => ({ email: `old${id}@example.org`, updated: time(3) })],
])('the read before a two-way write merges nothing that was %s', async (_, accident) => {
  const { hub, rows, change } = await people(30, { modifiedAt: 'updated' }, 'both');
  const theirs = hub.tables['b/people']!;
  theirs[0]!.phone = 'first';
  await hub.read();
  change(accident);
  expect(await hub.deliver()).toEqual(['PATCH a/people 1 {"phone":"first"}']);
  rows[0]!.updated = time(20);
  theirs[1]!.phone = 'second';
  expect(await hub.sync()).toEqual(['PATCH a/people 2 {"phone":"second"}']);
  expect(await hub.sync()).toEqual([]);
  expect(await messageOf(hub)).toMatch(/^30 records/);
  expect(await hub.problems()).toEqual(['held null']);
});

describe('an accident that an incremental read sees in one record', () => {
  const INCREMENTAL = { modifiedAt: 'updated', resource: { since: true } };

  /** The next read gives only record 31. */
  async function caughtUp(type: string) {
    const scene = await people(30, INCREMENTAL, type);
    scene.rows.push({ ...person(31), updated: time(20) });
    await scene.hub.sync();
    return { ...scene, theirs: scene.hub.tables['b/people']!, others: scene.rows.slice(0, 30) };
  }

  test.each<[string, (row: Row) => Row]>([
    ['emptied', () => ({ email: null })],
    ['restored', ({ id }) => ({ email: `old${id}@example.org`, updated: time(3) })],
  ])('is held in all that were %s, when the hub has written to that one', async (_, accident) => {
    const { hub, change, theirs, others } = await caughtUp('both');
    change(accident, others);
    theirs[0]!.phone = 'edited';
    expect(await hub.sync()).toEqual(['PATCH a/people 1 {"phone":"edited"}']);
    others[0]!.updated = time(21);
    expect([...(await hub.sync()), ...(await hub.sync())]).toEqual([]);
    expect(await messageOf(hub)).toMatch(/^30 records/);
  });

  test('is held in all when someone has edited that one, and the request to read stays open until then', async () => {
    const { hub, change, others } = await caughtUp('publish');
    const openRequests = async () => {
      const { asked, served } = await hub.store.endpoints.get('a');
      return asked.read - served.read;
    };
    change(() => ({ email: null }), others);
    others[0]!.updated = time(21);
    expect([await hub.sync(), await openRequests()]).toEqual([[], 1]);
    expect([await hub.sync(), await openRequests()]).toEqual([[], 0]);
    expect(await messageOf(hub)).toMatch(/^30 records/);
  });

  test.each([
    ['the oldest records are gone from the source', 10, 3],
    ['it is the newest record', 30, 0],
  ])('is held in all when %s', async (_, edited, gone) => {
    const { hub, rows, change, others } = await caughtUp('publish');
    change(() => ({ email: null }), others);
    Object.assign(rows[edited]!, { email: null, updated: time(21) });
    rows.splice(0, gone);
    expect([...(await hub.sync()), ...(await hub.sync())]).toEqual([]);
    expect(await hub.problems()).toEqual(['held null']);
  });

  test('is an edit if the other records are as they were', async () => {
    const { hub, others } = await caughtUp('publish');
    Object.assign(others[0]!, { email: null, updated: time(21) });
    expect(await hub.sync()).toEqual(['PATCH b/people 101 {"email":null}']);
  });
});
