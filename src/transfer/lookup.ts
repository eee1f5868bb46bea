import { PipelineError } from '../core/error.js';
import type { Value } from '../core/value.js';
import { loadFormat } from '../rows/formats.js';
import { valuesOf } from '../rows/values.js';
import { layoutOf, rowFormatOf, sourceOf } from './layout.js';
import { findFiles, withPathInErrors } from './select/find.js';
import type { FileLocation, TableLocation } from './select/location.js';
import { readAhead } from './select/read-ahead.js';
import type { Transfers } from './transfers.js';

const MOST_BYTES = 128 * 2 ** 20;
const MOST_CELLS = 15_000_000;

/** Gathers rows in memory, and refuses more than fit. It never gives a shortened result. */
class LookupResult {
  readonly rows: Value[] = [];
  readonly #firstRowOnly: boolean;
  #cells = 0;
  #characters = 0;

  constructor(firstRowOnly: boolean) {
    this.#firstRowOnly = firstRowOnly;
  }

  get complete(): boolean {
    return this.#firstRowOnly && this.rows.length > 0;
  }

  async take(batches: AsyncIterable<readonly Value[]>): Promise<void> {
    for await (const batch of batches) {
      for (const row of batch) {
        this.rows.push(row);
        if (this.complete) return;
        this.#weigh(row);
      }
      if (this.#cells > MOST_CELLS || this.#characters > MOST_BYTES) throw tooLarge();
    }
  }

  #weigh(value: Value): void {
    this.#cells++;
    if (typeof value === 'string') this.#characters += value.length;
    else if (typeof value === 'object' && value !== null) for (const part of Object.values(value)) this.#weigh(part);
  }
}

export async function lookUpFiles(
  from: FileLocation,
  firstRowOnly: boolean,
  transfers: Transfers,
  signal: AbortSignal,
): Promise<Value[]> {
  const files = await findFiles(from, transfers, signal);
  const result = new LookupResult(firstRowOnly);
  let bytes = 0;
  for (const { file, stored } of readAhead(from.store, files, signal)) {
    await withPathInErrors(file.path, async () => {
      const layout = layoutOf(from, file.path, file);
      const source = sourceOf(layout, stored, signal);
      // Gunzipping is far quicker than parsing, so a file that is too large is refused before any of that.
      if (layout.gzip && !firstRowOnly) {
        for await (const { length } of source.open()) {
          bytes += length;
          if (bytes > MOST_BYTES) break;
        }
      } else if (!firstRowOnly) bytes += file.size;
      if (bytes > MOST_BYTES) throw tooLarge();
      const format = await loadFormat(rowFormatOf(layout));
      await result.take(format.values?.(source) ?? valuesOf(await format.read(source)));
    });
    if (result.complete) break;
  }
  return result.rows;
}

export async function lookUpTable(
  { database, query }: TableLocation,
  firstRowOnly: boolean,
  signal: AbortSignal,
): Promise<Value[]> {
  const result = new LookupResult(firstRowOnly);
  await database.read(query, signal, (table) => result.take(valuesOf(table)));
  return result.rows;
}

function tooLarge(): PipelineError {
  const limit = `${MOST_BYTES / 2 ** 20} MiB, counted after gunzip, and ${MOST_CELLS / 1e6} million cells`;
  return new PipelineError(
    'limit',
    `This is past the limit of a lookup, which holds its rows in memory: ${limit}. A copy has no such limit.`,
  );
}
