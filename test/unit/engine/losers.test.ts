import { answerProblems } from '../../../api/records/answers';
import { addHistory } from '../../../core/entity/history';
import { indexEntity } from '../../../core/entity/tags';
import { pruneHistory } from '../../../engine/history';
import { openProblems } from '../../../engine/problems';
import { stepOf } from '../../../engine/runtime';
import { answer, entityOf, expectAtRest, hand, hub, merge, PERSON, start } from './merging-hub';
import { at } from './small-hub';

test('another spelling of a value is no loser, at the merge or in a later edit', async () => {
  hub.tables['a/people'][1] = { id: 2, name: 'ADA' };
  const Person = { properties: { name: { type: 'string', compare: 'person' } } };
  await hub.deploy({ Person }, { i: at('a/people', 'publish', 'Person') });
  await hub.sync();
  await merge('a 1', 'a 2');
  await answer('2', 'dismiss');
  hub.tables['a/people'][1].name = 'Dr Ada';
  await expectAtRest();
  expect(await hub.lost()).toEqual([]);
  hub.tables['a/people'][1].name = 'Bea';
  await expectAtRest('duplicate 2');
  expect(await hub.lost()).toEqual(['Bea']);
});

describe('with skipIndex', () => {
  /** All that the hub stores about its people. */
  async function stored() {
    const entities = await hub.store.entities.page(['kind|Person|default'], undefined, Infinity);
    const pasts = await Promise.all(entities.map(({ id }) => hub.store.history.revisions(id, undefined, 100)));
    return JSON.stringify([entities, pasts, await hub.store.losers.list()]);
  }
  const sides = async () => (await hub.store.losers.list()).map(({ kept, lost }) => [kept.value, lost.value]);
  const deploy = (Person: object, b = 'both', skipIndex = true) =>
    hub.deploy({ Person }, { a: at('a/people', 'publish', 'Person', { skipIndex }), b: at('b/people', b, 'Person') });

  async function editBoth(Person: object) {
    hub.tables['a/people'].pop();
    await deploy(Person);
    await hub.sync();
    hub.tables['a/people'][0].name = 'Secret';
    hub.tables['b/people'][0].name = 'Other';
    await hub.sync();
  }

  test('a value that loses a conflict is kept nowhere', async () => {
    await editBoth({ ...PERSON, conflicts: { prefer: ['b'] } });
    expect(hub.tables['b/people'][0].name).toBe('Other');
    expect(await stored()).not.toContain('Secret');
  });

  test('a value that wins is not kept beside the loser', async () => {
    await editBoth({ ...PERSON, conflicts: { prefer: ['a'] } });
    expect([hub.tables['b/people'][0].name, await sides()]).toEqual(['Secret', [[null, 'Other']]]);
  });

  test.each([
    ['a', 'Secret'],
    ['b', 'Other'],
  ])('a value under review stays until --keep %s', async (system, name) => {
    await editBoth({ ...PERSON, conflicts: 'review' });
    for await (const page of openProblems(hand())) await answerProblems(hand(), page, { is: 'keep', system });
    await hub.sync();
    expect(hub.tables['b/people'][0].name).toBe(name);
    // A two-way link has what its own record holds.
    hub.tables['b/people'][0].name = 'Later';
    await expectAtRest();
    expect(await stored()).not.toContain('Secret');
  });

  test('an owner’s earlier value does not come back as a loser of the system that it went to', async () => {
    await deploy({ properties: { name: { type: 'string', owner: 'a' } } });
    await hub.sync();
    hub.tables['a/people'][0].name = 'Later';
    await hub.sync();
    expect([hub.tables['b/people'][0].name, await sides()]).toEqual(['Later', []]);
  });

  test('a merge keeps no value that was still to be delivered', async () => {
    await start({ from: { skipIndex: true } });
    for (const row of hub.tables['a/people']) row.name = `Secret ${row.id}`;
    await hub.read();
    await merge('a 1', 'a 2');
    await hub.sync();
    expect(await stored()).not.toContain('Secret');
  });

  test('turning it on removes the earlier losers, also those that name no endpoint', async () => {
    hub.tables['a/people'][1].name = 'Secret';
    await deploy(PERSON, 'both', false);
    await hub.sync();
    const { entity } = await merge('a 1', 'a 2');
    const [a, b] = ['a', 'b'].map((system) => ({ system, value: `of ${system}` }));
    const old = { entity, model: 'Person', property: 'name', at: 0 };
    await hub.store.losers.add([
      { ...old, id: '1', kept: a, lost: b },
      { ...old, id: '2', kept: b, lost: a },
    ]);
    await deploy(PERSON);
    await pruneHistory(hub.runtime());
    expect(await sides()).toEqual([[null, 'of b']]);
    expect(JSON.stringify(await hub.store.history.revisions(entity, undefined, 100))).not.toContain('Secret');
  });

  test('turning it on reaches the events that name no endpoint, and no other system’s values in them', async () => {
    await deploy(PERSON, 'both', false);
    await hub.sync();
    const entity = await entityOf('a 1');
    const secret = { system: 'a', value: 'Secret'.repeat(50) };
    const [chosen, other] = [
      { system: 'a', value: 'Secret choice' },
      { system: 'b', value: 'Other' },
    ];
    const step = stepOf(hub.runtime());
    for (const { value } of [secret, other]) addHistory(step, entity, { event: 'conflict', values: { name: value } });
    addHistory(step, entity, { event: 'resolved', values: { name: chosen.value } });
    await hub.store.entities.save([{ entity, ...indexEntity(step.hub, entity) }]);
    const old = { entity: entity.id, model: 'Person', property: 'name', at: 0 };
    await hub.store.losers.add([
      { ...old, id: '1', kept: other, lost: secret },
      { ...old, id: '2', kept: chosen, lost: other },
    ]);
    await deploy(PERSON);
    await pruneHistory(hub.runtime());
    const [{ events }] = await hub.store.history.revisions(entity.id, undefined, 1);
    expect(events.map(({ values }) => values)).toEqual([{}, { name: 'Other' }, {}]);
  });

  test('the earlier losers are gone through a page at a time', async () => {
    await deploy(PERSON);
    const { losers } = hub.store;
    const [a, b] = ['a', 'b'].map((system) => ({ system, endpoint: system, value: system }));
    const old = { entity: 'e', model: 'Person', property: 'name', at: 0, kept: b };
    await losers.add(Array.from({ length: 1001 }, (_, n) => ({ ...old, id: String(n), lost: n % 500 ? a : b })));
    const spies = (['list', 'page', 'remove'] as const).map((method) => jest.spyOn(losers, method));
    await pruneHistory(hub.runtime());
    expect(spies.map(({ mock }) => mock.calls.length)).toEqual([0, 3, 3]);
    expect(await hub.lost()).toEqual(['b', 'b', 'b']);
  });

  test('turning it on removes what a match has noted for an unmerge', async () => {
    hub.tables['a/people'] = [{ id: 1, name: 'Secret', email: 'e' }];
    hub.tables['b/people'] = [{ id: 7, name: 'Other', email: 'e' }];
    await deploy({ ...PERSON, match: ['email'] }, 'publish', false);
    await hub.sync();
    await deploy({ ...PERSON, match: ['email'] }, 'publish');
    hub.tables['a/people'][0].name = 'Later';
    await hub.sync();
    expect(JSON.stringify(await entityOf('a 1'))).not.toContain('Secret');
  });
});
