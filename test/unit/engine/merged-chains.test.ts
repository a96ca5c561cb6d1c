import { checkDuplicates } from '../../../engine/duplicates';
import { crashing, expectAtRest, hub, merge, unmerge } from './merging-hub';
import { at } from './small-hub';

/** Nested lists through chains of merges and unmerges. Orders are numbered from 1, and have a line for each letter. */

const MODELS = {
  Order: { properties: { lines: { children: 'Line', by: 'order' } } },
  Line: {
    properties: {
      order: { references: 'Order' },
      sku: 'string',
      size: 'string',
      parts: { children: 'Part', by: 'line' },
    },
  },
  Part: { properties: { line: { references: 'Line' }, name: 'string' } },
};
const line = (sku: string) => ({ sku, size: 'S' });

let systems: string;
let targets: (typeof hub.tables)[string];
const nameOf = (order: string) => `${systems[Number(order) - 1]} ${order}`;
const source = (order: number) => hub.tables[`${systems[order - 1]}/orders`].find(({ id }) => id === order)!;
const target = (order: number) => targets[order - 1];
const lists = () =>
  targets.map(({ lines }) =>
    lines
      .map(({ sku, size }) => (size === 'S' ? sku : `${sku}=${size}`))
      .sort()
      .join(''),
  );

/** The orders go to `b`, each from the system that `from` names in its place. */
async function start(orders: string[], from: string, { type = 'both', isKeyed = true, hasParts = false } = {}) {
  systems = from;
  const parts = hasParts ? { parts: { property: 'parts', key: 'name', map: { name: 'name' } } } : {};
  const lines = { property: 'lines', map: { sku: 'sku', size: 'size', ...parts }, key: isKeyed ? 'sku' : undefined };
  Object.assign(hub.tables, { 'a/orders': [], 'c/orders': [] });
  await hub.deploy(MODELS, {
    a: at('a/orders', 'publish', 'Order', { map: { lines } }),
    c: at('c/orders', 'publish', 'Order', { map: { lines } }),
    b: at('b/orders', type, 'Order', { map: { lines } }),
  });
  for (const [place, skus] of orders.entries()) {
    const own = hasParts ? { parts: [{ name: 'p' }, { name: String(place + 1) }] } : {};
    hub.tables[`${from[place]}/orders`].push({
      id: place + 1,
      lines: [...skus].map((sku) => ({ ...line(sku), ...own })),
    });
    await hub.sync();
  }
  targets = [...hub.tables['b/orders']];
}

/** `21` merges order 1 into order 2, and `1` takes it out again. */
const command = ([first, second]: string) =>
  second ? merge(nameOf(first), nameOf(second), 'Order') : unmerge(nameOf(first), 'Order');

async function play(...steps: string[]) {
  for (const step of steps) {
    await command(step);
    await hub.sync();
  }
}

test.each([
  ['2', '1'],
  ['1', '2'],
])('a former duplicate keeps no line of an order that has left: %s, then %s', async (first, second) => {
  await start(['px', 'qx', 'rx'], 'aaa');
  await play('21', '32', first, second);
  expect(lists()).toEqual(['px', 'qx', 'rx']);
  await expectAtRest();
});

test.each([
  ['becomes its own order’s again', 'aac', ['23', '12', '2'], 2, 'qr'],
  ['takes the place of a record that has left', 'caa', ['12', '13', '2'], 1, 'pr'],
])('a one-way duplicate that %s removes no line of the other source', async (_, from, steps, order, list) => {
  await start(['p', 'q', 'r'], from, { type: 'subscribe' });
  await play(...steps);
  expect(lists()[order - 1]).toBe(list);
});

test('edits to a duplicate’s list count once it is its own order’s again', async () => {
  await start(['p', 'qrs'], 'aa');
  await play('12');
  target(2).lines = [{ sku: 'q', size: 'L' }, line('s'), line('t')];
  await hub.sync();
  expect(lists()[0]).toBe('pqrs');
  await play('2');
  expect(lists()).toEqual(['p', 'q=Lst']);
  await expectAtRest();
});

test('a line that is edited in a record that its order has left stays there too', async () => {
  await start(['p', 'q', 'r'], 'aaa');
  await play('21', '32', '1');
  target(2).lines.find(({ sku }) => sku === 'p').size = 'L';
  await play('2');
  expect(lists()).toEqual(['p', 'p=Lq', 'r']);
  await expectAtRest();
});

test('a line that has left can be added again', async () => {
  await start(['p', 'q'], 'aa');
  await play('12', '2');
  target(1).lines.push(line('q'));
  await hub.sync();
  expect(lists()).toEqual(['pq', 'q']);
  await expectAtRest();
});

