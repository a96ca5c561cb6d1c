import type { Row } from '../../support/rest-system';
import { at, SmallHub } from './small-hub';

const PERSON = { name: 'string', email: 'string', phone: 'string', status: 'string' };
const DELETING = { operations: ['create', 'read', 'update', 'delete'] };

test.each<[Row, string | undefined]>([
  [{ name: 'Bo', email: 'bo@example.org' }, undefined],
  [{ email: 'moved@example.org' }, 'private'],
])('a key that returns as %j is the old entity only if it looks like it', async (returned, phone) => {
  const hub = new SmallHub();
  const ada = { id: 1, name: 'Ada', email: 'ada@example.org', status: 'open' };
  const rows = (hub.tables['a/people'] = [ada] as Row[]);
  const map = { name: 'name', email: 'email', status: 'status' };
  await hub.deploy(
    { Person: { properties: PERSON } },
    {
      a: at('a/people', 'publish', 'Person', { ...DELETING, detectDeletes: true, map }),
      b: at('b/people', 'both', 'Person', DELETING),
    },
  );
  await hub.sync();
  hub.tables['b/people']![0]!.phone = 'private';
  await hub.sync();
  rows.pop();
  await hub.sync();
  rows.push({ ...ada, ...returned });
  await hub.sync();
  expect(hub.tables['b/people']!.map((row) => row.phone ?? undefined)).toEqual([phone]);
});

test("the lines under a reused key inherit nothing from the deleted order's", async () => {
  const hub = new SmallHub();
  const orders = (hub.tables['a/orders'] = [{ id: 1, number: 'A-1', lines: [{ sku: 'x' }] }] as Row[]);
  const mapOf = (map: Row) => ({ number: 'number', lines: { property: 'lines', key: 'sku', map } });
  await hub.deploy(
    {
      Order: { properties: { number: 'string', lines: { children: 'Line', by: 'order' } } },
      Line: { properties: { sku: 'string', note: 'string', order: { references: 'Order' } } },
    },
    {
      a: at('a/orders', 'publish', 'Order', { ...DELETING, detectDeletes: true, map: mapOf({ sku: 'sku' }) }),
      b: at('b/orders', 'both', 'Order', { ...DELETING, map: mapOf({ sku: 'sku', note: 'note' }) }),
    },
  );
  await hub.sync();
  hub.tables['b/orders']![0]!.lines[0].note = 'private';
  await hub.sync();
  orders.pop();
  await hub.sync();
  orders.push({ id: 1, number: 'B-7', lines: [{ sku: 'x' }] });
  await hub.sync();
  expect(hub.tables['b/orders']).toMatchObject([{ number: 'B-7', lines: [{ sku: 'x' }] }]);
  expect(JSON.stringify(hub.tables['b/orders'])).not.toContain('private');
});

describe('a line key that returns under a live order', () => {
  async function withLineRemoved() {
    const hub = new SmallHub();
    const order: Row = { id: 1, lines: [{ n: 1, sku: 'bolt', quantity: 1 }] };
    hub.tables['a/orders'] = [order];
    const mapOf = (more: Row) => ({
      lines: { property: 'lines', key: 'n', map: { n: 'n', sku: 'sku', quantity: 'quantity', ...more } },
    });
    const line = { n: 'integer', sku: 'string', quantity: 'integer', note: 'string', order: { references: 'Order' } };
    await hub.deploy(
      { Order: { properties: { lines: { children: 'Line', by: 'order' } } }, Line: { properties: line } },
      {
        a: at('a/orders', 'both', 'Order', { map: mapOf({}) }),
        b: at('b/orders', 'both', 'Order', { map: mapOf({ note: 'note' }) }),
      },
    );
    await hub.sync();
    const copy = hub.tables['b/orders']![0]!;
    copy.lines[0].note = 'private';
    await hub.sync();
    order.lines = [];
    await hub.sync();
    expect(copy.lines).toEqual([]);
    return { hub, order, copy };
  }

  test.each([
    ['nut', undefined],
    ['bolt', 'private'],
  ])('as a %s is the old line only if it looks like it', async (sku, note) => {
    const { hub, order, copy } = await withLineRemoved();
    order.lines = [{ n: 1, sku, quantity: 5 }];
    await hub.sync();
    expect(copy.lines.map((line: Row) => [line.sku, line.quantity, line.note ?? undefined])).toEqual([[sku, 5, note]]);
    expect([await hub.sync(), await hub.problems()]).toEqual([[], []]);
  });

  test('in the system that the hub removed it from is a new line, and is not removed again', async () => {
    const { hub, order, copy } = await withLineRemoved();
    copy.lines = [{ n: 1, sku: 'nut', quantity: 5 }];
    await hub.sync();
    expect([order.lines, copy.lines]).toMatchObject([[{ sku: 'nut' }], [{ sku: 'nut' }]]);
    expect([await hub.sync(), await hub.problems()]).toEqual([[], []]);
  });
});
