import { isLive, plainValues } from '../../../core/entity/entity';
import { subscribersOf } from '../../../core/hub/topology';
import { claimMessages } from '../../../engine/delivering/claim';
import { deliverMessage } from '../../../engine/delivering/message';
import { unmergeRecord } from '../../../engine/merging';
import { eraseFromUnmerged } from '../../../engine/operations/erase-traces';
import {
  MODELS,
  buyers,
  crashing,
  entityOf,
  expectAtRest,
  hand,
  hub,
  merge,
  named,
  people,
  start,
  unmerge,
} from './merging-hub';
import { at } from './small-hub';

test.each([1, 2, 3, 4, 5, 6])('a crash at save %i of a merge and of its unmerge loses nothing', async (crashAt) => {
  hub.tables['a/people'].pop();
  hub.tables['a/orders'] = [];
  hub.tables['c/people'] = [{ id: 5, name: 'Ada L', phone: '2' }];
  hub.tables['c/orders'] = [{ id: 9, buyer: 5 }];
  await start({ more: { ci: at('c/people', 'publish', 'Person'), co: at('c/orders', 'publish', 'Order') } });
  await crashing(crashAt, () => merge('a 1', 'c 5'));
  expect([people('b'), buyers('b')]).toEqual([['Ada 2', 'Ada L 2'], [101]]);
  await crashing(crashAt, () => unmerge('c 5'));
  expect([people('b'), buyers('b')]).toEqual([['Ada -', 'Ada L 2'], [102]]);
  const left = await entityOf('c 5');
  expect([isLive(left), plainValues(left)]).toMatchObject([true, { name: 'Ada L', phone: '2' }]);
  await expectAtRest();
});

test.each([
  ['b 102', 'before its first read', 1, 1],
  ['b 102', 'once it has seen the merged entity', 2, 0],
  ['a 1', 'before its first read', 1, 1],
  ['a 1', 'once it has seen the merged entity', 2, 1],
])('an unmerge of %s that its repeat overtakes %s splits nothing more', async (name, _when, stalledRead, ms) => {
  await start();
  await merge('a 1', 'a 2');
  await hub.sync();
  const { entities } = hub.store;
  const byKeys = entities.byKeys.bind(entities);
  let reads = 0;
  entities.byKeys = async (keys) => {
    if (++reads === stalledRead) {
      hub.now += ms;
      await unmerge(name);
    }
    return byKeys(keys);
  };
  await expect(unmerge(name)).rejects.toThrow('may have changed while this request waited');
  await hub.sync();
  expect([people('b'), buyers('b')]).toEqual([['Ada -', 'Ada L 2'], [102]]);
  await expectAtRest();
});

describe('a reference whose write of the survivor’s key got no answer', () => {
  async function mergeWithLostAnswer(hasLanded: boolean) {
    await hub.deploy(MODELS, {
      i: at('a/people', 'publish', 'Person'),
      oi: at('a/orders', 'publish', 'Order'),
      o: at('b/people', 'both', 'Person'),
      oo: at('b/orders', 'both', 'Order'),
    });
    await hub.sync();
    await merge('a 1', 'a 2');
    hub.fails = (call) => {
      if (!call.startsWith('PATCH b/orders')) return undefined;
      hub.fails = undefined;
      if (hasLanded) hub.tables['b/orders'][0].buyer = 101;
      return { kind: 'unknown', message: 'no answer' };
    };
    for (const subscriber of subscribersOf(hand().hub))
      for (const { id } of (await claimMessages(hand(), subscriber, [])).messages)
        await deliverMessage(hand(), subscriber, id);
    expect(hub.fails).toBeUndefined();
  }

  test.each([true, false])('goes back with an unmerge (it landed: %s)', async (hasLanded) => {
    await mergeWithLostAnswer(hasLanded);
    await unmerge('a 2');
    await hub.sync();
    expect(buyers('b')).toEqual([102]);
    await expectAtRest();
  });

  test('goes back also if the record cannot be read at first', async () => {
    await mergeWithLostAnswer(true);
    await unmerge('a 2');
    hub.fails = (call) => (call.startsWith('GET b/orders') ? { kind: 'refused', message: 'locked' } : undefined);
    await hub.deliver();
    expect(await hub.problems()).toEqual(['failed 9']);
    hub.fails = undefined;
    await hub.sync();
    expect(buyers('b')).toEqual([102]);
    await expectAtRest();
  });

  test('follows an edit that points it back after the unmerge', async () => {
    await mergeWithLostAnswer(true);
    hub.tables['a/orders'][0].buyer = 1;
    await hub.read();
    await unmerge('a 2');
    hub.tables['a/orders'][0].buyer = 2;
    await hub.sync();
    expect(buyers('b')).toEqual([102]);
    await expectAtRest();
  });
});

test.each([1, 3])('a merge and its unmerge do not bring back a reference that was edited to person %i', async (id) => {
  hub.tables['a/people'].push({ id: 3, name: 'Third' });
  await start({ b: 'both', more: { oo: at('b/orders', 'both', 'Order') } });
  hub.tables['b/orders'][0].buyer = 100 + id;
  await hub.sync();
  await merge('a 1', 'a 2');
  await hub.sync();
  await unmerge('a 2');
  await hub.sync();
  expect(buyers('b')).toEqual([100 + id]);
  await expectAtRest();
});

