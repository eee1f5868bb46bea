import { addTicks, FRACTION_DIGITS, fromDate, TICKS_PER, type Timestamp } from './timestamp.js';

const YEAR_FIRST = /^(?<year>\d{4})[-/](?<month>\d\d?)[-/](?<day>\d\d?)(?:[T ](?<time>.+))?$/i;
const MONTH_FIRST = /^(?<month>\d\d?)\/(?<day>\d\d?)\/(?<year>\d{4})(?: (?<time>.+))?$/;
const TIME =
  /^(?<hour>\d\d?):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d)(?:\.(?<fraction>\d+))?)?(?: ?(?<half>[AP])M)?(?: ?(?<zone>Z|[-+](?:0\d|1[0-4])(?::?[0-5]\d)?))?$/i;

/** Reads ISO 8601 or month-first text. A time with an offset becomes UTC. Returns nothing for anything else. */
export function parseTimestamp(text: string): Timestamp | undefined {
  const trimmed = text.trim();
  const day = (YEAR_FIRST.exec(trimmed) ?? MONTH_FIRST.exec(trimmed))?.groups;
  const time = day && TIME.exec(day.time ?? '0:00')?.groups;
  if (!day || !time) return undefined;

  const date = new Date(0);
  const month = Number(day.month) - 1;
  // Date.UTC would read the years below 100 as 19xx.
  date.setUTCFullYear(Number(day.year), month, Number(day.day));
  const hour = Number(time.hour);
  if (date.getUTCMonth() !== month || hour > (time.half ? 12 : 23)) return undefined;
  const afternoon = time.half?.toUpperCase() === 'P' ? 12 : 0;
  date.setUTCHours(time.half ? (hour % 12) + afternoon : hour, Number(time.minute), Number(time.second ?? 0));

  const fraction = BigInt((time.fraction ?? '').slice(0, FRACTION_DIGITS).padEnd(FRACTION_DIGITS, '0'));
  return addTicks({ ...fromDate(date), utc: time.zone !== undefined }, fraction - offsetTicks(time.zone ?? 'Z'));
}

function offsetTicks(zone: string): bigint {
  const digits = zone.slice(1).replace(':', '');
  const minutes = Number(digits.slice(0, 2)) * 60 + Number(digits.slice(2));
  return BigInt(zone.startsWith('-') ? -minutes : minutes) * TICKS_PER.minute;
}
