import fc from 'fast-check';
import { textOf } from '../../src/rows/batch.js';
import { cellOf, open, read, tableOf, WRITTEN_FORMATS, write } from './tables.js';

/** The names may all be numbers, which are a header only where that is stated. */
const stated = (csv) => ({ csv: { header: true, ...csv } });

const unit = fc.constantFrom(...'a07.é😀 \t,;|"\'\n\r\\', 'NULL', '\\N');
const cell = fc.option(fc.string({ unit, maxLength: 4 }), { freq: 3 });
const tables = fc
  .shuffledSubarray(['id', '2', '1', 'café', 'a "b"', 'x,y', '__proto__', 'two\nlines'], { minLength: 1, maxLength: 4 })
  .chain((names) =>
    fc.record({
      columns: fc.constant(names.map((name) => ({ name, type: 'string' }))),
      rows: fc.array(fc.tuple(...names.map(() => cell)), { minLength: 1 }),
    }),
  );

async function through(format, { columns, rows }, csv) {
  const table = await read(format, await write(format, tableOf(columns, rows, 7), { csv }), stated(csv));
  expect(table.bad).toEqual([]);
  return table;
}

const asText = ({ columns, rows }) => [columns.map(({ name }) => name), ...rows.map((row) => row.map(textOf))];

test.each(WRITTEN_FORMATS.flatMap((first) => WRITTEN_FORMATS.map((second) => [first, second] as const)))(
  'a table survives %s and then %s, nulls included',
  async (first, second) => {
    const csv = { delimiter: ',', nullValue: 'NULL' };
    const property = fc.asyncProperty(tables, async (table) => {
      const result = await through(second, await through(first, table, csv), csv);
      expect(asText(result)).toEqual(asText(table));
      expect(result.rows).toEqual(table.rows);
    });
    await fc.assert(property, { seed: 6, numRuns: 30 });
  },
);

test('every row and its text survive any CSV settings', async () => {
  const settings = fc.record(
    {
      delimiter: fc.constantFrom(',', ';', '\t', '||'),
      quote: fc.constantFrom('"', "'"),
      escape: fc.constant('\\'),
      encoding: fc.constantFrom('utf-8', 'utf-16le', 'utf-16be', 'gb18030'),
      nullValue: fc.constantFrom('', 'NULL', '\\N'),
      lineEnding: fc.constantFrom('\n', '\r\n', '\r'),
      quoteAll: fc.boolean(),
    },
    { requiredKeys: ['delimiter'] },
  );
  const property = fc.asyncProperty(tables, settings, async (table, csv) => {
    expect(asText(await through('csv', table, csv))).toEqual(asText(table));
  });
  await fc.assert(property, { seed: 6, numRuns: 500 });
}, 30_000);

function integers(bits, unsigned) {
  const min = unsigned ? 0n : -(2n ** BigInt(bits - 1));
  const max = min + 2n ** BigInt(bits) - 1n;
  const column = { type: 'integer', bits: bits === 64 ? undefined : bits, unsigned };
  return [column, wholeNumbers(min, max).map(String)];
}

/** Of every size, with the bounds and the places where a float stops being exact. */
function wholeNumbers(min, max) {
  const edges = [2n ** 31n, 2n ** 32n, 2n ** 52n, 2n ** 53n + 1n, 2n ** 63n, 2n ** 64n].flatMap((edge) => [
    edge,
    edge - 1n,
    -edge,
  ]);
  return fc.oneof(
    fc.tuple(fc.bigInt({ min, max }), fc.nat(max.toString(2).length)).map(([value, by]) => value >> BigInt(by)),
    fc.constantFrom(min, max, 0n, ...edges.filter((edge) => edge >= min && edge <= max)),
  );
}

function decimals([precision, scale]) {
  const max = 10n ** BigInt(precision) - 1n;
  const spell = (value) => {
    const digits = String(value < 0n ? -value : value).padStart(scale + 1, '0');
    return (value < 0n ? '-' : '') + (scale ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits);
  };
  return [{ type: 'decimal', precision, scale }, wholeNumbers(-max, max).map(spell)];
}

