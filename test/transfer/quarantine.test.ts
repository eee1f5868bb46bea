import { describe, expect, test } from '@jest/globals';
import { fileRows, runInProcess } from '../support/engine.js';
import { newFolder } from '../support/storage.js';
import { STORES } from './routes.js';
import { zipOf } from './zip-archive.js';

const FILES = { 'src/a.csv': 'other\nx\n', 'src/b.csv': 'id\n1\n', 'src/c.csv': 'id\n"2\n', 'src/d.csv': 'id\n3\n' };
const RULES = { expect: { columns: { id: { type: 'integer', required: true } } }, quarantine: 'held/' };
const EACH = { copy: { from: 'src/', to: 'out/', ...RULES } };
const MERGE = { copy: { from: 'src/', to: 'out/all.csv', merge: true, ...RULES } };
const CLEAR = { delete: { from: { path: 'src/', wildcard: '**' } } };
const ARCHIVE = { copy: { from: 'src/', to: 'old/', deleteSource: true } };
const ROWS = ['src/a.csv failed', 'src/b.csv copied', 'src/c.csv failed', 'src/d.csv copied'];

const run = (storage, steps, options?) =>
  runInProcess(JSON.stringify({ variables: { result: [] }, steps }), storage.connection, options);

describe.each(STORES)('on $kind', ({ newStorage }) => {
  test.each([EACH, MERGE, { ...MERGE, retry: 1, retryInterval: '1ms' }])(
    'bad sources are held once: %#',
    async (step) => {
      const storage = await newStorage(FILES);
      expect(fileRows(await run(storage, [step], { dryRun: true }))).toEqual(ROWS);
      expect(await storage.dump()).toEqual(FILES);
      const report = await run(storage, [step, CLEAR]);
      expect(report).toMatchObject({ status: 'Failed', totals: { failed: 2, rowsCopied: 2, deleted: 0 } });
      expect(report.files.flatMap(({ quarantined }) => quarantined ?? []).sort()).toEqual(['held/a.csv', 'held/c.csv']);
      expect((await run(storage, [step])).totals).toMatchObject({ failed: 2, unchanged: 2 });
      expect(await storage.dump('held/')).toEqual({
        'held/a.csv': FILES['src/a.csv'],
        'held/a.csv.reason.txt': expect.stringContaining('"id" is missing'),
        'held/c.csv': FILES['src/c.csv'],
        'held/c.csv.reason.txt': expect.stringContaining('Line 2'),
      });
    },
  );

  test.each([CLEAR, ARCHIVE])('a held source counts as taken: %#', async (removal) => {
    const storage = await newStorage(FILES);
    const names = { setVariable: { result: "@activity('m').output.failedFiles" } };
    const report = await run(storage, [{ name: 'm', continueOnError: true, ...MERGE }, removal, names]);
    expect(report).toMatchObject({ status: 'Succeeded', variables: { result: ['a.csv', 'c.csv'] } });
    expect(await storage.dump('src/')).toEqual({});
    expect(await storage.dump('out/')).toEqual({ 'out/all.csv': 'id\n1\n3\n' });
  });

  test('another version of a name replaces nothing', async () => {
    const storage = await newStorage({ 'src/a.csv': 'id\nmonday\n' });
    const steps = [{ continueOnError: true, ...EACH }, CLEAR];
    await run(storage, steps);
    await storage.seed({ 'src/a.csv': 'id\ntuesday\n' });
    await run(storage, steps);
    const held = Object.entries(await storage.dump('held/')).filter(([path]) => path.endsWith('.csv'));
    expect(held.sort()).toEqual([
      ['held/a.csv', 'id\nmonday\n'],
      [expect.stringMatching(/^held\/a~\w{8}\.csv$/), 'id\ntuesday\n'],
    ]);
  });

  test('a merge does not drop the earlier rows of a source that has gone bad', async () => {
    const storage = await newStorage({ 'src/a.csv': 'id\n1\n', 'src/b.csv': 'id\n2\n' });
    await run(storage, [MERGE]);
    await storage.seed({ 'src/a.csv': 'id\nwrong\n' });
    expect(fileRows(await run(storage, [MERGE]))).toEqual(['src/a.csv failed', 'src/b.csv failed']);
    expect(await storage.dump('out/')).toEqual({ 'out/all.csv': 'id\n1\n2\n' });
  });

  test("a bad first file does not set the others' columns", async () => {
    const storage = await newStorage({ 'src/a.csv': 'id,more\nx,1\n', 'src/b.csv': 'id\n1\n' });
    expect(fileRows(await run(storage, [MERGE]))).toEqual(['src/a.csv failed', 'src/b.csv copied']);
  });
});

test('a broken archive is held whole, and an archive goes once each of its files is merged or held', async () => {
  const packed = zipOf({ 'good.csv': 'id\n1\n', 'bad.csv': 'id\nx\n', _SUCCESS: '' });
  const storage = await newFolder({ 'src/a.zip': packed, 'src/b.zip': 'cut short' });
  const report = await run(storage, [{ continueOnError: true, ...MERGE }, CLEAR]);
  expect(report.totals).toMatchObject({ copied: 1, failed: 2, deleted: 2 });
  expect(await storage.dump('held/')).toMatchObject({ 'held/a.zip/bad.csv': 'id\nx\n', 'held/b.zip': 'cut short' });
});

test('an odd first file does not send the others to quarantine', async () => {
  const storage = await newFolder({ 'src/a.csv': 'other\n1\n', 'src/b.csv': 'id\n1\n', 'src/c.csv': 'id\n2\n' });
  await run(storage, [{ continueOnError: true, copy: { ...MERGE.copy, expect: undefined } }, CLEAR]);
  expect(Object.keys(await storage.dump())).toEqual(['src/a.csv', 'src/b.csv', 'src/c.csv']);
});

test('a later step does not copy over a held file', async () => {
  const storage = await newFolder({ 'src/a.csv': 'id\nx\n', 'more/a.csv': 'other' });
  const report = await run(storage, [{ continueOnError: true, ...EACH }, { copy: { from: 'more/', to: 'held/' } }]);
  expect(report.error).toContain('a quarantined one');
});
