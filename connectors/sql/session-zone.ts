import { sql } from 'kysely';
import { splitKey } from '../../core/values/keys';
import type { Json, JsonObject, Key } from '../../core/values/types';
import type { Session, Sql } from '../databases/database';
import { momentOf } from '../databases/times';
import { unixTime } from './cells';
import { allOf } from './conditions';
import type { Column, Table } from './table';

/**
 * MySQL takes a TIMESTAMP only as a time on the session's clock, which shows one hour a year twice. The session keeps
 * the server's zone otherwise, since the table's defaults and triggers go by it.
 */

/** Unlike the zone it never repeats an hour, and `now()` stays the same. */
const PRESENT_OFFSET = sql`concat(
  if(now() < utc_timestamp(), '', '+'), time_format(timediff(now(), utc_timestamp()), '%H:%i'))`;

/** Runs the work so that each instant among these keys and fields reaches the table as itself. */
export function withExactInstants<T>(
  session: Session,
  table: Table,
  items: { key?: Key; fields?: JsonObject }[],
  work: () => Promise<T>,
): Promise<T> {
  if (!hasTimestamp(table, table.columns)) return work();
  const survives = items
    .flatMap(({ key, fields = {} }): Json[] => [
      ...splitKey(key?.text ?? '', table.key.length),
      ...Object.values(fields),
    ])
    .flatMap((value) => (typeof value === 'string' && momentOf(value)) || [])
    .filter(({ seconds }) => seconds > 0)
    .map((moment) => sql`unix_timestamp(from_unixtime(${unixTime(moment)})) = ${unixTime(moment)}`);
  if (survives.length === 0) return work();
  return inZone(session, sql`if(not ${allOf(survives)}, ${PRESENT_OFFSET}, @@time_zone)`, work);
}

/** Runs the work so that a place in the table's order is one place. */
export function withExactOrder<T>(session: Session, table: Table, work: () => Promise<T>): Promise<T> {
  return hasTimestamp(table, table.order) ? inZone(session, sql`'+00:00'`, work) : work();
}

function hasTimestamp({ engine }: Table, columns: Column[]): boolean {
  return engine === 'mysql' && columns.some(({ kind }) => kind === 'instant');
}

async function inZone<T>(session: Session, zone: Sql, work: () => Promise<T>): Promise<T> {
  await session.run(sql`set @spokewise_zone = @@time_zone, time_zone = ${zone}`);
  try {
    return await work();
  } finally {
    await session.run(sql`set time_zone = @spokewise_zone`);
  }
}
