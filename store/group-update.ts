import type { Document } from 'mongodb';
import { chunksUnder } from '../core/chunks';

/** MongoDB plans a query for every guarded update, but only one for a statement that updates a group. */

const GROUP = 50;
const GROUP_BYTES = 1_000_000;

export const groupsOf = <Item>(items: Item[], sizeOf: (item: Item) => number): Item[][] =>
  chunksUnder(items, GROUP, GROUP_BYTES, sizeOf);

/**
 * The pipeline that replaces each document with `result` if it passes `guard`. In both, `$$next` is the item that has the
 * same place as the document's id.
 */
export function guardedPipeline(
  ids: string[],
  items: object[],
  guard: Document,
  result: Document | string,
): Document[] {
  const next = { $arrayElemAt: [{ $literal: items }, { $indexOfArray: [{ $literal: ids }, '$_id'] }] };
  return [{ $replaceWith: { $let: { vars: { next }, in: { $cond: [guard, result, '$$ROOT'] } } } }];
}
