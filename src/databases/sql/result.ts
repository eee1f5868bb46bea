import { type Row, textOf } from '../../rows/batch.js';

const MOST_ROWS = 100_000;
const MOST_BYTES = 32 * 2 ** 20;

/** The rows of a `Result`. A statement runs to its end whatever it gives, so those past the limit are let go. */
export class GatheredRows {
  readonly rows: Row[] = [];
  isCut = false;
  #bytes = 0;

  add(row: Row): void {
    if (this.isCut) return;
    for (const cell of row) this.#bytes += Buffer.byteLength(textOf(cell));
    // The first row is kept at any size, since a pipeline can always ask for it.
    this.isCut = this.rows.length === MOST_ROWS || (this.#bytes > MOST_BYTES && this.rows.length > 0);
    if (!this.isCut) this.rows.push(row);
  }
}
