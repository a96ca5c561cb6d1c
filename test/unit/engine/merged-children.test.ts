import { encodeKey, tag } from '../../../core/entity/tags';
import { crashing, DELETES, expectAtRest, hub, merge, named, unmerge } from './merging-hub';
import { at } from './small-hub';

const MODELS = {
  Order: { properties: { lines: { children: 'Line', by: 'order' } } },
  Line: { properties: { order: { references: 'Order' }, sku: { type: 'string', compare: 'code' }, size: 'string' } },
};
const map = { lines: { property: 'lines', map: { sku: 'sku', size: 'size' } } };
const keyed = { lines: { ...map.lines, key: 'sku' } };
const order = (id: number, ...skus: string[]) => ({ id, lines: skus.map((sku) => ({ sku, size: 'S' })) });
const lists = (system: string) =>
  hub.tables[`${system}/orders`].map(({ lines }) =>
    lines
      .map(({ sku, size }) => sku + size)
      .sort()
      .join(),
  );

/** Orders go from `a` and `c` to `b`. */
async function start(a: object[], c: object[] = [], { type = 'subscribe', ...options }: Record<string, unknown> = {}) {
  Object.assign(hub.tables, { 'a/orders': a, 'c/orders': c });
  await hub.deploy(MODELS, {
    a: at('a/orders', 'publish', 'Order', { map: keyed, ...options }),
    c: at('c/orders', 'publish', 'Order', { map: keyed }),
    b: at('b/orders', type as string, 'Order', { map: keyed }),
  });
  await hub.sync();
}

test.each(['subscribe', 'both'])('a child that both entities have is listed once (%s)', async (type) => {
  await start([order(1, 'x', 'y'), order(2, 'X', 'z')], [], { type });
  for (let round = 0; round < 2; round += 1) {
    await merge('a 1', 'a 2', 'Order');
    await hub.sync();
    expect([lists('b'), await hub.lost()]).toEqual([['xS,yS,zS', 'XS,zS'], []]);
    await expectAtRest('duplicate 102', 'duplicate 2');
    await unmerge('a 2', 'Order');
    await hub.sync();
    expect(lists('b')).toEqual(['xS,yS', 'XS,zS']);
    await expectAtRest();
  }
});

test('a child takes in only one of several equal ones, and none that differs', async () => {
  const other = { id: 2, lines: [...order(2, 'x', 'x').lines, { sku: 'y', size: 'L' }] };
  await start([order(1, 'x', 'y'), other], [], { map });
  await merge('a 1', 'a 2', 'Order');
  await hub.sync();
  expect(lists('b')[0]).toBe('xS,xS,yL,yS');
});

test.each([
  ['An edit', [{ sku: 'x', size: 'L' }], 'xL', 'xL'],
  ['A removal', [], '', ''],
])('%s in the second system reaches the merged child, and leaves with its record', async (_, lines, merged, left) => {
  await start([order(1, 'x', 'y')], [order(5, 'x')]);
  await merge('a 1', 'c 5', 'Order');
  await hub.sync();
  hub.tables['c/orders'][0].lines = lines;
  await hub.sync();
  expect(lists('b')[0]).toBe(merged);
  await unmerge('c 5', 'Order');
  await hub.sync();
  expect(lists('b')).toEqual(['xS,yS', left]);
  await expectAtRest();
});

test('a child that the first record’s list has replaced returns with its own record', async () => {
  await start([order(1, 'x')], [order(5, 'z')]);
  await merge('a 1', 'c 5', 'Order');
  hub.tables['a/orders'][0] = order(1, 'y');
  await hub.sync();
  expect(lists('b')[0]).toBe('yS');
  await unmerge('c 5', 'Order');
  await hub.sync();
  expect(lists('b')).toEqual(['yS', 'zS']);
  await expectAtRest();
});

test.each(['subscribe', 'both'])('a child that two matched records list stays with both (%s)', async (type) => {
  const Order = { match: ['number'], properties: { number: 'string', ...MODELS.Order.properties } };
  const options = { map: { number: 'number', ...keyed } };
  hub.tables['a/orders'] = [{ ...order(1, 'x', 'y'), number: 'N' }];
  await hub.deploy(
    { ...MODELS, Order },
    {
      a: at('a/orders', 'publish', 'Order', options),
      c: at('c/orders', 'publish', 'Order', options),
      b: at('b/orders', type, 'Order', options),
    },
  );
  await hub.sync();
  hub.tables['c/orders'] = [{ id: 5, number: 'N', lines: [{ sku: 'x', size: 'L' }] }];
  await hub.sync();
  expect(lists('b')).toEqual(['xL']);
  await unmerge('c 5', 'Order');
  await hub.sync();
  expect(lists('b')).toEqual(['xS,yS', 'xL']);
  hub.tables['c/orders'][0].lines[0].size = 'M';
  await hub.sync();
  expect(lists('b')).toEqual(['xS,yS', 'xM']);
  await expectAtRest();
});

test('the child lives on in a duplicate that takes the place of the deleted first record', async () => {
  await start([order(1, 'x', 'y'), order(2, 'x')], [], { ...DELETES, detectDeletes: true });
  await merge('a 1', 'a 2', 'Order');
  await hub.sync();
  hub.tables['a/orders'].shift();
  await hub.sync();
  await hub.sync();
  expect(lists('b')[0]).toBe('xS');
  hub.tables['a/orders'][0].lines[0].size = 'L';
  await hub.sync();
  expect(lists('b')[0]).toBe('xL');
  await expectAtRest('duplicate 102');
});

