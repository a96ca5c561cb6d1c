import { memoryVault } from '../../../support/connection-context';
import { failure, open, startSystem } from './setup';

const SECRET = 'top/secret+value';

describe.each([
  [{ bearer: SECRET }, { headers: { authorization: `Bearer ${SECRET}` } }],
  [{ basic: { user: 'me', password: SECRET } }, { headers: { authorization: `Basic ${btoa(`me:${SECRET}`)}` } }],
  [{ apiKey: { header: 'X-Key', value: SECRET } }, { headers: { 'x-key': SECRET } }],
  [{ apiKey: { query: 'key', value: SECRET } }, { query: { key: SECRET } }],
])('%j', (auth, signed) => {
  const leak = /secret|bWU6|tenant/i;

  test('is sent to its own origin only', async () => {
    const [system, other] = [await startSystem(), await startSystem()];
    system.before = ({ url, path, query }) => {
      if (path !== '/things') return { status: 302, headers: { location: other.url + url } };
      const next = query.page ? other.url + url : '/things?page=2';
      return { body: [], headers: { link: `</first>; rel="first"; title="a, <b>", <${next}>; rel="next"` } };
    };
    const things = await open(
      system,
      { list: { headers: { 'X-Call': 'tenant' } } },
      { auth, headers: { T: 'tenant' } },
    );
    await things.list();
    await things.get(1);
    expect(system.requests).toMatchObject([signed, signed, signed]);
    expect(other.requests).toHaveLength(2);
    expect(JSON.stringify(other.requests)).not.toMatch(leak);
  });

  test('is never shown, even where the message is cut', async () => {
    const system = await startSystem();
    const things = await open(system, {}, { auth });
    for (const padding of [0, 970, 980, 990]) {
      system.before = ({ url, headers }) => {
        const echo = headers.authorization ?? headers['x-key'] ?? url;
        return { status: 400, body: 'x'.repeat(padding) + echo + 'y'.repeat(5000) };
      };
      const { message } = await things.create();
      expect(message).not.toMatch(/top|bWU6/);
      expect(message.length).toBeLessThan(1100);
    }
  });
});

test.each([
  [301, 'own', 'stopped'],
  [302, 'own', 'unknown'],
  [307, 'other', 'stopped'],
])('a write is not sent again on a %i to the %s origin', async (status, where, kind) => {
  const [system, other] = [await startSystem(), await startSystem()];
  system.before = () => ({ status, headers: { location: `${where === 'own' ? '' : other.url}/moved` } });
  expect(await (await open(system)).create()).toEqual(failure(kind));
  expect([system.requests.length, other.requests.length]).toEqual([1, 0]);
});

test('a refusal by another origin says that it got no credentials', async () => {
  const [system, other] = [await startSystem(), await startSystem()];
  system.before = () => ({ status: 301, headers: { location: `${other.url}/things` } });
  other.before = () => ({ status: 401 });
  const things = await open(system, {}, { auth: { bearer: SECRET } });
  expect(await things.listFailure()).toEqual(failure('stopped', /another origin.*no credentials.* 401$/));
});

test('a 307 within the system is followed, but not for ever', async () => {
  const system = await startSystem();
  system.before = ({ path }) =>
    path !== '/moved' && { status: 307, headers: { location: path === '/things' ? '/moved' : path } };
  const things = await open(system);
  await things.create({ name: 'Ada' });
  expect(system.column('moved', 'name')).toEqual(['Ada']);
  expect(await things.get(1)).toEqual(failure('stopped', 'redirected'));
});

test('settings that cannot be sent stop the endpoint without showing them', async () => {
  const system = await startSystem();
  await expect(open(system, {}, { baseUrl: '${UNFILLED}' })).rejects.toThrow('`baseUrl` is not an address');
  const things = await open(system, {}, { auth: { bearer: `${SECRET}\n` } });
  expect(await things.create()).toEqual(failure('stopped', /^POST \/things cannot be sent: invalid authorization/));
});

