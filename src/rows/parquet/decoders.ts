import type { SchemaElement } from 'hyparquet';
import { parseFloat16 } from 'hyparquet/src/convert.js';
import { type ColumnType, Typed } from '../table.js';
import { clockText, DAY_MILLISECONDS, isoText, type Unit } from './time.js';

/** Spells a column's stored values exactly. The library's own conversions go through floats and `Date`. */
export interface Decoder {
  readonly type: ColumnType;
  readonly scale?: number;
  text(stored: unknown): string;
}

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export function decoderOf(element: SchemaElement): Decoder {
  const { logical_type: logical, converted_type: converted } = element;
  const legacyUnit: Unit = converted?.endsWith('MILLIS') ? 'MILLIS' : 'MICROS';
  if (logical?.type === 'DECIMAL') return decimal(logical.scale);
  if (logical?.type === 'TIMESTAMP') return timestamp(logical.unit, logical.isAdjustedToUTC);
  if (logical?.type === 'TIME') return timeOfDay(logical.unit, logical.isAdjustedToUTC);
  if (logical?.type === 'INTEGER') return logical.isSigned ? { type: 'integer', text: String } : unsigned(element);
  const annotation = logical?.type ?? converted;
  switch (annotation) {
    case 'DECIMAL':
      return decimal(element.scale ?? 0);
    case 'TIMESTAMP_MILLIS':
    case 'TIMESTAMP_MICROS':
      return timestamp(legacyUnit, true);
    case 'TIME_MILLIS':
    case 'TIME_MICROS':
      return timeOfDay(legacyUnit, true);
    case 'DATE':
      return { type: 'date', text: (days: number) => isoText(days * DAY_MILLISECONDS).slice(0, 10) };
    case 'UUID':
      return {
        type: 'string',
        text: (bytes: Uint8Array) => hex(bytes).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
      };
    case 'JSON':
      return { type: 'json', text: (bytes: Uint8Array) => compactJson(utf8Text(bytes)) };
    case 'FLOAT16':
      return { type: 'double', text: (bytes: Uint8Array) => doubleText(Number(parseFloat16(bytes))) };
    case 'INTERVAL':
    case 'BSON':
    case 'GEOMETRY':
    case 'GEOGRAPHY':
      throw new Error(`the type ${annotation} is not supported`);
    default:
      return annotation?.startsWith('UINT') ? unsigned(element) : physical(element);
  }
}

export function cellOf({ type, text }: Decoder, stored: unknown): string | Typed {
  return type === 'string' ? text(stored) : new Typed(type, text(stored));
}

function physical({ type }: SchemaElement): Decoder {
  if (type === 'BOOLEAN') return { type: 'boolean', text: (value) => String(Boolean(value)) };
  if (type === 'INT32' || type === 'INT64') return { type: 'integer', text: String };
  if (type === 'INT96') return timestamp('NANOS', false);
  if (type === 'DOUBLE') return { type: 'double', text: doubleText };
  if (type === 'FLOAT') return { type: 'double', text: floatText };
  return { type: 'string', text: utf8Text };
}

function unsigned({ type }: SchemaElement): Decoder {
  const bits = type === 'INT64' ? 64 : 32;
  return { type: 'integer', text: (value: number | bigint) => String(BigInt.asUintN(bits, BigInt(value))) };
}

function decimal(scale: number): Decoder {
  const text = (stored: number | bigint | Uint8Array): string => {
    const whole = typeof stored === 'object' ? BigInt.asIntN(stored.length * 8, BigInt(`0x0${hex(stored)}`)) : stored;
    if (scale === 0) return String(whole);
    const digits = String(whole < 0 ? -whole : whole).padStart(scale + 1, '0');
    return `${whole < 0 ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  };
  return { type: 'decimal', scale, text };
}

function timestamp(unit: Unit, instant: boolean): Decoder {
  const spell = clockText(unit);
  return { type: 'timestamp', text: (count: bigint | number) => spell(BigInt(count)) + (instant ? 'Z' : '') };
}

function timeOfDay(unit: Unit, instant: boolean): Decoder {
  const { text } = timestamp(unit, instant);
  return { type: 'string', text: (count) => text(count).replace('1970-01-02T00', '24').replace('1970-01-01T', '') };
}

function doubleText(value: number): string {
  return Object.is(value, -0) ? '-0' : String(value);
}

/** A 32-bit 0.1 is spelled 0.1, and not 0.10000000149011612. */
function floatText(value: number): string {
  for (let digits = 6; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Object.is(Math.fround(short), value)) return doubleText(short);
  }
  return doubleText(value);
}

function hex(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('hex');
}

function utf8Text(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new Error('it holds bytes that are not UTF-8 text');
  }
}

/** Parsed only as a check: the text is kept, so that its numbers stay exact. */
function compactJson(text: string): string {
  JSON.parse(text);
  return text.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, '$1');
}
