import { answerProblems, type Answer } from '../../../api/records/answers';
import { encodeKey } from '../../../core/entity/tags';
import { byHand } from '../../../engine/by-hand';
import { flushOutbox } from '../../../engine/follow-ups';
import { mergeEntities, unmergeRecord } from '../../../engine/merging';
import { countProblems, openProblems } from '../../../engine/problems';
import { sweep } from '../../../engine/sweep';
import { at, SmallHub } from './small-hub';

/** The hub that each test of merging starts with: two people who are one, and an order of the second. */

export const DELETES = { operations: ['create', 'read', 'update', 'delete'] };
export const PERSON = { properties: { name: 'string', email: 'string', phone: 'string' } };
export const MODELS = { Person: PERSON, Order: { properties: { buyer: { references: 'Person' } } } };

export let hub: SmallHub;
beforeEach(() => {
  hub = new SmallHub();
  hub.tables['a/people'] = [
    { id: 1, name: 'Ada' },
    { id: 2, name: 'Ada L', phone: '2' },
  ];
  hub.tables['a/orders'] = [{ id: 9, buyer: 2 }];
});

export const hand = () => byHand(hub.runtime());
export function named(name: string, model = 'Person') {
  const [system, key] = name.split(' ');
  return { space: hand().hub.spaces.find((one) => one.system.name === system && one.model.name === model)!, key };
}
export const merge = (first: string, second: string, model?: string) =>
  mergeEntities(hand(), [named(first, model), named(second, model)]);
export const unmerge = (name: string, model?: string) => unmergeRecord(hand(), named(name, model));
export const entityOf = async (name: string) =>
  (await hub.store.entities.byKeys([encodeKey(named(name).space.id, named(name).key)]))[0];
export const people = (system: string) =>
  hub.tables[`${system}/people`].map(({ name, phone }) => `${name} ${phone ?? '-'}`);
export const buyers = (system: string) => hub.tables[`${system}/orders`].map(({ buyer }) => buyer);

export async function answer(key: string, is: Answer['is']) {
  const runtime = hand();
  for await (const page of openProblems(runtime, { keys: [key] }))
    await answerProblems(runtime, page, { is } as Answer);
  await flushOutbox(runtime);
}

export async function start({ a = 'publish', b = 'subscribe', from = {}, to = {}, more = {} } = {}) {
  await hub.deploy(MODELS, {
    i: at('a/people', a, 'Person', from),
    oi: at('a/orders', a, 'Order'),
    o: at('b/people', b, 'Person', to),
    oo: at('b/orders', b, 'Order'),
    ...more,
  });
  await hub.sync();
}

/** Crashes the command right after that save, and then lets the hub recover. */
export async function crashing(crashAt: number, command: () => Promise<unknown>) {
  const { entities } = hub.store;
  const save = entities.save.bind(entities);
  let saves = 0;
  entities.save = async (all) => {
    const lost = await save(all);
    if (++saves === crashAt) throw new Error('crash');
    return lost;
  };
  await command().catch((error: Error) => expect(error.message).toBe('crash'));
  entities.save = save;
  await hub.sync();
  await sweep(hub.runtime());
  await hub.sync();
}

export async function expectAtRest(...problems: string[]) {
  expect([await hub.sync(), (await hub.problems()).sort()]).toEqual([[], problems]);
  expect(await countProblems(hub.runtime())).toBe(problems.length);
}
