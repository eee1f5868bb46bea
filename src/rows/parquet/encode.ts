import { crc32 } from 'node:zlib';
import type { Encoding } from 'hyparquet';
import { ByteWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import { snappyCompressor } from 'hysnappy';
import { BLANK, NULL, type Vector } from '../batch.js';
import { asBuffer, ByteBuilder, sameBytes, viewOf } from '../bytes.js';
import type { Column } from '../column.js';
import { type Storage, storageOf } from './storage.js';

type PageHeader = Parameters<typeof writePageHeader>[1];

/** Once this many values have shown that most are new, a dictionary is given up. */
const SAMPLE_VALUES = 4096;
const MAX_ENTRIES = 2 ** 15;
const MAX_DICTIONARY_BYTES = 2 ** 20;

const snappyCompress = snappyCompressor();

/** What the footer says of one column of one row group. Places count from the group's start. */
export interface ChunkFacts {
  readonly start: number;
  readonly dataStart: number;
  readonly size: number;
  readonly unpackedSize: number;
  readonly nulls: number;
  readonly bounds: readonly [Uint8Array, Uint8Array] | undefined;
}

/** Writes one column of a row group: a dictionary if its values repeat, and one data page. */
export function writeColumn(column: Column, vectors: readonly Vector[], count: number, out: ByteWriter): ChunkFacts {
  const storage = storageOf(column);
  // An empty CSV cell is empty text in a string column.
  const highestNull = column.type === 'string' ? NULL : BLANK;
  const defined = new Uint8Array(count);
  let [row, present] = [0, 0];
  for (const { kinds } of vectors) {
    present += markDefined(kinds, highestNull, defined.subarray(row));
    row += kinds.length;
  }
  const dictionary = column.type === 'boolean' ? undefined : dictionaryOf(vectors, highestNull, present, storage);
  const values = dictionary?.values ?? plainValues(vectors, highestNull, present, storage);

  const page = new ByteWriter(1024 + (dictionary ? 2 * present : values.length));
  page.appendUint32(0);
  const levelsSize = writeRleBitPackedHybrid(page, defined, 1);
  page.view.setUint32(0, levelsSize, true);
  const start = out.offset;
  let unpackedSize = 0;
  if (dictionary) {
    const header = { num_values: dictionary.size, encoding: 'PLAIN' as const };
    unpackedSize += writePage({ type: 'DICTIONARY_PAGE', dictionary_page_header: header }, values, out);
    const width = Math.max(1, 32 - Math.clz32(dictionary.size - 1));
    page.appendUint8(width);
    writeRleBitPackedHybrid(page, dictionary.entries, width);
  } else page.appendBytes(column.type === 'boolean' ? packBits(values) : values);
  const dataStart = out.offset;
  const encoding: Encoding = dictionary ? 'RLE_DICTIONARY' : 'PLAIN';
  const header = {
    num_values: count,
    encoding,
    definition_level_encoding: 'RLE',
    repetition_level_encoding: 'RLE',
  } as const;
  unpackedSize += writePage({ type: 'DATA_PAGE', data_page_header: header }, page.getBytes(), out);
  const bounds = column.unsigned ? undefined : boundsOf(values, storage);
  return { start, dataStart, size: out.offset - start, unpackedSize, nulls: count - present, bounds };
}

/** Returns how many are. */
function markDefined(kinds: Uint8Array, highestNull: number, defined: Uint8Array): number {
  if (!kinds.includes(NULL) && !kinds.includes(highestNull)) {
    defined.fill(1, 0, kinds.length);
    return kinds.length;
  }
  let present = 0;
  for (let at = 0; at < kinds.length; at++) present += defined[at] = (kinds[at] as number) > highestNull ? 1 : 0;
  return present;
}

/** Returns the size that it would have had without compression. */
function writePage(
  header: Omit<PageHeader, 'compressed_page_size' | 'uncompressed_page_size'>,
  bytes: Uint8Array,
  out: ByteWriter,
): number {
  const packed = snappyCompress(bytes);
  const start = out.offset;
  writePageHeader(out, {
    ...header,
    uncompressed_page_size: bytes.length,
    compressed_page_size: packed.length,
    crc: crc32(packed) | 0,
  });
  const headerSize = out.offset - start;
  out.appendBytes(packed);
  return headerSize + bytes.length;
}

function plainValues(vectors: readonly Vector[], highestNull: number, present: number, { add }: Storage): Buffer {
  const out = new ByteBuilder(16 * present);
  for (const { bytes, starts, ends, kinds } of vectors) {
    const [buffer, view] = [asBuffer(bytes), viewOf(bytes)];
    for (let row = 0; row < kinds.length; row++)
      if ((kinds[row] as number) > highestNull) add(buffer, view, starts[row] as number, ends[row] as number, out);
  }
  return out.take();
}

/** Cells with the same text share an entry, so each is also converted only once. */
function dictionaryOf(
  vectors: readonly Vector[],
  highestNull: number,
  present: number,
  { add }: Storage,
): { values: Buffer; size: number; entries: Int32Array } | undefined {
  const most = Math.min(MAX_ENTRIES, present >> 1);
  if (most === 0) return undefined;
  const mask = 2 ** (33 - Math.clz32(most)) - 1;
  // An entry's number, from 1, by the hash of its text.
  const slots = new Uint16Array(mask + 1);
  const textEnds = new Uint32Array(most + 1);
  const entries = new Int32Array(present);
  const [texts, values] = [new ByteBuilder(), new ByteBuilder()];
  let [size, seen] = [0, 0];
  for (const { bytes, starts, ends, kinds } of vectors) {
    const [buffer, view] = [asBuffer(bytes), viewOf(bytes)];
    for (let row = 0; row < kinds.length; row++) {
      if ((kinds[row] as number) <= highestNull) continue;
      const start = starts[row] as number;
      const end = ends[row] as number;
      let slot = hashOf(view, start, end) & mask;
      let entry = slots[slot] as number;
      for (; entry !== 0; entry = slots[slot] as number) {
        const known = textEnds[entry - 1] as number;
        if (
          (textEnds[entry] as number) - known === end - start &&
          sameBytes(view, start, texts.view, known, end - start)
        )
          break;
        slot = (slot + 1) & mask;
      }
      if (entry === 0) {
        if (size === most || texts.size > MAX_DICTIONARY_BYTES || (seen > SAMPLE_VALUES && size > 0.9 * seen))
          return undefined;
        slots[slot] = entry = ++size;
        texts.addRange(view, start, end);
        textEnds[entry] = texts.size;
        add(buffer, view, start, end, values);
      }
      entries[seen++] = entry - 1;
    }
  }
  return { values: values.take(), size, entries };
}

function hashOf(view: DataView, start: number, end: number): number {
  let hash = end - start;
  let at = start;
  for (; at + 4 <= end; at += 4) hash = Math.imul(hash ^ (hash >>> 15) ^ view.getInt32(at, true), 0x9e3779b1);
  for (; at < end; at++) hash = Math.imul(hash ^ (hash >>> 15) ^ view.getUint8(at), 0x9e3779b1);
  return hash >>> 15;
}

function packBits(flags: Uint8Array): Uint8Array {
  const packed = new Uint8Array(Math.ceil(flags.length / 8));
  for (let at = 0; at < flags.length; at++)
    packed[at >> 3] = (packed[at >> 3] as number) | ((flags[at] as number) << (at & 7));
  return packed;
}

/** The least and the greatest of whole numbers, by which a reader can skip a group. */
function boundsOf(values: Buffer, { element: { type } }: Storage): ChunkFacts['bounds'] {
  const width = type === 'INT32' ? 4 : type === 'INT64' ? 8 : 0;
  if (width === 0 || values.length === 0) return undefined;
  const numbers = new (width === 4 ? Int32Array : BigInt64Array)(
    values.buffer as ArrayBuffer,
    values.byteOffset,
    values.length / width,
  );
  let [least, greatest] = [0, 0];
  for (let at = 1; at < numbers.length; at++) {
    if ((numbers[at] as number) < (numbers[least] as number)) least = at;
    else if ((numbers[at] as number) > (numbers[greatest] as number)) greatest = at;
  }
  const copyOf = (at: number): Uint8Array => Uint8Array.from(values.subarray(at * width, (at + 1) * width));
  return [copyOf(least), copyOf(greatest)];
}
