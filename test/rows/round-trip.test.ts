import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { type Row, textOf } from '../../src/rows/batch.js';
import type { Column } from '../../src/rows/column.js';
import type { CsvSettings } from '../../src/rows/csv/settings.js';
import { FORMAT_NAMES, type FormatName, loadFormat } from '../../src/rows/formats.js';

interface Whole {
  readonly columns: readonly Column[];
  readonly rows: readonly Row[];
}

const unit = fc.constantFrom(...'a07.é😀 \t,;|"\'\n\r\\', 'NULL');
const cell = fc.option(fc.string({ unit, maxLength: 4 }), { freq: 3 });
const tables = fc
  .shuffledSubarray(['id', '2', '1', 'café', 'a "b"', 'x,y', '__proto__', 'two\nlines'], { minLength: 1, maxLength: 4 })
  .chain((names) =>
    fc.record({
      columns: fc.constant(names.map((name): Column => ({ name, type: 'string' }))),
      rows: fc.array(fc.tuple(...names.map(() => cell)), { minLength: 1 }),
    }),
  );

async function through(name: FormatName, { columns, rows }: Whole, csv: CsvSettings): Promise<Whole> {
  const format = await loadFormat(name);
  const bytes = await buffer(format.write(columns, Readable.from([rows]), csv));
  const table = await format.read({ open: () => Readable.from([bytes]), csv, signal: new AbortController().signal });
  const read: Row[] = [];
  for await (const batch of table.batches) {
    expect(batch.bad).toEqual([]);
    read.push(...batch.rows);
  }
  return { columns: table.columns, rows: read };
}

const asText = ({ columns, rows }: Whole) => [columns.map(({ name }) => name), ...rows.map((row) => row.map(textOf))];

test.each(FORMAT_NAMES.flatMap((first) => FORMAT_NAMES.map((second) => [first, second] as const)))(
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
      nullValue: fc.constantFrom('', 'NULL'),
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
