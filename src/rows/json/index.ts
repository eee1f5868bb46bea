import { toPipelineError } from '../../core/error.js';
import { parseJson } from '../../core/json.js';
import type { Value } from '../../core/value.js';
import { listed } from '../../core/words.js';
import type { BadRow, Batch } from '../batch.js';
import { asBuffer } from '../bytes.js';
import { type Column, finderOf } from '../column.js';
import { badData, type Chunk, type ChunkEnd, explain, type Format, linesLater, type Source } from '../table.js';
import { afterLastLine, checkUtf8, type TextChunk, textChunks, utf8Of } from '../text.js';
import { lookAhead, startTask, type Task } from '../threads.js';
import { Parser } from './parser.js';
import { pathsIn } from './paths.js';
import { type Collector, readDocument, readLine } from './records.js';
import { RowCollector } from './rows.js';
import { ColumnFinder, Survey, type Surveyed, surveyChunk } from './survey.js';
import { arrayWriter, linesWriter } from './write.js';

// A table takes two passes over its file, since the last record may bring a new column.

const CHUNK_SIZE = 2 ** 20;
const VALUES_AT_ONCE = 4096;

export const json: Format = {
  async read(source) {
    const columns = await columnsOfDocument(source);
    return {
      columns,
      async *chunks({ wanted }) {
        const copies = new WeakMap<Buffer, Buffer>();
        const collect = (bytes: Buffer): RowCollector => {
          if (!copies.has(bytes)) copies.set(bytes, Buffer.from(bytes));
          return new RowCollector(bytes, copies.get(bytes) as Buffer, columns, wanted);
        };
        for await (const rows of readDocument(source, collect)) yield rows.build();
      },
    };
  },
  values: valuesOfDocument,
  writer: arrayWriter,
};

// With `records` each line is a wrapper, and a document may be several of those.
export const jsonLines: Format = {
  async read(source) {
    if (source.options.json?.records) return json.read(source);
    return {
      format: 'jsonl',
      columns: await columnsOfLines(source),
      async *chunks({ chunkSize }) {
        for await (const { bytes } of lineChunks(source, chunkSize))
          yield { bytes, line: undefined, size: bytes.length, detail: undefined };
      },
    };
  },
  decode: decodeLines,
  async *values(source) {
    if (source.options.json?.records) return yield* valuesOfDocument(source);
    let line = 1;
    for await (const { bytes } of lineChunks(source, CHUNK_SIZE)) {
      checkUtf8(bytes);
      const parser = new Parser(bytes, line, true);
      while (parser.at < bytes.length) {
        const collector = new ValueCollector();
        let bad: BadRow | undefined;
        while (parser.at < bytes.length && !collector.isFull && !bad) bad = readLine(parser, collector);
        yield collector.values;
        if (bad) throw badData(bad.line, explain(bad));
      }
      line = parser.line;
    }
  },
  writer: linesWriter,
};

async function* valuesOfDocument(source: Source): AsyncGenerator<readonly Value[]> {
  for await (const { values } of readDocument(source, () => new ValueCollector())) yield values;
}

async function columnsOfDocument(source: Source): Promise<Column[]> {
  const paths = pathsIn(source);
  const finder = new ColumnFinder(paths);
  let records = 0;
  for await (const survey of readDocument(source, (bytes) => new Survey(bytes, paths))) {
    finder.add(survey, 0);
    records += survey.count;
  }
  const { columns, arrays } = finder;
  // One object may well be one row, so it is taken for a wrapper only where the step would fail anyway.
  const find = finderOf(columns);
  const missing = source.named?.required.find((name) => !find(name));
  if (missing !== undefined && records === 1 && arrays.length === 1 && !source.options.json?.records) {
    const advice = `If its rows are the array "${arrays[0]}", set "json: { records: '${arrays[0]}' }".`;
    const names = listed(columns.map(({ name }) => name));
    throw badData(undefined, `The column "${missing}" is missing. The file is one record, with ${names}. ${advice}`);
  }
  return columns;
}

function lineChunks(source: Source, size: number): AsyncIterable<TextChunk> {
  return textChunks(utf8Of(source.open()), size, afterLastLine, source);
}

async function columnsOfLines(source: Source): Promise<Column[]> {
  const paths = pathsIn(source);
  async function* surveys(): AsyncGenerator<{ task: Task<Surveyed> }> {
    for await (const { bytes } of lineChunks(source, CHUNK_SIZE))
      yield { task: await startTask('survey', surveyChunk, { bytes, paths }, bytes.length) };
  }
  const finder = new ColumnFinder(paths);
  let line = 1;
  let firstBad: BadRow | undefined;
  for await (const { task } of lookAhead(surveys())) {
    const found: Surveyed[] = [];
    try {
      for await (const surveyed of task) found.push(surveyed);
    } catch (error) {
      throw linesLater(error, line);
    }
    for (const surveyed of found) {
      const { lines, firstBad: bad } = surveyed;
      finder.add(surveyed, line);
      firstBad ??= bad && { ...bad, line: line + bad.line };
      line += lines;
    }
  }
  const { columns } = finder;
  // With no columns, a file of nothing but bad lines would pass for an empty one.
  if (firstBad && columns.length === 0) throw badData(firstBad.line, explain(firstBad));
  return columns;
}

function* decodeLines(
  chunk: Chunk,
  columns: readonly Column[],
  wanted: readonly boolean[],
): Generator<Batch, ChunkEnd> {
  const bytes = asBuffer(chunk.bytes);
  const [parser, cells] = [new Parser(bytes, 0, true), Buffer.from(bytes)];
  while (parser.at < bytes.length) {
    const rows = new RowCollector(bytes, cells, columns, wanted);
    while (parser.at < bytes.length && !rows.isFull) {
      const bad = readLine(parser, rows);
      if (bad) rows.bad.push(bad);
    }
    yield rows.build();
  }
  return { lines: parser.line };
}

/** Gathers records whole, for a lookup. */
class ValueCollector implements Collector {
  readonly values: Value[] = [];
  #text = '';

  get isFull(): boolean {
    return this.values.length >= VALUES_AT_ONCE;
  }

  read(parser: Parser): void {
    parser.value();
    this.#text = parser.bytes.toString('utf8', parser.start, parser.at);
  }

  keep(line: number): void {
    try {
      this.values.push(parseJson(this.#text));
    } catch (thrown) {
      const { message, kind } = toPipelineError(thrown);
      throw badData(line, message, kind);
    }
  }
}
