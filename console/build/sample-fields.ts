import { isJsonObject } from '../../core/values/json';
import type { Json } from '../../core/values/types';

const DEEPEST = 3;

/** Each field with the first value that it has. A field of a nested object is named with dots. */
export function fieldsOf(records: Json[]): Map<string, Json> {
  const fields = new Map<string, Json>();
  const take = (record: Json, path: string[]): void => {
    for (const [name, value] of isJsonObject(record) ? Object.entries(record) : []) {
      const field = [...path, name].join('.');
      if (isJsonObject(value) && path.length < DEEPEST) take(value, [...path, name]);
      else if ((fields.get(field) ?? '') === '') fields.set(field, value);
    }
  };
  for (const record of records) take(record, []);
  return fields;
}

/** A nested object counts as a field too. */
export const hasField = (fields: Map<string, Json>, field: string): boolean =>
  fields.has(field) || [...fields.keys()].some((one) => one.startsWith(`${field}.`));
