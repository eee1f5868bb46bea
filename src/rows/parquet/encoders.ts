import type { ParquetWriter } from 'hyparquet-writer';
import type { Column } from '../table.js';
import { DAY_MILLISECONDS, UNIT_DIGITS } from './time.js';

export type SchemaElement = ParquetWriter['schema'][number];
export type Stored = string | number | bigint | boolean | Uint8Array;
type Element = Omit<SchemaElement, 'name'>;

/** Turns a column's text into the values that Parquet stores, exactly or not at all. */
export interface Encoder {
  readonly physical: Element;
  /** What the values mean. It goes in the footer, so it can depend on them. */
  meaning(): Element;
  /** Sees the first row group that has a value, before any is encoded. */
  settle?(texts: readonly string[]): void;
  encode(text: string): Stored;
}

const PRECISION = 38;
const DECIMAL = /^([+-]?)(?=\.?\d)0*(\d*)(?:\.(\d*))?$/;
const TIMESTAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z?)$/;

export function encoderOf({ type, scale }: Column): Encoder {
  switch (type) {
    case 'string':
      return textual({ converted_type: 'UTF8', logical_type: { type: 'STRING' } });
    case 'json':
      return textual({ converted_type: 'JSON', logical_type: { type: 'JSON' } });
    case 'integer':
      return simple('INT64', (text) =>
        /^[+-]?\d+$/.test(text) ? int64(BigInt(text), text) : refuse(text, 'is not an integer'),
      );
    case 'double':
      return simple('DOUBLE', double);
    case 'boolean':
      return simple(
        'BOOLEAN',
        (text) => text === 'true' || (text === 'false' ? false : refuse(text, 'is not true or false')),
      );
    case 'date':
      return simple('INT32', days, { converted_type: 'DATE', logical_type: { type: 'DATE' } });
    case 'decimal':
      return decimal(scale);
    case 'timestamp':
      return timestamp();
  }
}

function simple(type: Element['type'], encode: Encoder['encode'], meaning: Element = {}): Encoder {
  return { physical: { type }, meaning: () => meaning, encode };
}

function textual(meaning: Element): Encoder {
  return {
    physical: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
    meaning: () => meaning,
    encode: (text) => (text.isWellFormed() ? Buffer.from(text) : refuse(text, 'is not valid Unicode')),
  };
}

function double(text: string): number {
  const value = Number(text);
  const exact = Number.isFinite(value) ? text.trim() !== '' : String(value) === text;
  return exact ? value : refuse(text, 'is not a number that a double can hold');
}

function days(text: string): number {
  const count = Date.parse(`${text}T00:00:00Z`) / DAY_MILLISECONDS;
  return Number.isInteger(count) ? count : refuse(text, 'is not a date');
}

function decimal(stated: number | undefined): Encoder {
  let scale = Math.min(stated ?? 0, PRECISION);
  return {
    physical: { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16 },
    meaning: () => ({
      converted_type: 'DECIMAL',
      precision: PRECISION,
      scale,
      logical_type: { type: 'DECIMAL', precision: PRECISION, scale },
    }),
    settle(texts) {
      if (stated !== undefined) return;
      for (const text of texts) scale = Math.min(PRECISION, Math.max(scale, DECIMAL.exec(text)?.[3]?.length ?? 0));
    },
    encode(text) {
      const [, sign, whole = '', fraction = ''] = DECIMAL.exec(text) ?? refuse(text, 'is not a decimal');
      const kept = fitted(fraction, scale);
      if (kept === undefined) {
        const format = `0.${'0'.repeat(Math.min(PRECISION, Math.max(4, fraction.length)))}`;
        refuse(text, `has more than the column's ${scale} decimal places. Give the column \`format: "${format}"\``);
      }
      if (whole.length + scale > PRECISION)
        refuse(text, `needs more than ${PRECISION} digits at ${scale} decimal places`);
      const value = BigInt(`${sign}0${whole}${kept}`);
      const bytes = Buffer.allocUnsafe(16);
      bytes.writeBigInt64BE(value >> 64n);
      bytes.writeBigUInt64BE(BigInt.asUintN(64, value), 8);
      return bytes;
    },
  };
}

/** Microseconds unless the values need more, as many readers take no nanoseconds. */
function timestamp(): Encoder {
  let unit: 'MICROS' | 'NANOS' = 'MICROS';
  let instant = false;
  return {
    physical: { type: 'INT64' },
    meaning: () => ({
      converted_type: instant && unit === 'MICROS' ? 'TIMESTAMP_MICROS' : undefined,
      logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: instant, unit },
    }),
    settle(texts) {
      instant = texts[0]?.endsWith('Z') ?? false;
      if (texts.some((text) => /\.\d{6}0*[1-9]/.test(text))) unit = 'NANOS';
    },
    encode(text) {
      const [, whole, fraction = '', zone] = TIMESTAMP.exec(text) ?? [];
      const seconds = Date.parse(`${whole}Z`) / 1000;
      if (Number.isNaN(seconds)) refuse(text, 'is not a timestamp');
      if (instant !== (zone === 'Z'))
        refuse(text, `has ${instant ? 'no' : 'a'} time zone, unlike the column's first value`);
      const digits = UNIT_DIGITS[unit];
      const kept = fitted(fraction, digits) ?? refuse(text, `has more than the column's ${digits} digits of a second`);
      return int64(BigInt(seconds) * 10n ** BigInt(digits) + BigInt(kept), text);
    },
  };
}

/** A fraction at exactly so many digits, unless that would round it. */
function fitted(fraction: string, digits: number): string | undefined {
  return /[1-9]/.test(fraction.slice(digits)) ? undefined : fraction.slice(0, digits).padEnd(digits, '0');
}

function int64(value: bigint, text: string): bigint {
  return BigInt.asIntN(64, value) === value ? value : refuse(text, 'does not fit in 64 bits');
}

function refuse(text: string, cause: string): never {
  throw new Error(`${JSON.stringify(text.slice(0, 80))} ${cause}`);
}
