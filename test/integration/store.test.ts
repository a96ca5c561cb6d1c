import { randomUUID } from 'node:crypto';
import type { Intent } from '../../core/entity/delivery';
import { exactly, startingWith } from '../../core/entity/tags';
import type { Entity } from '../../core/entity/types';
import { newId, openDatabase, type Database } from '../../store/database';
import type { HubStore, ParkedRecord, StoredReceipt } from '../../store/types';
import { memoryStore } from '../simulation/memory-store';

/** The simulation's store must behave as MongoDB's does, or what it shows would not hold for the product. */

let database: Database;

beforeAll(async () => {
  const url = new URL(process.env.MONGODB_URL!);
  url.pathname = `/store-test-${randomUUID()}`;
  database = await openDatabase(url.href);
});

afterAll(async () => {
  await database.db.dropDatabase();
  await database.close();
});

test('stamps a database with its format, and refuses a newer one', async () => {
  const meta = database.db.collection('meta');
  expect(await meta.findOne()).toMatchObject({ format: 2 });
  await meta.updateOne({}, { $set: { format: 3 } });
  await expect(openDatabase(database.url)).rejects.toThrow(/in format 3, but this Spokewise reads only up to 2/);
  await meta.updateOne({}, { $set: { format: 2 } });
});

const idsOf = (items: { id: string }[]) => items.map(({ id }) => id);

