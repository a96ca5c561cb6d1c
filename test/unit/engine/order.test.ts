import { publishersOf, subscribersOf } from '../../../core/hub/topology';
import { deliverMessage } from '../../../engine/delivering/message';
import { claimInOrder } from '../../../engine/delivering/order';
import { runPublisher } from '../../../engine/publishing/run';
import { at, SmallHub } from './small-hub';

const rows = (count: number, fields: (id: number) => object) =>
  Array.from({ length: count }, (_, id) => ({ id, ...fields(id) }));

async function shop({ orders = 60, customerProperties = {} } = {}) {
  const hub = new SmallHub();
  hub.tables['a/customers'] = rows(60, (id) => ({ name: `c${id}` }));
  hub.tables['a/orders'] = rows(orders, (customer) => ({ customer }));
  await hub.deploy(
    {
      Customer: { properties: { name: 'string', ...customerProperties } },
      Order: { properties: { customer: { references: 'Customer' } } },
    },
    {
      ci: at('a/customers', 'publish', 'Customer'),
      oi: at('a/orders', 'publish', 'Order'),
      co: at('b/customers', 'subscribe', 'Customer', { concurrency: 1 }),
      oo: at('b/orders', 'subscribe', 'Order', { concurrency: 1 }),
    },
  );
  await hub.read();
  const [ofCustomers, ofOrders] = subscribersOf(hub.runtime().hub);
  /** One look of a dispatcher, with its sagas. Gives how many records it claimed. */
  async function turn(subscriber: typeof ofOrders) {
    const { messages } = await claimInOrder(hub.runtime(), subscriber, []);
    for (const { id } of messages) await deliverMessage(hub.runtime(), subscriber, id);
    return messages.reduce((sum, { records = 0 }) => sum + records, 0);
  }
  return { hub, ofCustomers, ofOrders, turn };
}

test('a backlog of orders goes after that of their customers, which wakes it, and is claimed once', async () => {
  const { hub, ofCustomers, ofOrders, turn } = await shop();
  expect([await turn(ofOrders), await turn(ofCustomers)]).toEqual([0, 60]);
  hub.wakeUps = 0;
  expect([await turn(ofCustomers), hub.wakeUps, await turn(ofOrders)]).toEqual([0, 1, 60]);
  expect(hub.tables['b/orders'].map(({ customer }) => customer).sort()).toEqual(
    hub.tables['b/customers'].map(({ id }) => id).sort(),
  );
});

test('a backlog does not give way to a subscriber that is paused', async () => {
  const { hub, ofCustomers, ofOrders, turn } = await shop();
  await hub.store.endpoints.update(ofCustomers.id, { set: { paused: true } });
  expect(await turn(ofOrders)).toBe(60);
});

test('a live change does not give way', async () => {
  const { ofOrders, turn } = await shop({ orders: 1 });
  expect(await turn(ofOrders)).toBe(1);
});

test('subscribers that refer to each other do not give way', async () => {
  const { ofOrders, turn } = await shop({ customerProperties: { lastOrder: { references: 'Order' } } });
  expect(await turn(ofOrders)).toBe(60);
});

test("records are created in their source's order, also those that were referred to before they were read", async () => {
  const hub = new SmallHub();
  hub.tables['a/customers'] = rows(250, (id) => ({ name: `c${id}` }));
  hub.tables['a/orders'] = rows(2, (id) => ({ customer: [220, 3][id] }));
  hub.beforePage = async () => undefined;
  await hub.deploy(
    { Customer: { properties: { name: 'string' } }, Order: { properties: { customer: { references: 'Customer' } } } },
    {
      oi: at('a/orders', 'publish', 'Order'),
      ci: at('a/customers', 'publish', 'Customer'),
      co: at('b/customers', 'subscribe', 'Customer'),
    },
  );
  await hub.sync();
  expect(hub.tables['b/customers'].map(({ name }) => name)).toEqual(hub.tables['a/customers'].map(({ name }) => name));
});

test('the order is kept when a page has to be merged again, because another read has just referred to one of its records', async () => {
  const hub = new SmallHub();
  hub.tables['a/customers'] = rows(4, (id) => ({ name: `c${id}` }));
  hub.tables['a/orders'] = rows(1, () => ({ customer: 2 }));
  await hub.deploy(
    { Customer: { properties: { name: 'string' } }, Order: { properties: { customer: { references: 'Customer' } } } },
    {
      ci: at('a/customers', 'publish', 'Customer'),
      oi: at('a/orders', 'publish', 'Order'),
      co: at('b/customers', 'subscribe', 'Customer'),
    },
  );
  const { entities, endpoints } = hub.store;
  const { save } = entities;
  entities.save = async (page) => {
    entities.save = save;
    const orders = publishersOf(hub.runtime().hub)[1];
    await endpoints.update(orders.id, { ask: 'read' });
    await runPublisher(hub.runtime(), orders, 'meanwhile');
    return entities.save(page);
  };
  await hub.sync();
  expect(hub.tables['b/customers'].map(({ name }) => name)).toEqual(['c0', 'c1', 'c2', 'c3']);
});
