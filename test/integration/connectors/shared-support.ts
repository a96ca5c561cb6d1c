import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import type { Connection, ListOptions, Result, SourceRecord } from '../../../connectors/kit';
import type { ConnectionContext, Connector, Field, RecordShape } from '../../../core/connector/connector';
import { setField } from '../../../core/values/fields';
import { toJson } from '../../../core/values/json';
import { ExactNumber, type JsonObject } from '../../../core/values/types';
import { connectionContext } from '../../support/connection-context';
import type { DatabaseServer } from '../../support/database-process';
import { MARIADB, startMariadb } from '../../support/mariadb-server';
import { POSTGRES, startPostgres } from '../../support/postgres-server';
import { describeWith } from '../../support/sftp-server';

export type Engine = 'sqlite' | 'postgres' | 'mysql';

export interface TestDatabase {
  engine: Engine;
  url: string;
  /** Every cell comes back as text, or null. */
  query(statement: string): Promise<unknown[][]>;
}

async function startSqlite(): Promise<DatabaseServer> {
  const home = mkdtempSync(join(tmpdir(), 'spokewise-sqlite-'));
  let made = 0;
  return {
    async createDatabase() {
      const file = join(home, `${++made}.db`);
      writeFileSync(file, '');
      return `sqlite:${file}`;
    },
    async query(url, text) {
      const database = new Sqlite(url.slice('sqlite:'.length)).defaultSafeIntegers();
      try {
        const statement = database.prepare(text);
        const rows = statement.reader ? (statement.raw().all() as unknown[][]) : (statement.run(), []);
        return rows.map((row) => row.map((cell) => (cell === null ? null : String(cell))));
      } finally {
        database.close();
      }
    },
    stop: async () => rmSync(home, { recursive: true, force: true }),
  };
}

/** Runs a suite on each of the three databases. Each test gets an empty one. */
export function onEachDatabase(suite: (database: TestDatabase) => void) {
  const servers = [
    ['sqlite', describe, startSqlite],
    ['postgres', describeWith(POSTGRES), startPostgres],
    ['mysql', describeWith(MARIADB), startMariadb],
  ] as const;
  for (const [engine, describeIfThere, start] of servers) {
    describeIfThere(engine, () => {
      let server: DatabaseServer | undefined;
      const database: TestDatabase = { engine, url: '', query: (statement) => server!.query(database.url, statement) };
      beforeAll(async () => void (server = await start()));
      beforeEach(async () => void (database.url = await server!.createDatabase()));
      afterAll(() => server?.stop());
      suite(database);
    });
  }
}

const opened: { close(): Promise<void> }[] = [];
afterEach(async () => {
  for (const resource of opened.splice(0).reverse()) await resource.close();
});

/** Connects as the hub does, through the connector's schemas. The connection is closed after the test. */
export async function open<Settings, Resource>(
  connector: Connector<Settings, Resource>,
  settings: unknown,
  resource: unknown,
  overrides: Partial<ConnectionContext<Settings, Resource>> = {},
) {
  const parsed = { settings: connector.settings.parse(settings), resource: connector.resource.parse(resource) };
  const connection = await connector.connect(connectionContext({ ...parsed, ...overrides }));
  opened.push(connection);
  return connection as Required<Connection>;
}

/**
 * Stands between a client and a test's server. Once a request has `trigger` in it, the answer is cut off or held.
 * `onHold` is called when the server has given an answer that is held.
 */
export async function faultyLine(url: string, trigger: RegExp, fault: 'cut' | 'hold') {
  const address = new URL(url);
  const [host, port] = [address.hostname, Number(address.port)];
  const sockets = new Set<Socket>();
  const line = { url, armed: false, onHold() {} };
  const server = createServer((client) => {
    const upstream = connect(port, host);
    let struck = false;
    client.on('data', (bytes) => {
      struck ||= line.armed && trigger.test(bytes.toString('latin1'));
      upstream.write(bytes);
    });
    upstream.on('data', function pass(bytes) {
      if (!struck) return void client.write(bytes);
      upstream.off('data', pass);
      if (fault === 'cut') client.destroy();
      else line.onHold();
    });
    for (const [socket, other] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(socket.on('error', () => {}).on('close', () => other.destroy()));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  address.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  line.url = address.href;
  opened.push({
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), 'close');
    },
  });
  return line;
}

export const exact = (text: string | number) => new ExactNumber(String(text));
export const json = (plain: object) => toJson(plain) as JsonObject;
export const target = (text: string | number) => ({ key: { text: String(text) } });

let creates = 0;
export const creation = (fields: object) => ({ fields: json(fields), idempotencyKey: `create-${++creates}` });

export function change(key: string | number, values: object, current?: SourceRecord | null) {
  const changes = Object.entries(json(values));
  const fields: JsonObject = {};
  for (const [field, value] of changes) setField(fields, field, value);
  return { ...target(key), fields, changes, current: current ?? undefined };
}

export function shape(name: string, fields: Record<string, Field['type'] | RecordShape>): RecordShape {
  return {
    name,
    fields: Object.entries(fields).map(([field, type]) =>
      typeof type === 'object' ? { name: field, needed: false, children: type } : { name: field, needed: true, type },
    ),
  };
}

export function valueOf<T>(result: Result<T>): T {
  if (!result.ok) throw new Error(`${result.failure.kind}: ${result.failure.message}`);
  return result.value;
}

/** `ok` or the kind of failure for each item. A failure of the whole call is given once. */
export function outcomes(call: Promise<Result<unknown>[]>): Promise<string[]> {
  return call.then(
    (results) => results.map((result) => (result.ok ? 'ok' : result.failure.kind)),
    (error) => [error.failure?.kind ?? String(error)],
  );
}

export function failure(kind: string, message: RegExp) {
  return { failure: { kind, message: expect.stringMatching(message) } };
}

export async function listAll(connection: Connection, options: ListOptions = {}) {
  const records: JsonObject[] = [];
  for await (const page of connection.list!(options))
    records.push(...page.records.map(({ record }) => record as JsonObject));
  return records;
}

export async function getOne(connection: Connection, key: string | number) {
  return valueOf((await connection.get!([target(key)]))[0]);
}
