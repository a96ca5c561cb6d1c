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
