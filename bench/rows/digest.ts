import { createHash, type Hash } from 'node:crypto';
import type { Cell } from './samples.js';

const NEEDS_QUOTES = /[",\n]/;

function spell(cell: Cell): string {
  if (cell === null) return '';
  return cell === '' || NEEDS_QUOTES.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}

/** Without its line break. Null and empty text are spelt differently. */
export function csvLine(cells: readonly Cell[]): string {
  return cells.map(spell).join();
}

/** The MD5 of a table as plain CSV, header included, whatever format its rows came from. */
export class Digest {
  readonly #hash: Hash = createHash('md5');
  #pending = '';

  add(line: string): void {
    this.#pending += `${line}\n`;
    if (this.#pending.length < 65_536) return;
    this.#hash.update(this.#pending);
    this.#pending = '';
  }

  finish(): string {
    return this.#hash.update(this.#pending).digest('hex');
  }
}
