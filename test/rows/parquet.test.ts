import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parquetMetadata } from 'hyparquet';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { textOf } from '../../src/rows/batch.js';
import { parquet } from '../../src/rows/parquet/index.js';
import * as tables from './tables.js';

const { cellOf: cell, rowsOf, sourceOf } = tables;
const fixture = (name, folder = 'test') => readFileSync(`${folder}/fixtures/${name}.parquet`);
const read = (bytes, rules) => tables.read('parquet', bytes, { rules });
const write = (columns, rows, rules) => tables.write('parquet', tables.tableOf(columns, rows), { rules });
const writeColumn = (column, texts, rules) =>
  write(
    [{ name: 'c', ...column }],
    texts.map((text) => [cell(column.type, text)]),
    rules,
  );
const textsOf = ({ rows }) => rows.map((row) => row.map((each) => each && textOf(each)));
const footerOf = (bytes) => parquetMetadata(new Uint8Array(bytes).buffer);
const only = (...names) => ({ columns: names.map((name) => ({ name, from: name })) });

const SAMPLE = [
  ['s', 'string', 'Zoë'],
  ['i', 'integer', '-9223372036854775807'],
  ['u', 'integer', '18446744073709551615', { unsigned: true }],
  ['d4', 'decimal', '-0.50', { precision: 4, scale: 2 }],
  ['d9', 'decimal', '1234567.89', { precision: 9, scale: 2 }],
  ['d18', 'decimal', '9999999999999999.99', { precision: 18, scale: 2 }],
  ['d38', 'decimal', '-1234567890123456789012345678.0123456789', { precision: 38, scale: 10 }],
  ['b', 'boolean', 'true'],
  ['f', 'double', '1.5e+300'],
  ['f32', 'double', '0.1', { bits: 32 }],
  ['d', 'date', '1969-12-31'],
  ['ms', 'timestamp', '2024-01-15T02:00:00.123'],
  ['us', 'timestamp', '1969-12-31T23:59:59.999999'],
  ['ns', 'timestamp', '2024-01-15T02:00:00.123456789'],
  ['tz', 'timestamp', '2024-01-15T02:00:00Z', { zoned: true }],
  ['t', 'time', '02:03:04.5'],
  ['id', 'uuid', '01234567-89ab-cdef-0123-456789abcdef'],
  ['n', 'json', '{"a":[1.10,null],"m":{"__proto__":9007199254740993},"k":{"2":"x","1":"y"}}'],
];

function tableOf(sample) {
  const row = sample.map(([, type, text]) => cell(type, text));
  return {
    columns: sample.map(([name, type, , more]) => ({ name, type, ...more })),
    rows: [row, row.map(() => null), ...Array(30).fill(row)],
  };
}
const writable = tableOf(SAMPLE.filter(([name]) => name !== 'ns'));

test.each(['snappy', 'gzip', 'zstd', 'brotli'])("reads DuckDB's %s file exactly", async (codec) => {
  expect(await read(fixture(codec))).toMatchObject(tableOf(SAMPLE));
});

test.each([0, 1, 32])('reads back %i rows of every type', async (count) => {
  const rows = writable.rows.slice(0, count);
  expect(await read(await write(writable.columns, rows))).toMatchObject({ columns: writable.columns, rows });
});

test('an empty cell is empty text in a string column, and null in a typed one', async () => {
  const columns = [
    { name: 'a', type: 'string' },
    { name: 'b', type: 'date' },
  ];
  const { rows } = await read(
    await write(columns, [
      [undefined, undefined],
      [cell('integer', '7'), null],
    ]),
  );
  expect(rows).toEqual([
    ['', null],
    ['7', null],
  ]);
});

test('a decimal without a scale is (38, 18), whatever its values', async () => {
  for (const texts of [[], [null], ['1', '2.125']]) {
    const { columns } = await read(await writeColumn({ type: 'decimal' }, texts));
    expect(columns).toEqual([{ name: 'c', type: 'decimal', precision: 38, scale: 18 }]);
  }
  const table = await read(await writeColumn({ type: 'decimal' }, [...Array(2 ** 18).fill(null), '1', '2.125']));
  expect(table.rows).toHaveLength(2 ** 18 + 2);
  expect(textsOf(table).slice(-2)).toEqual([['1.000000000000000000'], ['2.125000000000000000']]);
});

