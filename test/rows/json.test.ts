import fc from 'fast-check';
import { type Row, Typed } from '../../src/rows/batch.js';
import { json, jsonLines } from '../../src/rows/json/index.js';
import { type Format, LARGEST_RECORD, type Source } from '../../src/rows/table.js';

function source(text: string, size = 65536): Source {
  const bytes = Buffer.from(text);
  async function* open() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  return { open, csv: {} as Source['csv'], signal: new AbortController().signal };
}

async function all<T>(items: AsyncIterable<T> | undefined) {
  const found: T[] = [];
  for await (const item of items ?? []) found.push(item);
  return found;
}

async function read(format: Format, text: string, size?: number) {
  const table = await format.read(source(text, size));
  const batches = await all(table.batches);
  const lines = batches.flatMap((batch) => batch.rows.map((_, index) => batch.lineOf(index)));
  return {
    columns: table.columns,
    rows: batches.flatMap(({ rows }) => rows),
    bad: batches.flatMap(({ bad }) => bad),
    lines,
  };
}

async function write(format: Format, names: string[], rows: readonly Row[]) {
  async function* batches() {
    for (const row of rows) yield [row];
  }
  const columns = names.map((name) => ({ name, type: 'string' as const }));
  return Buffer.concat(await all(format.write(columns, batches(), source('').csv))).toString();
}

test.each([1, 3, 65536])('keeps spellings and lines in pieces of %i bytes', async (size) => {
  const text = '\ufeff[\r\n{"a":299.00,"n":{"x": [1.0, " "]}},\r\n\r\n{"id":9007199254740993,"a":1}]\r\n';
  const { columns, rows, lines } = await read(json, text, size);
  expect(columns).toEqual([
    { name: 'a', type: 'decimal', scale: 2 },
    { name: 'n', type: 'json' },
    { name: 'id', type: 'integer' },
  ]);
  expect(lines).toEqual([2, 4]);
  expect(await write(jsonLines, ['a', 'n', 'id'], rows)).toBe(
    '{"a":299.00,"n":{"x":[1.0," "]},"id":null}\n{"a":1,"n":null,"id":9007199254740993}\n',
  );
});

test.each([
  ['1', '1e3', 'double'],
  ['9007199254740993', '1e3', 'string'],
  ['1', '9223372036854775808', 'decimal'],
  ['1', '"x"', 'string'],
  ['null', 'true', 'boolean'],
])('%s and %s make a column of %s', async (first, second, type) => {
  expect((await read(json, `{"a":${first}}{"a":${second}}`)).columns[0]?.type).toBe(type);
});

test.each([
  ['[{"a":1},\n]', /^Line 2: .*expected a value/],
  ['[{"a":1}', /expected a comma or \], but the text ends/],
  ['[{"a":01}]', /expected a comma or \}/],
  ['[]\n[]', /^Line 2: .*the end of the file/],
  ['[\n1]', /^Line 2: A row must be a JSON object/],
  ['{"a":1,"a":2}', /"a" is in one object twice/],
  ['{"a":1}\n{"A":2}', /^Line 2: The keys "a" and "A"/],
  ['{"a":"\\ud800"}', /half of a character/],
  [`{"a":${'['.repeat(300)}`, /^Line 1: JSON is nested more than/],
])('refuses bad JSON (%#)', async (text, message) => {
  for (const size of [1, 65536]) await expect(read(json, text, size)).rejects.toThrow(message);
});

test('sets bad lines aside', async () => {
  const { lines, bad } = await read(jsonLines, '\ufeff{"a":1}\r\n \r\n{"b":\r\n[1]\r\n{"a":2}', 2);
  expect(lines).toEqual([1, 5]);
  expect(bad).toMatchObject([
    { line: 3, text: '{"b":' },
    { line: 4, text: '[1]' },
  ]);
});

test('does not take a file of bad lines for an empty one', async () => {
  await expect(read(jsonLines, 'a,b\n1,2\n')).rejects.toThrow(/^Line 1: Not valid JSON/);
});

test('gives a lookup whole values', async () => {
  expect((await all(json.values?.(source('[123,"x",{"a":[1.5]}]', 1)))).flat()).toEqual([123n, 'x', { a: [1.5] }]);
  await expect(all(jsonLines.values?.(source('{}\nx')))).rejects.toThrow(/^Line 2/);
});

test('writes what JSON has no type for as text, and an empty table', async () => {
  const row = [undefined, new Typed('double', 'NaN'), new Typed('date', '2024-01-15')];
  expect(await write(json, ['a', 'b', 'c'], [row])).toBe('[\n{"a":"","b":"NaN","c":"2024-01-15"}\n]\n');
  expect([await write(json, ['a'], []), await write(jsonLines, ['a'], [])]).toEqual(['[]\n', '']);
});

describe.each(Object.entries({ json, jsonLines }))('%s', (_name, format) => {
  test('refuses a record that is too large', async () => {
    await expect(read(format, `\n{"a":"${'x'.repeat(LARGEST_RECORD)}"}`)).rejects.toThrow(
      /^Line 2: A record is larger/,
    );
  });

  test('reads back any text, however the bytes are cut', async () => {
    const text = fc.option(fc.string({ unit: 'binary' }));
    const property = fc.asyncProperty(
      fc.array(fc.tuple(text, text)),
      fc.integer({ min: 1, max: 40 }),
      async (rows, size) => {
        expect((await read(format, await write(format, ['a', '__proto__'], rows), size)).rows).toEqual(rows);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });
});
