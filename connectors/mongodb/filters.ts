import type { Document } from 'mongodb';
import type { Criteria } from '../../core/connector/connection';
import type { RecordShape } from '../../core/connector/connector';
import { fieldType } from '../../core/rules/fit';
import { textOf } from '../../core/values/json';
import { splitKey } from '../../core/values/keys';
import { canonicalNumber } from '../../core/values/numbers';
import { ExactNumber, type Key } from '../../core/values/types';
import { daysAround, textPattern } from '../databases/matching';
import type { Since } from '../databases/since';
import { typedSpellings } from './bson';

/** Listed one by one, since a query for "any other type" cannot use an index. */
const OTHER_TYPES = ['timestamp', 'objectId', 'bool', 'object', 'binData'];
const NOT_ISO = { $type: 'string', $not: { $regex: '^\\d{4}-\\d\\d-\\d\\d' } };

/** An expression for the value under these names, whatever characters they hold. */
export function valueAt(names: string[]): unknown {
  return names.reduce<unknown>(
    (input, name) => ({ $getField: { field: { $literal: name }, input: objectOrEmpty(input) } }),
    '$$ROOT',
  );
}

export function objectOrEmpty(value: unknown): unknown {
  if (value === '$$ROOT') return value;
  return { $let: { vars: { value }, in: { $cond: [{ $eq: [{ $type: '$$value' }, 'object'] }, '$$value', {}] } } };
}

/** Whether a query, which can use an index, would take this field's name for no more than a path. */
function isPlainPath(field: string): boolean {
  return field.split('.').every((name) => name !== '' && !name.startsWith('$') && name !== '_bsontype');
}

function valueOfField(field: string): unknown {
  return { $ifNull: [valueAt([field]), valueAt(field.split('.')), null] };
}

function among(field: string, values: unknown[]): Document {
  return isPlainPath(field)
    ? { [field]: { $in: values } }
    : { $expr: { $in: [valueOfField(field), { $literal: values }] } };
}

/** A key is text, so it stands for every BSON value that is shown as that text. */
export function byKeys(fields: string[], keys: Key[]): Document {
  const spellings = (text: string): unknown[] => [text, ...typedSpellings(text)];
  const [only] = fields;
  if (only !== undefined && fields.length === 1) {
    return among(
      only,
      keys.flatMap(({ text }) => spellings(text)),
    );
  }
  return {
    $or: keys.map(({ text }) => {
      const parts = splitKey(text, fields.length);
      return { $and: fields.map((field, index) => among(field, spellings(parts[index] ?? ''))) };
    }),
  };
}

/** Leaves out only documents that surely do not have these values. */
export function mayHold(criteria: Criteria, shape: RecordShape): Document {
  const conditions = criteria.map(({ field, value }): Document => {
    // The server's equality of objects depends on the order of their fields.
    if (typeof value === 'object' && !(value instanceof ExactNumber)) return {};
    const text = value instanceof ExactNumber ? canonicalNumber(value.text) : textOf(value).trim();
    const typed = among(field, [text, text.toLowerCase()].flatMap(typedSpellings));
    const type = fieldType(shape, field);
    const days = daysAround(value, type);
    if (!days) return { $or: [typed, matchingText(field, textPattern(text))] };
    if (!isPlainPath(field)) return {};
    const [from, until] = days;
    const asDate = type === 'date' ? { [field]: { $gte: new Date(from), $lt: new Date(until) } } : typed;
    return { $or: [asDate, { [field]: { $gte: from, $lt: until } }, { [field]: NOT_ISO }] };
  });
  return { $and: conditions };
}

function matchingText(field: string, pattern: string): Document {
  if (isPlainPath(field)) return { [field]: { $regex: pattern } };
  const value = valueOfField(field);
  const input = { $cond: [{ $eq: [{ $type: value }, 'string'] }, value, null] };
  return { $expr: { $regexMatch: { input, regex: { $literal: pattern } } } };
}

/** Leaves out only what is surely older; `since.keeps` settles the rest. */
export function changedSince({ field, instant, day, count }: Since): Document {
  if (!isPlainPath(field)) return {};
  const conditions = [
    { $gte: new Date(instant.seconds * 1000) },
    count === undefined ? { $type: 'number' } : { $gte: count },
    ...(day === undefined ? [{ $type: 'string' }] : [{ $gte: day }, { $lt: day, ...NOT_ISO }]),
    { $type: OTHER_TYPES },
    { $eq: null },
  ];
  return { $or: conditions.map((condition) => ({ [field]: condition })) };
}

/** `$gt` alone would stay within one BSON type; in an expression it follows the order of the index across them all. */
export function afterId(id: unknown): Document {
  return { $expr: { $gt: ['$_id', { $literal: id }] } };
}

export function byId(id: unknown): Document {
  return { _id: { $eq: id } };
}
