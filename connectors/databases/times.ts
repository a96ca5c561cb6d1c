import { DateTime, FixedOffsetZone } from 'luxon';

/** An instant as whole seconds and the decimals after them, which a `Date` would round. */
export interface Moment {
  seconds: number;
  /** Digits with no zero at the end. */
  decimals: string;
}

const WITH_OFFSET = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)$/;
export const DAY = /^\d{4}-\d\d-\d\d$/;
export const DAY_SECONDS = 86_400;

/** Reads ISO 8601 with an offset, which is how the hub writes a `datetime`. */
export function momentOf(text: string): Moment | undefined {
  const [, whole = '', decimals = '', offset = ''] = WITH_OFFSET.exec(text) ?? [];
  const seconds = Date.parse(whole + offset) / 1000;
  return Number.isNaN(seconds) ? undefined : { seconds, decimals: decimals.replace(/0+$/, '') };
}

/** What a clock in that zone shows, to the microsecond that the servers keep: `2024-05-01 10:00:00.123456`. */
export function wallClock({ seconds, decimals }: Moment, zone: string): string {
  const shift = zone === 'UTC' ? 0 : offsetSeconds(seconds, zone);
  const whole = new Date((seconds + shift) * 1000).toISOString().slice(0, 19).replace('T', ' ');
  return decimals ? `${whole}.${decimals.slice(0, 6)}` : whole;
}

export function dayAt(seconds: number): string {
  return new Date(seconds * 1000).toISOString().slice(0, 10);
}

/**
 * An instant that is read as a `date`, spelled so that it starts with the right day. Systems keep days as midnight,
 * either in UTC or in their own zone.
 */
export function onItsDay(instant: string, zone: string): string {
  const moment = momentOf(instant);
  if (!moment || zone === 'UTC' || moment.seconds % DAY_SECONDS === 0) return instant;
  // Old offsets have seconds, which ISO 8601 cannot spell. Rounding up keeps a midnight in its day.
  const minutes = Math.ceil(offsetSeconds(moment.seconds, zone) / 60);
  const clock = wallClock({ ...moment, seconds: moment.seconds + minutes * 60 }, 'UTC');
  return clock.replace(' ', 'T') + FixedOffsetZone.instance(minutes).formatOffset(0, 'short');
}

export function offsetSeconds(seconds: number, zone: string): number {
  return Math.round(DateTime.fromSeconds(seconds, { zone }).offset * 60);
}
