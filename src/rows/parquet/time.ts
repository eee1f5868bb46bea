export const DAY_MILLISECONDS = 86_400_000;

/** How many digits of a second each of Parquet's units counts. */
export const UNIT_DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 } as const;
export type Unit = keyof typeof UNIT_DIGITS;

const EARLIEST = Date.parse('0000-01-01T00:00:00Z');
const LATEST = Date.parse('9999-12-31T23:59:59Z');

/** To the second, and with no zone. */
export function isoText(milliseconds: number): string {
  if (milliseconds < EARLIEST || milliseconds > LATEST) throw new Error('a date is outside the years 0 to 9999');
  return new Date(milliseconds).toISOString().slice(0, 19);
}

/** Spells a count of units since 1970, with no zone and no zeros at the end of the fraction. */
export function clockText(unit: Unit): (count: bigint) => string {
  const digits = UNIT_DIGITS[unit];
  const second = 10n ** BigInt(digits);
  return (count) => {
    const fraction = ((count % second) + second) % second;
    const whole = isoText(Number((count - fraction) / second) * 1000);
    return fraction === 0n ? whole : `${whole}.${String(fraction).padStart(digits, '0').replace(/0+$/, '')}`;
  };
}
