import { toPipelineError } from '../core/error.js';
import { counted } from '../core/words.js';
import type { CsvSettings } from './csv/settings.js';
import { csvLine } from './csv/write.js';
import { checkFit } from './fit.js';
import { fitRules, type RowRules, type Shape } from './rules.js';
import { type BadRow, type Batch, badData, type Column, type CsvText, explain, type Row, type Table } from './table.js';
import { type SinkColumn, type TableChecks, tableChecks } from './table-checks.js';

const asText = csvLine({});

export type Piece = readonly Row[] | CsvText;

export interface RowCounts {
  rowsRead: number;
  rowsCopied: number;
  rowsSkipped: number;
}

export interface FlowOptions {
  readonly rules: RowRules;
  /** Counted from the folder that is being read. */
  readonly path: string;
  /** The columns that an earlier source has fixed. */
  readonly target?: readonly Column[] | undefined;
  /** The sink holds one type in each column, which is the target's. */
  readonly typedSink?: boolean | undefined;
  /** The columns of the database table that the rows go into. */
  readonly table?: readonly SinkColumn[] | undefined;
  /** Takes the bad rows. Without it the first one fails the source. */
  readonly reject?: ((row: BadRow) => void) | undefined;
}

/** One source's rows on their way through the rules. */
export class RowFlow {
  readonly counts: RowCounts = { rowsRead: 0, rowsCopied: 0, rowsSkipped: 0 };
  readonly #table: Table;
  readonly #shape: Shape | undefined;
  readonly #options: FlowOptions;
  readonly #checks: TableChecks | undefined;
  #firstBad: BadRow | undefined;

  private constructor(table: Table, shape: Shape | undefined, options: FlowOptions) {
    this.#table = table;
    this.#shape = shape;
    this.#options = options;
    this.#checks = options.table && shape && tableChecks(shape.columns, options.table, options.reject !== undefined);
  }

  static open(table: Table, options: FlowOptions): RowFlow {
    const { rules, path, target } = options;
    // An empty file has no columns to disagree about.
    const empty = table.columns.length === 0 && !rules.expected?.some(({ required }) => required);
    return new RowFlow(table, empty ? undefined : fitRules(rules, table.columns, path, target), options);
  }

  get columns(): readonly Column[] | undefined {
    return this.#shape?.columns;
  }

  /** Given the settings of a CSV sink, it passes on as text the rows that nothing needs to take apart. */
  async *pieces(csvSink?: CsvSettings): AsyncGenerator<Piece> {
    const { counts } = this;
    const appends = this.#checks && this.#options.reject ? undefined : this.#shape?.appends;
    for await (const part of (csvSink && appends && this.#table.joined?.(csvSink, appends, this.#checks?.doubt)) ||
      this.#table.batches) {
      const piece = 'text' in part ? part : this.#sift(part);
      counts.rowsCopied += 'text' in piece ? piece.count : piece.length;
      counts.rowsRead = counts.rowsCopied + counts.rowsSkipped;
      yield piece;
    }
    const { minRows = 0 } = this.#options.rules;
    if (this.#firstBad && counts.rowsCopied === 0) {
      throw badData(
        undefined,
        `Every row was rejected. The first, on line ${this.#firstBad.line}: ${explain(this.#firstBad)}`,
      );
    }
    if (counts.rowsCopied < minRows) {
      throw badData(undefined, `It has ${counted(counts.rowsCopied, 'good row')}, but "minRows" is ${minRows}.`);
    }
  }

  /** In place of `pieces`: the line of the good row of that number, from 1, or else how many good rows there are. */
  async seek(wanted: number): Promise<{ line?: number; passed: number }> {
    let passed = 0;
    for await (const { rows, lineOf } of this.#table.batches) {
      for (const [index, row] of rows.entries()) {
        try {
          this.#apply(row);
        } catch {
          continue;
        }
        if (++passed === wanted) return { line: lineOf(index), passed };
      }
    }
    return { passed };
  }

  #apply(row: Row): Row {
    const shaped = this.#shape?.apply(row) ?? row;
    this.#checks?.check(shaped);
    return shaped;
  }

  #sift(batch: Batch): Row[] {
    const { reject, target, typedSink } = this.#options;
    const rows: Row[] = [];
    const bad = [...batch.bad];
    for (let index = 0; index < batch.rows.length; index++) {
      const row = batch.rows[index] as Row;
      try {
        rows.push(this.#apply(row));
      } catch (error) {
        bad.push({ line: batch.lineOf(index), reason: toPipelineError(error).message, text: asText(row) });
        if (!reject) break;
      }
    }
    for (const row of bad.sort((a, b) => a.line - b.line)) {
      if (!reject) throw badData(row.line, explain(row));
      this.#firstBad ??= row;
      this.counts.rowsSkipped++;
      reject(row);
    }
    if (typedSink && target && this.#shape) checkFit(rows, this.#shape.columns, target);
    return rows;
  }
}
