import { openProblems } from '../../../engine/problems';
import { runPublisher } from '../../../engine/publishing/run';
import { HELD_RECORDS } from '../../../store/types';
import type { Row } from '../../support/rest-system';
import { at, SmallHub } from './small-hub';

/** The hub that the tests of holds start with. */

const PERSON = { name: 'string', email: 'string', phone: 'string', status: 'string', price: 'integer' };
const DELETING = { operations: ['create', 'read', 'update', 'delete'] };
export const time = (day: number) => `2025-12-${String(day).padStart(2, '0')}T00:00:00Z`;

export const person = (n: number, name = 'P'): Row => ({
  ...{ id: n, name: `${name}${n}`, email: `${name}${n}@example.org`, phone: `555-${n}` },
  ...{ status: n % 2 ? 'open' : 'packed', price: n + 10, updated: time(10), made: time(1) },
});

/** People go from a to b, or both ways, and have been synced once. */
export async function people(count: number, options: Row = {}, type = 'publish') {
  const hub = new SmallHub();
  const rows = (hub.tables['a/people'] = Array.from({ length: count }, (_, n) => person(n + 1)));
  const deploy = (more: Row = {}, properties: Row = PERSON) =>
    hub.deploy(
      { Person: { properties } },
      {
        a: at('a/people', type, 'Person', { ...DELETING, ...options, ...more }),
        b: at('b/people', type === 'both' ? type : 'subscribe', 'Person', DELETING),
      },
    );
  await deploy();
  await hub.sync();
  const publisher = () => hub.runtime().hub.endpoints[0]!;
  return {
    ...{ hub, rows, deploy },
    change: (changed: (row: Row) => Row, some = rows) => some.forEach((row) => Object.assign(row, changed(row))),
    async push(...records: Row[]) {
      const stored = records.map((record) => ({ record: JSON.stringify(record) }));
      await hub.store.inbox.add(publisher().id, stored, {});
      await runPublisher(hub.runtime(), publisher() as never, hub.runtime().newId());
      return hub.deliver();
    },
    async approve() {
      const state = await hub.store.endpoints.get(publisher().id);
      for (const { field } of HELD_RECORDS.filter(({ field }) => state[field]))
        await hub.store.endpoints.update(publisher().id, { set: { [field]: { ...state[field], isApproved: true } } });
    },
  };
}

export async function messageOf(hub: SmallHub) {
  for await (const [problem] of openProblems(hub.runtime())) return problem?.message;
}
