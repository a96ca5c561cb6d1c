import { setImmediate } from 'node:timers/promises';
import { answerProblems, type Answer } from '../../../api/records/answers';
import { matchTags } from '../../../core/entity/match-tags';
import { publishersOf, subscribersOf } from '../../../core/hub/topology';
import { sourcedFrom } from '../../../core/matching/values';
import { digest } from '../../../core/values/digest';
import { byHand } from '../../../engine/by-hand';
import { retryProblems } from '../../../engine/delivering/retry-failed';
import { checkDuplicates } from '../../../engine/duplicates';
import { duplicatesOf } from '../../../engine/matching/duplicates';
import { unmergeRecord } from '../../../engine/merging';
import { releaseCandidates } from '../../../engine/operations/erase';
import { openProblems } from '../../../engine/problems';
import { failRun, runPublisher } from '../../../engine/publishing/run';
import { dirtyCopy, person, PERSON_PROPERTIES, relativeOf } from '../../support/dirty-people';
import { at, SmallHub } from './small-hub';

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, offset) => from + offset);
const PERSON = { similar: Object.keys(PERSON_PROPERTIES), conflicts: 'latest', properties: PERSON_PROPERTIES };
const FIRM = {
  match: [['email'], ['phone', 'name']],
  properties: {
    name: { type: 'string', compare: 'company' },
    email: { type: 'string', compare: 'email' },
    phone: { type: 'string', compare: 'phone' },
  },
};

async function hubOf(model, a, b, types = ['both', 'both']) {
  const hub = new SmallHub();
  hub.systemOptions = { a: { country: 'GB' } };
  Object.assign(hub.tables, { 'a/t': a, 'b/t': b });
  await hub.deploy({ M: model }, { a: at('a/t', types[0], 'M'), b: at('b/t', types[1], 'M') });
  return hub;
}

async function problemsOf(hub: SmallHub) {
  const problems = [];
  for await (const page of openProblems(hub.runtime())) problems.push(...page);
  return problems;
}

const answer = async (hub: SmallHub, given: Answer) => answerProblems(hub.runtime(), await problemsOf(hub), given);

/** The keys of each entity that has a record in both systems. */
async function linksOf(hub: SmallHub) {
  const entities = await hub.store.entities.page(['kind|M|default'], undefined, Infinity);
  return entities
    .filter(({ links }) => links.length > 1)
    .map(({ links }) => ['a', 'b'].map((name) => links.find(({ system }) => system === name)?.key?.text));
}