test('a timestamp is in microseconds, with the legacy annotation too', async () => {
  const bytes = await writeColumn({ type: 'timestamp', scale: 9 }, ['2024-01-15T02:00:00.123456789'], {
    allowRounding: true,
  });
  expect(footerOf(bytes).schema[1]).toMatchObject({
    converted_type: 'TIMESTAMP_MICROS',
    logical_type: { type: 'TIMESTAMP', unit: 'MICROS', isAdjustedToUTC: false },
  });
  expect(textsOf(await read(bytes))).toEqual([['2024-01-15T02:00:00.123456']]);
});

test.each([
  [/^Line 2: .*2 decimal places/, { type: 'decimal', scale: 2 }, ['1.5', '1.255']],
  [/18 decimal places/, { type: 'decimal' }, [`0.${'3'.repeat(19)}`]],
  [/38 digits before/, { type: 'decimal', scale: 0 }, ['9'.repeat(39)]],
  [/64-bit/, { type: 'integer' }, ['9223372036854775808']],
  [/^Line 2: .*has no time zone/, { type: 'timestamp' }, ['2024-01-15T02:00:00', '2024-01-15T02:00:00Z']],
  [/6 digits of a second/, { type: 'timestamp' }, ['2024-01-15T02:00:00.1234567']],
])('refuses to write: %s', async (cause, column, texts) => {
  await expect(writeColumn(column, texts)).rejects.toThrow(cause);
});

test('bytes with no annotation are binary, which text formats spell in Base64', async () => {
  expect(await read(fixture('bytes'))).toMatchObject({
    columns: [{ name: 'photo', type: 'binary' }],
    rows: [[cell('binary', '//4=')]],
  });
  const as = async (format, rules) =>
    String(await tables.write(format, await tables.open('parquet', fixture('bytes')), { rules }));
  expect([await as('csv'), await as('jsonl')]).toEqual(['photo\n//4=\n', '{"photo":"//4="}\n']);
  await expect(as('csv', { columns: [{ name: 'photo', from: 'photo', type: 'string' }] })).rejects.toThrow(
    /"photo": .*not UTF-8/,
  );
});

test('text that is not UTF-8 is refused', async () => {
  const bytes = Buffer.from(parquetWriteBuffer({ columnData: [{ name: 's', data: ['text'] }], codec: 'UNCOMPRESSED' }));
  bytes[bytes.indexOf('text') + 1] = 0xff;
  await expect(read(bytes)).rejects.toThrow('"s": it holds bytes that are not UTF-8');
});

test("reads DuckDB's LZ4_RAW", async () => {
  expect(textsOf(await read(fixture('lz4', 'test/rows')))).toEqual(
    Array.from({ length: 300 }, (_, row) => [String(row), 'ab'.repeat(row % 50) + row]),
  );
});

test.each([true, false])("reads the older LZ4 (Hadoop's frame: %s)", async (framed) => {
  function literals(bytes) {
    const block = Buffer.from([0xf0, bytes.length - 15, ...bytes]);
    return framed ? Buffer.from([0, 0, 0, bytes.length, 0, 0, 0, block.length, ...block]) : block;
  }
  const data = ['a text of some length', null, 'and another'];
  const bytes = parquetWriteBuffer({ columnData: [{ name: 's', data }], codec: 'LZ4', compressors: { LZ4: literals } });
  expect(textsOf(await read(Buffer.from(bytes))).flat()).toEqual(data);
});

test('a Snappy page that is shorter than its header says is refused', async () => {
  const SNAPPY = (page) => Buffer.from([page.length - 1, (page.length - 2) << 2, ...page.subarray(0, -1)]);
  const bytes = parquetWriteBuffer({ columnData: [{ name: 's', data: ['text'] }], compressors: { SNAPPY } });
  await expect(read(Buffer.from(bytes))).rejects.toThrow('"s": a page is not of its stated size');
});

test('numbers the rows of several groups, and keeps their lists apart', async () => {
  const table = await read(fixture('groups', 'test/rows'));
  const listOf = (row) => (row % 7 ? JSON.stringify([0, 1, 2].slice(0, row % 4)) : null);
  expect(textsOf(table)).toEqual(Array.from({ length: 5000 }, (_, row) => [String(row), listOf(row)]));
  expect(table.lines).toEqual(table.rows.map((_, row) => row + 1));
});

test('a struct keeps every field, in order, whatever its name', async () => {
  expect(textsOf(await read(fixture('names', 'test/rows'), only('s')))).toEqual([['{"2":1,"1":null,"__proto__":3}']]);
});

