import { type BadRow, type Batch, emptyVector, NULL, TEXT, type Vector } from '../batch.js';
import type { Column } from '../column.js';
import { type Member, RecordMembers } from './members.js';
import { BACKSLASH, type Parser, QUOTE } from './parser.js';
import type { Collector } from './records.js';

/** Rows with many different keys are far larger in a table than in their file. */
const BATCH_CELLS = 2 ** 17;
const SPACE = 0x20;
const ESCAPED: Readonly<Record<number, number>> = { 98: 8, 102: 12, 110: 10, 114: 13, 116: 9 };

/** Gathers the records of one stretch of text into a batch. */
export class RowCollector implements Collector {
  readonly bad: BadRow[] = [];
  readonly #record: RecordMembers;
  /** A copy of the text, in which each untidy value is tidied where it stands. */
  readonly #cells: Buffer;
  readonly #vectors: (Vector | undefined)[];
  readonly #lines: Float64Array;
  #parser: Parser | undefined;
  #count = 0;

  constructor(bytes: Buffer, cells: Buffer, columns: readonly Column[], wanted: readonly boolean[]) {
    // The shortest record is `{}`.
    const capacity = Math.ceil(Math.min(BATCH_CELLS / (columns.length + 1), bytes.length / 2));
    this.#record = new RecordMembers(
      bytes,
      columns.map(({ name }) => name),
    );
    this.#cells = cells;
    this.#vectors = wanted.map((isWanted) => (isWanted ? emptyVector(capacity, cells) : undefined));
    this.#lines = new Float64Array(capacity);
  }

  get isFull(): boolean {
    return this.#count + this.bad.length >= this.#lines.length;
  }

  read(parser: Parser): void {
    this.#parser = parser;
    this.#record.read(parser);
  }

  keep(line: number): void {
    const { members, count } = this.#record;
    const row = this.#count++;
    this.#lines[row] = line;
    for (let at = 0; at < count; at++) {
      const { key, start, end, kind, untidy } = members[at] as Member;
      const vector = this.#vectors[key];
      if (!vector || kind === NULL) continue;
      vector.kinds[row] = kind;
      vector.starts[row] = kind === TEXT ? start + 1 : start;
      if (kind === TEXT) vector.ends[row] = untidy ? this.#unescape(start, end) : end - 1;
      else vector.ends[row] = untidy ? compact(this.#cells, start, end) : end;
    }
  }

  build(): Batch {
    const count = this.#count;
    const vectors = this.#vectors.map(
      (vector) =>
        vector && {
          bytes: vector.bytes,
          starts: vector.starts.subarray(0, count),
          ends: vector.ends.subarray(0, count),
          kinds: vector.kinds.subarray(0, count),
        },
    );
    return { count, vectors, lines: this.#lines.subarray(0, count), bad: this.bad };
  }

  /** No escape is shorter than what it stands for. Returns the new end. */
  #unescape(start: number, end: number): number {
    const cells = this.#cells;
    let size = start + 1;
    for (let at = size; at < end - 1; at++) {
      let byte = cells[at] as number;
      if (byte === BACKSLASH) {
        byte = cells[++at] as number;
        if (byte === 0x75) return start + 1 + cells.write((this.#parser as Parser).textAt(start, end), start + 1);
        byte = ESCAPED[byte] ?? byte;
      }
      cells[size++] = byte;
    }
    return size;
  }
}

/** Takes out the spaces between the tokens of valid JSON, in place, and returns the new end. */
function compact(bytes: Buffer, start: number, end: number): number {
  let size = start;
  let inText = false;
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number;
    if (inText || byte > SPACE) bytes[size++] = byte;
    if (byte === QUOTE) inText = !inText;
    else if (byte === BACKSLASH) bytes[size++] = bytes[++at] as number;
  }
  return size;
}
