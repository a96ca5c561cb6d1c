import { newEntity } from '../../../core/entity/entity';
import { ownedKeys, stateTags } from '../../../core/entity/tags';
import { publishersOf } from '../../../core/hub/topology';
import { Limits } from '../../../engine/holds/limits';
import type { Row } from '../../support/rest-system';
import { messageOf, people, time } from './holding-hub';

describe('a share is of the records that are left', () => {
  async function shrunken(options: Row = {}) {
    const scene = await people(100, { detectDeletes: true, deleteLimit: 100, ...options });
    scene.rows.splice(20);
    await scene.hub.sync();
    return scene;
  }

  test('for pushed changes', async () => {
    const { rows, push, hub } = await shrunken();
    expect(await push(...rows.slice(0, 15).map((row) => Object.assign(row, { email: null })))).toEqual([]);
    expect(await messageOf(hub)).toMatch(/^15 records/);
  });

  test('for deletions in an incremental read', async () => {
    const options = { modifiedAt: 'updated', resource: { since: true }, deletedWhen: 'gone = true' };
    const { rows, change, hub, deploy } = await people(100, { ...options, deleteLimit: 100 });
    change(() => ({ gone: true, updated: time(11) }), rows.slice(20));
    expect(await hub.sync()).toHaveLength(80);
    await deploy({ deleteLimit: undefined });
    change(() => ({ gone: true, updated: time(12) }), rows.slice(0, 15));
    expect(await hub.sync()).toEqual([]);
    expect(await messageOf(hub)).toMatch(/^15 of 20 records/);
  });

  test('for a file that shrinks in the same read', async () => {
    const { rows, change, hub } = await people(100, { detectDeletes: true });
    rows.splice(20);
    change(() => ({ email: null }));
    expect([await hub.sync(), await hub.problems()]).toEqual([[], ['delete-limit null', 'held null']]);
  });

  test('but pushed deletions do not lower their own limit', async () => {
    const { rows, push } = await people(100, { deletedWhen: 'gone = true' });
    const writes = [];
    for (const row of rows.slice(0, 22)) writes.push(...(await push(Object.assign(row, { gone: true }))));
    expect(writes).toHaveLength(20);
  });
});

test('very many records that have had another key still count, and their keys are read only before a hold', async () => {
  const { hub } = await people(100);
  const [publisher] = publishersOf(hub.runtime().hub);
  const { space } = publisher;
  const link = (text: string) => ({
    space: space.id,
    system: space.system.id,
    key: { text },
    turn: 0,
    observations: [],
  });
  const rekeyed = Array.from({ length: 10_001 }, (_, n) => {
    const links = [{ ...link(`old ${n}`), ended: 'replaced' as const }, link(`new ${n}`)];
    const entity = { ...newEntity(`e${n}`, space), published: true, links };
    return { entity, keys: ownedKeys(entity), tags: stateTags(entity), terms: [] };
  });
  await hub.store.entities.save(rekeyed);
  const keysIn = jest.spyOn(hub.store.entities, 'keysIn');
  const limits = new Limits(hub.store, publisher);
  const isMany = (count: number) => limits.isMany({ kind: 'deleted', space: space.id }, count);
  expect([await isMany(15), keysIn.mock.calls.length]).toEqual([false, 0]);
  expect([await isMany(1000), await isMany(3000), await limits.countRecords(space.id, Infinity)]).toEqual([
    false,
    true,
    10_101,
  ]);
});
