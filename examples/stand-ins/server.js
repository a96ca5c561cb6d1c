const { randomBytes } = require('node:crypto');
const { once } = require('node:events');
const { createServer } = require('node:http');
const { text } = require('node:stream/consumers');

/** An answer other than the usual one, thrown from wherever the reason is found. */
class Refusal extends Error {
  constructor(status, body) {
    super(JSON.stringify(body));
    this.answer = { status, body };
  }
}

/**
 * What the stand-ins share: a server on loopback, a log of its requests, and ways to disturb the next one. A subclass
 * has `answer(request)`, which gives `{ status, body, headers }`, and `env`, the variables that point its template at it.
 */
class StandIn {
  requests = [];
  #disturbances = [];
  #lastTime = 0;
  // A request could cross the closing of an idle socket, and would get no answer.
  #server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => this.#serve(incoming, response));

  static async start(options) {
    const standIn = new this(options);
    await once(standIn.#server.listen(0, '127.0.0.1'), 'listening');
    standIn.url = `http://127.0.0.1:${standIn.#server.address().port}`;
    return standIn;
  }

  async close() {
    this.#server.close();
    this.#server.closeAllConnections();
    await once(this.#server, 'close');
  }

  /** Runs `act` before the next request that `fits`. If it gives an answer, that is sent instead. */
  beforeNext(fits, act) {
    this.#disturbances.push({ fits, act });
  }

  /** Carries out the next request that `fits`, and drops the connection without an answer. */
  loseNextAnswer(fits) {
    this.#disturbances.push({ fits, loses: true });
  }

  /** In milliseconds, and never the same twice. */
  now() {
    return (this.#lastTime = Math.max(Date.now(), this.#lastTime + 1));
  }

  async #serve(incoming, response) {
    const { pathname, searchParams } = new URL(incoming.url, this.url);
    const { method, headers } = incoming;
    const request = { method, headers, path: decodeURIComponent(pathname), query: Object.fromEntries(searchParams) };
    let answer, disturbance;
    try {
      const sent = await text(incoming);
      const isJson = headers['content-type']?.startsWith('application/json');
      request.body = isJson ? JSON.parse(sent) : Object.fromEntries(new URLSearchParams(sent));
      disturbance = this.#disturbances.find(({ fits }) => fits(request));
      this.#disturbances = this.#disturbances.filter((other) => other !== disturbance);
      const instead = disturbance?.act?.(request);
      answer = instead?.status ? instead : this.answer(request);
    } catch (error) {
      answer = error instanceof Refusal ? error.answer : { status: 500, body: { message: error.message } };
    }
    const { status = 200, body, headers: more } = answer;
    this.requests.push({ ...request, status });
    if (disturbance?.loses) response.destroy();
    else response.writeHead(status, { 'content-type': 'application/json', ...more }).end(JSON.stringify(body));
  }
}

/** An OAuth 2.0 client, and the access tokens that were issued to it. */
class OAuthClient {
  id = 'stand-in-client';
  secret = 'stand-in-client-secret';
  #tokens = new Set();

  /** Takes the client's id and secret from a Basic header or from the form. */
  issue({ headers, body }, grant) {
    const basic = /^Basic (.+)/.exec(headers.authorization ?? '');
    const given = basic ? atob(basic[1]) : `${body.client_id}:${body.client_secret}`;
    if (given !== `${this.id}:${this.secret}`) throw new Refusal(401, { error: 'invalid_client' });
    if (body.grant_type !== grant) throw new Refusal(400, { error: 'unsupported_grant_type' });
    const token = randomBytes(16).toString('hex');
    this.#tokens.add(token);
    return token;
  }

  accepts(token) {
    return this.#tokens.has(token);
  }

  expireTokens() {
    this.#tokens.clear();
  }
}

const bearerOf = ({ headers }) => /^Bearer (.+)/.exec(headers.authorization ?? '')?.[1];

/** Posts an event, and gives the status of the answer. */
async function postEvent(url, body, headers) {
  const response = await fetch(url, {
    method: 'POST',
    body,
    headers: { 'content-type': 'application/json', ...headers },
  });
  await response.arrayBuffer();
  return response.status;
}

module.exports = { bearerOf, OAuthClient, postEvent, Refusal, StandIn };
