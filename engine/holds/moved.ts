import { ConnectorError, fail, plain } from '../../core/connector/failure';
import { isOtherPlace, isSameAddress, MOVED, type Address } from '../../core/holds/address';
import { evidenceOf, hasMoved, type Evidence } from '../../core/holds/strangers';
import { childSubscribers, isSubscriber } from '../../core/hub/topology';
import type { Endpoint, Subscriber } from '../../core/hub/types';
import { digest } from '../../core/values/digest';
import { blankState } from '../../store/endpoint-state';
import type { EndpointState, Hold } from '../../store/types';
import { checkHealth } from '../calls';
import { holdProblemId } from '../problems';
import type { Runtime } from '../runtime';
import { loadForRendering } from '../verify/compare';
import { WorkingSet } from '../working-set';
import { sampleLinks } from './sample-links';
import { updateHold } from './update-hold';

/**
 * Links are good only for the records that they were made with. So an endpoint works only at an address that is
 * confirmed: by a sample of its linked records, or by a person. Until then it is stopped, with a problem of kind `held`.
 */

const EXAMPLES = 3;

interface Suspect {
  endpoint: Endpoint;
  state: EndpointState;
  address: Address;
}

interface Moved extends Suspect, Evidence {
  total: number;
}

/** Throws a `ConnectorError` unless the endpoint may read and write. A confirmed address costs no call. */
export async function confirmAddress(runtime: Runtime, endpoint: Endpoint, state: EndpointState): Promise<void> {
  const { hub, store } = runtime;
  const address = runtime.addressOf(endpoint);
  if (!address) return;
  if (isSameAddress(state.address, address)) {
    if (state.heldResource) await confirm(runtime, { endpoint, state, address });
    return;
  }

  // A system's settings move all its endpoints at once, also those that have no links to show it.
  const isOfSystem = state.address?.settings !== address.settings;
  const isSibling = ({ system, host }: Endpoint): boolean => system === endpoint.system && host === endpoint.host;
  const group = isOfSystem ? hub.endpoints.filter(isSibling) : [endpoint];
  const states = await store.endpoints.all();
  const suspects = group.flatMap((other): Suspect[] => {
    const [its, itsAddress = address] = [states.get(other.id) ?? blankState(other.id), runtime.addressOf(other)];
    const isOpen = other === endpoint || (its.address?.settings !== address.settings && !its.paused);
    return isOpen && !isSameAddress(its.address, itsAddress)
      ? [{ endpoint: other, state: its, address: itsAddress }]
      : [];
  });
  const counted = digest(JSON.stringify(group.map((other) => [other.id, runtime.addressOf(other)])));
  const former = suspects.map((one) => one.state.heldResource).find((held) => held?.digest === counted);
  if (former?.isApproved) {
    await confirmAll(runtime, suspects);
    return;
  }

  const [same, moved]: [Suspect[], Moved[]] = [[], []];
  for (const suspect of suspects) {
    const verdict = await judge(runtime, suspect).catch((error: unknown) => {
      if (suspect.endpoint === endpoint || !(error instanceof ConnectorError)) throw error;
      return 'unknown' as const;
    });
    if (verdict === 'same') same.push(suspect);
    else if (verdict !== 'unknown') moved.push(verdict);
  }
  const [first, ...others] = moved;
  if (!first) {
    await confirmAll(runtime, same);
    return;
  }
  await hold(runtime, suspects, [first, ...others], counted);
  fail('stopped', plain(MOVED));
}

/** One problem stands for all the suspects, on the first that has moved. */
async function hold(runtime: Runtime, suspects: Suspect[], moved: [Moved, ...Moved[]], counted: string): Promise<void> {
  const { endpoints } = runtime.store;
  const [{ endpoint, state, address }] = moved;
  const fresh = { digest: counted, count: 0, message: '', at: runtime.now() };
  const hasSystemMoved = (state.address?.settings ?? address.settings) !== address.settings;
  await updateHold(runtime, endpoint, 'heldResource', (stored) => ({
    heldResource: described(runtime, moved, stored?.digest === counted ? stored : fresh),
    hasSystemMoved,
  }));
  for (const other of suspects.filter((one) => one.endpoint !== endpoint && one.state.heldResource))
    await endpoints.update(other.endpoint.id, { set: { heldResource: undefined } });
}

/** A parent's saga writes its new children too. */
export async function confirmFamily(runtime: Runtime, subscriber: Subscriber, state: EndpointState): Promise<void> {
  await confirmAddress(runtime, subscriber, state);
  for (const child of childSubscribers(runtime.hub, subscriber))
    await confirmFamily(runtime, child, await runtime.store.endpoints.get(child.id));
}

