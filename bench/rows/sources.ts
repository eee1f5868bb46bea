import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { csvLine, Digest } from './digest.js';
import type { Cell, Column, Sample } from './samples.js';

export const FILE_NAME: Column = { name: 'filename', type: 'string' };

/** What a sink must hold. */
export interface Expected {
  readonly columns: readonly Column[];
  readonly digest: string;
}

export interface SourceOptions {
  readonly format?: 'csv' | 'jsonl';
  /** Expects each row to end with the name of its file. */
  readonly namesFiles?: boolean;
}

function jsonLine(columns: readonly Column[], cells: readonly Cell[]): string {
  const members = columns.map(({ name, type }, index) => {
    const isNumber = type === 'integer' || type === 'decimal';
    return `"${name}":${isNumber ? cells[index] : JSON.stringify(cells[index])}`;
  });
  return `{${members.join()}}`;
}

/** Writes the sample's files in `folder/in`, and digests its rows in the same pass. */
export function writeSample(folder: string, sample: Sample, options: SourceOptions = {}): Expected {
  const { format = 'csv', namesFiles = false } = options;
  const columns = namesFiles ? [...sample.columns, FILE_NAME] : sample.columns;
  const header = sample.columns.map(({ name }) => name).join();
  const digest = new Digest();
  digest.add(columns.map(({ name }) => name).join());
  mkdirSync(join(folder, 'in'));
  for (let file = 0, row = 0; file < sample.files; file++) {
    const name = `s${file}.${format}`;
    const path = join(folder, 'in', name);
    // Of ten files, one has a byte order mark (if it is CSV) and one has no final newline.
    let text = format === 'csv' ? `${file === 3 ? '\uFEFF' : ''}${header}\n` : '';
    for (const end = row + sample.rowsPerFile; row < end; row++) {
      if (text.length > 65_536) {
        appendFileSync(path, text);
        text = '';
      }
      const cells = sample.columns.map((column) => column.cell(row, file));
      const line = csvLine(cells);
      digest.add(namesFiles ? `${line},${name}` : line);
      text += `${format === 'csv' ? line : jsonLine(sample.columns, cells)}\n`;
    }
    appendFileSync(path, file === 5 ? text.slice(0, -1) : text);
  }
  return { columns, digest: digest.finish() };
}