test('a column of a type that is not supported fails the file only if it is in use', async () => {
  await expect(read(fixture('interval', 'test/rows'))).rejects.toThrow(/"wait": the type INTERVAL .*"columns"/);
  expect(textsOf(await read(fixture('interval', 'test/rows'), only('id')))).toEqual([['1']]);
});

test.each([
  ['a data page', ['needle', 'other']],
  ['a dictionary', Array(8).fill('needle')],
])('a changed byte in %s fails its checksum, if its column is in use', async (_, texts) => {
  const columns = ['a', 'b'].map((name) => ({ name, type: 'string' }));
  const bytes = await write(
    columns,
    texts.map((text) => [text, 'x']),
  );
  bytes[bytes.indexOf('needle')] ^= 1;
  await expect(read(bytes)).rejects.toThrow('"a": a page does not match its checksum');
  expect((await read(bytes, only('b'))).rows).toEqual(texts.map(() => ['x']));
});

describe('reading by range', () => {
  /** Text that does not compress. */
  const noise = (seed, size) => createHash('shake128', { outputLength: size }).update(seed).digest('base64');
  const names = ['a', 'b', 'c'];
  const columns = names.map((name) => ({ name, type: 'string' }));
  const rowsWith = (count, size) =>
    Array.from({ length: count }, (_, row) => names.map((name) => noise(name + row, size)));

  test.each([[['b']], [['c', 'a']]])('fetches the footer, and the columns %j once', async (used) => {
    const rows = rowsWith(100, 1000);
    const bytes = await write(columns, rows);
    const source = sourceOf(bytes, { pieceSize: 1000 });
    const table = await rowsOf(await parquet.read(source), { rules: only(...used) });
    expect(table.rows).toEqual(rows.map((row) => used.map((name) => row[names.indexOf(name)])));
    const ranges = footerOf(bytes)
      .row_groups[0].columns.map((column) => column.meta_data)
      .filter((chunk) => used.includes(chunk.path_in_schema[0]))
      .map((chunk) => [Number(chunk.data_page_offset), Number(chunk.data_page_offset + chunk.total_compressed_size)]);
    expect(source.asked).toEqual([[bytes.length - 2 ** 16, bytes.length], ...ranges]);
  });

  test('reads a group too large to hold in memory', async () => {
    const rows = rowsWith(40, 90_000);
    const bytes = await write(columns, rows);
    expect(footerOf(bytes).row_groups[0].total_byte_size).toBeGreaterThan(12 * 2 ** 20);
    const table = await read(bytes);
    expect(JSON.stringify(table.rows) === JSON.stringify(rows)).toBe(true);
    expect(table.lines).toEqual(rows.map((_, row) => row + 1));
  });
});

test.each([
  ['not a Parquet file', Buffer.from('a,b\n1,2\n')],
  ['not a Parquet file', Buffer.alloc(0)],
  ['cut short', fixture('snappy').subarray(0, -20)],
  ['footer is damaged', Buffer.from('PAR1\0\0\0\0PAR1')],
  ['Cannot read the Parquet column "s"', fixture('gzip').fill(0, 4, 60)],
])('refuses to read: %s', async (cause, bytes) => {
  await expect(read(bytes)).rejects.toThrow(cause);
});

(spawnSync('duckdb', ['-version']).error ? test.skip : test)('DuckDB reads our types and values', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'parquet-'));
  const query = (sql) => JSON.parse(execFileSync('duckdb', ['-json', '-c', sql], { encoding: 'utf8' }));
  try {
    const file = join(folder, 'ours.parquet');
    writeFileSync(file, await write(writable.columns, writable.rows));
    expect(
      query(`SELECT column_type FROM (DESCRIBE FROM '${file}')`)
        .map((column) => column.column_type)
        .join(' '),
    ).toBe(
      'VARCHAR BIGINT UBIGINT DECIMAL(4,2) DECIMAL(9,2) DECIMAL(18,2) DECIMAL(38,10) BOOLEAN DOUBLE FLOAT DATE ' +
        'TIMESTAMP TIMESTAMP TIMESTAMP WITH TIME ZONE TIME UUID JSON',
    );
    const rows = (path) =>
      query(`SELECT COLUMNS(* EXCLUDE (${path === file ? 'n' : 'n, ns'}))::VARCHAR FROM '${path}'`);
    expect(rows(file)).toEqual(rows('test/fixtures/snappy.parquet'));
    writeFileSync(file, await write(writable.columns, []));
    expect(query(`SELECT count(*) n FROM '${file}'`)).toEqual([{ n: 0 }]);
  } finally {
    rmSync(folder, { recursive: true });
  }
});