test('a child leaves a chain of merges with its own parent', async () => {
  await start([order(1, 'x'), order(2, 'x'), order(3, 'x')]);
  await merge('a 2', 'a 3', 'Order');
  await merge('a 1', 'a 2', 'Order');
  await hub.sync();
  expect(lists('b')[0]).toBe('xS');
  for (const name of ['a 2', 'a 3']) {
    await unmerge(name, 'Order');
    await hub.sync();
    expect(lists('b')).toEqual(['xS', 'xS', 'xS']);
  }
  await expectAtRest();
});

test('a child stays with its own parent when the child that took it in leaves', async () => {
  await start([order(1, 'y'), order(2, 'x', 'z')], [order(5, 'x')]);
  await merge('a 1', 'a 2', 'Order');
  await merge('a 1', 'c 5', 'Order');
  await hub.sync();
  await unmerge('a 2', 'Order');
  await hub.sync();
  expect(lists('b').sort()).toEqual(['xS', 'xS,yS', 'xS,zS']);
  hub.tables['c/orders'][0].lines[0].size = 'L';
  await hub.sync();
  await unmerge('c 5', 'Order');
  await hub.sync();
  expect(lists('b').sort()).toEqual(['xL', 'xS,zS', 'yS']);
  await expectAtRest();
});

/** Orders 1, 2 and so on have one line for each letter. `21` merges order 1 into order 2. */
async function chain(orders: string[], merges: string[]) {
  await start(
    orders.map((skus, place) => order(place + 1, ...skus)),
    [],
    { map },
  );
  for (const [first, second] of merges) await merge(`a ${first}`, `a ${second}`, 'Order');
  await hub.sync();
}

test.each([
  ['two that stay', ['y', 'x', 'x', 'x'], ['12', '13', '14'], '2', 'xS,yS'],
  ['one that stays and its holder', ['x', 'y', 'x', 'x'], ['23', '24', '12'], '3', 'xS,yS'],
  ['one that a parent lists twice', ['y', 'xx', 'xx', 'x'], ['12', '13', '14'], '2', 'xS,xS,yS'],
  ['two that leave later', ['x', 'xx', 'x', 'xy'], ['42', '14', '31'], '21', 'xS,yS'],
])('children that were one through a child that leaves are still one: %s', async (_, orders, merges, leavers, list) => {
  await chain(orders, merges);
  for (const key of leavers) {
    await unmerge(`a ${key}`, 'Order');
    await hub.sync();
  }
  expect([lists('b')[0], await hub.lost(), await hub.sync()]).toEqual([list, [], []]);
});

test.each([1, 2, 3, 4, 5, 6, 7, 8, 9, 10])(
  'they are one after a crash at save %i, and can part later',
  async (crashAt) => {
    await chain(['y', 'x', 'x', 'x'], ['12', '13', '14']);
    await crashing(crashAt, () => unmerge('a 2', 'Order'));
    expect(lists('b')[0]).toBe('xS,yS');
    for (const name of ['a 3', 'a 4']) await unmerge(name, 'Order');
    await hub.sync();
    expect(lists('b')).toEqual(['yS', 'xS', 'xS', 'xS']);
    await expectAtRest();
  },
);

test('the survivor’s children are loaded once, however many come to it', async () => {
  await start([order(1, 'x'), order(2, ...Array.from({ length: 501 }, (_, n) => `s${n}`), 'x')]);
  const wanted = tag.childOf((await hub.store.entities.byKeys([encodeKey(named('a 1', 'Order').space.id, '1')]))[0].id);
  const byTags = jest.spyOn(hub.store.entities, 'byTags');
  await merge('a 1', 'a 2', 'Order');
  expect(byTags.mock.calls.filter(([tags]) => tags.includes(wanted))).toHaveLength(1);
  await hub.sync();
  expect(hub.tables['b/orders'][0].lines).toHaveLength(502);
});

test.each([1, 2, 3, 4, 5, 6, 7, 8])('a crash at save %i neither doubles a child nor loses it', async (crashAt) => {
  await start([order(1, 'x', 'y')], [order(5, 'x', 'z')]);
  await crashing(crashAt, () => merge('a 1', 'c 5', 'Order'));
  expect(lists('b')[0]).toBe('xS,yS,zS');
  await crashing(crashAt, () => unmerge('c 5', 'Order'));
  expect(lists('b')).toEqual(['xS,yS', 'xS,zS']);
  await expectAtRest();
});

test.each(['subscribe', 'both'])('a child that skipIndex has emptied is not written as a blank (%s)', async (type) => {
  Object.assign(hub.tables, { 'a/orders': [order(1, 'x')], 'c/orders': [order(5, 'z')] });
  await hub.deploy(MODELS, {
    a: at('a/orders', 'publish', 'Order', { map: keyed }),
    c: at('c/orders', 'publish', 'Order', { map: keyed, skipIndex: true }),
    b: at('b/orders', type, 'Order', { map: keyed }),
  });
  await hub.sync();
  await merge('a 1', 'c 5', 'Order');
  expect(await hub.sync()).toEqual([]);
  hub.tables['c/orders'][0] = order(5, 'x', 'z');
  await hub.sync();
  expect(lists('b')[0]).toBe('xS,zS');
  await expectAtRest('duplicate 102');
});
