import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { badData, type Cell, type Column, type Row, textOf } from '../table.js';
import { type Encoder, encoderOf, type SchemaElement, type Stored } from './encoders.js';

/** A row group ends at whichever comes first, which is what bounds memory. */
const GROUP_CELLS = 2 ** 18;
const GROUP_CHARACTERS = 2 ** 22;
/** A column with more different values than this in one group is not worth searching for repeats. */
const MOST_KNOWN = 10_000;
const NULL = -1;

export async function* write(
  columns: readonly Column[],
  batches: AsyncIterable<readonly Row[]>,
): AsyncGenerator<Uint8Array> {
  const buffers = columns.map((column) => new ColumnBuffer(column));
  const root = { name: 'root', num_children: columns.length };
  const output = new ByteWriter();
  const file = new ParquetWriter({ writer: output, schema: [root, ...buffers.map((buffer) => buffer.physical())] });
  let written = 0;
  let rows = 0;
  let characters = 0;

  const drain = (): Uint8Array => {
    const bytes = output.getBytes().slice();
    output.index = 0;
    return bytes;
  };
  const endGroup = (): void => {
    if (columns.length === 0) throw badData(undefined, 'Parquet cannot hold rows that have no columns.');
    file.write({ columnData: buffers.map((buffer) => buffer.take(written)), rowGroupSize: rows });
    written += rows;
    rows = 0;
    characters = 0;
  };

  for await (const batch of batches) {
    for (const row of batch) {
      let index = 0;
      for (const buffer of buffers) characters += buffer.add(row[index++]);
      if (++rows * columns.length < GROUP_CELLS && characters < GROUP_CHARACTERS) continue;
      endGroup();
      yield drain();
    }
  }
  if (rows > 0) endGroup();
  // The library would convert annotated values through floats, so it learns their meaning only for the footer.
  file.schema = [root, ...buffers.map((buffer) => buffer.annotated())];
  file.finish();
  yield drain();
}

/** One column of the row group being gathered. A value that repeats is held, and encoded, once. */
class ColumnBuffer {
  readonly #column: Column;
  readonly #encoder: Encoder;
  #texts: string[] = [];
  readonly #known = new Map<string, number>();
  /** For each row, its place in `#texts`. */
  #places: number[] = [];
  #settled = false;

  constructor(column: Column) {
    this.#column = column;
    this.#encoder = encoderOf(column);
  }

  physical(): SchemaElement {
    return { name: this.#column.name, repetition_type: 'OPTIONAL', ...this.#encoder.physical };
  }

  annotated(): SchemaElement {
    return { ...this.physical(), ...this.#encoder.meaning() };
  }

  /** Returns how many characters that added. */
  add(cell: Cell): number {
    const { type } = this.#column;
    const isNull = cell === null || (cell === undefined && type !== 'string');
    const text = type === 'json' && typeof cell === 'string' ? JSON.stringify(cell) : textOf(cell);
    this.#places.push(isNull ? NULL : this.#placeOf(text));
    return text.length;
  }

  take(rowsBefore: number): { name: string; data: (Stored | null)[]; statistics: boolean; offsetIndex: false } {
    const { name, type } = this.#column;
    const [texts, places] = [this.#texts, this.#places];
    [this.#texts, this.#places] = [[], []];
    this.#known.clear();
    if (!this.#settled) {
      this.#settled = texts.length > 0;
      this.#encoder.settle?.(texts);
    }
    const values = texts.map((text, place) => {
      try {
        return this.#encoder.encode(text);
      } catch (error) {
        const where = `row ${rowsBefore + places.indexOf(place) + 1} of the Parquet column "${name}"`;
        throw badData(undefined, `Cannot write ${where}: ${(error as Error).message}.`);
      }
    });
    const data = places.map((place) => (place === NULL ? null : (values[place] as Stored)));
    // Bounds on text would stay in memory until the footer, and the library would order a decimal's bytes unsigned.
    const statistics = type !== 'string' && type !== 'json' && type !== 'decimal';
    return { name, data, statistics, offsetIndex: false };
  }

  #placeOf(text: string): number {
    const known = this.#known.size < MOST_KNOWN ? this.#known : undefined;
    let place = known?.get(text);
    if (place === undefined) {
      place = this.#texts.push(text) - 1;
      known?.set(text, place);
    }
    return place;
  }
}
