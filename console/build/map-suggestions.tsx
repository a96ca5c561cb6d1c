import type { ReactNode } from 'react';
import { withoutChildren } from '../entities/properties';
import type { RowsProps } from './map-fields';
import { plainRow, type MapRow } from './map-rows';
import { hasField } from './sample-fields';
import { suggestPairs } from './suggest-pairs';

const propertyOf = ({ source }: MapRow): string | undefined =>
  source && 'property' in source ? source.property : undefined;

/** Offers the system's unmapped fields to the properties that have no field, or one that the sample lacks. */
export function Suggestions({ rows, model, fields, onChange }: Omit<RowsProps, 'writes'>): ReactNode {
  const settled = rows.filter(({ field }) => hasField(fields, field)).map(propertyOf);
  const pairs = suggestPairs(
    [...fields.keys()].filter((field) => !rows.some((row) => row.field === field)),
    withoutChildren(model.properties)
      .map(({ name }) => name)
      .filter((name) => !settled.includes(name)),
  );
  const withPair = (old: MapRow[], { field, property }: (typeof pairs)[number]): MapRow[] => {
    const row = old.find((one) => propertyOf(one) === property);
    return row ? old.with(old.indexOf(row), { ...row, field }) : [...old, { ...plainRow(property), field }];
  };
  if (pairs.length === 0) return null;
  return (
    <div className="notice info row" role="group" aria-label="Suggested pairs">
      Suggested:
      {pairs.map((pair) => (
        <button key={pair.field} type="button" className="text" onClick={() => onChange(withPair(rows, pair))}>
          {pair.field} ↔ {pair.property}
        </button>
      ))}
      {pairs.length > 1 && (
        <button type="button" className="primary" onClick={() => onChange(pairs.reduce(withPair, rows))}>
          Take all
        </button>
      )}
    </div>
  );
}
