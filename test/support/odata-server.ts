import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Row } from './rest-system';

const HOME = join(__dirname, '..', 'odata-server');

export const ODATA_SERVER = join(HOME, 'node_modules', '@sap-ux', 'fe-mockserver-core');

/** SAP's open-source OData server on loopback, with the metadata of that version and these records by entity set. */
export async function startOdata(version: 'v2' | 'v4', records: Record<string, object[]>) {
  const { default: Server } = createRequire(__filename)(ODATA_SERVER);
  const mockdataPath = mkdtempSync(join(tmpdir(), 'spokewise-odata-'));
  for (const [set, list] of Object.entries(records))
    writeFileSync(join(mockdataPath, `${set}.json`), JSON.stringify(list));
  const urlPath = `/odata/${version}`;
  const metadataPath = join(HOME, `${version}.xml`);
  const logger = { info() {}, error() {} };
  const odata = new Server({
    services: [{ urlPath, metadataPath, mockdataPath, validateETag: version === 'v4', logger }],
    logger,
  });
  await odata.isReady;

  // It closes no idle connection, since a write that met the close would have an unknown outcome.
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const { method } = request;
    if (method === 'PATCH') {
      const meanwhile = service.beforeNextPatch;
      service.beforeNextPatch = undefined;
      await meanwhile?.();
      response.on('finish', () => service.patchStatuses.push(response.statusCode));
    }
    odata.getRouter()(request, response, () => response.writeHead(404).end());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${urlPath}`;
  const get = async (path: string) => (await fetch(url + path)).json() as Promise<Row>;

  const service = {
    url,
    get,
    patchStatuses: [] as number[],
    beforeNextPatch: undefined as (() => Promise<unknown>) | undefined,
    /** Edits a record as a person would, under its present ETag. */
    async edit(path: string, fields: object) {
      const headers = { 'content-type': 'application/json', 'if-match': (await get(path))['@odata.etag'] };
      const response = await fetch(url + path, { method: 'PATCH', headers, body: JSON.stringify(fields) });
      if (!response.ok) throw new Error(`The edit failed: ${await response.text()}`);
    },
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
      rmSync(mockdataPath, { recursive: true, force: true });
    },
  };
  return service;
}
