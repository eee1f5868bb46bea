import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { newWorkspace } from '../support/workspace.js';

// Only the bundle starts threads. Which chunk a thread takes is up to the scheduler, so faults are put in many chunks.

const ROWS = 60_000;
const FILLER = 'é'.repeat(240);
/** Loaded before the CLI, to count the results and the errors that threads send back. */
const WATCHER = `const { isMainThread } = require('node:worker_threads');
const seen = { threads: 0, results: 0, errors: 0 };
process.on('worker', (worker) => {
  seen.threads++;
  worker.on('message', ({ result, error }) => {
    if (result) seen.results++;
    if (error) seen.errors++;
  });
});
if (isMainThread) process.on('exit', () => require('node:fs').writeFileSync('threads.json', JSON.stringify(seen)));`;

const ids = Array.from({ length: ROWS }, (_, id) => id);
const isBad = (id) => id % 997 === 996;
const good = ids.filter((id) => !isBad(id));
/** Has two line breaks, around a line that would pass for a row. */
const noteOf = (id) => `${FILLER}\n${id},"x"\nend`;
const csvRow = (id, first = id) => `${first},"${noteOf(id).replaceAll('"', '""')}"\n`;
const jsonRow = (id) => `${JSON.stringify({ id, note: noteOf(id) })}\n`;
const csvOf = (rows) => `id,note\n${rows.join('')}`;
const lineOf = (id) => 2 + 3 * id;
const TYPED = 'columns: { id: { type: integer }, note: note }';

async function run(files, ...copies) {
  const pipeline = `steps:\n${copies.map((copy) => `  - copy: { ${copy} }\n`).join('')}`;
  const workspace = await newWorkspace({ ...files, 'pipeline.yml': pipeline, 'watcher.cjs': WATCHER });
  const result = await workspace.run(['--storage', workspace.root], { env: { NODE_OPTIONS: '-r ./watcher.cjs' } });
  const text = (path) => readFile(join(workspace.root, path), 'utf8');
  return { ...result, text, seen: JSON.parse(await text('threads.json')) };
}

/** Jest would take very long to show how two texts of this size differ. */
function expectSame(actual, expected) {
  const [lines, wanted] = [actual.split('\n'), expected.split('\n')];
  const at = wanted.findIndex((line, index) => line !== lines[index]);
  expect([lines.length, lines[at]]).toEqual([wanted.length, wanted[at]]);
}

const rejectsIn = (text) => parse(text, { columns: true }).map(({ line, row }) => [Number(line), row]);

test('a small input starts no thread', async () => {
  const { code, seen } = await run({ 'a.csv': csvOf([csvRow(1)]) }, 'from: a.csv, to: a.jsonl');
  expect([code, seen.threads]).toEqual([0, 0]);
});

(availableParallelism() > 1 ? describe : describe.skip)('an input large enough for threads', () => {
  const damaged = () => csvOf(ids.map((id) => csvRow(id, isBad(id) ? `x${id}` : id)));
  const rejected = ids.filter(isBad).map((id) => [lineOf(id), csvRow(id, `x${id}`).trimEnd()]);

  test('keeps its rows in order, and its rejects with their lines, from CSV through Parquet', async () => {
    const { code, seen, text } = await run(
      { 'a.csv': damaged() },
      `from: a.csv, to: b.parquet, ${TYPED}, rejects: bad.csv`,
      'from: b.parquet, to: c.jsonl',
    );
    expect(code).toBe(0);
    expect(seen.results).toBeGreaterThan(0);
    expectSame(await text('c.jsonl'), good.map(jsonRow).join(''));
    expect(rejectsIn(await text('bad.csv'))).toEqual(rejected);
  });

  test('passes CSV text through, when cuts fall inside quotes', async () => {
    // A note longer than the reader looks back, with no quote in it to go by.
    const long = (id) => `${id},"${'1,2\n'.repeat(20_000)}"\n`;
    const content = csvOf(ids.slice(0, 400).map(long));
    const { code, seen, text } = await run({ 'in/a.csv': content }, 'from: in/, to: b.csv, merge: true');
    expect(code).toBe(0);
    expect(seen.results + seen.errors).toBeGreaterThan(0);
    expect((await text('b.csv')) === content).toBe(true);
  });

  test('refuses a total, and drops it once told to', async () => {
    const rows = csvOf(ids.map((id) => csvRow(id)));
    const files = { 'a.csv': `${rows}Total,${ROWS}\n\n` };
    const refused = await run(files, `from: a.csv, to: b.csv, ${TYPED}, rejects: bad.csv`);
    expect(refused.report.files[0].error).toContain(`Line ${lineOf(ROWS)}: The last row is labelled "Total"`);
    const { text, seen } = await run(files, 'from: { path: a.csv, csv: { skipFooterLines: 1 } }, to: b.csv');
    expect(seen.results).toBeGreaterThan(0);
    expectSame(await text('b.csv'), rows);
  });

  test('sets bad JSON lines aside with their numbers', async () => {
    const { code, seen, text } = await run(
      { 'a.jsonl': ids.map((id) => (isBad(id) ? `{"id":${id}\n` : jsonRow(id))).join('') },
      'from: a.jsonl, to: b.csv, rejects: bad.csv',
    );
    expect(code).toBe(0);
    expect(seen.results).toBeGreaterThan(0);
    expectSame(await text('b.csv'), csvOf(good.map((id) => csvRow(id))));
    expect(rejectsIn(await text('bad.csv'))).toEqual(ids.filter(isBad).map((id) => [id + 1, `{"id":${id}`]));
  });

  test.each([
    ['a broken quote', '"5" pipe', 'A quote in this row is not closed'],
    ['a bad cell', 'x', 'Column "id": "x" is not an integer'],
  ])('fails each file at the line of %s', async (_, first, cause) => {
    const faults = [5000, 6000, 7000, 8000, 9000, 10_000, 11_000, 12_000];
    const fileOf = (fault) => csvOf(ids.slice(0, fault + 1000).map((id) => csvRow(id, id === fault ? first : id)));
    const { code, report, seen } = await run(
      Object.fromEntries(faults.map((fault) => [`in/${fault}.csv`, fileOf(fault)])),
      `from: in/, to: b.jsonl, merge: true, ${TYPED}`,
    );
    expect(code).toBe(1);
    expect(seen.results).toBeGreaterThan(0);
    for (const fault of faults) {
      const { error } = report.files.find(({ source }) => source === `in/${fault}.csv`);
      expect(error).toContain(`Line ${lineOf(fault)}: ${cause}`);
    }
  });
});