test('a removal stays with the record in which it was made', async () => {
  await start(['p', 'qs', 'r'], 'aaa');
  target(2).lines.pop();
  await hub.sync();
  await play('21', '32');
  target(3).lines = [line('q')];
  await hub.sync();
  await play('2', '1');
  expect(lists()).toEqual(['p', 'q', '']);
  await expectAtRest();
});

test('an edit from the time of the merge reaches a former duplicate that no poll reads', async () => {
  await start(['p', 'q'], 'aa');
  await play('12');
  target(1).lines.find(({ sku }) => sku === 'q').size = 'L';
  await hub.sync();
  await command('2');
  await hub.deliver();
  expect(lists()).toEqual(['p', 'q=L']);
});

test('lines that a source has added since the merge leave with it, also one that the other order has', async () => {
  await start(['p', 'q'], 'ac');
  await play('12');
  source(2).lines.push(line('p'), line('r'));
  await hub.sync();
  expect(lists()[0]).toBe('pqr');
  await command('2');
  await hub.deliver();
  expect(lists()).toEqual(['p', 'pqr']);
  source(2).lines[1].size = 'L';
  await hub.sync();
  expect(lists()).toEqual(['p', 'p=Lqr']);
  await expectAtRest();
});

test('a two-way duplicate that takes the place of a deleted record gets all the lines', async () => {
  await start(['px', 'qx'], 'aa');
  await play('12');
  hub.tables['b/orders'].shift();
  await checkDuplicates(hub.runtime());
  await hub.sync();
  expect(lists()[1]).toBe('pqx');
});

test('the lists inside the lines part with them', async () => {
  await start(['x', 'x', 'x'], 'aac', { hasParts: true });
  const parts = (order: number) =>
    target(order).lines.map(({ parts }) =>
      parts
        .map(({ name }) => name)
        .sort()
        .join(''),
    );
  await play('21', '32');
  expect(parts(3)).toEqual(['123p']);
  await play('2');
  expect([parts(2), parts(3)]).toEqual([['12p'], ['3p']]);
  await play('1');
  expect([1, 2, 3].map(parts)).toEqual([['1p'], ['2p'], ['3p']]);
  await expectAtRest();
});

test.each([1, 2, 3, 4, 5, 6])('a crash at save %i of each step of a chain changes nothing', async (crashAt) => {
  await start(['px', 'qx', 'rx'], 'aca');
  for (const step of ['21', '32']) await crashing(crashAt, () => command(step));
  expect(lists()[2]).toBe('pqrx');
  for (const step of ['1', '2']) await crashing(crashAt, () => command(step));
  source(1).lines[0].size = 'L';
  await hub.sync();
  expect(lists()).toEqual(['p=Lx', 'qx', 'rx']);
  await expectAtRest();
});

test.each(Array.from({ length: 12 }, (_, seed) => seed + 1))('random chain %i', async (seed) => {
  let state = seed * 7919;
  const below = (limit: number) => (state = (state * 48271) % 2147483647) % limit;
  const pick = <Item>(items: Item[]) => items[below(items.length)];
  const numbers = [...'12345'].slice(0, 3 + below(3));
  const orders = numbers.map((number) => number + pick(['', 'x', 'x', 'x', 'x', 'xx']) + pick(['', 'y']));
  const isKeyed = !orders.join().includes('xx') && below(3) > 0;
  await start(orders, numbers.map(() => pick([...'aac'])).join(''), { type: seed % 4 ? 'both' : 'subscribe', isKeyed });

  const holders = new Map<string, string>();
  const rootOf = (number: string): string => (holders.has(number) ? rootOf(holders.get(number)!) : number);
  const roots = () => numbers.filter((number) => !holders.has(number));
  // An order lists each line as often as the one of its merged orders that has it most.
  const expected = (root: string) => {
    const group = orders.filter(([number]) => rootOf(number) === root);
    const most = (sku: string) => Math.max(...group.map((skus) => skus.split(sku).length - 1));
    return [...'12345xy'].map((sku) => sku.repeat(most(sku))).join('');
  };
  for (let merges = numbers.length; merges > 0 || holders.size > 0;) {
    if (merges > 0 && roots().length > 1 && (holders.size === 0 || below(5) > 0)) {
      const absorbed = pick(roots());
      holders.set(absorbed, pick(roots().filter((root) => root !== absorbed)));
      merges -= 1;
      await play(holders.get(absorbed) + absorbed);
    } else {
      const leaver = pick([...holders.keys()]);
      holders.delete(leaver);
      await play(leaver);
    }
    expect(roots().map((root) => lists()[Number(root) - 1])).toEqual(roots().map(expected));
  }

  for (const number of numbers) for (const one of source(Number(number)).lines) one.size = number;
  await hub.sync();
  expect(lists()).toEqual(orders.map((skus) => [...skus].map((sku) => `${sku}=${skus[0]}`).join('')));
  expect(await hub.lost()).toEqual([]);
  await expectAtRest();
});