const floatText = (value) => (Object.is(value, -0) ? '-0' : String(value));
// Six digits always survive 32 bits.
const floats = fc.oneof(
  fc
    .tuple(fc.integer({ min: -999_999, max: 999_999 }), fc.integer({ min: -36, max: 32 }))
    .map(([digits, exponent]) => Number(`${digits}e${exponent}`)),
  fc.constantFrom(NaN, Infinity, -Infinity, -0, 3.4028235e38, 16_777_216),
);
const instants = fc
  .date({ min: new Date('0001-01-01T00:00:00Z'), max: new Date('9999-12-31T23:59:59Z'), noInvalidDate: true })
  .map((date) => date.toISOString());
const fractions = fc.nat(999_999).map((micros) => `.${String(micros).padStart(6, '0')}`.replace(/\.?0*$/, ''));
const clocks = (type, zoned) => [
  { type, scale: 6, zoned },
  fc
    .tuple(instants, fractions)
    .map(([instant, fraction]) => instant.slice(type === 'time' ? 11 : 0, 19) + fraction + (zoned ? 'Z' : '')),
];

const TYPES = [
  [{ type: 'string' }, fc.string({ unit: 'binary' })],
  ...[8, 16, 32, 64].flatMap((bits) => [integers(bits), integers(bits, true)]),
  ...[
    [1, 0],
    [2, 2],
    [9, 2],
    [10, 0],
    [18, 4],
    [19, 0],
    [28, 10],
    [38, 0],
    [38, 18],
    [38, 38],
  ].map(decimals),
  [{ type: 'double' }, fc.double().map(floatText)],
  [{ type: 'double', bits: 32 }, floats.map(floatText)],
  [{ type: 'boolean' }, fc.boolean().map(String)],
  [{ type: 'date' }, instants.map((instant) => instant.slice(0, 10))],
  ...['timestamp', 'time'].flatMap((type) => [clocks(type), clocks(type, true)]),
  [{ type: 'uuid' }, fc.uuid()],
  [{ type: 'binary' }, fc.uint8Array().map((bytes) => Buffer.from(bytes).toString('base64'))],
  [{ type: 'json' }, fc.array(fc.jsonValue({ maxDepth: 2 }), { maxLength: 3 }).map((value) => JSON.stringify(value))],
];

describe('a table of every type', () => {
  const columns = TYPES.map(([column], index) => ({ name: `c${index}`, ...column }));
  const row = fc.tuple(...TYPES.map(([{ type }, texts]) => fc.option(texts).map((text) => cellOf(type, text))));
  // Repeated rows make Parquet use dictionaries.
  const typedRows = fc
    .tuple(fc.array(row, { minLength: 1 }), fc.constantFrom(1, 4))
    .map(([rows, times]) => Array(times).fill(rows).flat());
  const check = (test, numRuns) =>
    fc.assert(fc.asyncProperty(typedRows, test), { seed: 6, numRuns, endOnFailure: true });

  test('survives Parquet with its types', () =>
    check(async (rows) => {
      const result = await through('parquet', { columns, rows });
      expect(result.columns).toEqual(columns);
      expect(result.rows).toEqual(rows);
    }, 40));

  test.each(['csv', 'json', 'jsonl'])('survives Parquet and then %s with its spellings and nulls', (format) =>
    check(async (rows) => {
      const csv = { delimiter: ',', nullValue: 'NULL' };
      const stored = await open('parquet', await write('parquet', tableOf(columns, rows)));
      const result = await read(format, await write(format, stored, { csv }), stated(csv));
      const spellings = (each) => each.map((cells) => cells.map((value) => (value === null ? null : textOf(value))));
      expect(spellings(result.rows)).toEqual(spellings(rows));
    }, 10),
  );

  test('survives CSV as text, and is typed again for Parquet', () =>
    check(async (rows) => {
      const csv = { delimiter: ',', nullValue: 'NULL' };
      const text = await open('csv', await write('csv', tableOf(columns, rows), { csv }), stated(csv));
      expect((await read('parquet', await write('parquet', { ...text, columns }))).rows).toEqual(rows);
    }, 10));
});
