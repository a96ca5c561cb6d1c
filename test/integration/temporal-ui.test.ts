import type { Client, WorkflowHandle } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import { ALL_OPERATIONS, endpoint, useProduct, type TestHub } from '../support/hub';
import { waitUntil } from '../support/product';
import { withTemporal } from '../support/temporal';

/** What an operator who has only the Temporal UI can see. */

const { product, hubTest } = useProduct({ SPOKEWISE_LOG_LEVEL: 'debug' });

/** For a system whose answer the test holds back until Temporal shows something. */
const PATIENT = { systems: { a: { timeout: '10m' } } };

function storyTest(name: string, body: (hub: TestHub, client: Client) => Promise<void>) {
  hubTest(name, (hub) => {
    // Other test files have hubs of the usual names in the same namespace.
    hub.name = `${hub.name}-${product.database}`;
    return withTemporal((client) => body(hub, client));
  });
}

async function find(client: Client, hub: TestHub, type: string, status: string) {
  const query = `SpokewiseHub = '${hub.name}' AND WorkflowType = '${type}' AND ExecutionStatus = '${status}'`;
  const first = async () => (await client.workflow.list({ query })[Symbol.asyncIterator]().next()).value;
  const { workflowId, runId } = await waitUntil(first, `a ${type} that is ${status}`);
  return client.workflow.getHandle(workflowId, runId, { followRuns: false });
}

/** The labels of a workflow's timeline, and all the text in its history. */
async function historyOf(handle: WorkflowHandle) {
  const events = (await handle.fetchHistory()).events ?? [];
  const text = JSON.stringify(events, (_, value) =>
    value?.data ? Buffer.from(value.data, 'base64').toString() : value,
  );
  const steps = events.slice(1).flatMap(({ userMetadata }) => userMetadata?.summary ?? []);
  return { text, steps: steps.map((summary) => defaultPayloadConverter.fromPayload(summary)) };
}

storyTest('a Schedule’s run fails with the cause when its read does, and quotes no answer', async (hub, client) => {
  hub.a.before = () => ({ status: 400, body: { error: 'Ada Lovelace is broken' } });
  await hub.deployOneWay({ schedule: '2s' });
  const tick = await find(client, hub, 'scheduledRun', 'Failed');
  await hub.deployOneWay();
  await expect(tick.result()).rejects.toMatchObject({ cause: { message: expect.stringMatching(/^from-a: .*400/) } });
  const run = await find(client, hub, 'publisherRun', 'Failed');
  expect((await historyOf(tick)).text + (await historyOf(run)).text + product.main.output).not.toContain('Lovelace');
  expect((await hub.problem('endpoint')).message).toContain('Lovelace');
});

storyTest('a run that fails shows as failed although it was woken, and the next one follows', async (hub, client) => {
  await hub.deployOneWay({}, {}, PATIENT);
  hub.a.before = async () => {
    await hub.api('POST', '/endpoints/from-a/records', { id: 1, name: 'Pushed' });
    const handle = await find(client, hub, 'publisherRun', 'Running');
    await waitUntil(async () => (await historyOf(handle)).text.includes('"signalName"'), 'the wake-up');
    return { status: 400 };
  };
  await hub.trySync();
  await find(client, hub, 'publisherRun', 'Failed');
  expect((await (await find(client, hub, 'publisherRun', 'Completed')).result()).endpoints[0].published).toBe(1);
});

storyTest('a run’s heartbeat has its phase and counts while it reads', async (hub, client) => {
  for (let id = 1; id <= 30; id += 1) hub.a.add('contacts', { id, name: `P${id}` });
  hub.a.pageSize = 10;
  await hub.deployOneWay({}, {}, PATIENT);
  let details: unknown;
  hub.a.before = async () => {
    if (hub.a.requests.length === 1) await new Promise((resolve) => setTimeout(resolve, 600));
    if (hub.a.requests.length !== 2) return;
    const handle = await find(client, hub, 'publisherRun', 'Running');
    const heartbeat = async () => (await handle.describe()).raw.pendingActivities?.[0]?.heartbeatDetails?.payloads?.[0];
    details = await waitUntil(async () => {
      const payload = await heartbeat();
      const latest = payload && defaultPayloadConverter.fromPayload<{ read?: number }>(payload);
      return latest?.read && latest;
    }, 'a heartbeat with counts');
  };
  await hub.sync();
  expect(details).toMatchObject({ phase: 'reading', endpoint: 'from-a', read: 10 });
});

storyTest('a saga shows its retry, its compensation and its refused records, with no values', async (hub, client) => {
  hub.a.add('orders', { id: 1, note: 'half', lines: [{ sku: 'fine' }, { sku: 'Lovelace' }] });
  hub.b.before = ({ body }) => {
    if (hub.b.requests.length === 1) return { status: 503, body: { error: 'Lovelace must wait' } };
    return body?.sku === 'Lovelace' && { status: 422, body: { error: 'no sku Lovelace' } };
  };
  const out = { operations: ALL_OPERATIONS };
  await hub.deploy({
    models: {
      Order: { properties: { note: 'string', lines: { children: 'Line', by: 'order' } } },
      Line: { properties: { order: { references: 'Order' }, sku: 'string' } },
    },
    endpoints: {
      in: endpoint('a', 'publish', {
        model: 'Order',
        path: '/orders',
        map: { note: 'note', lines: { property: 'lines', key: 'sku', map: { sku: 'sku' } } },
      }),
      orders: endpoint('b', 'subscribe', {
        ...out,
        model: 'Order',
        path: '/orders',
        map: { note: 'note' },
        compensate: true,
      }),
      lines: endpoint('b', 'subscribe', { ...out, model: 'Line', path: '/lines', parent: 'orders' }),
    },
  });
  await hub.trySync();
  const { entity } = await hub.problem('failed');
  const query = `SpokewiseEntity = '${entity}' AND WorkflowType = 'subscriberSaga' AND ExecutionStatus = 'Completed'`;
  const first = async () => (await client.workflow.list({ query })[Symbol.asyncIterator]().next()).value;
  const saga = client.workflow.getHandle((await waitUntil(first, 'the saga')).workflowId);

  const { steps, text } = await historyOf(saga);
  const compensation = 'Compensate: delete incomplete families from orders';
  expect(steps).toEqual(['Write to orders', 'Retry 1 of 10', 'Write to orders', compensation]);
  const link = `${product.url}/#/hubs/${hub.name}/entities/${entity}`;
  expect((await saga.result()).firstProblems).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ kind: 'failed', reason: expect.stringContaining('422') }),
      { entity, kind: 'compensated', link },
    ]),
  );
  expect(await saga.query('progress')).toMatchObject({ phase: 'Done', created: 2, deleted: 2 });
  expect(text).toContain('answered 503');
  expect(text + product.main.output).not.toContain('Lovelace');
});
