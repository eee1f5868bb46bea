import type { FileResult, FileStatus } from '../core/events.js';

const ROWS_PER_BLOCK = 500;
const SEPARATOR = ',\n    ';

interface Block {
  readonly json: Buffer;
  readonly statuses: ReadonlySet<FileStatus>;
}

/**
 * Every file's result, in the order they ended. They are held as blocks of encoded JSON, which the garbage
 * collector never has to walk and a cancelled run can write out at once.
 */
export class FileRows {
  readonly #blocks: Block[] = [];
  #latest: FileResult[] = [];

  add(file: FileResult): void {
    if (this.#latest.push(file) < ROWS_PER_BLOCK) return;
    this.#blocks.push(encode(this.#latest));
    this.#latest = [];
  }

  *having(statuses: readonly FileStatus[]): Generator<FileResult> {
    const wanted = (file: FileResult): boolean => statuses.includes(file.status);
    for (const block of this.#blocks) {
      if (!statuses.some((status) => block.statuses.has(status))) continue;
      yield* (JSON.parse(`[${block.json}]`) as FileResult[]).filter(wanted);
    }
    yield* this.#latest.filter(wanted);
  }

  /** The members of a JSON array, one to a line. */
  *jsonPieces(): Generator<string | Buffer> {
    const blocks = this.#latest.length > 0 ? [...this.#blocks, encode(this.#latest)] : this.#blocks;
    for (const [index, block] of blocks.entries()) {
      yield index === 0 ? SEPARATOR.slice(1) : SEPARATOR;
      yield block.json;
    }
  }
}

function encode(files: readonly FileResult[]): Block {
  const rows = files.map((file) => JSON.stringify(file));
  return { json: Buffer.from(rows.join(SEPARATOR)), statuses: new Set(files.map((file) => file.status)) };
}
