import { ByteWriter, ParquetWriter } from 'hyparquet-writer';
import { badData, type Cell, type Column, type Row, textOf } from '../table.js';
import { type Encoder, encoderOf, type SchemaElement, type Stored } from './encoders.js';

/** A row group ends at whichever comes first, which is what bounds memory. */
const GROUP_CELLS = 2 ** 18;
const GROUP_CHARACTERS = 2 ** 22;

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

/** One column of the row group being gathered. */
class ColumnBuffer {
  readonly #column: Column;
  readonly #encoder: Encoder;
  #texts: (string | null)[] = [];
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
    this.#texts.push(isNull ? null : text);
    return text.length;
  }

  take(rowsBefore: number): { name: string; data: (Stored | null)[]; statistics: boolean; offsetIndex: false } {
    const { name, type } = this.#column;
    const texts = this.#texts;
    this.#texts = [];
    if (!this.#settled) {
      const values = texts.filter((text) => text !== null);
      this.#settled = values.length > 0;
      this.#encoder.settle?.(values);
    }
    const encode = type === 'decimal' || type === 'date' ? remembering(this.#encoder.encode) : this.#encoder.encode;
    const data = texts.map((text, index) => {
      try {
        return text === null ? null : encode(text);
      } catch (error) {
        const place = `row ${rowsBefore + index + 1} of the Parquet column "${name}"`;
        throw badData(undefined, `Cannot write ${place}: ${(error as Error).message}.`);
      }
    });
    // Bounds on text would stay in memory until the footer, and the library would order a decimal's bytes unsigned.
    const statistics = type !== 'string' && type !== 'json' && type !== 'decimal';
    return { name, data, statistics, offsetIndex: false };
  }
}

/** Prices and dates repeat, and are slow to encode. */
function remembering(encode: Encoder['encode']): Encoder['encode'] {
  const known = new Map<string, Stored>();
  return (text) => {
    let stored = known.get(text);
    if (stored === undefined) {
      stored = encode(text);
      known.set(text, stored);
    }
    return stored;
  };
}
