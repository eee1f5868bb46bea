import { buffer } from 'node:stream/consumers';
import { batchOf, rowAt, Typed } from '../../src/rows/batch.js';
import { RowFlow } from '../../src/rows/flow.js';
import { FORMAT_NAMES, loadFormat } from '../../src/rows/formats.js';

export const cellOf = (type, text) => (type === 'string' || text === null ? text : new Typed(type, text));

export async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

/** It gives its bytes `pieceSize` at a time, and notes in `asked` each range that is read. */
export function sourceOf(content, { csv = {}, json, named, pieceSize = 65536 } = {}) {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  const asked = [];
  async function* pieces(start, end) {
    for (let at = start; at < end; at += pieceSize) yield bytes.subarray(at, Math.min(end, at + pieceSize));
  }
  function read(start, end) {
    asked.push([start, end]);
    return pieces(start, end);
  }
  return {
    asked,
    open: () => read(0, bytes.length),
    ranges: async () => ({ size: bytes.length, read }),
    reserve: async () => {},
    options: { csv, json },
    named,
    signal: new AbortController().signal,
  };
}

export async function open(format, content, options) {
  return (await loadFormat(format)).read(sourceOf(content, options));
}

export function tableOf(columns, rows, batchRows = Infinity) {
  async function* chunks() {
    for (let at = 0; at < rows.length; at += batchRows)
      yield batchOf(rows.slice(at, at + batchRows), columns.length, (row) => at + row + 1);
  }
  return { columns, chunks };
}

async function* piecesOf(flow, destination) {
  for await (const started of flow.start(destination)) yield* flow.finish(started);
}

/** Bad rows are added to `bad`, which a caller can give to see them after a failure. */
export async function rowsOf(table, { rules = {}, chunkSize, bad = [] } = {}) {
  const flow = new RowFlow(table, { rules, path: '', reject: (row) => bad.push(row) });
  const batches = await all(piecesOf(flow, { sink: 'batches', chunkSize }));
  return {
    columns: flow.columns ?? [],
    rows: batches.flatMap((batch) => Array.from(batch.lines, (_, row) => rowAt(batch, row))),
    lines: batches.flatMap(({ lines }) => [...lines]),
    bad,
  };
}

export async function read(format, content, options) {
  return rowsOf(await open(format, content, options), options);
}

/** The bytes of a sink, as a copy makes them. Without `reject`, a bad row fails it. */
export async function write(format, table, { csv = {}, rules = {}, chunkSize, reject } = {}) {
  const { writer } = await loadFormat(format);
  const flow = new RowFlow(table, { rules, path: '', columnFor: writer.columnFor, reject });
  const columns = (flow.columns ?? []).map(writer.columnFor ?? ((column) => column));
  const options = { csv };
  return buffer(writer.write(columns, piecesOf(flow, { sink: { format, options, columns }, chunkSize }), options));
}

export const WRITTEN_FORMATS = FORMAT_NAMES.filter((name) => name !== 'excel');
