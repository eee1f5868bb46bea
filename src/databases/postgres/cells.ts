import pg from 'pg';
import { type Cell, type Column, type ColumnType, Typed } from '../../rows/table.js';

const { builtins } = pg.types;

const TYPES: Readonly<Record<number, ColumnType>> = {
  [builtins.BOOL]: 'boolean',
  [builtins.INT2]: 'integer',
  [builtins.INT4]: 'integer',
  [builtins.INT8]: 'integer',
  [builtins.NUMERIC]: 'decimal',
  [builtins.FLOAT4]: 'double',
  [builtins.FLOAT8]: 'double',
  [builtins.DATE]: 'date',
  [builtins.TIMESTAMP]: 'timestamp',
  [builtins.TIMESTAMPTZ]: 'timestamp',
  [builtins.JSON]: 'json',
  [builtins.JSONB]: 'json',
};

export function columnOf(name: string, typeId: number, modifier: number): Column {
  const type = TYPES[typeId] ?? 'string';
  if (type !== 'decimal' || modifier < 0) return { name, type };
  // The scale is the low 11 bits, signed, of the modifier less its header.
  return { name, type, scale: Math.max(0, ((modifier - 4) << 21) >> 21) };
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
      return new Typed(type, text);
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
