import type { ReactNode } from 'react';
import { textOf, toJson } from '../../core/values/json';

export const valueText = (value: unknown): string => textOf(toJson(value));

/** A record's value as text. Unknown, empty and the empty string each look different. */
export function Value({ value }: { value: unknown }): ReactNode {
  if (value === undefined) return <span className="muted">–</span>;
  if (value === null || value === '') return <i className="muted">{value === null ? 'empty' : 'empty text'}</i>;
  return <bdi className="text value">{valueText(value)}</bdi>;
}
