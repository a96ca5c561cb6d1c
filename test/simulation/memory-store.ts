import { chunks } from '../../core/chunks';
import type { Revision } from '../../core/entity/history';
import type { Entity } from '../../core/entity/types';
import { blankState } from '../../store/endpoint-state';
import {
  COUNTS,
  RUN_DEPTHS,
  type ClaimStore,
  type EndpointState,
  type EndpointStore,
  type OpenClaim,
  type HubStore,
  type InboxItem,
  type InboxStore,
  type LookupStore,
  type LoserStore,
  type MatchingStore,
  type StoredWeights,
  type ParkedRecord,
  type ParkedStore,
  type ReceiptStore,
  type StoredLookup,
  type StoredLoser,
  type StoredReceipt,
} from '../../store/types';
import { ascending, memoryEntities } from './memory-entities';
import { memoryHistory } from './memory-history';

/**
 * A hub's store in memory. Each call takes effect at once. test/integration/store.test.ts checks that it behaves like
 * MongoDB's.
 */
export function memoryStore(onSave?: (entity: Entity) => void): HubStore {
  const log: Revision[] = [];
  return {
    entities: memoryEntities(log, onSave),
    history: memoryHistory(log),
    claims: claims(),
    endpoints: endpoints(),
    inbox: inbox(),
    parked: parked(),
    receipts: receipts(),
    losers: losers(),
    matching: matching(),
    lookups: lookups(),
  };
}

const copy = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value));

function claims(): ClaimStore {
  let open: (OpenClaim & { token?: string })[] = [];
  const owned = (id: string, token: string) => open.find((claim) => claim.id === id && claim.token === token);
  const claimed = (space: string) => open.flatMap((claim) => (claim.space === space ? claim.entities : []));
  return {
    async open(claim) {
      if (claimed(claim.space).some((id) => claim.entities.includes(id))) return false;
      if (open.some(({ id }) => id === claim.id)) return false;
      const hasSlot = ({ endpoint, slot }: OpenClaim) => endpoint === claim.endpoint && slot === claim.slot;
      if (claim.slot !== undefined && open.some(hasSlot)) return false;
      open.push({ ...claim, takeOvers: 0, intents: [], outcomes: [] });
      return true;
    },
    list: async (wanted) =>
      open
        .filter(({ space }) => space === (wanted ?? space))
        .map(({ id, message, endpoint, space, version, since, lane, slot, isDirect }) => ({
          id,
          message,
          endpoint,
          space,
          version,
          since,
          lane,
          slot,
          isDirect,
        })),
    claimedEntities: async (space) => claimed(space),
    async takeOver(message, token) {
      const parts = open.filter((claim) => claim.message === message);
      for (const claim of parts) Object.assign(claim, { token, takeOvers: claim.takeOvers + 1 });
      return parts.map(({ id }) => id).sort();
    },
    async read(id, token) {
      const claim = owned(id, token);
      return claim && copy(claim);
    },
    isOwned: async (id, token) => owned(id, token) !== undefined,
    async write(id, token, { intents, outcomes, staged, isFresh }) {
      const claim = owned(id, token);
      if (!claim) return false;
      claim.intents = copy(intents);
      claim.outcomes = [...(isFresh ? [] : claim.outcomes), ...copy(outcomes)];
      claim.staged = staged ?? claim.staged;
      return true;
    },
    async release(message, token) {
      open = open.filter((claim) => claim.message !== message || claim.token !== token);
    },
  };
}

function endpoints(): EndpointStore {
  // A state is replaced and never changed, so that it can be handed out as it is.
  const states = new Map<string, EndpointState>();
  const get = (endpoint: string) => states.get(endpoint) ?? blankState(endpoint);
  return {
    get: async (endpoint) => get(endpoint),
    all: async () => new Map(states),
    async update(endpoint, { set, add, addFailedInARow, ask, served, only }) {
      const before = get(endpoint);
      if (only && Object.entries(only).some(([name, value]) => before[name as keyof EndpointState] !== value))
        return blankState(endpoint);
      const state = { ...before, ...set };
      if (add) state.counts = { ...before.counts };
      for (const count of add ? COUNTS : []) state.counts[count] += add?.[count] ?? 0;
      if (addFailedInARow) state.failedInARow = (before.failedInARow ?? 0) + addFailedInARow;
      if (ask) state.asked = { ...before.asked, [ask]: before.asked[ask] + 1 };
      if (served) state.served = { ...served };
      for (const depth of served ? RUN_DEPTHS : [])
        state.served[depth] = Math.max(state.served[depth], before.served[depth]);
      states.set(endpoint, state);
      return state;
    },
  };
}

