import { PipelineError, toPipelineError } from '../core/error.js';
import { converter } from './convert.js';
import { type Column, columnKey, type Row } from './table.js';

/** Two short numbers and a third, which a database would take for a date in an order of its own choosing. */
const GUESSABLE_DATE = /(?<![\d\-/.:])\d\d?[-/. ]\d\d?[-/. ]\d/;

export interface SinkColumn extends Column {
  readonly required: boolean;
}

export interface TableChecks {
  /** Throws the reason for a bad row. */
  check(row: Row): void;
  /** Text in which this finds nothing needs no check. Unset if no text does. */
  readonly doubt: RegExp | undefined;
}

/**
 * What a table's own columns ask of a row. Dates are always checked, so that none is guessed. With `thorough` so are
 * numbers and nulls, so that such a row can be set aside and need not fail the whole load.
 */
export function tableChecks(columns: readonly Column[], table: readonly SinkColumn[], thorough: boolean): TableChecks {
  const checks = columns.flatMap(({ name }, index) => {
    const { type = 'string', required = false } =
      table.find((column) => columnKey(column.name) === columnKey(name)) ?? {};
    const isDate = type === 'date' || type === 'timestamp';
    const convert =
      isDate || (thorough && (type === 'integer' || type === 'decimal')) ? converter(type, undefined) : undefined;
    return convert || (thorough && required) ? [{ name, index, convert, required: thorough && required }] : [];
  });
  return {
    doubt: checks.length > 0 ? GUESSABLE_DATE : undefined,
    check(row) {
      for (const { name, index, convert, required } of checks) {
        const cell = row[index];
        try {
          const value =
            convert && (thorough || (typeof cell === 'string' && GUESSABLE_DATE.test(cell))) ? convert(cell) : cell;
          if (required && (value ?? null) === null)
            throw new Error('The table takes no null there, but the cell is empty.');
        } catch (error) {
          throw new PipelineError('badData', `Column "${name}": ${toPipelineError(error).message}`);
        }
      }
    },
  };
}