/** For a sync, which is to show a moved subscriber, or to close its problem, even when nothing is due for it. */
export async function reviewAddress(runtime: Runtime, subscriber: Subscriber, state: EndpointState): Promise<void> {
  if (subscriber.host !== undefined || !(state.address ?? state.heldResource)) return;
  await confirmAddress(runtime, subscriber, state).catch((error: unknown) => {
    // The saga that meets a failure reports it.
    if (!(error instanceof ConnectorError)) throw error;
  });
}

/** The endpoint with the hold comes last, so that an approval stands until it has been applied to all. */
async function confirmAll(runtime: Runtime, suspects: Suspect[]): Promise<void> {
  const hasHold = ({ state }: Suspect): number => Number(state.heldResource !== undefined);
  for (const suspect of suspects.toSorted((one, other) => hasHold(one) - hasHold(other)))
    await confirm(runtime, suspect);
}

async function confirm({ store }: Runtime, { endpoint, state, address }: Suspect): Promise<void> {
  const readFault = state.readFault?.summary === MOVED ? { readFault: undefined } : {};
  await store.endpoints.update(endpoint.id, {
    set: { address, heldResource: undefined, hasSystemMoved: undefined, ...readFault },
  });
}

/** Says whether the endpoint reads or writes linked records by their own keys. A warehouse's rows are the hub's own. */
function usesLinks(runtime: Runtime, endpoint: Endpoint): boolean {
  const { publishing, subscribing, type } = endpoint;
  if (type === 'delete-publish' || runtime.traits(endpoint).underParent) return false;
  return subscribing?.writes === 'records' || publishing?.polled === true || publishing?.webhook?.keys !== undefined;
}

async function judge(runtime: Runtime, suspect: Suspect): Promise<Moved | 'same' | 'unknown'> {
  const { endpoint, state, address } = suspect;
  if (!usesLinks(runtime, endpoint)) return 'same';
  const isElsewhere = isOtherPlace(state.address, address);
  const { total, records, failure, isAbsent } = await sampleLinks(runtime, endpoint);
  if (isAbsent) return 'unknown';
  // A system that is down is asked again. One that only refuses to be read goes on unseen.
  const outage = failure && state.address && (await checkHealth(await runtime.connect(endpoint)));
  if (outage && (outage.kind === 'retry' || (outage.kind === 'stopped' && isElsewhere)))
    throw new ConnectorError(outage);

  const entities = records.map(({ entity }) => entity);
  const neighbours = isSubscriber(endpoint)
    ? await loadForRendering(runtime, endpoint, entities)
    : new WorkingSet(runtime);
  const evidence = await evidenceOf(runtime.hub, neighbours, endpoint, records);
  return hasMoved(endpoint, evidence, isElsewhere) ? { ...suspect, ...evidence, total } : 'same';
}

function likelyCause({ endpoint: { name, system }, state, address }: Moved): string {
  const variables = [...new Set(JSON.stringify(system.settings).match(/\$\{\w+\}/g))].join(' or ');
  if (state.address?.settings === address.settings) return `the resource of ${name} was changed by mistake`;
  const isInFile = variables === '' || state.address?.written !== address.written;
  const what = isInFile ? `the address of ${system.name} or the resource of ${name}` : variables;
  return `${what} has changed, as when a sandbox is switched to production`;
}

function described({ hub, env }: Runtime, all: [Moved, ...Moved[]], held: Hold): Hold {
  const [first] = all;
  const { endpoint, same, strangers, missing } = first;
  const count = all.reduce((sum, { total }) => sum + total, 0);
  const examples = [
    ...strangers.map((key) => `key "${key}" is another record`),
    ...missing.map((key) => `key "${key}" is not there`),
  ];
  const message = [
    `${endpoint.system.name} now has other records than the ${count} that are linked through ${all.map((one) => one.endpoint.name).join(' and ')}.`,
    `Of ${same + examples.length} that were compared, ${strangers.length} hold other values and ${missing.length} are missing.`,
    `For example, ${examples.slice(0, EXAMPLES).join(', ')}.`,
    `Most likely ${likelyCause(first)}.`,
    'Nothing is read or written there. If that was a mistake, put it back.',
    `If they are other records, give the links up with: spokewise deploy FILE${env ? ` --env ${env}` : ''} --drop-links`,
    `If they are the same records, run: spokewise resolve ${hub.name} ${holdProblemId(endpoint, held)} --approve`,
  ].join('\n');
  return { ...held, count, message };
}
