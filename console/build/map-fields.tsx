import { useId, type ReactNode } from 'react';
import type { Json } from '../../core/values/types';
import type { Model } from '../api/types';
import { Value, valueText } from '../ui/value';
import { plainRow, sourceId, type MapRow, type Source } from './map-rows';
import { hasField } from './sample-fields';
import { SourcePicker } from './source-picker';

const LONGEST_LABEL = 40;

/** Options such as `values` carry over only from one property to another. */
const withSource = (row: MapRow, source: Source): MapRow => ({
  ...row,
  source,
  options: 'property' in source && row.source && 'property' in row.source ? row.options : [],
});

export interface RowsProps {
  rows: MapRow[];
  model: Model;
  writes: boolean;
  /** The system's fields with sample values. It is empty where no record could be read. */
  fields: Map<string, Json>;
  onChange: (rows: MapRow[]) => void;
}

function SampleValue({ fields, field }: Pick<RowsProps, 'fields'> & { field: string }): ReactNode {
  if (fields.size === 0 || field === '') return null;
  return hasField(fields, field) ? (
    <Value value={fields.get(field)} />
  ) : (
    <i className="warn toned">not in the sample</i>
  );
}

export function Rows({ rows, model, writes, fields, onChange }: RowsProps): ReactNode {
  const listId = useId();
  const isFree = (property: string): boolean => !rows.some(({ source }) => sourceId(source) === sourceId({ property }));
  const next = model.properties.find(({ name }) => isFree(name)) ?? model.properties[0];
  return (
    <>
      <div className="map">
        <small>Field in the system</small>
        <small>Sample value</small>
        <small>In the hub</small>
        <span />
        {rows.map((row, at) => (
          <div key={at}>
            <input
              aria-label={`Field ${at + 1}`}
              value={row.field}
              list={listId}
              autoComplete="off"
              required
              autoFocus={row.field === ''}
              onChange={(event) => onChange(rows.with(at, { ...row, field: event.target.value }))}
            />
            <small className="sample">
              <SampleValue fields={fields} field={row.field} />
              {row.options.length > 0 && ` with ${row.options.join(', ')}`}
            </small>
            <SourcePicker
              label={`Source of field ${at + 1}`}
              model={model}
              writes={writes}
              source={row.source}
              onChange={(source) => onChange(rows.with(at, withSource(row, source)))}
            />
            <button
              type="button"
              className="quiet"
              aria-label={`Remove field ${at + 1}`}
              onClick={() => onChange(rows.toSpliced(at, 1))}
            >
              Remove
            </button>
          </div>
        ))}
      </div>
      <datalist id={listId}>
        {[...fields].map(([field, value]) => (
          <option key={field} value={field} label={valueText(value).slice(0, LONGEST_LABEL)} />
        ))}
      </datalist>
      {next && (
        <div>
          <button type="button" onClick={() => onChange([...rows, { ...plainRow(next.name), field: '' }])}>
            Add a field
          </button>
        </div>
      )}
    </>
  );
}
