import { isKind, PipelineError, toPipelineError } from '../core/error.js';
import { pool } from '../core/pool.js';
import type { CsvSettings } from '../rows/csv/settings.js';
import { type Piece, type RowCounts, RowFlow } from '../rows/flow.js';
import { Rejects } from '../rows/rejects.js';
import { badData, type Column } from '../rows/table.js';
import type { SinkColumn } from '../rows/table-checks.js';
import type { FileEntry } from '../stores/store.js';
import type { Outcome } from './batch.js';
import { type CopyPlan, missingOutcome, OUTSIDE_WINDOW } from './copy-file.js';
import { layoutOf, readTable } from './layout.js';
import { checkFileName, isInTimeWindow } from './location.js';
import { type Readable, readAhead } from './read-ahead.js';
import type { Selected } from './select.js';

type Plan = Pick<CopyPlan, 'from' | 'ifMissing' | 'rules' | 'rejects'>;

export interface RowStream {
  readonly columns: readonly Column[];
  readonly pieces: AsyncIterable<Piece>;
}

/** The files that go into one sink, as they are at one moment. If one of them fails, none is written. */
export class RowSources {
  /** In the selection's order, without those that are skipped or missing. */
  readonly files: FileEntry[] = [];
  readonly rejects: Rejects[] = [];
  readonly #plan: Plan;
  readonly #signal: AbortSignal;
  #typedSink = false;
  #table: readonly SinkColumn[] | undefined;
  readonly #settled = new Map<string, Outcome | PipelineError>();
  readonly #counts = new Map<string, RowCounts>();
  #failure: PipelineError | undefined;

  constructor(plan: Plan, signal: AbortSignal) {
    this.#plan = plan;
    this.#signal = signal;
  }

  /** `afresh` sets aside what a listing said. */
  async find(selected: readonly Selected[], afresh: boolean, width: number): Promise<void> {
    const { from } = this.#plan;
    const found: (FileEntry | undefined)[] = [];
    await pool([[...selected.entries()]], width, async ([index, { path, entry }]) => {
      try {
        checkFileName(from.store, path);
        const file = (!afresh && entry) || (await from.store.stat(path, this.#signal));
        if (!file) this.#settled.set(path, await missingOutcome(this.#plan, path, this.#signal));
        else if (isInTimeWindow(from, file)) found[index] = file;
        else this.#settled.set(path, OUTSIDE_WINDOW);
      } catch (error) {
        this.#fail(path, error);
      }
    });
    for (const file of found) if (file) this.files.push(file);
    if (this.#failure) throw this.#failure;
  }

  /** What the files are, for a sink to record. */
  get identity(): unknown[] {
    return this.files.map(({ path, version }) => [this.#plan.from.store.address(path), this.nameOf(path), version]);
  }

  nameOf(path: string): string {
    const folder = this.#plan.from.path;
    return path.slice(folder.lastIndexOf('/') + 1);
  }

  countsOf(path: string): RowCounts | undefined {
    return this.#counts.get(path);
  }

  /** For a sink that gives each column the type that the first file has. */
  openTyped(): Promise<RowStream> {
    this.#typedSink = true;
    return this.open(undefined);
  }

  openForTable(table: readonly SinkColumn[]): Promise<RowStream> {
    this.#table = table;
    return this.open({});
  }

  /** Reads the files again to find the row of that number, from 1, and fails its file with its line. */
  async blame(row: number, cause: string, columns: readonly Column[]): Promise<void> {
    let left = row;
    for (const readable of readAhead(this.#plan.from.store, this.files, this.#signal)) {
      const { line, passed } = await (await this.#flowOf(readable, columns)).seek(left);
      left -= passed;
      if (line === undefined) continue;
      this.#fail(readable.file.path, badData(line, cause));
      return;
    }
  }

  /** Their rows as one table. After a failure it goes on checking the other files, and throws at its end. */
  async open(csvSink: CsvSettings | undefined): Promise<RowStream> {
    this.close();
    const readables = readAhead(this.#plan.from.store, this.files, this.#signal);
    const started: [string, RowFlow][] = [];
    let columns: readonly Column[] | undefined;
    const next = async (): Promise<[string, RowFlow] | undefined> => {
      for (let { value } = readables.next(); value; { value } = readables.next()) {
        try {
          const flow = await this.#flowOf(value, columns);
          columns ??= flow.columns;
          return [value.file.path, flow];
        } catch (error) {
          this.#failUnlessChanged(value.file.path, error);
        }
      }
      return undefined;
    };
    for (let first = await next(); first; first = columns ? undefined : await next()) started.push(first);
    return { columns: columns ?? [], pieces: this.#join(async () => started.shift() ?? next(), csvSink) };
  }

  /** `whole` is how the sink fared. Throws for a file that failed. */
  outcomeOf(path: string, size: number, whole: Pick<Outcome, 'status' | 'reason'> | PipelineError): Outcome {
    const own = this.#settled.get(path);
    if (own instanceof PipelineError) throw own;
    if (own) return own;
    if (whole instanceof PipelineError && !this.#failure) throw whole;
    if (whole instanceof PipelineError)
      return { status: 'notRun', bytes: 0, reason: 'Another source for the same sink failed.' };
    return { ...whole, bytes: whole.status === 'skipped' ? 0 : size, ...this.#counts.get(path) };
  }

  close(): void {
    for (const part of this.rejects.splice(0)) part.close();
  }

  async *#join(
    next: () => Promise<[string, RowFlow] | undefined>,
    csvSink: CsvSettings | undefined,
  ): AsyncGenerator<Piece> {
    for (let source = await next(); source; source = await next()) {
      const [path, flow] = source;
      try {
        for await (const piece of flow.pieces(csvSink)) if (!this.#failure) yield piece;
        this.#counts.set(path, flow.counts);
      } catch (error) {
        this.#failUnlessChanged(path, error);
      }
    }
    if (this.#failure) throw this.#failure;
  }

  async #flowOf({ file, stored }: Readable, target: readonly Column[] | undefined): Promise<RowFlow> {
    const { from, rules = {} } = this.#plan;
    const rejects = this.#plan.rejects && new Rejects();
    if (rejects) this.rejects.push(rejects);
    const table = await readTable(layoutOf(from, file.path, file), stored, this.#signal);
    return RowFlow.open(table, {
      rules,
      path: this.nameOf(file.path),
      target,
      typedSink: this.#typedSink,
      table: this.#table,
      reject: rejects && ((row) => rejects.add(file.path, row)),
    });
  }

  #failUnlessChanged(path: string, error: unknown): void {
    if (isKind(error, 'conflict') || isKind(error, 'notFound')) throw error;
    this.#fail(path, error);
  }

  #fail(path: string, thrown: unknown): void {
    this.#signal.throwIfAborted();
    const error = toPipelineError(thrown);
    if (error.fatal) throw error;
    this.#settled.set(path, error);
    // Of a kind that nothing takes for a reason to decide again.
    this.#failure ??= new PipelineError('failed', error.message);
  }
}
