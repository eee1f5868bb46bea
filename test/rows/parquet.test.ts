import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { Typed } from '../../src/rows/batch.js';
import { parquet } from '../../src/rows/parquet/index.js';

const fixture = (name) => readFileSync(`test/fixtures/${name}.parquet`);
const write = (columns, rows) => buffer(parquet.write(columns, Readable.from([rows]), {}));
const cell = (type, text) => (type === 'string' ? text : new Typed(type, text));
const writeColumn = (type, texts) =>
  write(
    [{ name: 'c', type }],
    texts.map((text) => [text && cell(type, text)]),
  );

async function read(bytes) {
  const table = await parquet.read({
    open: () => Readable.from([bytes]),
    csv: {},
    signal: new AbortController().signal,
  });
  const rows = [];
  for await (const batch of table.batches) rows.push(...batch.rows);
  return { columns: table.columns, rows };
}

const SAMPLE = [
  ['s', 'string', 'Zoë'],
  ['i', 'integer', '-9223372036854775807'],
  ['u', 'integer', '18446744073709551615'],
  ['d4', 'decimal', '-0.50'],
  ['d9', 'decimal', '1234567.89'],
  ['d18', 'decimal', '9999999999999999.99'],
  ['d38', 'decimal', '-1234567890123456789012345678.0123456789'],
  ['b', 'boolean', 'true'],
  ['f', 'double', '1.5e+300'],
  ['f32', 'double', '0.1'],
  ['d', 'date', '1969-12-31'],
  ['ms', 'timestamp', '2024-01-15T02:00:00.123'],
  ['us', 'timestamp', '1969-12-31T23:59:59.999999'],
  ['ns', 'timestamp', '2024-01-15T02:00:00.123456789'],
  ['tz', 'timestamp', '2024-01-15T02:00:00Z'],
  ['t', 'string', '02:03:04.5'],
  ['id', 'string', '01234567-89ab-cdef-0123-456789abcdef'],
  ['n', 'json', '{"a":[1.10,null],"m":{"__proto__":9007199254740993},"k":{"2":"x","1":"y"}}'],
];

function tableOf(sample) {
  const row = sample.map(([, type, text]) => cell(type, text));
  return {
    columns: sample.map(([name, type]) => ({ name, type })),
    rows: [row, row.map(() => null), ...Array(30).fill(row)],
  };
}
const writable = tableOf(SAMPLE.filter(([name]) => name !== 'u'));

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

test('a decimal takes its scale from the first row group with a value', async () => {
  const { rows } = await read(await writeColumn('decimal', [...Array(2 ** 18).fill(null), '1', '2.125']));
  expect(rows).toHaveLength(2 ** 18 + 2);
  expect(rows.slice(-2).map(([{ text }]) => text)).toEqual(['1.000', '2.125']);
});

test.each([
  ['format: "0.0000"', 'decimal', [...Array(2 ** 18).fill('1.5'), '1.255']],
  ['more than 38 digits', 'decimal', ['9'.repeat(39)]],
  ['does not fit in 64 bits', 'integer', ['9223372036854775808']],
  ['has no time zone', 'timestamp', ['2024-01-15T02:00:00Z', '2024-01-15T02:00:00']],
  ['has a time zone', 'timestamp', ['2024-01-15T02:00:00', '2024-01-15T02:00:00Z']],
  ['not valid Unicode', 'string', ['\ud800']],
])('refuses to write: %s', async (cause, type, texts) => {
  await expect(writeColumn(type, texts)).rejects.toThrow(cause);
});

test.each([
  ['not a Parquet file', Buffer.from('a,b\n1,2\n')],
  ['not a Parquet file', Buffer.alloc(0)],
  ['cut short', fixture('snappy').subarray(0, -20)],
  ['footer is damaged', Buffer.from('PAR1\0\0\0\0PAR1')],
  ['Cannot read the Parquet column "s"', fixture('gzip').fill(0, 4, 60)],
  ['"photo": it holds bytes that are not UTF-8', fixture('bytes')],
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
      'VARCHAR BIGINT DECIMAL(38,2) DECIMAL(38,2) DECIMAL(38,2) DECIMAL(38,10) BOOLEAN DOUBLE DOUBLE DATE ' +
        'TIMESTAMP TIMESTAMP TIMESTAMP_NS TIMESTAMP WITH TIME ZONE VARCHAR VARCHAR JSON',
    );
    const rows = (path) => query(`SELECT COLUMNS(* EXCLUDE (${path === file ? 'n' : 'n, u'}))::VARCHAR FROM '${path}'`);
    expect(rows(file)).toEqual(rows('test/fixtures/snappy.parquet'));
    writeFileSync(file, await write(writable.columns, []));
    expect(query(`SELECT count(*) n FROM '${file}'`)).toEqual([{ n: 0 }]);
  } finally {
    rmSync(folder, { recursive: true });
  }
});
