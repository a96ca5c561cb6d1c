import { loadConnectors } from '../connectors/catalog';
import type { Connector } from '../core/connector/connector';
import { EngineError } from '../core/errors';
import type { AddressSource } from '../core/holds/address';
import type { Endpoint, Hub } from '../core/hub/types';
import { compileHub } from '../core/hubfile/compile';
import { connectorNamesOf, specFromText } from '../core/hubfile/spec';
import type { StableIds } from '../core/hubfile/stable-ids';
import type { Database } from '../store/database';
import type { VersionRecord } from '../store/versions';

/** One version of a hub, ready to run. */
export interface Deployment {
  hubId: string;
  /** The hub's name now, which a rename may have changed since this version. */
  name: string;
  version: number;
  /** A cache key that differs for every deployment, planned ones included. */
  key: string;
  hub: Hub;
  folder: string;
  env?: string;
  connectors: Map<string, Connector>;
}

export function connectorOf({ connectors }: Deployment, { system }: Endpoint): Connector {
  const connector = connectors.get(system.connector);
  if (!connector) throw new EngineError(`The connector ${system.connector} of system ${system.name} is not installed`);
  return connector;
}

export function addressSourceOf(deployment: Deployment, endpoint: Endpoint): AddressSource {
  return { hubId: deployment.hubId, folder: deployment.folder, connector: connectorOf(deployment, endpoint) };
}

export function compileVersion(
  { hubId, version, spec: text, ids, folder, env }: VersionRecord,
  name: string,
): Deployment {
  const spec = specFromText(text);
  const connectors = loadConnectors(connectorNamesOf(spec), folder);
  const hub = compileHub(spec, JSON.parse(ids) as StableIds, connectors);
  return { hubId, name, version, key: `${hubId}|${version}`, hub, folder, env, connectors };
}

const MOST_CACHED = 200;

/** Loads hubs' versions, and compiles each once. */
export class Deployments {
  private readonly compiled = new Map<string, Deployment>();

  constructor(private readonly database: Database) {}

  /** The given version, or else the live one. Undefined for a hub that has none. */
  async find(hubId: string, version?: number): Promise<Deployment | undefined> {
    const record = await this.database.hubs.byId(hubId);
    return record && this.of(record, version);
  }

  async of(
    record: { id: string; name: string; live?: number },
    version = record.live,
  ): Promise<Deployment | undefined> {
    if (version === undefined) return undefined;
    const key = `${record.id}|${version}`;
    const stored = this.compiled.has(key) ? undefined : await this.database.versions.get(record.id, version);
    const deployment = this.compiled.get(key) ?? (stored && compileVersion(stored, record.name));
    if (!deployment) return undefined;
    // This is an LRU cache: the entry just used moves to the end, and the oldest is dropped.
    this.compiled.delete(key);
    this.compiled.set(key, deployment);
    for (const oldest of [...this.compiled.keys()].slice(0, -MOST_CACHED)) this.compiled.delete(oldest);
    return { ...deployment, name: record.name };
  }
}