describe('match', () => {
  const acme = () => ({ id: 1, name: 'Acme Ltd.', phone: '020 7946 0001' });
  const respelt = () => ({ id: 7, name: 'ACME Limited', phone: '+44 20 7946 0001' });

  test('keeps the tag that the released version stored for a plain list', async () => {
    const { hub } = (await hubOf({ match: ['email'], properties: { email: 'string' } }, [], [])).runtime();
    const values = sourcedFrom('a', { email: ' Ada@X ' });
    expect(matchTags(hub, hub.models[0]!, { model: 'M', transactionType: 'default' }, values)).toEqual([
      `match|M|default|${digest('[["email"],["ada@x"]]')}`,
    ]);
  });

  test('lets each system keep its spelling until someone edits', async () => {
    const hub = await hubOf(FIRM, [acme()], [respelt()]);
    expect([await hub.sync(), await hub.problems(), await linksOf(hub)]).toEqual([[], [], [['1', '7']]]);
    hub.tables['b/t']![0]!.name = 'Acme Group';
    expect(await hub.sync()).toEqual(['PATCH a/t 1 {"name":"Acme Group"}']);
  });

  test('takes two edits to one number for no conflict', async () => {
    const hub = await hubOf(FIRM, [acme()], [respelt()]);
    await hub.sync();
    hub.tables['a/t']![0]!.phone = '020 7946 0009';
    hub.tables['b/t']![0]!.phone = '+442079460009';
    expect([await hub.sync(), await hub.problems()]).toEqual([[], []]);
  });

  test('does not let a system that only publishes respell a value', async () => {
    const hub = await hubOf(FIRM, [acme()], [respelt()], ['both', 'publish']);
    expect([await hub.sync(), await linksOf(hub)]).toEqual([[], [['1', '7']]]);
  });

  test('gives an entity to the record that has the earlier rule, wherever it stands in the page', async () => {
    const email = 'post@acme.example';
    const b = [respelt(), { id: 8, name: 'Acme', email }];
    const hub = await hubOf(FIRM, [{ ...acme(), email }], b, ['publish', 'publish']);
    await hub.sync();
    expect(await linksOf(hub)).toEqual([['1', '8']]);
  });

  test('shows a second record that a person links to one entity as a duplicate, and copies neither', async () => {
    const twin = { ...respelt(), id: 8, email: 'post@acme.example' };
    const hub = await hubOf(FIRM, [acme()], []);
    hub.tables['b/t']!.push(respelt(), twin);
    await hub.sync();
    expect(await problemsOf(hub)).toMatchObject([{ kind: 'ambiguous' }, { kind: 'ambiguous' }]);
    await answer(hub, { is: 'link', key: '1' });
    await hub.sync();
    expect(await problemsOf(hub)).toMatchObject([{ kind: 'duplicate', key: '8' }]);
    expect(hub.tables['a/t']).toEqual([{ ...acme(), email: twin.email }]);

    hub.tables['b/t']!.pop();
    await hub.sync();
    await checkDuplicates(hub.runtime());
    expect([await hub.sync(), await hub.problems(), await linksOf(hub)]).toEqual([[], [], [['1', '7']]]);
  });

  test('shows that duplicate also if its publisher may not publish new records, and copies no edit of it', async () => {
    const hub = new SmallHub();
    Object.assign(hub.tables, {
      'a/t': [acme()],
      'b/t': [7, 8].map((id) => ({ ...acme(), id, email: `${id}@b.example` })),
    });
    const b = { operations: ['read', 'update'] };
    await hub.deploy({ M: FIRM }, { a: at('a/t', 'both', 'M'), b: at('b/t', 'both', 'M', b) });
    await hub.sync();
    await answer(hub, { is: 'link', key: '1' });
    expect([await hub.sync(), await hub.problems()]).toEqual([[], ['duplicate 8']]);
    hub.tables['b/t']![1]!.name = 'Edited';
    await hub.sync();
    expect([hub.tables['a/t']!.map(({ name }) => name), await hub.lost()]).toEqual([['Acme Ltd.'], ['Edited']]);
  });

  test('takes a linked record that has absorbed the first one for no duplicate', async () => {
    const hub = new SmallHub();
    const twin = { ...acme(), id: 8, was: [7] };
    Object.assign(hub.tables, { 'a/t': [acme()], 'b/t': [{ ...acme(), id: 7 }, twin] });
    await hub.deploy({ M: FIRM }, { a: at('a/t', 'both', 'M'), b: at('b/t', 'both', 'M', { formerKeys: 'was' }) });
    await hub.sync();
    await answer(hub, { is: 'link', key: '1' });
    await hub.sync();
    hub.tables['b/t'] = [{ ...twin, name: 'Acme Group' }];
    expect([await hub.sync(), await hub.problems()]).toEqual([['PATCH a/t 1 {"name":"Acme Group"}'], []]);
  });

  test('keeps the children of a second linked record through a crash', async () => {
    const hub = new SmallHub();
    const order = (id: number, lines: object[] = []) => ({ id, ref: 'same', lines });
    Object.assign(hub.tables, { 'a/t': [order(1)], 'b/t': [order(7), order(8, [{ sku: 'y' }])] });
    const map = { ref: 'ref', lines: { property: 'lines', key: 'sku', map: { sku: 'sku' } } };
    await hub.deploy(
      {
        M: { match: ['ref'], properties: { ref: 'string', lines: { children: 'Line', by: 'order' } } },
        Line: { properties: { order: { references: 'M' }, sku: 'string' } },
      },
      { a: at('a/t', 'publish', 'M', { map }), b: at('b/t', 'both', 'M', { map }) },
    );
    await hub.read();
    await answer(hub, { is: 'link', key: '1' });
    const { entities } = hub.store;
    const save = entities.save.bind(entities);
    entities.save = (all) =>
      all.some(({ entity }) => entity.model === 'Line') ? Promise.reject(new Error('crash')) : save(all);
    await expect(hub.read()).rejects.toThrow('crash');
    entities.save = save;
    await hub.read();
    const all = (model: string) => entities.page([`kind|${model}|default`], undefined, Infinity);
    const survivors = (await all('M')).filter(({ absorbedBy }) => !absorbedBy).map(({ id }) => id);
    expect((await all('Line')).map(({ values }) => values.order?.value)).toEqual(survivors);
    expect(await hub.problems()).toEqual(['duplicate 8']);
  });

  test('lets the second linked record take the place of a first one that is unmerged', async () => {
    const hub = await hubOf(FIRM, [acme()], [respelt(), { ...respelt(), id: 8 }]);
    await hub.sync();
    await answer(hub, { is: 'link', key: '1' });
    await hub.sync();
    await unmergeRecord(byHand(hub.runtime()), { space: publishersOf(hub.runtime().hub)[1]!.space, key: '7' });
    await hub.sync();
    expect([hub.tables['b/t']!.map(({ id }) => id), await hub.problems()]).toEqual([[7, 8], []]);
    expect(await linksOf(hub)).toContainEqual(['1', '8']);
  });

  test('keeps two legal forms apart', async () => {
    const hub = await hubOf(FIRM, [acme()], [{ ...respelt(), name: 'Acme GmbH' }], ['publish', 'publish']);
    await hub.sync();
    expect([await linksOf(hub), await hub.problems()]).toEqual([[], []]);
  });

  test("tries each rule in a subscriber's look-up, and leaves the spellings that it finds", async () => {
    const hub = await hubOf(FIRM, [{ ...acme(), email: 'post@acme.example' }], [respelt()], ['publish', 'subscribe']);
    expect(await hub.sync()).toEqual(['PATCH b/t 7 {"email":"post@acme.example"}']);
    hub.tables['a/t']![0]!.name = 'Acme Limited';
    expect(await hub.sync()).toEqual(['PATCH b/t 7 {"name":"Acme Limited"}']);
  });

  test.each([
    ['match', { match: [['phone', 'name']] }],
    ['similar', { similar: ['phone', 'name'] }],
  ])('a deploy that adds %s reaches the entities that are stored', async (_, added) => {
    const { properties } = FIRM;
    const hub = await hubOf({ properties }, [acme()], [], ['publish', 'publish']);
    await hub.sync();
    await hub.deploy({ M: { ...added, properties } }, { b: at('b/t', 'publish', 'M'), a: at('a/t', 'publish', 'M') });
    hub.tables['b/t']!.push(respelt());
    await hub.sync();
    expect(await linksOf(hub)).toEqual([['1', '7']]);
  });

  test.each([
    [{ match: ['email', ['name']] }, 'write [email]'],
    [{ match: [['nmae']] }, 'nmae'],
    [{ similar: ['name', 'name'] }, 'listed twice'],
    [{ properties: { size: { type: 'integer', compare: 'code' } }, match: [] }, 'only for a string'],
  ])('refuses %j', (mistake, text) => expect(hubOf({ ...FIRM, ...mistake }, [], [])).rejects.toThrow(text));
});

