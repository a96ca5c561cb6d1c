import type { SystemValue } from '../entity/types';
import type { Hub, Model } from '../hub/types';
import { comparisonsOf, meanTheSame, type SourcedValues } from '../matching/values';
import { getOwn } from '../values/own-field';

/** `respelled` values are written in several ways, but are the same by their property's `compare`. */
export const LIKENESSES = ['same', 'respelled', 'differs'] as const;

export type Likeness = (typeof LIKENESSES)[number];

/** How alike the values of each property are. */
export type ComparisonView = Record<string, Likeness>;

function likenessOf(hub: Hub, model: Model, name: string, values: (SystemValue | undefined)[]): Likeness {
  // Each pair counts: Acme is both Acme Ltd and Acme GmbH, but those two differ.
  const unequal = values
    .flatMap((one, at) => values.slice(at + 1).map((other) => [one, other] as const))
    .filter(([one, other]) => (one?.value ?? null) !== (other?.value ?? null));
  if (unequal.length === 0) return 'same';
  const isRespelled = comparisonsOf(model).has(name) && unequal.every((pair) => meanTheSame(hub, model, name, ...pair));
  return isRespelled ? 'respelled' : 'differs';
}

/** A record names its references by keys, which cannot be compared with entities' ids, so only its values count. */
export function comparisonView(
  hub: Hub,
  model: Model,
  entities: SourcedValues[],
  record?: SourcedValues,
): ComparisonView {
  const view: ComparisonView = {};
  for (const { name, kind } of model.properties) {
    if (kind === 'children') continue;
    const sides = record && kind === 'value' ? [record, ...entities] : entities;
    const values = sides.map((side) => getOwn(side, name));
    view[name] = likenessOf(hub, model, name, values);
  }
  return view;
}
