import { answerProblems } from '../../../api/records/answers';
import { hubConnector } from '../../../connectors/hub';
import { leadsToHub } from '../../../core/hub/between-hubs';
import { hubConnection } from '../../../engine/between-hubs/connection';
import { OtherHub } from '../../../engine/between-hubs/other-hub';
import { byHand } from '../../../engine/by-hand';
import { mergeEntities, unmergeRecord } from '../../../engine/merging';
import { openProblems } from '../../../engine/problems';
import type { Runtime } from '../../../engine/runtime';
import { at, SmallHub } from './small-hub';

const operations = ['create', 'update', 'delete'];
let made = 0;

/** Its system `c` is the hub `other`. */
class LinkedHub extends SmallHub {
  other?: LinkedHub;
  override systemOptions = { c: { connector: 'hub', hub: 'other' } };

  constructor(readonly name: string) {
    super();
  }

  override runtime(): Runtime {
    const base = super.runtime();
    const named = ({ name }: LinkedHub, runtime: Runtime) => ({ hubId: name, name, runtime });
    const runtime: Runtime = {
      ...base,
      newId: () => String(++made).padStart(24, '0'),
      traits: (endpoint) =>
        leadsToHub(endpoint) ? hubConnector.traits(endpoint.resource as never) : base.traits(endpoint),
      connect: async (endpoint) =>
        leadsToHub(endpoint)
          ? hubConnection(new OtherHub(named(this, runtime), endpoint, named(this.other!, this.other!.runtime())))
          : base.connect(endpoint),
    };
    return runtime;
  }

  record(key: unknown) {
    return { space: this.runtime().hub.endpoints[0]!.space, key: String(key) };
  }
}

const shared = (model: string, more = {}) => ({
  system: 'c',
  type: 'both',
  model,
  resource: { model },
  operations,
  ...more,
});

/** Syncs the hubs in turn until nothing is on its way to a system any more. */
async function settle(...hubs: LinkedHub[]) {
  for (let round = 0, quiet = 0; quiet <= hubs.length; round += 1) {
    const writes = [];
    for (const hub of hubs) {
      hub.now = Math.max(...hubs.map(({ now }) => now));
      writes.push(...(await hub.sync()));
    }
    quiet = writes.length > 0 ? 0 : quiet + 1;
    expect(round).toBeLessThan(15);
  }
}

async function twoHubs(models: object, own: object, links: object) {
  const [master, sales] = [new LinkedHub('master'), new LinkedHub('sales')];
  sales.other = master;
  await master.deploy(models, own);
  await sales.deploy(models, { ...own, ...links });
  return { master, sales };
}

test('nested lists cross both ways, by an endpoint for the children', async () => {
  const models = {
    Order: { properties: { note: 'string', lines: { children: 'Line', by: 'order' } } },
    Line: { properties: { order: { references: 'Order' }, product: 'string' } },
  };
  const own = { orders: at('a/orders', 'both', 'Order', { operations }) };
  const { master, sales } = await twoHubs(models, own, { o: shared('Order'), l: shared('Line') });
  const linesIn = (hub: LinkedHub) =>
    hub.tables['a/orders']!.map(({ lines }) => lines?.map(({ product }) => product).sort());
  master.tables['a/orders'] = [{ id: 1, note: 'first', lines: [{ product: 'tea' }, { product: 'jam' }] }];
  await settle(master, sales);
  expect(linesIn(sales)).toEqual([['jam', 'tea']]);

  master.tables['a/orders'][0]!.lines = [{ product: 'tea' }, { product: 'rye' }];
  sales.tables['a/orders']!.push({ id: 2, note: 'second', lines: [{ product: 'oil' }] });
  await settle(master, sales);
  for (const hub of [master, sales]) expect(linesIn(hub)).toEqual([['rye', 'tea'], ['oil']]);

  sales.tables['a/orders']![0]!.lines = [{ product: 'rye' }];
  await settle(master, sales);
  for (const hub of [master, sales]) expect([linesIn(hub), await hub.problems()]).toEqual([[['rye'], ['oil']], []]);
});

