import fc from 'fast-check';
import { Body } from '../../src/rows/csv/body.js';
import { readHead } from '../../src/rows/csv/head.js';
import { csvLine } from '../../src/rows/csv/line.js';
import type { Source } from '../../src/rows/table.js';

const piece = fc.constantFrom(
  'a',
  '7',
  'é',
  '😀',
  ' ',
  '\t',
  ',',
  ';',
  '"',
  '\n',
  '\r\n',
  '\r',
  '\\',
  '$&',
  'null',
  'NaN',
  '\ufeff',
  '\0',
);
const cell = fc.tuple(fc.string({ unit: piece, maxLength: 3 }), fc.nat(4));
const files = fc.record({
  width: fc.integer({ min: 1, max: 3 }),
  rows: fc.array(fc.tuple(cell, cell, cell), { maxLength: 45, size: 'max' }),
  delimiter: fc.constantFrom(',', ';', '\t'),
  ending: fc.constantFrom('\n', '\r\n', '\r'),
  escape: fc.constantFrom(undefined, undefined, '\\'),
  edits: fc.array(fc.tuple(fc.nat(600), fc.nat(2), fc.oneof(piece, fc.constant(''))), { maxLength: 2 }),
  sizes: fc.array(fc.integer({ min: 1, max: 900 }), { minLength: 1, maxLength: 4 }),
});

function sourceOf(text: string, sizes: number[], csv: Source['csv']): Source {
  const bytes = Buffer.from(text);
  async function* open() {
    for (let at = 0, turn = 0; at < bytes.length; turn++) {
      const start = at;
      at += sizes[turn % sizes.length] ?? 1;
      yield bytes.subarray(start, at);
    }
  }
  return { open, csv, signal: new AbortController().signal };
}

async function outcome(body: Body, delimiter: string, ending: string) {
  const seen = { text: '', count: 0, rows: [] as unknown[], bad: [] as unknown[], error: '' };
  try {
    for await (const part of body) {
      if ('text' in part) {
        seen.text += part.text;
        seen.count += part.count;
        continue;
      }
      seen.text += part.rows.map((row) => csvLine({ delimiter })(row) + ending).join('');
      seen.count += part.rows.length;
      seen.rows.push(...part.rows.map((row, index) => [part.lineOf(index), ...row]));
      seen.bad.push(...part.bad);
    }
  } catch (error) {
    seen.error = String(error);
  }
  return seen;
}

test('the shortcuts give the rows, bytes, lines and errors that csv-parse gives', async () => {
  const property = fc.asyncProperty(files, fc.constantFrom('\n', '\r\n', ',$&\n'), async (file, sinkEnding) => {
    const { width, delimiter, ending, sizes } = file;
    const spell = ([text, quoted]: [string, number]) =>
      quoted === 0 || /["\r\n]/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
    let rows = file.rows.map((row) => row.slice(0, width).map(spell).join(delimiter) + ending).join('');
    for (const [at, cut, put] of file.edits) rows = rows.slice(0, at) + put + rows.slice(at + cut);
    const header = ['a', 'b', 'c'].slice(0, width).join(delimiter) + ending;
    const csv = { delimiter, escape: file.escape };
    const head = await readHead(sourceOf(header, sizes, csv));
    const read = (chunks: number[], joined: string | undefined, shortcuts: boolean) =>
      outcome(new Body(sourceOf(header + rows, chunks, csv), head, joined, shortcuts), delimiter, sinkEnding);

    const reference = await read([2 ** 20], undefined, false);
    expect(await read(sizes, undefined, false)).toEqual(reference);
    expect(await read(sizes, undefined, true)).toEqual(reference);
    expect({ ...(await read(sizes, sinkEnding, true)), rows: [] }).toEqual({ ...reference, rows: [] });
  });
  await fc.assert(property, { seed: 6, numRuns: 500 });
}, 60_000);
