import { Spool } from '../core/spool.js';
import { csvLine } from './csv/write.js';
import type { BadRow } from './table.js';

const line = csvLine({});

export const REJECTS_HEADER = Buffer.from('file,line,reason,row\n');

/** One source's bad rows, as lines of a CSV file. */
export class Rejects extends Spool {
  add(file: string, { line: number, reason, text }: BadRow): void {
    const cells = [file, String(number), reason, text].map(inert);
    this.append(Buffer.from(`${line(cells)}\n`));
  }
}

/**
 * A spreadsheet runs a cell that starts like a formula. One that splits at semicolons or tabs also starts a cell after
 * each of those, and after each line break.
 */
function inert(text: string): string {
  return text.replace(/(^|[;\t\r\n])([ "]*)(?=[=+@-])/g, "$1'$2").replace(/^[\t\r]/, "'$&");
}
