import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TestHub } from '../support/hub';
import { Product, spokewise, waitUntil } from '../support/product';
import { createNamespace, withTemporal } from '../support/temporal';
import { makeCertificate, startTlsFront } from '../support/tls-front';

const API_KEY = 'the-hidden-api-key';

const folder = mkdtempSync(join(tmpdir(), 'spokewise-tls-'));
const authority = makeCertificate(folder, 'authority');
const stranger = makeCertificate(folder, 'stranger');
const server = makeCertificate(folder, 'temporal.test', authority);
const client = makeCertificate(folder, 'hub.test', authority);
const clientKey = readFileSync(client.key, 'utf8');
const fronts = {
  certificate: startTlsFront(server, { clientAuthority: authority }),
  key: startTlsFront(server, { apiKey: API_KEY }),
};

afterAll(async () => {
  for (const front of Object.values(fronts)) (await front).close();
  rmSync(folder, { recursive: true });
});

async function settingsFor(demand: keyof typeof fronts) {
  const credentials = {
    certificate: { TEMPORAL_TLS_CLIENT_CERT_PATH: client.cert, TEMPORAL_TLS_CLIENT_KEY_PATH: client.key },
    key: { TEMPORAL_API_KEY: API_KEY },
  };
  return {
    TEMPORAL_ADDRESS: (await fronts[demand]).address,
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: authority.cert,
    TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
    ...credentials[demand],
  };
}

test.each(['certificate', 'key'] as const)('the API and a worker sync over TLS with a %s', async (demand) => {
  const namespace = await createNamespace();
  const product = new Product();
  const hub = await TestHub.create(product);
  try {
    await product.start({ ...(await settingsFor(demand)), TEMPORAL_NAMESPACE: namespace }, 'api');
    await product.startWorker();
    hub.a.add('contacts', { name: 'Ada' });
    await hub.deployOneWay();
    await hub.sync();
    expect(hub.b.column('contacts', 'name')).toEqual(['Ada']);
    expect((await product.http('GET', '/healthz')).status).toBe(200);
    // Temporal's search lags behind its workflows.
    await withTemporal(
      ({ workflow }) => waitUntil(async () => (await workflow.count()).count > 0, 'workflows in the namespace'),
      namespace,
    );
  } finally {
    await hub.close();
    await product.stop();
  }
});

test.concurrent.each([
  ['a wrong API key', 'key', { TEMPORAL_API_KEY: 'another-hidden-key' }, /unauthorized.*TEMPORAL_API_KEY/],
  ['an API key with a line break', 'key', { TEMPORAL_API_KEY: `${API_KEY}\n` }, /TEMPORAL_API_KEY.*illegal/],
  ['an unknown namespace', 'key', { TEMPORAL_NAMESPACE: 'nowhere' }, /nowhere.*TEMPORAL_NAMESPACE/],
  ['a wrong authority', 'key', { TEMPORAL_TLS_SERVER_CA_CERT_PATH: stranger.cert }, /certificate.*TEMPORAL_TLS_/],
  [
    'a private key in place of its path',
    'certificate',
    { TEMPORAL_TLS_CLIENT_KEY_PATH: clientKey },
    /ENOENT.*TEMPORAL_TLS_CLIENT_KEY_PATH/,
  ],
  ['a broken MongoDB address', 'key', { MONGODB_URL: 'mongodb://user:hidden@' }, /MongoDB.*MONGODB_URL/],
] as const)('a worker with %s says so, and shows no secret', async (_, demand, mistake, message) => {
  const mongodb = Object.assign(new URL(process.env.MONGODB_URL!), { pathname: 'test-tls' });
  const env = { MONGODB_URL: mongodb.href, ...(await settingsFor(demand)), ...mistake };
  const { status, stderr } = await spokewise(['worker'], { env });
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  for (const secret of ['hidden', clientKey.split('\n')[1]]) expect(stderr).not.toContain(secret);
});
