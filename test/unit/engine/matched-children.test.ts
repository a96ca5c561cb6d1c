import { tag } from '../../../core/entity/tags';
import { transact } from '../../../engine/transact';
import { crashing, expectAtRest, hub, named, unmerge } from './merging-hub';
import { at } from './small-hub';

/** Nested lists of records that `match` has joined. An order has a line for each letter. */

const MODELS = {
  Order: { match: ['number'], properties: { number: 'string', lines: { children: 'Line', by: 'order' } } },
  Line: { properties: { order: { references: 'Order' }, sku: 'string', size: 'string' } },
};
const order = (id: number, skus: string, size = 'S') => ({
  id,
  number: 'N',
  lines: [...skus].map((sku) => ({ sku, size })),
});
const lists = (system: string) =>
  hub.tables[`${system}/orders`].map(({ lines }) =>
    lines
      .map(({ sku, size }) => (size === 'S' ? sku : `${sku}=${size}`))
      .sort()
      .join(''),
  );

/** Order 5 of `c` joins order 1 of `a`. */
async function start({ a = 'publish', isKeyed = true, size = 'S', more = {} } = {}) {
  const lines = { property: 'lines', map: { sku: 'sku', size: 'size' }, key: isKeyed ? 'sku' : undefined };
  const map = { number: 'number', lines };
  Object.assign(hub.tables, { 'a/orders': [order(1, 'xy')], 'c/orders': [order(5, 'xz', size)] });
  await hub.deploy(MODELS, {
    a: at('a/orders', a, 'Order', { map }),
    c: at('c/orders', 'both', 'Order', { map, ...more }),
    b: at('b/orders', 'both', 'Order', { map }),
  });
  await hub.sync();
}

test.each([
  ['publish', true],
  ['publish', false],
  ['both', true],
  ['both', false],
])('a line that both records had stays with both, after the hub has written them (%s, key: %s)', async (a, isKeyed) => {
  await start({ a, isKeyed });
  expect(lists('c')).toEqual(['xyz']);
  await unmerge('c 5', 'Order');
  await hub.sync();
  expect([lists('a')[0], lists('b'), lists('c')]).toEqual(['xy', ['xy', 'xz'], ['xz', 'xy']]);
  await expectAtRest();
});

test('the line gets back the values that it had in each record', async () => {
  await start();
  hub.tables['b/orders'][0].lines.find(({ sku }) => sku === 'x').size = 'M';
  await hub.sync();
  expect(lists('c')).toEqual(['x=Myz']);
  await unmerge('c 5', 'Order');
  await hub.sync();
  expect([lists('b'), lists('c')[0]]).toEqual([['x=My', 'xz'], 'xz']);
  await expectAtRest();
});

test('a line that the two records disagree on parts into both versions', async () => {
  await start({ size: 'L' });
  await unmerge('c 5', 'Order');
  await hub.sync();
  expect([lists('b'), lists('c')[0]]).toEqual([['xy', 'x=Lz=L'], 'x=Lz=L']);
  await expectAtRest();
});

test('a line that only one record had goes with it, though another has edited it', async () => {
  await start();
  for (const line of hub.tables['b/orders'][0].lines) if (line.sku !== 'x') line.size = 'M';
  await hub.sync();
  await unmerge('c 5', 'Order');
  await hub.sync();
  expect(lists('b')).toEqual(['xy=M', 'xz=M']);
  await expectAtRest();
});

test('a line that the hub wrote is not the record’s own, though its publisher publishes it each time', async () => {
  await start({ more: { changeTracking: false } });
  await hub.sync();
  await unmerge('c 5', 'Order');
  await hub.sync();
  expect([lists('b'), lists('c')[0]]).toEqual([['xy', 'xz'], 'xz']);
});

test.each(['publish', 'both'])('a line that an earlier release has joined stays with both (%s)', async (a) => {
  await start({ a });
  await transact(hub.runtime(), async (set) => {
    const { model, transactionType } = named('a 1', 'Line').space;
    await set.loadTags([tag.kind({ model: model.id, transactionType })]);
    for (const line of set.all()) {
      for (const link of line.links) delete link.joined;
      set.touch(line);
    }
  });
  await unmerge('c 5', 'Order');
  await hub.sync();
  expect(lists('b')).toEqual(['xy', 'xz']);
  await expectAtRest();
});

test.each([2, 3, 4, 5, 6, 7, 8])('a crash at save %i neither doubles the line nor loses it', async (crashAt) => {
  await start();
  await crashing(crashAt, () => unmerge('c 5', 'Order'));
  expect([lists('b'), lists('c')[0]]).toEqual([['xy', 'xz'], 'xz']);
  await expectAtRest();
});