describe('an unmerge in the other hub', () => {
  const models = { Contact: { properties: { name: 'string', phone: 'string' } } };
  const contactsIn = (hub: LinkedHub) => hub.tables['a/t']!.map(({ name, phone }) => `${name} ${phone ?? '-'}`).sort();

  test.each([
    ['this hub had both entities', true],
    ['this hub came after the merge', false],
  ])('is followed where %s', async (_, isEarly) => {
    const { master, sales } = await twoHubs(models, { t: at('a/t', 'both', 'Contact') }, { c: shared('Contact') });
    master.tables['a/t'] = [
      { id: 1, name: 'Ada' },
      { id: 2, name: 'Bo', phone: '2' },
    ];
    await settle(master, ...(isEarly ? [sales] : []));
    await mergeEntities(byHand(master.runtime()), [master.record(1), master.record(2)]);
    await settle(master, sales);
    expect(contactsIn(sales)).toEqual(isEarly ? ['Ada 2', 'Bo 2'] : ['Ada 2']);

    await unmergeRecord(byHand(master.runtime()), master.record(2));
    master.tables['a/t'][1]!.name = 'Bob';
    await settle(master, sales);
    for (const hub of [master, sales])
      expect([contactsIn(hub), await hub.problems()]).toEqual([['Ada -', 'Bob 2'], []]);
  });

  test('gives back an entity that this hub has created there, also to a subscriber that comes later', async () => {
    const own = { t: at('a/t', 'both', 'Contact') };
    const { master, sales } = await twoHubs(models, own, { c: shared('Contact') });
    master.tables['a/t'] = [{ id: 1, name: 'Ada' }];
    sales.tables['a/t'] = [{ id: 1, name: 'Bo' }];
    await settle(master, sales);
    await mergeEntities(byHand(master.runtime()), [master.record(1), master.record(101)]);
    await unmergeRecord(byHand(master.runtime()), master.record(101));
    await master.deploy(models, { ...own, late: at('b/t', 'subscribe', 'Contact') });
    await settle(master, sales);
    expect(master.tables['b/t']!.map(({ name }) => name).sort()).toEqual(['Ada', 'Bo']);
  });
});

test('an unmerge gives the other hub back the value that a wrong match replaced', async () => {
  const models = { Contact: { match: ['phone'], properties: { name: 'string', phone: 'string' } } };
  const links = { c: shared('Contact'), b: at('b/t', 'publish', 'Contact') };
  const { master, sales } = await twoHubs(models, { t: at('a/t', 'both', 'Contact') }, links);
  const namesIn = (hub: LinkedHub) => hub.tables['a/t']!.map(({ name }) => name);
  master.tables['a/t'] = [{ id: 1, name: 'Ada', phone: '1' }];
  await settle(master, sales);
  sales.tables['b/t'] = [{ id: 7, name: 'Bob', phone: '1' }];
  await settle(master, sales);
  expect(namesIn(master)).toEqual(['Bob']);

  const { space } = sales.runtime().hub.endpoints.find(({ name }) => name === 'b')!;
  await unmergeRecord(byHand(sales.runtime()), { space, key: '7' });
  await settle(master, sales);
  for (const hub of [master, sales]) expect([namesIn(hub), await hub.problems()]).toEqual([['Ada', 'Bob'], []]);
});