test.each([
  ['moves to the survivor', []],
  ['stays with the absorbed entity', [{ id: 4, name: 'Ada' }]],
])('a system’s own value of an owned property is kept as a loser when its record %s', async (_where, others) => {
  Object.assign(hub.tables, { 'a/people': [{ id: 1, name: 'Ada', phone: '1' }] });
  Object.assign(hub.tables, { 'b/people': [...others, { id: 5, name: 'Bea', phone: 'own' }] });
  Object.assign(hub.tables, { 'c/people': [{ id: 6, name: 'Bea' }] });
  const properties = { name: 'string', phone: { type: 'string', owner: 'a' } };
  await hub.deploy(
    { Person: { properties, match: ['name'] } },
    {
      a: at('a/people', 'publish', 'Person'),
      b: at('b/people', 'both', 'Person'),
      c: at('c/people', 'publish', 'Person'),
    },
  );
  await hub.read();
  expect(await hub.lost()).toEqual([]);
  await merge('a 1', 'c 6');
  await hub.sync();
  await unmerge('c 6');
  await hub.sync();
  expect((await hub.lost()).sort()).toEqual(['Bea', 'own']);
});

test('a filled value leaves with its record, also after an edit there', async () => {
  Object.assign(hub.tables, { 'a/people': [{ id: 1, name: 'Ada' }], 'c/people': [{ id: 5, name: 'Bea', phone: '2' }] });
  await hub.deploy(MODELS, {
    a: at('a/people', 'both', 'Person'),
    c: at('c/people', 'publish', 'Person'),
  });
  await hub.sync();
  await merge('a 1', 'c 5');
  hub.tables['c/people'][0].phone = '3';
  await hub.sync();
  expect(people('a')[0]).toBe('Ada 3');
  await unmerge('c 5');
  await hub.sync();
  expect([people('a')[0], plainValues(await entityOf('c 5')).phone]).toEqual(['Ada -', '3']);
});

test('an erase reaches the values that a merge once brought into another entity', async () => {
  hub.tables['a/people'][1].phone = 'private';
  await start();
  const { entity } = await merge('a 1', 'a 2');
  await hub.sync();
  await unmerge('a 2');
  await hub.sync();
  const past = async () => JSON.stringify(await hub.store.history.revisions(entity, undefined, 100));
  expect(await past()).toContain('private');
  const { id, apartFrom } = await entityOf('a 2');
  await hub.store.history.erase([id], apartFrom);
  expect(await past()).not.toContain('private');
  expect(await past()).toContain('"Ada"');
});

test.each([
  ['a 2', []],
  ['a 1', [{ kept: null, lost: 'second' }]],
])('an erase of %s reaches its values among the losers of the entity that it was merged with', async (erased, left) => {
  hub.tables['a/people'][0].phone = 'first';
  hub.tables['a/people'][1].phone = 'second';
  await start();
  await merge('a 1', 'a 2');
  await hub.sync();
  await unmerge('a 2');
  await hub.sync();
  const [one, other] = [await entityOf('a 1'), await entityOf('a 2')];
  const phones = async (entity: string) =>
    (await hub.store.losers.list(entity))
      .filter(({ property }) => property === 'phone')
      .map(({ kept, lost }) => ({ kept: kept.value, lost: lost.value }));
  expect(await phones(one.id)).toEqual([{ kept: 'first', lost: 'second' }]);
  // A merge that ends an open conflict keeps the loser with the absorbed entity.
  await hub.store.losers.add(
    (await hub.store.losers.list(one.id)).map((loser) => ({ ...loser, id: `${loser.id}+`, entity: other.id })),
  );
  await eraseFromUnmerged(hub.runtime(), [await entityOf(erased)]);
  expect(await phones(erased === 'a 1' ? other.id : one.id)).toEqual(left);
  const past = JSON.stringify(await hub.store.history.revisions(erased === 'a 1' ? other.id : one.id, undefined, 100));
  expect(['"first"', '"second"'].filter((phone) => past.includes(phone))).toEqual([
    erased === 'a 1' ? '"second"' : '"first"',
  ]);
});

test("an unmerge does not take a system's own cut of a value for the value", async () => {
  hub.tables['a/people'] = [{ id: 1, name: 'Ada Lovelace' }];
  hub.tables['a/orders'] = [];
  await hub.deploy(MODELS, { i: at('a/people', 'both', 'Person'), o: at('b/people', 'both', 'Person') });
  await hub.sync();
  const [copy] = hub.tables['b/people'];
  copy.phone = '1';
  await hub.sync();
  hub.respond = (row) => Object.assign(row, { name: 'Ada King' });
  hub.tables['a/people'][0].name = 'Ada King-Noel';
  expect([(await hub.sync()).length, await hub.sync(), copy.name]).toEqual([1, [], 'Ada King']);
  await unmerge('a 1');
  expect(plainValues(await entityOf(`b ${copy.id}`)).name).toBe('Ada King-Noel');
});

test('an unmerge that first looks after another one has ended takes nothing else out', async () => {
  await start({ a: 'both', b: 'both' });
  await merge('a 1', 'a 2');
  await hub.sync();
  const askedAt = hub.now;
  hub.now += 1000;
  await unmerge('a 2');
  await hub.sync();
  const times = [askedAt];
  const stalled = { ...hand(), now: () => times.pop() ?? askedAt + 2000 };
  await expect(unmergeRecord(stalled, named('a 2'))).rejects.toThrow('may have changed');
});