function inbox(): InboxStore {
  let items: (InboxItem & { endpoint: string; stage?: string })[] = [];
  let added = 0;
  const events = new Set<string>();
  return {
    async add(endpoint, records, { eventId, stage }) {
      const event = JSON.stringify([endpoint, eventId]);
      if (records.length === 0 || (eventId !== undefined && events.has(event))) return;
      events.add(event);
      const pages = chunks(records, 1000);
      const push = stage === undefined && pages.length > 1 ? String(added) : undefined;
      for (const page of pages) items.push({ id: String(++added), at: 0, endpoint, stage, push, records: copy(page) });
    },
    async next(endpoint, stage) {
      const waiting = items.filter((item) => item.endpoint === endpoint && item.stage === stage);
      const given = waiting.slice(0, waiting.findIndex(({ push }) => push !== undefined) + 1 || undefined);
      return {
        items: given.map(({ id, at, push, records }) => ({ id, at, push, records: copy(records) })),
        isLast: given.length === waiting.length,
      };
    },
    async *pagesOfPush(_endpoint, { push }) {
      for (const item of items.filter((item) => item.push === push)) yield copy(item.records);
    },
    async done(ids) {
      items = items.filter(({ id }) => !ids.includes(id));
    },
    async clearStages(endpoint) {
      items = items.filter((item) => item.endpoint !== endpoint || item.stage === undefined);
    },
    waiting: async () => [...new Set(items.filter(({ stage }) => stage === undefined).map(({ endpoint }) => endpoint))],
  };
}

function parked(): ParkedStore {
  const records = new Map<string, ParkedRecord>();
  const where = (fits: (record: ParkedRecord) => boolean) => [...records.values()].filter(fits);
  let stamps = 0;
  function changeUnchanged(given: ParkedRecord[], change: (record: ParkedRecord) => void) {
    const unchanged = given.filter(({ id, stamp }) => records.get(id)?.stamp === stamp);
    unchanged.forEach(change);
    return unchanged.length === given.length;
  }
  return {
    put: async (given) =>
      changeUnchanged(given, (record) => records.set(record.id, { ...copy(record), stamp: String(++stamps) })),
    removeUnchanged: async (given) => changeUnchanged(given, ({ id }) => records.delete(id)),
    byIds: async (ids) => where(({ id }) => ids.includes(id)).map(copy),
    async remove(ids) {
      for (const id of ids) records.delete(id);
    },
    byCandidates: async (owners, ids) =>
      where(({ endpoint, candidates = [] }) => owners.includes(endpoint) && candidates.some((id) => ids.includes(id))),
    countProblems: async (owners, wanted, isHidden = false) =>
      where(
        ({ endpoint, kind, dismissed }) =>
          owners.includes(endpoint) && kind === wanted && (dismissed !== undefined) === isHidden,
      ).length,
    page: async (query, after = '', limit) =>
      where(
        ({ id, endpoint, kind, key }) =>
          id > after &&
          endpoint === (query.endpoint ?? endpoint) &&
          query.kinds.includes(kind) &&
          (query.keys?.some((text) => text === key?.text) ?? true),
      )
        .sort((one, other) => ascending(one.id, other.id))
        .slice(0, limit)
        .map(copy),
  };
}

function receipts(): ReceiptStore {
  const stored = new Map<string, StoredReceipt | 'done'>();
  return {
    async add(given) {
      for (const receipt of given) if (!stored.has(receipt.id)) stored.set(receipt.id, copy(receipt));
    },
    list: async (query, limit) =>
      [...stored.values()]
        .filter((receipt) => receipt !== 'done')
        .filter(({ publisher, state }) => publisher === (query.publisher ?? publisher) && query.states.includes(state))
        .sort((one, other) => one.at - other.at)
        .slice(0, limit)
        .map(copy),
    async move(ids, from, to) {
      const moved = ids.filter((id) => {
        const receipt = stored.get(id);
        if (!receipt || receipt === 'done' || receipt.state !== from) return false;
        return stored.set(id, to === 'done' ? to : { ...receipt, ...copy(to) });
      });
      return moved.length === ids.length;
    },
  };
}

function losers(): LoserStore {
  const stored = new Map<string, StoredLoser>();
  return {
    async add(given) {
      for (const loser of given) if (!stored.has(loser.id)) stored.set(loser.id, copy(loser));
    },
    replace: async (loser) => void stored.set(loser.id, copy(loser)),
    remove: async (ids) => ids.forEach((id) => stored.delete(id)),
    page: async (after = '', limit) =>
      [...stored.keys()]
        .filter((id) => id > after)
        .sort()
        .slice(0, limit)
        .map((id) => copy(stored.get(id)!)),
    list: async (wanted, newest = Infinity) =>
      [...stored.values()]
        .filter(({ entity }) => entity === (wanted ?? entity))
        .sort((one, other) => one.at - other.at)
        .slice(-newest)
        .map(copy),
  };
}

function matching(): MatchingStore {
  const weights = new Map<string, StoredWeights>();
  const holders = new Map<string, string | null>();
  return {
    weights: async (kind) => copy(weights.get(kind) ?? {}),
    putWeights: async (kind, given) => void weights.set(kind, { ...weights.get(kind), ...copy(given) }),
    holderOf: async (lease) => holders.get(lease) ?? null,
    passLease: async (lease, from, to) => (holders.get(lease) ?? null) === from && Boolean(holders.set(lease, to)),
  };
}

function lookups(): LookupStore {
  const tables = new Map<string, StoredLookup>();
  return {
    async get(id, except) {
      const table = tables.get(id);
      return table && table.stamp !== except ? copy(table) : undefined;
    },
    put: async (id, table, over) => (tables.get(id)?.stamp ?? over) === over && Boolean(tables.set(id, copy(table))),
  };
}