test('an unmerge gives the other hub back the value that a merge replaced', async () => {
  const models = { Contact: { properties: { name: 'string' } } };
  const { master, sales } = await twoHubs(models, { t: at('a/t', 'both', 'Contact') }, { c: shared('Contact') });
  const namesIn = (hub: LinkedHub) => hub.tables['a/t']!.map(({ name }) => name);
  master.tables['a/t'] = [{ id: 1, name: 'Ada' }];
  await settle(master, sales);
  sales.tables['a/t']!.push({ id: 7, name: 'Bob' });
  await sales.read();
  await mergeEntities(byHand(sales.runtime()), [sales.record(7), sales.record(101)]);
  await settle(master, sales);
  expect(namesIn(master)).toEqual(['Bob']);

  await unmergeRecord(byHand(sales.runtime()), sales.record(101));
  await settle(master, sales);
  for (const hub of [master, sales]) expect([namesIn(hub), await hub.problems()]).toEqual([['Ada', 'Bob'], []]);
});

describe('a ring of three hubs', () => {
  async function ringOf(conflicts: unknown, rows: object[]) {
    const ring = ['one', 'two', 'three'].map((name) => new LinkedHub(name));
    for (const [place, hub] of ring.entries()) {
      hub.other = ring[(place + 1) % 3];
      const models = { Contact: { conflicts, properties: { name: 'string' } } };
      await hub.deploy(models, { t: at('a/t', 'both', 'Contact'), c: shared('Contact') });
    }
    ring[0]!.tables['a/t'] = rows;
    await settle(...ring);
    return ring;
  }

  /** Each step is a hub's place and what happens there: an edit in its system, a read, or its deliveries. */
  async function ringAfter(conflicts: unknown, steps: string) {
    const ring = await ringOf(conflicts, [{ id: 1, name: 'Ada' }]);
    for (const [number, [place, action]] of steps.split(' ').entries()) {
      const hub = ring[Number(place)]!;
      hub.now = Math.max(...ring.map(({ now }) => now)) + 1000;
      if (action === 'e') hub.tables['a/t']![0]!.name = `Edit ${number}`;
      await (action === 'd' ? hub.deliver() : hub.read());
    }
    await settle(...ring);
    return ring;
  }
  const namesIn = (ring: LinkedHub[]) => [
    ...new Set(ring.flatMap((hub) => hub.tables['a/t']!.map(({ name }) => name))),
  ];
  const problemsIn = async (ring: LinkedHub[]) => (await Promise.all(ring.map((hub) => hub.problems()))).flat();

  test('agrees on the latest of three edits that meet', async () => {
    const ring = await ringAfter('latest', '2e 1e 0e');
    expect([namesIn(ring), await problemsIn(ring)]).toEqual([['Edit 2'], []]);
  });

  test('asks a person where two hubs have each given way to the other, and takes the answer everywhere', async () => {
    const ring = await ringAfter({ prefer: ['c'] }, '1e 2d 1e 2e 2d');
    expect([namesIn(ring).length, (await problemsIn(ring))[0]]).toEqual([2, expect.stringMatching(/^conflict/)]);
    for (const hub of ring) {
      for await (const page of openProblems(hub.runtime()))
        await answerProblems(hub.runtime(), page, { is: 'keep', system: 'a' });
      await settle(...ring);
    }
    expect([namesIn(ring).length, await problemsIn(ring)]).toEqual([1, []]);
  });

  test('follows a merge and an unmerge', async () => {
    const ring = await ringOf('review', [
      { id: 1, name: 'Ada' },
      { id: 2, name: 'Bo' },
    ]);
    const [first] = ring as [LinkedHub];
    await mergeEntities(byHand(first.runtime()), [first.record(1), first.record(2)]);
    await settle(...ring);
    expect((await problemsIn(ring)).map((problem) => problem.split(' ')[0])).toEqual(Array(3).fill('duplicate'));
    await unmergeRecord(byHand(first.runtime()), first.record(2));
    first.tables['a/t']![1]!.name = 'Bob';
    await settle(...ring);
    expect([namesIn(ring), await problemsIn(ring)]).toEqual([['Ada', 'Bob'], []]);
    expect(ring.map((hub) => hub.tables['a/t']!.length)).toEqual([2, 2, 2]);
  });
});
