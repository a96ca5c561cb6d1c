import type { ReactNode } from 'react';
import { duration } from './format';
import { Value } from './value';

export function Ago({ at }: { at: string | number | null | undefined }): ReactNode {
  if (at === null || at === undefined) return <Value value={undefined} />;
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return <Value value={undefined} />;
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {duration(Date.now() - date.getTime())} ago
    </time>
  );
}

export function Time({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={at}>
      {new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' })}
    </time>
  );
}
