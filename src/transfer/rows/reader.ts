import { PipelineError } from '../../core/error.js';
import type { CsvSettings } from '../../rows/csv/settings.js';
import { type FlowOptions, type Piece, type RowCounts, RowFlow } from '../../rows/flow.js';
import { Rejects } from '../../rows/rejects.js';
import { badData, type Column } from '../../rows/table.js';
import { isFileChange } from '../job.js';
import type { CopyPlan } from '../plan.js';
import { type Found, failureOfInput, type Input, type OpenInput, type RowSource } from './source.js';

export interface RowStream {
  readonly columns: readonly Column[];
  readonly pieces: AsyncIterable<Piece>;
}

/** What a sink asks of the rows. With `csv`, it takes rows that are already text in those settings. */
export interface Wanted extends Pick<FlowOptions, 'typedSink' | 'table'> {
  readonly csv?: CsvSettings | undefined;
}

/** Reads the inputs of one sink, through the step's rules, as one table. If one of them fails, none is written. */
export class RowReader {
  readonly source: RowSource;
  /** By path. */
  readonly counts = new Map<string, RowCounts>();
  readonly rejects = new Map<Input, Rejects>();
  readonly #plan: Pick<CopyPlan, 'rules' | 'rejects'>;
  readonly #settled: Found['settled'];
  readonly #signal: AbortSignal;
  #failure: PipelineError | undefined;

  constructor(
    source: RowSource,
    plan: Pick<CopyPlan, 'rules' | 'rejects'>,
    settled: Found['settled'],
    signal: AbortSignal,
  ) {
    this.source = source;
    this.#plan = plan;
    this.#settled = settled;
    this.#signal = signal;
  }

  /** After a failure it goes on checking the other inputs, and throws at the end of the stream. */
  read<T>(inputs: readonly Input[], wanted: Wanted, use: (rows: RowStream) => Promise<T>): Promise<T> {
    this.close();
    return this.source.open(inputs, async (opened) => {
      const started: [Input, RowFlow][] = [];
      let columns: readonly Column[] | undefined;
      const next = async (): Promise<[Input, RowFlow] | undefined> => {
        for (let { value } = opened.next(); value; { value } = opened.next()) {
          try {
            const flow = await this.#flowOf(value, wanted, columns);
            columns ??= flow.columns;
            return [value.input, flow];
          } catch (error) {
            this.#fail(value.input, error);
          }
        }
        return undefined;
      };
      for (let first = await next(); first; first = columns ? undefined : await next()) started.push(first);
      return use({ columns: columns ?? [], pieces: this.#join(async () => started.shift() ?? next(), wanted) });
    });
  }

  /** Reads the inputs only to check and count their rows. */
  check(inputs: readonly Input[]): Promise<void> {
    return this.read(inputs, {}, async ({ pieces }) => {
      for await (const _ of pieces);
    });
  }

  /** Reads the inputs again to find the row of that number, from 1, and fails its input with its line. */
  blame(
    inputs: readonly Input[],
    wanted: Wanted,
    columns: readonly Column[],
    row: number,
    cause: string,
  ): Promise<void> {
    return this.source.open(inputs, async (opened) => {
      let left = row;
      for (let { value } = opened.next(); value; { value } = opened.next()) {
        const { line, passed } = await (await this.#flowOf(value, wanted, columns)).seek(left);
        left -= passed;
        if (line !== undefined) return this.#fail(value.input, badData(line, cause));
      }
    });
  }

  close(): void {
    for (const part of this.rejects.values()) part.close();
    this.rejects.clear();
  }

  async *#join(next: () => Promise<[Input, RowFlow] | undefined>, { csv }: Wanted): AsyncGenerator<Piece> {
    for (let source = await next(); source; source = await next()) {
      const [input, flow] = source;
      try {
        for await (const piece of flow.pieces(csv)) if (!this.#failure) yield piece;
        this.counts.set(input.path, flow.counts);
      } catch (error) {
        this.#fail(input, error);
      }
    }
    if (this.#failure) throw this.#failure;
  }

  async #flowOf({ input, table }: OpenInput, wanted: Wanted, target: readonly Column[] | undefined): Promise<RowFlow> {
    const rejects = this.#plan.rejects && new Rejects(input.path);
    this.rejects.get(input)?.close();
    if (rejects) this.rejects.set(input, rejects);
    return RowFlow.open(await table(), {
      rules: this.#plan.rules ?? {},
      path: input.name,
      target,
      typedSink: wanted.typedSink,
      table: wanted.table,
      reject: rejects && ((row) => rejects.add(row)),
    });
  }

  #fail({ path, entry }: Input, thrown: unknown): void {
    if (entry && isFileChange(thrown)) throw thrown;
    const error = failureOfInput(thrown, this.#signal);
    this.#settled.set(path, error);
    // Of a kind that nothing takes for a reason to decide again.
    this.#failure ??= new PipelineError('failed', error.message);
  }
}
