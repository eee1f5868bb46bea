import pg from 'pg';
import { type Cell, Typed } from '../../rows/batch.js';
import type { Column, ColumnType } from '../../rows/column.js';
import type { TableColumn } from '../database.js';

const { builtins } = pg.types;

type Traits = Omit<Column, 'name'>;

/** The type `name`, which pg has no constant for. */
const NAME = 19;
/** A modifier of a length or a precision counts the header of a value too. */
const HEADER_BYTES = 4;
const SECOND_DIGITS = 6;

const TYPES: Readonly<Record<number, Traits>> = {
  [builtins.BOOL]: { type: 'boolean' },
  [builtins.INT2]: { type: 'integer', bits: 16 },
  [builtins.INT4]: { type: 'integer', bits: 32 },
  [builtins.INT8]: { type: 'integer' },
  [builtins.NUMERIC]: { type: 'decimal' },
  [builtins.FLOAT4]: { type: 'double', bits: 32 },
  [builtins.FLOAT8]: { type: 'double' },
  [builtins.DATE]: { type: 'date' },
  [builtins.TIMESTAMP]: { type: 'timestamp' },
  [builtins.TIMESTAMPTZ]: { type: 'timestamp', zoned: true },
  [builtins.TIME]: { type: 'time' },
  [builtins.UUID]: { type: 'uuid' },
  [builtins.BYTEA]: { type: 'binary' },
  [builtins.JSON]: { type: 'json' },
  [builtins.JSONB]: { type: 'json' },
};

/** These are read as text, but what is loaded into them could be rounded or cut. */
const LOADED_TYPES: Readonly<Record<number, Omit<TableColumn, 'name'>>> = {
  [builtins.MONEY]: { type: 'decimal', precision: 19, scale: 2, money: true },
  [builtins.TIMETZ]: { type: 'time', zoned: true },
  [builtins.CHAR]: { type: 'string', length: 1, countsBytes: true },
  [NAME]: { type: 'string', length: 63, countsBytes: true },
};

export function columnOf(name: string, typeId: number, modifier: number, traits = TYPES[typeId]): Column {
  const column: Column = { name, type: 'string', ...traits };
  if (column.type === 'timestamp' || column.type === 'time')
    return { ...column, scale: modifier < 0 ? SECOND_DIGITS : modifier };
  if (modifier < 0) return column;
  const stated = modifier - HEADER_BYTES;
  if (typeId === builtins.VARCHAR || typeId === builtins.BPCHAR) return { ...column, length: stated };
  if (column.type !== 'decimal') return column;
  const scale = scaleIn(modifier);
  return { ...column, precision: (stated >> 16) - Math.min(0, scale), scale: Math.max(0, scale) };
}

/** It is the low 11 bits, signed. A negative one adds zeros before the point. */
function scaleIn(modifier: number): number {
  return ((modifier - HEADER_BYTES) << 21) >> 21;
}

export function sinkColumnOf(name: string, typeId: number, modifier: number): TableColumn {
  const zeros = typeId === builtins.NUMERIC && modifier >= 0 ? Math.max(0, -scaleIn(modifier)) : undefined;
  return { ...columnOf(name, typeId, modifier, LOADED_TYPES[typeId] ?? TYPES[typeId]), zeros, inDatabase: true };
}

const FINITE = /\d$/;
const ORDINARY_DATE = /^\d{4}-.*[\dZ]$/;
const JSON_SPACE = /("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g;

/** What the type's spelling cannot hold (NaN, infinity, a year BC) stays text. */
export function cellOf(type: ColumnType, text: string | null): Cell {
  if (text === null) return null;
  switch (type) {
    case 'string':
      return text;
    case 'integer':
    case 'time':
    case 'uuid':
      return new Typed(type, text);
    case 'binary':
      return new Typed(type, Buffer.from(text.slice(2), 'hex').toString('base64'));
    case 'boolean':
      return new Typed(type, text === 't' ? 'true' : 'false');
    case 'json':
      return new Typed(type, text.replace(JSON_SPACE, '$1'));
    case 'decimal':
    case 'double':
      return FINITE.test(text) ? new Typed(type, text.replace('+', '')) : text;
    case 'date':
      return ORDINARY_DATE.test(text) ? new Typed(type, text) : text;
    case 'timestamp': {
      const spelled = text.replace(' ', 'T').replace('+00', 'Z');
      return ORDINARY_DATE.test(spelled) ? new Typed(type, spelled) : spelled;
    }
  }
}
