import { setImmediate } from 'node:timers/promises';
import { type FileMetaData, parquetMetadata, parquetSchema, type SchemaTree } from 'hyparquet';
import { Spool } from '../../core/spool.js';
import { type Batch, badData, type Cell, type Column, type Row, type Source, type Table, textOf } from '../table.js';
import { decoderOf } from './decoders.js';
import { cellsOf, isNested } from './pages.js';

const MAGIC = 'PAR1';
/** The footer's length, then the magic. */
const TRAILER_BYTES = 8;
const BATCH_CELLS = 2 ** 14;
const BATCH_CHARACTERS = 2 ** 20;

/** The columns are at the end of the file, and nothing may stay open, so the source is read again for the rows. */
export async function read(source: Source): Promise<Table> {
  const file = new Spool();
  try {
    await fill(file, source);
    const footer = footerOf(file);
    const metadata = metadataOf(footer);
    return { columns: parquetSchema(metadata).children.map(columnOf), batches: batchesOf(source, footer, metadata) };
  } finally {
    file.close();
  }
}

async function fill(file: Spool, source: Source): Promise<void> {
  for await (const bytes of source.open()) {
    source.signal.throwIfAborted();
    file.append(bytes);
  }
}

function footerOf(file: Spool): Buffer {
  const bytes = (start: number, end: number): Buffer => Buffer.from(file.slice(Math.max(0, start), end).buffer);
  if (bytes(0, MAGIC.length).toString() !== MAGIC) throw badData(undefined, 'This is not a Parquet file.');
  const trailer = bytes(file.size - TRAILER_BYTES, file.size);
  if (trailer.subarray(4).toString() !== MAGIC)
    throw badData(undefined, 'The Parquet file is cut short: its footer is missing.');
  return bytes(file.size - TRAILER_BYTES - trailer.readUInt32LE(), file.size);
}

function metadataOf(footer: Buffer): FileMetaData {
  try {
    const metadata = parquetMetadata(new Uint8Array(footer).buffer, { geoparquet: false });
    parquetSchema(metadata);
    return metadata;
  } catch (error) {
    throw badData(undefined, `The Parquet file's footer is damaged: ${(error as Error).message}.`);
  }
}

function columnOf(field: SchemaTree): Column {
  const { name } = field.element;
  if (isNested(field)) return { name, type: 'json' };
  try {
    const { type, scale } = decoderOf(field.element);
    return { name, type, scale };
  } catch (error) {
    throw unreadable(field, error);
  }
}

async function* batchesOf(source: Source, footer: Buffer, metadata: FileMetaData): AsyncGenerator<Batch> {
  const file = new Spool();
  try {
    await fill(file, source);
    if (!footerOf(file).equals(footer)) throw badData(undefined, 'The file changed while it was being read.');
    const root = parquetSchema(metadata);
    let done = 0;
    for (const group of metadata.row_groups) {
      const cursors = root.children.map((field) => ({ field, cells: cellsOf(file, group, root, field) }));
      for (const end = done + Number(group.num_rows); done < end; ) {
        // Decoding never waits, so this is when a timeout or an upload gets its turn.
        await setImmediate();
        source.signal.throwIfAborted();
        const rows = take(cursors, Math.min(end - done, Math.ceil(BATCH_CELLS / (cursors.length || 1))));
        const first = done + 1;
        done += rows.length;
        yield { rows, bad: [], lineOf: (index) => first + index };
      }
    }
  } finally {
    file.close();
  }
}

interface Cursor {
  readonly field: SchemaTree;
  readonly cells: Iterator<Cell, void>;
}

function take(cursors: readonly Cursor[], most: number): Row[] {
  const rows: Row[] = [];
  let characters = 0;
  const next = ({ field, cells }: Cursor): Cell => {
    try {
      const step = cells.next();
      if (step.done) throw new Error('it has fewer values than the file has rows');
      characters += textOf(step.value).length;
      return step.value;
    } catch (error) {
      throw unreadable(field, error);
    }
  };
  while (rows.length < most && characters < BATCH_CHARACTERS) rows.push(cursors.map(next));
  return rows;
}

function unreadable(field: SchemaTree, error: unknown): Error {
  return badData(undefined, `Cannot read the Parquet column "${field.element.name}": ${(error as Error).message}.`);
}
