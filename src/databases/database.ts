import type { Value, ValueMap } from '../core/value.js';
import type { SinkColumn } from '../rows/convert/fit.js';
import type { Encoded, SinkFormat, Table } from '../rows/table.js';

/** A map binds `:name`, and a list binds `$1`, `$2` and so on. Values are never spliced into the text. */
export type Bindings = ValueMap | readonly Value[];

export type Query = { readonly table: string } | { readonly text: string; readonly parameters?: Bindings | undefined };

export type TableColumn = SinkColumn;

export interface TableShape {
  /** Those that a load can fill. */
  readonly columns: readonly TableColumn[];
  /** The columns of the primary key, and then those of each unique index. */
  readonly keys: readonly (readonly string[])[];
}

export type LoadMode = 'update' | 'overwrite' | 'append' | 'skip' | 'fail';

export interface Load {
  /** As the table spells them, in the order of each row's cells. */
  readonly columns: readonly string[];
  /** In the database's `loadFormat`. */
  readonly pieces: AsyncIterable<Encoded>;
  readonly mode: LoadMode;
  /** The columns to match rows by. Only `append` and `overwrite` do without. */
  readonly key?: readonly string[] | undefined;
  /** Called just before the commit is sent, after which a failure leaves its outcome unknown. */
  committing?(): void;
}

/**
 * What a SQL database can do for a pipeline. Every failure is a PipelineError, or the signal's reason. An abort
 * cancels the statement on the server. Nothing that may have taken effect is ever repeated.
 */
export interface Database {
  /** How it takes the rows of a load. */
  readonly loadFormat: SinkFormat;
  /** The same text for the same table, without any secret. */
  address(table: string): string;
  /** Calls a procedure or a function with named parameters. */
  call(procedure: string, parameters: ValueMap, signal: AbortSignal): Promise<void>;
  /** Resolves to the number of rows that it changed or gave. */
  execute(statement: string, parameters: Bindings | undefined, signal: AbortSignal): Promise<number>;
  /** Streams the rows in a read-only transaction, which ends when `use` does. */
  read<T>(query: Query, signal: AbortSignal, use: (table: Table) => Promise<T>): Promise<T>;
  /** A missing table is `notFound`. */
  describe(table: string, signal: AbortSignal): Promise<TableShape>;
  isEmpty(table: string, signal: AbortSignal): Promise<boolean>;
  /**
   * One transaction, committed only once `pieces` has ended without an error. Resolves to whether the table changed.
   * The fault of one row is `badData`, with the row's number, from 1, as `context.row`.
   */
  load(table: string, load: Load, signal: AbortSignal): Promise<boolean>;
  close(): Promise<void>;
}