describe.each([
  ['in memory', () => memoryStore()],
  ['in MongoDB', () => database.storeOf(newId())],
])('a store %s', (_, open) => {
  let store: HubStore;
  let a: string, b: string, c: string;

  beforeEach(() => {
    store = open();
    [a, b, c] = [newId(), newId(), newId()].sort();
  });

  test("replaces a lookup's rows only over the stamp that was read", async () => {
    const { lookups } = store;
    const table = (stamp: string) => ({ stamp, columns: ['code'], rows: ['["NO"]'], former: [] });
    const puts = [
      await lookups.put('l', table(a)),
      await lookups.put('l', table(b)),
      await lookups.put('l', table(c), a),
    ];
    expect(puts).toEqual([true, false, true]);
    expect([await lookups.get('l', a), await lookups.get('l', c)]).toEqual([table(c), undefined]);
  });

  test('passes a lease only from its holder, and keeps the two parts of the weights', async () => {
    const { matching } = store;
    const pass = (from: string | null, to: string | null) => matching.passLease('lease', from, to);
    expect((await Promise.all([pass(null, a), pass(null, a)])).sort()).toEqual([false, true]);
    expect([await pass(b, c), await pass(a, null), await pass(null, b)]).toEqual([false, true, true]);
    expect(await matching.holderOf('lease')).toBe(b);

    const frequencies = { features: 'f', frequencies: [], entities: 1, countedAt: 2 };
    const tallies = { features: 'f', tallies: [[1]], records: 3, matches: 1 };
    await matching.putWeights('kind', { frequencies });
    await matching.putWeights('kind', { tallies });
    expect(await matching.weights('kind')).toEqual({ frequencies, tallies });
  });

  const entry = (id: string, rev: number, keys: string[] = [], tags: string[] = []) => ({
    entity: { id, rev, model: `at ${rev}`, values: {}, links: [], history: [] } as unknown as Entity,
    keys,
    tags,
    terms: [] as number[],
  });

  test('stores an entity only at its revision, and the rest of a bulk all the same', async () => {
    const first = entry(a, 0);
    expect(await store.entities.save([first, entry(b, 0)])).toEqual([]);
    expect(first.entity.rev).toBe(1);
    const bulk = [entry(a, 0), entry(b, 1), entry(c, 1)];
    expect(await store.entities.save(bulk)).toEqual([a, c]);
    expect(bulk.map(({ entity }) => entity.rev)).toEqual([0, 2, 1]);
    expect(await store.entities.save([entry(b, 1)])).toEqual([b]);
    expect(await store.entities.byIds([b, b, c])).toMatchObject([{ id: b, rev: 2, model: 'at 1' }]);
  });

  test('gives a key to one entity at a time', async () => {
    const { entities } = store;
    expect(await entities.save([entry(a, 0, ['s|1', 's|2']), entry(b, 0, ['s|2']), entry(c, 0, ['t|1'])])).toEqual([b]);
    expect(await entities.save([entry(c, 1, ['s|1'])])).toEqual([c]);
    expect(idsOf(await entities.byKeys(['s|1', 's|2', 's|3']))).toEqual([a]);
    await entities.save([entry(a, 1, ['s|1'])]);
    expect(await entities.save([entry(b, 0, ['s|2'])])).toEqual([]);

    const keys: string[] = [];
    for await (const page of entities.keysIn(startingWith('s|'))) keys.push(...page);
    expect(keys).toEqual(['s|1', 's|2']);
    expect([await entities.hasKeysIn(startingWith('t|')), await entities.hasKeysIn(startingWith('u|'))]).toEqual([
      true,
      false,
    ]);
  });

  test('finds entities by tags, in pages and as a queue', async () => {
    const { entities } = store;
    await entities.save([
      entry(c, 0, [], ['q|1', 'x']),
      entry(a, 0, [], ['q|3', 'x', 'y']),
      entry(b, 0, [], ['q|2', 'y']),
    ]);
    expect(idsOf(await entities.byTags(['x', 'y'])).sort()).toEqual([a, b, c]);
    expect(idsOf(await entities.page(['x', 'y'], undefined, 2))).toEqual([a, b]);
    expect(idsOf(await entities.page(['x'], a, 2))).toEqual([c]);
    expect(idsOf(await entities.queue(startingWith('q|'), 2))).toEqual([c, b]);
    expect(await entities.queue({ from: 'q|', to: 'q|2' }, 5, [c])).toEqual([
      { id: b, tag: 'q|2', bytes: expect.any(Number) },
    ]);
    // The ids of this many claimed entities do not fit into one query.
    const claimed = [...Array.from({ length: 500_000 }, (_, number) => String(number).padStart(24, '0')), c];
    expect(idsOf(await entities.queue(startingWith('q|'), 1, claimed))).toEqual([b]);
    expect([await entities.count(exactly('y')), await entities.count(startingWith('q|'))]).toEqual([2, 3]);
  });

  test('finds the entities that have all of some terms', async () => {
    const { entities } = store;
    const having = (id: string, terms: number[]) => ({ ...entry(id, 0), terms });
    await entities.save([having(c, [1, -2]), having(a, [-2, 1, 3]), having(b, [1])]);
    expect(idsOf(await entities.withTerms([1], undefined, 2))).toEqual([a, b]);
    expect(idsOf(await entities.withTerms([1, -2], undefined, 5))).toEqual([a, c]);
    expect(idsOf(await entities.withTerms([1, -2], a, 5))).toEqual([c]);
  });

  const claim = (id: string, entities: string[], space = 's') => ({
    ...{ id, message: id[0], endpoint: 'e', space, version: 1, since: 5, lane: 'live' },
    entities,
  });

  test('lets one message have a slot of an endpoint', async () => {
    const { claims } = store;
    const opened = [
      await claims.open({ ...claim('m.0', [a]), slot: 0 }),
      await claims.open({ ...claim('n.0', [b]), slot: 0 }),
      await claims.open({ ...claim('o.0', [b]), slot: 1 }),
      await claims.open({ ...claim('p.0', [c]), slot: 0, endpoint: 'other' }),
    ];
    expect(opened).toEqual([true, false, true, true]);
    expect((await claims.list()).map(({ slot }) => slot)).toEqual([0, 1, 0]);
  });

  test('lets one claim have an entity in a space', async () => {
    const { claims } = store;
    const opened = [];
    for (const one of [claim('m.0', [a, b]), claim('n.0', [b, c]), claim('o.0', [b], 't')])
      opened.push(await claims.open(one));
    expect(opened).toEqual([true, false, true]);
    expect(await claims.claimedEntities('s')).toEqual([a, b]);
    expect(await claims.list('t')).toEqual([{ ...claim('o.0', [], 't'), entities: undefined }]);
    expect(await claims.list()).toHaveLength(2);
  });

  test('keeps a journal for the last holder of a claim, and shuts the others out', async () => {
    const { claims } = store;
    const intent = (id: string) => ({ id }) as Intent;
    const outcome = (id: string) => ({ intent: intent(id), result: { is: 'done' as const } });
    const write = (token: string, id: string, isFresh = false, staged?: string) =>
      claims.write('m.0', token, { intents: [intent(id)], outcomes: [outcome(id)], isFresh, staged });
    await claims.open(claim('m.1', [b]));
    await claims.open(claim('m.0', [a]));
    expect(await claims.takeOver('m', 'old')).toEqual(['m.0', 'm.1']);
    expect([await write('old', '1', false, 'file'), await write('old', '2')]).toEqual([true, true]);

    await claims.takeOver('m', 'new');
    expect([await write('old', '3'), await claims.isOwned('m.0', 'old'), await claims.read('m.0', 'old')]).toEqual([
      false,
      false,
      undefined,
    ]);
    await claims.release('m', 'old');
    expect(await claims.read('m.0', 'new')).toMatchObject({
      takeOvers: 2,
      intents: [intent('2')],
      outcomes: [outcome('1'), outcome('2')],
      staged: 'file',
    });
    await write('new', '4', true);
    expect((await claims.read('m.0', 'new'))?.outcomes).toEqual([outcome('4')]);
    await claims.release('m', 'new');
    expect([await claims.list(), await claims.takeOver('m', 'late')]).toEqual([[], []]);
  });

  test("changes an endpoint's state", async () => {
    const { endpoints } = store;
    await endpoints.update('e', {
      set: { backfill: 2, paused: true },
      add: { read: 2 },
      ask: 'read',
      served: { drain: 0, review: 0, read: 3 },
    });
    await endpoints.update('e', { only: { backfill: 1 }, set: { backfill: undefined } });
    const state = await endpoints.update('e', {
      set: { paused: undefined },
      add: { read: 1 },
      ask: 'read',
      served: { drain: 1, review: 0, read: 1 },
    });
    expect(state).toEqual({
      endpoint: 'e',
      backfill: 2,
      counts: { read: 3, published: 0, rejected: 0, created: 0, updated: 0, deleted: 0 },
      asked: { drain: 0, review: 0, read: 2 },
      served: { drain: 1, review: 0, read: 3 },
    });
    expect([await endpoints.get('e'), await endpoints.all()]).toEqual([state, new Map([['e', state]])]);
    expect(
      (await endpoints.update('e', { only: { backfill: 2 }, set: { backfill: undefined } })).backfill,
    ).toBeUndefined();
  });

  test('keeps pushes in order, each event once, and apart from staged pages', async () => {
    const { inbox } = store;
    const next = async (stage?: string) =>
      (await inbox.next('e', stage)).items.flatMap(({ records }) => records.map(({ record }) => record));
    await inbox.add('e', [{ record: '1' }], { eventId: 'x' });
    await inbox.add('e', [{ record: '2' }], {});
    await inbox.add('e', [{ record: '3' }], { stage: 'run' });
    await inbox.add('f', [{ record: '4' }], { stage: 'run' });
    expect([await next(), await next('run'), await inbox.waiting()]).toEqual([['1', '2'], ['3'], ['e']]);
    await inbox.clearStages('e');
    await inbox.done(idsOf((await inbox.next('e')).items));
    await inbox.add('e', [{ record: '1' }], { eventId: 'x' });
    expect([await next(), await next('run'), await inbox.waiting()]).toEqual([[], [], []]);
    expect((await inbox.next('f', 'run')).items).toHaveLength(1);
  });

  test('parks records', async () => {
    const { parked } = store;
    const record = (id: string, kind: ParkedRecord['kind'], more = {}): ParkedRecord => ({
      id,
      kind,
      endpoint: 'e',
      via: 'poll',
      run: 'r',
      at: 1,
      ...more,
    });
    await parked.put([
      record('3', 'rejected'),
      record('1', 'postponed'),
      record('2', 'postponed'),
      record('4', 'rejected', { dismissed: 'd' }),
    ]);
    const [second] = await parked.byIds(['2']);
    expect(await parked.put([{ ...second, kind: 'ambiguous' }, record('5', 'rejected', { endpoint: 'f' })])).toBe(true);
    expect([
      await parked.put([second]),
      await parked.put([record('2', 'postponed')]),
      await parked.removeUnchanged([second]),
    ]).toEqual([false, false, false]);
    for (const kind of ['rejected', 'ambiguous'] as const) expect(await parked.countProblems(['e'], kind)).toBe(1);
    expect(idsOf(await parked.page({ endpoint: 'e', kinds: ['rejected', 'ambiguous'] }, undefined, 2))).toEqual([
      '2',
      '3',
    ]);
    expect(idsOf(await parked.page({ kinds: ['rejected'] }, '3', 5))).toEqual(['4', '5']);
    await parked.remove(['1']);
    expect(await parked.byIds(['1', '2'])).toEqual([record('2', 'ambiguous', { stamp: expect.any(String) })]);
    const [third] = await parked.byIds(['3']);
    expect(await parked.put([second, { ...third, kind: 'held', message: '$kind' }])).toBe(false);
    expect(await parked.page({ kinds: ['ambiguous', 'held'] }, undefined, 5)).toMatchObject([
      { id: '2', kind: 'ambiguous' },
      { id: '3', kind: 'held', message: '$kind' },
    ]);
    const removed = await parked.byIds(['2', '3']);
    expect([await parked.removeUnchanged(removed), await parked.put(removed)]).toEqual([true, false]);
    expect(await parked.byIds(['2', '3'])).toEqual([]);
  });

  test('keeps each receipt and each loser once', async () => {
    const { receipts, losers } = store;
    const receipt = (id: string, at: number) => ({ id, at, publisher: 'p', state: 'due' }) as StoredReceipt;
    await receipts.add([receipt('1', 2), receipt('2', 1), receipt('3', 3)]);
    expect([
      await receipts.move(['3'], 'due', 'done'),
      await receipts.move(['1', '3'], 'due', { state: 'sending' }),
    ]).toEqual([true, false]);
    await receipts.add([receipt('1', 2), receipt('3', 3)]);
    expect(await receipts.list({ publisher: 'p', states: ['due', 'sending'] }, 5)).toEqual([
      receipt('2', 1),
      { ...receipt('1', 2), state: 'sending' },
    ]);

    const side = { system: 's', value: 'v' };
    const loser = (id: string, entity: string, at: number) => ({
      id,
      entity,
      at,
      model: 'M',
      property: 'p',
      kept: side,
      lost: side,
    });
    await losers.add([loser('1', a, 2), loser('2', b, 1)]);
    await losers.add([loser('1', a, 9)]);
    expect([idsOf(await losers.list()), await losers.list(a)]).toEqual([['2', '1'], [loser('1', a, 2)]]);
    expect(idsOf(await losers.list(undefined, 1))).toEqual(['1']);
    expect([idsOf(await losers.page(undefined, 1)), idsOf(await losers.page('1', 5))]).toEqual([['1'], ['2']]);
  });
});
