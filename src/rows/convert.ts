import { dateReader } from './convert/dates.js';
import { numberFormat, numberReader } from './convert/numbers.js';
import { refuse, refuseFormat } from './convert/refuse.js';
import { type Cell, type ColumnType, type StatedType, Typed, textOf } from './table.js';

const BOOLEANS = new Map(
  Object.entries({ true: 'true', yes: 'true', 1: 'true', false: 'false', no: 'false', 0: 'false' }),
);

function readBoolean(text: string): string {
  return BOOLEANS.get(text.toLowerCase()) ?? refuse(text, 'is not a boolean: true or false, yes or no, 1 or 0');
}

/** `kin` are the types whose cells need no format to be understood. */
function typedConverter(
  type: Typed['type'],
  kin: readonly ColumnType[],
  read: (text: string, typed: boolean) => string,
): (cell: Cell) => Cell {
  return (cell) => {
    const text = textOf(cell).trim();
    return text === '' ? null : new Typed(type, read(text, cell instanceof Typed && kin.includes(cell.type)));
  };
}

/** The function throws a sentence about the cell, to which the caller adds the column and the line. */
export function converter(type: StatedType, format: string | undefined): (cell: Cell) => Cell {
  if (type === 'integer' || type === 'decimal') {
    return typedConverter(type, ['integer', 'decimal', 'double'], numberReader(type, format));
  }
  if (type === 'date' || type === 'timestamp')
    return typedConverter(type, ['date', 'timestamp'], dateReader(type, format));
  if (format !== undefined) refuseFormat(format, `a ${type} has no format`);
  if (type === 'boolean') return typedConverter(type, [], readBoolean);
  return (cell) => (cell instanceof Typed ? cell.text : cell);
}

/** The digits after the point that a number's format fixes. */
export function scaleOf(format: string | undefined): number | undefined {
  return format === undefined ? undefined : numberFormat(format)?.scale;
}
