import type { Row } from '../../support/rest-system';
import { messageOf, people } from './holding-hub';

test('a push that joins a large hold is counted without a look at the others', async () => {
  const { hub, rows, change, push, approve } = await people(1010);
  change(() => ({ email: null }), rows.slice(1));
  await hub.sync();
  const pages = jest.spyOn(hub.store.parked, 'page');
  expect(await push(Object.assign(rows[0]!, { email: null }))).toEqual([]);
  expect(pages.mock.calls.filter(([{ kinds }]) => kinds.join() === 'held')).toEqual([]);
  expect(await messageOf(hub)).toMatch(/^1,010 records.*emptied in 1,009/s);
  const command = /resolve small \w+/.exec((await messageOf(hub))!)![0];
  await hub.sync();
  expect(await messageOf(hub)).toMatch(new RegExp(`^1,010 records.*emptied in 1,010.*${command}`, 's'));
  await approve();
  expect(await hub.sync()).toHaveLength(1010);
});

test('of single pushes at most the limit gets through, in any ten minutes', async () => {
  const { hub, rows, push, approve } = await people(30, { changeLimit: 3 });
  const emptied = async (some: Row[]) => {
    const writes = [];
    for (const row of some) writes.push(...(await push(Object.assign(row, { email: null }))));
    return writes.length;
  };
  expect(await emptied(rows.slice(0, 3))).toBe(3);
  hub.now += 12 * 60_000;
  expect(await emptied(rows.slice(3, 12))).toBe(3);
  expect(await messageOf(hub)).toMatch(/^6 records/);
  await approve();
  expect(await hub.sync()).toHaveLength(6);
  expect(await hub.problems()).toEqual([]);
});

test('the count of pushes outlasts a run that dies before its end', async () => {
  const { hub, rows, push } = await people(30, { changeLimit: 3 });
  const emptied = (some: Row[]) => push(...some.map((row) => Object.assign(row, { email: null })));
  jest.spyOn(hub.store.inbox, 'done').mockRejectedValueOnce(new Error('killed'));
  await expect(emptied(rows.slice(0, 3))).rejects.toThrow('killed');
  expect(await emptied(rows.slice(3, 6))).toHaveLength(3);
  expect(await messageOf(hub)).toMatch(/^3 records/);
});

test('a push of several pages is judged as a whole', async () => {
  const { hub, rows, change, push } = await people(30, { changeLimit: 10 });
  change(() => ({ email: null }), rows.slice(0, 16));
  rows[29]!.phone = 'new';
  const keyless = Array.from({ length: 992 }, () => ({}));
  const writes = await push(...rows.slice(0, 8), ...keyless, ...rows.slice(8));
  expect(writes).toEqual(['PATCH b/people 130 {"phone":"new"}']);
  expect((await hub.store.endpoints.get(hub.runtime().hub.endpoints[0]!.id)).heldChanges?.count).toBe(16);
});

test('pushed deletions count towards deleteLimit, and a read does not let the rest through', async () => {
  const { hub, rows, push, approve } = await people(30, { deleteLimit: 3, deletedWhen: 'gone = true' });
  const writes = [];
  for (const row of rows.slice(0, 5)) writes.push(...(await push(Object.assign(row, { gone: true }))));
  expect([...writes, ...(await hub.sync())]).toHaveLength(3);
  expect(await hub.problems()).toEqual(['delete-limit null']);
  await approve();
  expect(await hub.sync()).toHaveLength(2);
  expect(await hub.problems()).toEqual([]);
});
