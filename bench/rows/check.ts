import { createHash } from 'node:crypto';
import { parquetMetadata, parquetRead, parquetSchema } from 'hyparquet';
import { csvLine, Digest } from './digest.js';
import type { Cell, Column, Type } from './samples.js';
import { type Expected, FILE_NAME } from './sources.js';

export type Format = 'csv' | 'jsonl' | 'parquet';

type Take = (cells: readonly Cell[]) => void;
/** Hands over the names of the columns and then each row. Throws at anything malformed or of the wrong type. */
type Reader = (bytes: Buffer, take: Take, columns: readonly Column[]) => Promise<void> | void;

/** Strict, and several times as fast as csv-parse. */
function readCsv(bytes: Buffer, take: Take): void {
  const text = bytes.toString();
  const field = /(?:"([^"]*(?:""[^"]*)*)"|([^",\n]*))([,\n])/y;
  let cells: Cell[] = [];
  let nameAt: number | undefined;
  while (field.lastIndex < text.length) {
    const match = field.exec(text);
    if (!match) throw new Error('The CSV is malformed.');
    cells.push(match[1]?.replaceAll('""', '"') ?? (match[2] || null));
    if (match[3] === ',') continue;
    // The peers put the file's folder before its name, and Miller puts that column first.
    nameAt ??= cells.indexOf(FILE_NAME.name);
    if (nameAt >= 0) cells.push(cells.splice(nameAt, 1)[0]?.replace(/^in\//, '') ?? null);
    take(cells);
    cells = [];
  }
  if (cells.length > 0) throw new Error('The CSV ends within a row.');
}

function asText(value: unknown): string {
  if (typeof value !== 'string') throw new Error(`${value} is not text.`);
  return value;
}

/** Every value must be text, as it was in the CSV. */
function readJsonLines(bytes: Buffer, take: Take): void {
  let names: string | undefined;
  for (const line of bytes.toString().trimEnd().split('\n')) {
    const row: Record<string, unknown> = JSON.parse(line);
    const keys = Object.keys(row);
    if (names === undefined) take(keys);
    names ??= keys.join();
    if (keys.join() !== names) throw new Error(`A row has other keys: ${line}`);
    take(Object.values(row).map(asText));
  }
}

const days = new Map<number, string>();

function dayOf(date: Date): string {
  const time = date.getTime();
  if (!days.has(time)) days.set(time, date.toISOString().slice(0, 10));
  return days.get(time) as string;
}

/** Each type's Parquet annotations, and its spelling. A double holds the samples' decimals to the cent. */
const PARQUET: Record<Type, { readonly annotation: RegExp; spell(value: unknown): string }> = {
  string: { annotation: /^(UTF8|STRING)$/, spell: asText },
  integer: { annotation: /^(INT_?64|INTEGER)$/, spell: String },
  decimal: { annotation: /^DECIMAL2$/, spell: (value) => (value as number).toFixed(2) },
  date: { annotation: /^DATE$/, spell: (value) => dayOf(value as Date) },
};

async function readParquet(bytes: Buffer, take: Take, columns: readonly Column[]): Promise<void> {
  const file = new Uint8Array(bytes).buffer;
  const metadata = parquetMetadata(file);
  const elements = parquetSchema(metadata).children.map(({ element }) => element);
  const spellers = elements.map(({ name, converted_type, logical_type, type, scale }, index) => {
    const found = `${converted_type ?? logical_type?.type ?? type}${scale || ''}`;
    const wanted = PARQUET[columns[index]?.type ?? 'string'];
    if (!wanted.annotation.test(found)) throw new Error(`The column ${name} is ${found}.`);
    return wanted.spell;
  });
  take(elements.map(({ name }) => name));
  const onComplete = (rows: unknown[][]): void => {
    for (const row of rows) take(spellers.map((spell, index) => (row[index] === null ? null : spell(row[index]))));
  };
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    const rowEnd = rowStart + Number(group.num_rows);
    await parquetRead({ file, metadata, rowStart, rowEnd, onComplete });
    rowStart = rowEnd;
  }
}

const READERS: Record<Format, Reader> = { csv: readCsv, jsonl: readJsonLines, parquet: readParquet };

/** Tells whether a file has the expected columns and rows, in order. Bytes known to be right are only hashed. */
export function checker(format: Format, expected: Expected): (bytes: Buffer) => Promise<boolean> {
  const right = new Set<string>(format === 'csv' ? [expected.digest] : []);
  return async (bytes) => {
    const hash = createHash('md5').update(bytes).digest('hex');
    if (right.has(hash)) return true;
    const digest = new Digest();
    await READERS[format](bytes, (cells) => digest.add(csvLine(cells)), expected.columns);
    if (digest.finish() === expected.digest) right.add(hash);
    return right.has(hash);
  };
}
