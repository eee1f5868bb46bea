import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { decompress } from 'fzstd';
import type { ColumnMetaData, Compressors, RowGroup, SchemaTree } from 'hyparquet';
import { assembleColumn } from 'hyparquet/src/assemble.js';
import { parquetHeader, readColumn, readPage } from 'hyparquet/src/column.js';
import { convert, DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import type { Spool } from '../../core/spool.js';
import { type Cell, Typed } from '../table.js';
import { cellOf, type Decoder, decoderOf } from './decoders.js';

type Reader = Parameters<typeof readColumn>[0];
type Settings = Parameters<typeof readColumn>[2];

const compressors: Compressors = {
  GZIP: (bytes, length) => gunzipSync(bytes, { maxOutputLength: length || 1 }),
  BROTLI: (bytes, length) => brotliDecompressSync(bytes, { maxOutputLength: length || 1 }),
  ZSTD: (bytes) => decompress(bytes),
};

/** INT96 is the one type that the library still converts once a column's annotations are gone. */
const parsers = { ...DEFAULT_PARSERS, timestampFromNanoseconds: (count: bigint): bigint => count };

/** Starts a value that is already JSON. That tells a map's keys from a struct's, and keeps them in order. */
const SPELLED = '\0';

export function isNested({ children, element }: SchemaTree): boolean {
  return children.length > 0 || element.repetition_type === 'REPEATED';
}

/** One column of one row group. A flat one is decoded a page at a time, as other writers make very large groups. */
export function* cellsOf(file: Spool, group: RowGroup, root: SchemaTree, field: SchemaTree): Generator<Cell, void> {
  if (isNested(field)) return yield* nestedCells(file, group, root, field);
  const decoder = decoderOf(field.element);
  const { reader, settings } = openChunk(file, group, [root, field]);
  let dictionary: Cell[] | undefined;
  while (reader.offset < reader.view.byteLength) {
    const header = parquetHeader(reader);
    const { data = [] } = readPage(reader, header, settings, dictionary, 0);
    if (header.type === 'DICTIONARY_PAGE') {
      dictionary = Array.from<unknown, Cell>(convert(data, settings), (stored) => cellOf(decoder, stored));
      continue;
    }
    for (const value of data) {
      // Values out of the dictionary are cells already.
      yield value === null || typeof value === 'string' || value instanceof Typed ? value : cellOf(decoder, value);
    }
  }
}

function* nestedCells(file: Spool, group: RowGroup, root: SchemaTree, field: SchemaTree): Generator<Cell, void> {
  const rows = Number(group.num_rows);
  const leaves: Parameters<typeof assembleColumn>[1] = new Map();
  const visit = (node: SchemaTree, above: SchemaTree[]): void => {
    const path = [...above, node];
    if (node.element.logical_type?.type === 'VARIANT') throw new Error('the type VARIANT is not supported');
    for (const child of node.children) visit(child, path);
    if (node.children.length > 0) return;
    const decoder = decoderOf(node.element);
    const { reader, settings } = openChunk(file, group, path);
    const leaf = readColumn(reader, { groupStart: 0, groupRows: rows, selectStart: 0, selectEnd: rows }, settings);
    const data = leaf.data.map((page) =>
      Array.from<unknown, string>(page, (stored) => SPELLED + leafJson(decoder, stored)),
    );
    leaves.set(node.path.join('.'), { ...leaf, data });
  };
  visit(field, [root]);
  for (const value of assembleColumn(field, leaves, parsers, 0, rows)) {
    yield value === null ? null : new Typed('json', jsonOf(value));
  }
}

function leafJson(decoder: Decoder, stored: unknown): string {
  const text = decoder.text(stored);
  const quoted = ['string', 'date', 'timestamp'].includes(decoder.type) || /^(NaN|-?Infinity)$/.test(text);
  return quoted ? JSON.stringify(text) : text;
}

function jsonOf(value: unknown): string {
  if (typeof value === 'string') return value.slice(SPELLED.length);
  if (value === null || value === undefined) return 'null';
  if (Array.isArray(value)) return `[${value.map(jsonOf).join(',')}]`;
  const members = Object.entries(value).map(([key, member]) => {
    const name = key.startsWith(SPELLED) ? jsonOf(key) : key;
    return `${key.startsWith(`${SPELLED}"`) ? name : JSON.stringify(name)}:${jsonOf(member)}`;
  });
  return `{${members.join(',')}}`;
}

function openChunk(file: Spool, group: RowGroup, schemaPath: SchemaTree[]): { reader: Reader; settings: Settings } {
  const { path, element } = schemaPath.at(-1) as SchemaTree;
  const isLeaf = (chunk: ColumnMetaData | undefined): boolean =>
    path.every((name, depth) => chunk?.path_in_schema[depth] === name);
  const chunk = group.columns.find(({ meta_data }) => isLeaf(meta_data))?.meta_data;
  if (!chunk) throw new Error('its data is missing');
  const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
  const bytes = file.slice(start, start + Number(chunk.total_compressed_size));
  const bare = { ...element, converted_type: undefined, logical_type: undefined };
  return {
    reader: { view: new DataView(bytes.buffer), offset: 0 },
    settings: { ...chunk, pathInSchema: path, element: bare, schemaPath, parsers, compressors, utf8: false },
  };
}
