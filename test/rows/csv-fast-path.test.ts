import fc from 'fast-check';
import { Typed } from '../../src/rows/batch.js';
import { decodeRows } from '../../src/rows/csv/body.js';
import { csvLine } from '../../src/rows/csv/line.js';
import { open, read, rowsOf, write } from './tables.js';

const piece = fc.constantFrom(...'a7é😀 \t,;|"\'\n\r\\\ufeff\0', '\r\n', '$&', 'null', '\\N');
const cell = fc.record({
  text: fc.oneof(fc.string({ unit: piece, maxLength: 3 }), fc.constantFrom('a', '7', 'plain text')),
  quoted: fc.nat(9).map((number) => number === 9),
  // A space before its opening quote, or no quotes around a quote.
  loose: fc.nat(5).map((number) => number === 5),
});
const usually = (usual, ...others) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 3 }, { arbitrary: fc.constantFrom(...others), weight: 1 });
const files = fc.record({
  width: fc.integer({ min: 1, max: 3 }),
  rows: fc.array(fc.tuple(cell, cell, cell), { maxLength: 60, size: 'max' }),
  csv: fc.record({
    delimiter: usually(',', ';', '\t', '|', ' ', '||'),
    quote: usually(undefined, "'", ''),
    escape: usually(undefined, '\\', ''),
    nullValue: usually(undefined, '', 'null', '\\N'),
    skipFooterLines: usually(undefined, 0, 1, 3),
  }),
  endings: usually(['\n'], ['\r\n'], ['\r\n'], ['\r'], ['\n', '\r\n', '\r'], ['\n', '\n\n']),
  finalEnding: usually(true, false),
  edits: fc.array(fc.tuple(fc.nat(600), fc.nat(2), fc.oneof(piece, fc.constant(''))), { maxLength: 2 }),
  chunkSize: fc.oneof(fc.integer({ min: 1, max: 40 }), fc.integer({ min: 1, max: 900 })),
  pieceSize: fc.integer({ min: 1, max: 900 }),
});
const sinks = fc.record({
  sameDelimiter: usually(true, false),
  lineEnding: fc.constantFrom('\n', '\r\n'),
  added: usually([], ['$&'], ['a,"b"', null], [''], [new Typed('integer', '7')]),
});

/** `edits` damage it, so that there are bad rows and faults to agree about. */
function contentOf({ width, rows, csv, endings, finalEnding, edits }) {
  const { delimiter, quote = '"', escape: escapeWith = quote } = csv;
  function spell({ text, quoted, loose }) {
    const special = [delimiter[0], '\r', '\n', quote].filter((each) => each && text.includes(each));
    if (!quote) return special.length > 0 ? 'x' : text;
    if (!quoted && special.length === 0) return text;
    if (loose && !quoted && special[0] === quote) return `5${text}`;
    const escaped = (each) => (each === quote || each === escapeWith ? escapeWith && escapeWith + each : each);
    return (loose ? ' ' : '') + quote + [...text].map(escaped).join('') + quote;
  }
  let body = rows
    .map((row, at) => row.slice(0, width).map(spell).join(delimiter) + endings[at % endings.length])
    .join('');
  if (!finalEnding) body = body.replace(/[\r\n]+$/, '');
  for (const [at, cut, put] of edits) body = body.slice(0, at) + put + body.slice(at + cut);
  const header = ['a', 'b', 'c'].slice(0, width).join(delimiter);
  // The head is judged by its first lines, so those are kept sound.
  return `${header}\n`.repeat(13) + body;
}

async function opened(file, referenceOnly) {
  const table = await open('csv', contentOf(file), file);
  async function* chunks(reading) {
    for await (const chunk of table.chunks(reading)) yield { ...chunk, detail: { ...chunk.detail, referenceOnly } };
  }
  return { ...table, chunks };
}

async function outcome(file, referenceOnly, chunkSize) {
  const bad = [];
  const table = await opened(file, referenceOnly);
  return rowsOf(table, { chunkSize, bad }).catch((error) => ({ bad, error: error.message }));
}

const SEEDS = [1, 2, 3, 4];
const RUNS = 50;

test.each(SEEDS)('the fast path gives the rows, lines and errors of csv-parse, wherever the cuts fall (%i)', (seed) => {
  const property = fc.asyncProperty(files, async (file) => {
    const reference = await outcome(file, true);
    expect(await outcome(file, true, file.chunkSize)).toEqual(reference);
    expect(await outcome(file, false)).toEqual(reference);
    expect(await outcome(file, false, file.chunkSize)).toEqual(reference);
  });
  return fc.assert(property, { seed, numRuns: RUNS });
});

test.each(SEEDS)('rows that pass through as text are as the writer would spell them (%i)', (seed) => {
  const property = fc.asyncProperty(files, sinks, async (file, { sameDelimiter, lineEnding, added }) => {
    const { rows, error } = await outcome(file, true);
    fc.pre(!error);
    const csv = { delimiter: sameDelimiter ? file.csv.delimiter : ';', lineEnding, header: false };
    const rules = { added: added.map((value, at) => ({ name: `added${at}`, cell: value })) };
    const expected = rows.map((row) => csvLine(csv)([...row, ...added]) + lineEnding).join('');
    for (const chunkSize of [undefined, file.chunkSize])
      expect(String(await write('csv', await opened(file, false), { csv, rules, chunkSize, reject() {} }))).toBe(
        expected,
      );
  });
  return fc.assert(property, { seed, numRuns: RUNS });
});

test('the generated files reach the fast path, its pass-through, and cuts inside quotes', async () => {
  const seen = { passedThrough: 0, cutInside: 0 };
  for (const file of fc.sample(files, { seed: 1, numRuns: 150 })) {
    const table = await opened({ ...file, csv: { ...file.csv, skipFooterLines: 0 }, edits: [] }, false);
    const wanted = table.columns.map(() => true);
    for await (const chunk of table.chunks({ wanted, chunkSize: file.chunkSize })) {
      const batches = decodeRows(chunk, wanted);
      let step = batches.next();
      for (; !step.done; step = batches.next())
        if (step.value.original && chunk.line === undefined) seen.passedThrough++;
      if (step.value.restAt === undefined) continue;
      seen.cutInside++;
      break;
    }
  }
  expect(Math.min(seen.passedThrough, seen.cutInside)).toBeGreaterThan(20);
});

test('a record may span many chunks', async () => {
  const long = 'x,"y"\n'.repeat(200);
  const content = `a,b\n1,"${long.replaceAll('"', '""')}"\n2\n3,4\n`;
  expect(await read('csv', content, { chunkSize: 16 })).toMatchObject({
    rows: [
      ['1', long],
      ['3', '4'],
    ],
    lines: [2, 204],
    bad: [{ line: 203 }],
  });
});