describe('similar', () => {
  const inA = (ids: number[]) => ids.map((id) => ({ id: `a${id}`, ...person(id) }));
  const inB = (ids: number[]) => ids.map((id) => ({ id: `b${id}`, ...dirtyCopy(id) }));

  test.each([30, 300])('links two systems of %i that are read at once, and no relative', async (size) => {
    const relatives = range(0, size / 6).map((id) => ({ id: `r${id}`, ...relativeOf(id) }));
    const b = [...relatives, ...inB(range(size / 3, (size * 4) / 3))];
    const hub = await hubOf(PERSON, inA(range(0, size)), b, ['publish', 'publish']);
    hub.beforePage = async () => undefined;
    const runtime = { ...hub.runtime(), sleep: () => setImmediate() };
    await Promise.all(
      publishersOf(runtime.hub).map(async (publisher) => {
        await hub.store.endpoints.update(publisher.id, { ask: 'read' });
        await runPublisher(runtime, publisher, publisher.id);
      }),
    );
    const links = await linksOf(hub);
    expect(links.filter(([one, other]) => one?.replace('a', 'b') !== other)).toEqual([]);
    expect(links.length).toBeGreaterThanOrEqual(0.9 * ((size * 2) / 3));
  });

  test('creates nothing in a system until it has been read', async () => {
    const hub = await hubOf(PERSON, inA([1, 2]), [{ id: 'b1', ...person(1) }]);
    await hub.store.endpoints.update('a', { ask: 'read' });
    await runPublisher(hub.runtime(), publishersOf(hub.runtime().hub)[0]!, 'run');
    expect([await hub.deliver(), await hub.problems()]).toEqual([[], ['waiting a1', 'waiting a2']]);
    expect(await hub.sync()).toEqual([expect.stringMatching(`^POST b/t .*${person(2).email}`)]);
    expect(await hub.problems()).toEqual([]);
  });

  test('creates nothing in a system whose last read has failed', async () => {
    const hub = await hubOf(PERSON, inA([1]), []);
    await hub.sync();
    hub.tables['a/t']!.push(...inA([2, 3]));
    hub.tables['b/t']!.push({ id: 'b2', ...person(2) });
    const [a, b] = publishersOf(hub.runtime().hub);
    for (const id of ['a', 'b']) await hub.store.endpoints.update(id, { ask: 'read' });
    await runPublisher(hub.runtime(), a!, 'run');
    await failRun(hub.runtime(), b!, 'the worker was lost');
    expect([await hub.deliver(), await hub.problems()]).toEqual([[], ['endpoint null', 'waiting a2', 'waiting a3']]);
    expect(await hub.sync()).toEqual([expect.stringMatching(`^POST b/t .*${person(3).email}`)]);
    expect(await hub.problems()).toEqual([]);
  });

  test('wakes the creates that waited for a read when its run fails', async () => {
    const hub = await hubOf(PERSON, inA([1, 2]), []);
    const [a, b] = publishersOf(hub.runtime().hub);
    for (const id of ['a', 'b']) await hub.store.endpoints.update(id, { ask: 'read' });
    await runPublisher(hub.runtime(), a!, 'run');
    hub.wakeUps = 0;
    await failRun(hub.runtime(), b!, 'the worker was lost');
    expect(hub.wakeUps).toBe(1);
  });

  test("asks about a twin who shares the family's email address", async () => {
    const same = range(1, 40).map((id) => ({ id: `b${id}`, ...person(id) }));
    const twin = { ...person(41), id: 'twin', firstName: 'Xiomara' };
    const hub = await hubOf(PERSON, inA([...range(1, 40), 41]), [...same, twin]);
    expect([await hub.sync(), await hub.problems()]).toEqual([[], ['ambiguous twin']]);
  });

  describe('a doubtful record', () => {
    async function doubtful() {
      const same = range(1, 40).map((id) => ({ id: `b${id}`, ...person(id) }));
      const twin = { ...person(41), id: 'twin', firstName: 'Xiomara', email: '' };
      const hub = await hubOf(PERSON, inA([...range(1, 40), 41]), [...same, twin]);
      expect([await hub.sync(), await hub.sync(), await hub.problems()]).toEqual([[], [], ['ambiguous twin']]);
      return hub;
    }

    test('is explained, and is linked on a word', async () => {
      const hub = await doubtful();
      const [{ message }] = await problemsOf(hub);
      expect(message).toMatch(/^it may be a key "a41" \(score 0\.999: .*same born.*different firstName; but /);
      await answer(hub, { is: 'link', key: 'a41' });
      expect((await hub.sync()).filter((write) => write.startsWith('POST'))).toEqual([]);
      expect([await linksOf(hub), await hub.problems()]).toEqual([expect.arrayContaining([['a41', 'twin']]), []]);
    });

    test('no longer holds its candidate back once a push shows it to be someone else', async () => {
      const hub = await doubtful();
      const other = Object.assign(hub.tables['b/t']!.at(-1)!, person(900));
      await hub.store.inbox.add('b', [{ record: JSON.stringify(other) }], {});
      await runPublisher(hub.runtime(), publishersOf(hub.runtime().hub)[1]!, 'push');
      expect((await hub.deliver()).map((write) => write.slice(0, 8)).sort()).toEqual(['POST a/t', 'POST b/t']);
      expect(await hub.problems()).toEqual([]);
    });

    test('shows its candidate as waiting while its own problem is dismissed', async () => {
      const hub = await doubtful();
      const asked = await problemsOf(hub);
      await answer(hub, { is: 'dismiss' });
      expect([await hub.problems(), await hub.sync(), await hub.problems()]).toEqual([
        ['waiting a41'],
        [],
        ['waiting a41'],
      ]);
      await answerProblems(hub.runtime(), asked, { is: 'reopen' });
      expect(await hub.problems()).toEqual(['ambiguous twin']);
    });

    test('releases its candidate when it is erased', async () => {
      const hub = await doubtful();
      await hub.store.parked.remove((await problemsOf(hub)).map(({ id }) => id));
      await releaseCandidates(hub.runtime());
      expect(await hub.deliver()).toEqual([expect.stringMatching(`^POST b/t .*${person(41).email}`)]);
    });

    test('releases its candidate when a deploy stops the reading of its system', async () => {
      const hub = await doubtful();
      await hub.deploy({ M: PERSON }, { a: at('a/t', 'both', 'M'), b: at('b/t', 'subscribe', 'M') });
      await retryProblems(hub.runtime(), subscribersOf(hub.runtime().hub)[1]!);
      expect(await hub.deliver()).toEqual([expect.stringMatching(`^POST b/t .*${person(41).email}`)]);
    });

    test('stays apart for good after --create', async () => {
      const hub = await doubtful();
      await answer(hub, { is: 'create' });
      expect((await hub.sync()).map((write) => write.slice(0, 8)).sort()).toEqual(['POST a/t', 'POST b/t']);
      expect([await hub.sync(), await hub.problems()]).toEqual([[], []]);
      expect((await duplicatesOf(hub.runtime(), hub.runtime().hub.models[0]!)).groups).toEqual([]);
    });
  });

  test('asks which of two equal records it is', async () => {
    const copies = ['one', 'two'].map((id) => ({ id, ...person(1) }));
    const hub = await hubOf(PERSON, inA(range(1, 30)), copies, ['publish', 'publish']);
    await hub.sync();
    expect([await linksOf(hub), (await hub.problems()).sort()]).toEqual([[], ['ambiguous one', 'ambiguous two']]);
  });

  test('loads few entities for one new record, although many have its phone number', async () => {
    const hub = await hubOf(PERSON, inA(range(0, 700)), inB([1]), ['publish', 'publish']);
    await hub.sync();
    hub.tables['b/t']!.push({ id: 'b500', ...person(500) });
    const byTags = jest.spyOn(hub.store.entities, 'byTags');
    await hub.sync();
    expect(await linksOf(hub)).toContainEqual(['a500', 'b500']);
    expect((await Promise.all(byTags.mock.results.map(({ value }) => value))).flat().length).toBeLessThan(10);
  });

  test('duplicates groups the records of one system, and merges none', async () => {
    const hub = await hubOf(PERSON, [...inA(range(0, 50)), ...inB(range(0, 10))], [], ['publish', 'subscribe']);
    expect(await hub.sync()).toHaveLength(60);
    const { groups } = await duplicatesOf(hub.runtime(), hub.runtime().hub.models[0]!);
    const found = groups.map(({ entities }) => entities.map(({ keys }) => keys[0]!.key).join());
    expect(found.sort()).toEqual(range(0, 10).map((id) => `a${id},b${id}`));
  });
});

test('duplicates groups any number of entities by a rule', async () => {
  const a = range(0, 80).map((id) => ({ id, name: `Firm ${id}`, email: id < 70 ? 'Post@acme.example' : `${id}@x` }));
  const hub = await hubOf(FIRM, a, [], ['publish', 'publish']);
  await hub.sync();
  const { groups } = await duplicatesOf(hub.runtime(), hub.runtime().hub.models[0]!);
  expect(groups.map((group) => ({ ...group, entities: group.entities.length }))).toEqual([
    { sure: true, score: 1, reasons: 'same email', entities: 70 },
  ]);
});
