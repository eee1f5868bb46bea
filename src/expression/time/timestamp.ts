const TICKS_PER_MILLISECOND = 10_000n;
const TICKS_PER_SECOND = 10_000_000n;
const UNIX_EPOCH = 621_355_968_000_000_000n;
const END_OF_9999 = 3_155_378_975_999_999_999n;

export const TICKS_PER = {
  second: TICKS_PER_SECOND,
  minute: 60n * TICKS_PER_SECOND,
  hour: 3600n * TICKS_PER_SECOND,
  day: 86_400n * TICKS_PER_SECOND,
  week: 604_800n * TICKS_PER_SECOND,
} as const;
export const FRACTION_DIGITS = 7;

/** .NET's DateTime: a Date alone would lose four of the seven fraction digits. */
export interface Timestamp {
  /** Units of 100 ns since 0001-01-01. */
  readonly ticks: bigint;
  /** False for a wall-clock time whose zone was not stated. */
  readonly utc: boolean;
}

export function fromDate(date: Date): Timestamp {
  return { ticks: UNIX_EPOCH + BigInt(date.getTime()) * TICKS_PER_MILLISECOND, utc: true };
}

/** The whole seconds, to be read with the Date's UTC methods. */
export function toDate({ ticks }: Timestamp): Date {
  return new Date(Number((ticks - (ticks % TICKS_PER_SECOND) - UNIX_EPOCH) / TICKS_PER_MILLISECOND));
}

export function fractionDigits({ ticks }: Timestamp): string {
  return String(ticks % TICKS_PER_SECOND).padStart(FRACTION_DIGITS, '0');
}

/** Returns nothing outside the years 1 to 9999. */
export function addTicks(timestamp: Timestamp, count: bigint): Timestamp | undefined {
  const ticks = timestamp.ticks + count;
  return ticks < 0n || ticks > END_OF_9999 ? undefined : { ticks, utc: timestamp.utc };
}

/** A day that the new month lacks becomes its last. Returns nothing outside the years 1 to 9999. */
export function addMonths(timestamp: Timestamp, count: bigint): Timestamp | undefined {
  const from = toDate(timestamp);
  const to = new Date(from);
  to.setUTCMonth(from.getUTCMonth() + Number(count) + 1, 0);
  to.setUTCDate(Math.min(from.getUTCDate(), to.getUTCDate()));
  return Number.isNaN(to.getTime()) ? undefined : addTicks(timestamp, fromDate(to).ticks - fromDate(from).ticks);
}
