import { parseJson } from '../../core/json.js';
import type { Value } from '../../core/value.js';
import {
  type BadRow,
  type Batch,
  badData,
  type Cell,
  type Column,
  type Format,
  type Row,
  type Source,
  type Table,
} from '../table.js';
import { ColumnFinder } from './columns.js';
import { atLine, documentRecords, type JsonRecord, lineRecords, NOT_AN_OBJECT, type Records } from './records.js';

type Reader = (source: Source) => AsyncIterable<Records>;

/** The most cells in a batch. Rows with many different keys are far larger in a table than in their file. */
const BATCH_CELLS = 2 ** 18;

/** Goes through the source twice, as the last row may bring a new column. */
async function readTable(source: Source, reader: Reader): Promise<Table> {
  const finder = new ColumnFinder();
  let firstBad: BadRow | undefined;
  for await (const { records, bad } of reader(source)) {
    firstBad ??= bad[0];
    for (const { line, members } of records) {
      if (!members.keys) throw badData(line, NOT_AN_OBJECT);
      members.keys.forEach((key, index) => void finder.add(line, key, members.cells[index]));
    }
  }
  const { columns } = finder;
  // With no columns, a file of nothing but bad lines would pass for an empty one.
  if (firstBad && columns.length === 0) throw badData(firstBad.line, firstBad.reason);
  return { columns, batches: readBatches(source, reader, columns) };
}

async function* readBatches(source: Source, reader: Reader, columns: readonly Column[]): AsyncGenerator<Batch> {
  const places = new Map(columns.map(({ name }, index) => [name, index]));
  const toRow = ({ members: { keys = [], cells } }: JsonRecord): Row => {
    if (keys.length === columns.length && keys.every((key, index) => key === columns[index]?.name)) return cells;
    const row = new Array<Cell>(columns.length).fill(null);
    for (const [index, key] of keys.entries()) row[places.get(key) as number] = cells[index];
    return row;
  };
  const size = Math.ceil(BATCH_CELLS / (columns.length + 1));
  for await (const { records, bad } of reader(source)) {
    while (records.length > 0 || bad.length > 0) {
      const part = records.splice(0, size);
      yield { rows: part.map(toRow), bad: bad.splice(0), lineOf: (index) => (part[index] as JsonRecord).line };
    }
  }
}

function toValue({ line, text }: JsonRecord): Value {
  try {
    return parseJson(text);
  } catch (error) {
    throw atLine(line, error);
  }
}

async function* readValues(found: AsyncIterable<Records>): AsyncGenerator<Value[]> {
  for await (const { records, bad } of found) {
    if (bad[0]) throw badData(bad[0].line, bad[0].reason);
    yield records.map(toValue);
  }
}

function spell(cell: Cell): string {
  if (cell === null) return 'null';
  if (typeof cell !== 'object') return JSON.stringify(cell ?? '');
  const isText =
    cell.type === 'date' || cell.type === 'timestamp' || (cell.type === 'double' && !/^-?\d/.test(cell.text));
  return isText ? JSON.stringify(cell.text) : cell.text;
}

function objectWriter(columns: readonly Column[]): (row: Row) => string {
  const labels = columns.map(({ name }, index) => `${index > 0 ? ',' : ''}${JSON.stringify(name)}:`);
  return (row) => `${labels.reduce((text, label, index) => text + label + spell(row[index]), '{')}}`;
}

export const json: Format = {
  read: (source) => readTable(source, documentRecords),
  values: (source) => readValues(documentRecords(source)),
  async *write(columns, batches) {
    const toObject = objectWriter(columns);
    let started = false;
    for await (const rows of batches) {
      if (rows.length === 0) continue;
      yield Buffer.from(`${started ? ',' : '['}\n${rows.map(toObject).join(',\n')}`);
      started = true;
    }
    yield Buffer.from(started ? '\n]\n' : '[]\n');
  },
};

export const jsonLines: Format = {
  read: (source) => readTable(source, lineRecords),
  values: (source) => readValues(lineRecords(source)),
  async *write(columns, batches) {
    const toObject = objectWriter(columns);
    for await (const rows of batches) {
      if (rows.length > 0) yield Buffer.from(`${rows.map(toObject).join('\n')}\n`);
    }
  },
};
