import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withDatabase } from './inspections';
import { waitUntil, type Product } from './product';
import type { Row } from './rest-system';

/** The variables to start a product with, if `killDuring` is to be used on it. */
export const HOLDABLE = { NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, 'hold-operations.js'))}` };

/**
 * Makes a request, and kills the product once its operation matches. Gives that operation. It is held before its next
 * checkpoint, so it cannot end first, however late the kill comes.
 */
export async function killDuring(product: Product, filter: Row, request: () => Promise<unknown>) {
  const hold = join(product.root, 'hold.json');
  writeFileSync(hold, JSON.stringify(filter));
  let answer: unknown;
  const answered = request().then(
    () => (answer = 'success'),
    (error) => (answer = error),
  );
  const operation = await withDatabase(product, (db) =>
    waitUntil(() => {
      if (answer) throw new Error(`The ${filter.kind} ended before the kill, with ${answer}`);
      return db.collection('operations').findOne({ ...filter, ending: null }, { projection: { data: 0 } });
    }, `the ${filter.kind}`),
  );
  await product.main.stop('SIGKILL');
  rmSync(hold);
  expect(await answered).not.toBe('success');
  return operation!;
}
