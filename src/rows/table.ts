import { PipelineError } from '../core/error.js';
import type { Value } from '../core/value.js';
import type { CsvSettings } from './csv/settings.js';

/** In bytes, or in characters where a format reads text. */
export const LARGEST_RECORD = 16 * 2 ** 20;

/** The types that a pipeline can ask for. */
export const STATED_TYPES = ['string', 'integer', 'decimal', 'boolean', 'date', 'timestamp'] as const;
export type StatedType = (typeof STATED_TYPES)[number];

/** `double` and `json` (a nested value) only ever come from a source that has them. */
export type ColumnType = StatedType | 'double' | 'json';

/**
 * A cell that is not text, spelled exactly, so that no number passes through a float: `-12`, `299.00`, `1.5e300`,
 * `true`, `2024-01-15`, `2024-01-15T02:00:00.123456` with a final `Z` if it is an instant, or compact JSON.
 */
export class Typed {
  readonly type: Exclude<ColumnType, 'string'>;
  readonly text: string;

  constructor(type: Typed['type'], text: string) {
    this.type = type;
    this.text = text;
  }
}

/** `undefined` is a CSV cell with nothing in it, not even quotes: null to a database, and empty text elsewhere. */
export type Cell = string | Typed | null | undefined;
export type Row = readonly Cell[];

export interface Column {
  readonly name: string;
  readonly type: ColumnType;
  /** A decimal's digits after the point, if the source fixes them. */
  readonly scale?: number | undefined;
}

/** A row that could be told from the next one, but cannot be used. */
export interface BadRow {
  readonly line: number;
  readonly reason: string;
  /** What to do about it, for when it fails the file. */
  readonly advice?: string;
  /** The row, as near as may be to how it was written. */
  readonly text: string;
}

export interface Batch {
  /** Each has one cell for each column. */
  readonly rows: readonly Row[];
  readonly bad: readonly BadRow[];
  /** Where a row starts in its file: the line, or its number where the format has no lines. */
  lineOf(index: number): number;
}

/** Whole rows, checked, and already spelled as a CSV sink wants them. */
export interface CsvText {
  readonly text: string;
  readonly count: number;
}

export interface Table {
  /** None in a file that is empty. */
  readonly columns: readonly Column[];
  /** Can be gone through once. It holds nothing open until then. */
  readonly batches: AsyncIterable<Batch>;
  /** In place of `batches`, where it can: text, with `added` after each row's cells, for the rows that allow it.
   * Text in which `unless` finds something comes as rows. */
  joined?(sink: CsvSettings, added: Row, unless?: RegExp): AsyncIterable<Batch | CsvText> | undefined;
}

export interface Source {
  /** The bytes from the start, already gunzipped. Each call gives the same ones. */
  open(): AsyncIterable<Uint8Array>;
  readonly csv: CsvSettings;
  readonly signal: AbortSignal;
}

export interface Format {
  read(source: Source): Promise<Table>;
  /** For a format whose rows a lookup should get as they are, and not as a table. */
  values?(source: Source): AsyncIterable<readonly Value[]>;
  write(
    columns: readonly Column[],
    batches: AsyncIterable<readonly Row[]>,
    csv: CsvSettings,
  ): AsyncIterable<Uint8Array>;
}

/** The caller adds the file's name. */
export function badData(line: number | undefined, cause: string): PipelineError {
  return new PipelineError('badData', line === undefined ? cause : `Line ${line}: ${cause}`);
}

export function textOf(cell: Cell): string {
  return typeof cell === 'string' ? cell : (cell?.text ?? '');
}

/** People retype a header in another letter case, or with spaces around it. */
export function columnKey(name: string): string {
  return name.trim().toLowerCase();
}

export function explain({ reason, advice }: BadRow): string {
  return advice ? `${reason} ${advice}` : reason;
}
