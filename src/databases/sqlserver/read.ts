import { PipelineError } from '../../core/error.js';
import { type Batch, KINDS, NULL, type Vector, VectorBuilder } from '../../rows/batch.js';
import type { Reading, Table } from '../../rows/table.js';
import type { Query } from '../database.js';
import { checkDistinct } from '../sql/names.js';
import { findObject } from './catalog.js';
import type { Field } from './cells.js';
import { qualified } from './names.js';
import type { Command } from './parameters.js';
import type { Session, Values } from './session.js';
import { callOf, enclosedCommand } from './statement.js';

const BATCH_BYTES = 2 ** 20;
const MOST_ROWS = 2048;
/** About what a cell costs besides its text. */
const CELL_BYTES = 16;

export async function readRows<T>(session: Session, query: Query, use: (table: Table) => Promise<T>): Promise<T> {
  const command = await commandFor(session, query);
  session.altered = !('table' in query);
  await session.begin();
  const stream = new RowStream(session, command);
  const fields = await stream.fields();
  const columns = fields.map(({ column }) => column);
  checkDistinct(columns);
  const used = await use({ columns, chunks: (reading) => batchesOf(stream, fields, reading) });
  if (command.outputs) {
    await stream.drain();
    await session.commit();
  }
  return used;
}

async function commandFor(session: Session, query: Query): Promise<Command> {
  if ('procedure' in query) return callOf(session, query);
  if ('text' in query) return enclosedCommand(query, 'A "query"');
  return { text: `SELECT * FROM ${qualified(await findObject(session, 'table', query.table))}` };
}

async function* batchesOf(stream: RowStream, fields: readonly Field[], { wanted }: Reading): AsyncGenerator<Batch> {
  let before = 0;
  for (let rows = await stream.next(); rows.length > 0; rows = await stream.next()) {
    const vectors = fields.map((field, at) => (wanted[at] ? vectorOf(field, rows, at) : undefined));
    yield { count: rows.length, vectors, lines: new Float64Array(rows.length).map(() => ++before), bad: [] };
  }
}

function vectorOf({ column, spell }: Field, rows: readonly Values[], at: number): Vector {
  const builder = new VectorBuilder(rows.length);
  const kind = KINDS[column.type];
  for (const row of rows) {
    const value = row[at]?.value;
    if (value !== null) builder.addText(spell(value));
    builder.endCell(value === null ? NULL : kind);
  }
  return builder.build();
}

/** The rows of a command's first result. The server is held up while a full batch of them waits. */
class RowStream {
  readonly #session: Session;
  readonly #done: Promise<void>;
  #fields: readonly Field[] | undefined;
  #rows: Values[] = [];
  #bytes = 0;
  #isFull = false;
  #skips = false;
  #hasEnded = false;
  #wake: (() => void) | undefined;

  constructor(session: Session, command: Command) {
    this.#session = session;
    this.#done = this.#run(command).finally(() => {
      this.#hasEnded = true;
      this.#wake?.();
    });
    // It is awaited only once the rows before a failure have been asked for.
    this.#done.catch(() => {});
  }

  async #run(command: Command): Promise<void> {
    await this.#session.run(command, {
      fields: (fields) => {
        if (this.#fields && !command.outputs)
          throw new PipelineError('failed', 'The query gives more than one result. Join them with UNION ALL.');
        if (this.#fields) this.#skips = true;
        this.#fields ??= fields;
        this.#wake?.();
      },
      row: (values) => this.#add(values),
    });
    const what = command.outputs ? 'The procedure' : 'The query';
    await this.#session.checkTransaction(what);
    if (!this.#fields) throw new PipelineError('failed', `${what} gives no result to read, so it was rolled back.`);
  }

  #add(values: Values): void {
    if (this.#skips) return;
    for (const { value } of values) this.#bytes += CELL_BYTES + ((value as { length?: number } | null)?.length ?? 0);
    if (this.#rows.push(values) < MOST_ROWS && this.#bytes < BATCH_BYTES) return;
    this.#isFull = true;
    this.#session.pause();
    this.#wake?.();
  }

  async #until(isReady: () => boolean): Promise<void> {
    while (!isReady() && !this.#hasEnded)
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    if (this.#hasEnded) await this.#done;
  }

  async fields(): Promise<readonly Field[]> {
    await this.#until(() => this.#fields !== undefined);
    return this.#fields as readonly Field[];
  }

  /** The last rows come only once the whole command has succeeded. After them it gives none. */
  async next(): Promise<Values[]> {
    await this.#until(() => this.#isFull);
    const rows = this.#rows;
    [this.#rows, this.#bytes, this.#isFull] = [[], 0, false];
    this.#session.resume();
    return rows;
  }

  /** Lets the command run to its end. */
  drain(): Promise<void> {
    this.#skips = true;
    this.#session.resume();
    return this.#done;
  }
}