describe('oauth2', () => {
  async function provider(expiresIn = 3600) {
    const [system, issuer] = [await startSystem(), await startSystem()];
    const valid = { refresh: SECRET, access: '' };
    issuer.before = ({ body }) => {
      if (body.grant_type === 'refresh_token' && body.refresh_token !== valid.refresh) {
        return { status: 400, body: { error: `invalid_grant ${body.refresh_token}` } };
      }
      Object.assign(valid, {
        refresh: `refresh-${issuer.requests.length}`,
        access: `access-${issuer.requests.length}`,
      });
      return { body: { access_token: valid.access, refresh_token: valid.refresh, expires_in: expiresIn } };
    };
    system.before = ({ headers }) => headers.authorization !== `Bearer ${valid.access}` && { status: 401 };
    const vault = memoryVault();
    const defaults = { grant: 'refresh_token', tokenUrl: `${issuer.url}/token`, clientId: 'hub', refreshToken: SECRET };
    const worker = (options = {}) => open(system, {}, { auth: { oauth2: { ...defaults, ...options } } }, { vault });
    return { system, issuer, valid, worker };
  }

  test('a refresh token is spent once, however many workers and calls need it', async () => {
    const { system, issuer, valid, worker } = await provider();
    const workers = [await worker(), await worker()];
    for (const turn of [1, 2, 3]) {
      await Promise.all(workers.map((things) => things.createAll(Array(10).fill({}))));
      expect([issuer.requests.length, system.all('things').length]).toEqual([turn, turn * 20]);
      valid.access = 'lapsed';
    }
  });

  test('the token can go in a header of its own', async () => {
    const { system, valid, worker } = await provider();
    system.before = undefined;
    await (await worker({ header: 'X-Access-Token' })).list();
    expect(system.requests[0].headers['x-access-token']).toBe(valid.access);
    expect(system.requests[0].headers.authorization).toBeUndefined();
  });

  test("another worker's lapsed token does not count as the renewal", async () => {
    const { valid, worker } = await provider();
    const [first, second] = [await worker(), await worker()];
    await first.list();
    valid.access = 'lapsed';
    await second.list();
    valid.access = 'lapsed';
    // A fast machine could get here within the millisecond in which that token was issued.
    const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 1000);
    expect(await first.list().finally(() => clock.mockRestore())).toEqual([]);
  });

  test('a new token that is refused stops the endpoint, and is not shown', async () => {
    const { system, issuer, worker } = await provider();
    const things = await worker();
    await things.list();
    system.before = ({ headers }) => ({ status: 401, body: headers.authorization });
    expect(await things.create()).toEqual(failure('stopped', 'Bearer .hidden'));
    expect(issuer.requests).toHaveLength(2);
  });

  test('a newly configured refresh token wins, and a new secret keeps the stored one', async () => {
    const { issuer, valid, worker } = await provider();
    await (await worker()).list();
    await (await worker({ clientSecret: 'rotated' })).list();
    valid.refresh = 'granted-anew';
    await (await worker({ refreshToken: 'granted-anew' })).list();
    expect(issuer.requests.map(({ body }) => body.refresh_token)).toEqual([SECRET, 'refresh-1', 'granted-anew']);
  });

  test('a token is renewed before it expires', async () => {
    const { system, issuer, worker } = await provider();
    const things = await worker({
      grant: 'client_credentials',
      clientSecret: 'pass',
      clientAuth: 'header',
      scope: 'a b',
    });
    await things.list();
    const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 3570_000);
    await things.list().finally(() => clock.mockRestore());
    expect([issuer.requests.length, system.requests.length]).toEqual([2, 2]);
    expect(issuer.requests[1].body).toEqual({ grant_type: 'client_credentials', scope: 'a b' });
    expect(issuer.requests[1].headers.authorization).toBe(`Basic ${btoa('hub:pass')}`);
  });

  test('a failed token request never leaves a write unknown', async () => {
    const { issuer, worker } = await provider();
    const things = await worker({ refreshToken: 'spent-token' });
    expect(await things.create()).toEqual(failure('stopped', 'invalid_grant .hidden'));
    issuer.before = () => ({ status: 500 });
    expect(await things.create()).toEqual(failure('retry'));
  });
});
