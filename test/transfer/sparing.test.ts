import { createHash } from 'node:crypto';
import { describe, expect, test } from '@jest/globals';
import { fileRows, runInProcess } from '../support/engine.js';
import { newFolder } from '../support/storage.js';
import { runPipeline } from '../support/workspace.js';
import { emptyAccount, STORES } from './routes.js';

const FILES = { 'src/a.csv': 'id\n1\n', 'src/b.txt': 'b', 'src/sub/c.csv': 'id\n3\n', 'src/_READY': '' };
const EVERYTHING = ['_READY', 'a.csv', 'b.txt', 'sub/c.csv'];
const CSV = { path: 'src/', wildcard: '*.csv' };
const copy = (from, to = 'out/', more = {}) => ({ copy: { from, to, ...more } });
const remove = (path, more = {}, from = {}) => ({ delete: { from: { path, wildcard: '**', ...from }, ...more } });
const RETENTION = remove('src/', {}, { modifiedBefore: '2999-01-01' });
const NEVER = { if: false };
const MERGE = copy(CSV, 'out/all.csv', { merge: true });
const FAILING_MERGE = copy(CSV, 'out/all.csv', { merge: true, expect: { minRows: 9 } });
const MOVE = copy('src/', 'old/', { deleteSource: true });
const each = (items, ...steps) => ({ forEach: { items, steps, allowEmpty: true } });
const CHILD = JSON.stringify({
  parameters: { folder: { type: 'string' } },
  steps: [copy({ path: '@pipeline().parameters.folder', wildcard: '*.csv' })],
});
const CALL = { executePipeline: { pipeline: 'child.yml', parameters: { folder: 'src' } } };

describe.each(STORES)('on $kind', ({ newStorage }) => {
  const run = (storage, steps) =>
    runInProcess(JSON.stringify({ steps }), storage.connection, { beside: { 'child.yml': CHILD } });

  test.each([
    ['a wider delete', [copy(CSV), remove('src/')], ['_READY', 'b.txt', 'sub/c.csv']],
    ['a delete below the copy', [copy(CSV), remove('src/sub/')], EVERYTHING],
    ['a delete above the copy', [copy('src/sub/c.csv'), remove('src/')], ['_READY', 'a.csv', 'b.txt']],
    ['a forced delete', [copy(CSV), remove('src/', { force: true })], []],
    ['a delete before the copy', [remove('src/sub/'), copy(CSV)], ['_READY', 'a.csv', 'b.txt']],
    ['a delete of a marker', [copy(CSV), { delete: { from: 'src/_READY' } }], ['a.csv', 'b.txt', 'sub/c.csv']],
    ['retention', [copy(CSV), RETENTION], []],
    ['retention after a copy that did not run', [{ ...NEVER, ...copy(CSV) }, RETENTION], ['a.csv']],
    ['a delete after a copy that did not run', [{ ...NEVER, ...copy(CSV) }, remove('src/')], EVERYTHING],
    [
      'a delete after a branch that was not taken',
      [{ ifCondition: { condition: false, then: [copy(CSV)] } }, { delete: { from: 'src/a.csv' } }],
      EVERYTHING,
    ],
    ['a delete after a child', [CALL, remove('src/')], ['_READY', 'b.txt', 'sub/c.csv']],
    ['a delete after a child that did not run', [{ ...NEVER, ...CALL }, remove('src/')], EVERYTHING],
    ['a delete after an empty loop', [each([], copy('src/@{item()}')), remove('src/')], EVERYTHING],
    [
      'a delete of a marker after an empty loop',
      [each([], copy('src/@{item()}')), { delete: { from: 'src/_READY' } }],
      ['a.csv', 'b.txt', 'sub/c.csv'],
    ],
    [
      'a delete after a copy whose source has no value',
      [{ continueOnError: true, ...copy("src/@{int('x')}") }, { delete: { from: 'src/a.csv' } }],
      EVERYTHING,
    ],
    ['a move after a merge', [MERGE, MOVE], []],
    ['a move after a merge that failed', [{ continueOnError: true, ...FAILING_MERGE }, MOVE], ['a.csv']],
    ['a move after a merge that did not run', [{ ...NEVER, ...MERGE }, MOVE], ['a.csv']],
    [
      'a move after one of two merges failed',
      [MERGE, { continueOnError: true, copy: { ...FAILING_MERGE.copy, to: 'out/other.csv' } }, MOVE],
      ['a.csv'],
    ],
    [
      'a move after one of two branches merged',
      [
        { ifCondition: { condition: false, then: [{ copy: { ...MERGE.copy, to: 'out/x.csv' } }], else: [MERGE] } },
        MOVE,
      ],
      [],
    ],
    ['a forced move', [{ ...NEVER, ...MERGE }, { copy: { ...MOVE.copy, force: true } }], []],
    [
      'a move that handles a failure',
      [
        { continueOnError: true, ...FAILING_MERGE },
        { dependsOn: 'failure', ...MOVE },
      ],
      [],
    ],
  ])('%s leaves the right files', async (_, steps, left) => {
    const storage = await newStorage(FILES);
    expect(await run(storage, steps)).toMatchObject({ status: 'Succeeded' });
    expect(Object.keys(await storage.dump('src/')).sort()).toEqual(left.map((name) => `src/${name}`));
  });

  test.each([
    ['a later delete', [copy(CSV), remove('src/')], false],
    ['a later delete that does not run', [copy(CSV), { ...NEVER, ...remove('src/') }], false],
    ['a delete with a computed path', [copy(CSV), remove("s@{'rc'}/")], false],
    ['a delete after a child', [CALL, remove('src/')], false],
    ['a delete beside it', [copy(CSV), { dependsOn: [], ...NEVER, ...remove('src/') }], false],
    ['an earlier delete', [remove('src/sub/'), copy(CSV)], true],
    ['a delete elsewhere', [copy('src/a.csv'), remove('src/sub/')], true],
    ['a delete of a marker', [copy(CSV), { delete: { from: 'src/_READY' } }], true],
    ['retention', [copy(CSV), RETENTION], true],
    ['a later move', [copy(CSV), MOVE], true],
  ])("with %s, a copy may replace yesterday's file: %#", async (_, steps, replaces) => {
    const storage = await newStorage({ ...FILES, 'out/a.csv': 'old' });
    expect((await run(storage, steps)).status).toBe(replaces ? 'Succeeded' : 'Failed');
    expect(String(await storage.bytes('out/a.csv'))).toBe(replaces ? FILES['src/a.csv'] : 'old');
  });

  test.each([
    ['another step', [copy('src/a.csv', 'out/x'), copy('src/b.txt', 'out/x')], 'Failed', 'id\n1\n'],
    ['a child', [copy('src/b.txt', 'out/a.csv'), CALL], 'Failed', 'b'],
    [
      'a step that overwrites',
      [copy('src/a.csv', 'out/x'), copy('src/b.txt', 'out/x', { ifExists: 'overwrite' })],
      'Succeeded',
      'b',
    ],
    ['a fallback', [copy('src/none', 'out/x', { ifMissing: 'skip' }), copy('src/b.txt', 'out/x')], 'Succeeded', 'b'],
    [
      'a step after a move',
      [copy('src/a.csv', 'out/x'), copy('out/x', 'old/', { deleteSource: true }), copy('src/b.txt', 'out/x')],
      'Succeeded',
      'b',
    ],
    ['a merge', [copy('src/b.txt', 'out/all.csv'), MERGE], 'Failed', 'b'],
  ])('a second source for a sink, from %s', async (_, steps, status, text) => {
    const storage = await newStorage(FILES);
    expect((await run(storage, steps)).status).toBe(status);
    expect(Object.values(await storage.dump('out/'))).toEqual([text]);
  });
});

test.each([
  ['a delete', remove('src/'), 'Failed'],
  ['retention', RETENTION, 'Succeeded'],
])('a stale stored hash does not lead %s to remove the source', async (_, step, status) => {
  const account = await emptyAccount({ 'src/a': 'new', 'out/a': 'old' });
  await account.blob('out/a').setHTTPHeaders({
    blobContentType: 'application/octet-stream',
    blobContentMD5: createHash('md5').update('new').digest(),
  });
  const report = await runInProcess(JSON.stringify({ steps: [copy('src/'), step] }), account.connection);
  expect(report.status).toBe(status);
  expect(await account.dump()).toEqual({ 'src/a': 'new', 'out/a': 'old' });
});

test('spared files are counted in the report and the summary', async () => {
  const { report, summary } = await runPipeline(
    JSON.stringify({ steps: [copy(CSV), remove('src/')] }),
    await newFolder(FILES),
  );
  expect(report).toMatchObject({ totals: { deleted: 1, skipped: 3, spared: 3 } });
  expect(summary).toContain('3 files were spared');
});

describe('on a folder, "ifMissing: skip"', () => {
  const skip = { ifMissing: 'skip' };
  test.each([
    [[copy('typo/', 'out/', skip)], 'Failed'],
    [[copy('typo/a.csv', 'out/', skip)], 'Failed'],
    [[copy('typo/', 'out/a.csv', { merge: true, ...skip })], 'Failed'],
    [[remove('typo/', skip)], 'Failed'],
    [[copy('src/none/', 'out/', skip)], 'Succeeded'],
    [[remove('out/', skip), copy('src/')], 'Succeeded'],
  ])('covers files, but no container that nothing makes: %j', async (steps, status) => {
    const report = await runInProcess(JSON.stringify({ steps }), (await newFolder(FILES)).connection);
    expect(report.status).toBe(status);
    if (status === 'Failed') expect(report.error).toContain('no container "typo"');
  });
});

test("a time window's bounds are rounded to the store's precision", async () => {
  const account = await emptyAccount({ 'src/a': '1' });
  const { lastModified } = await account.blob('src/a').getProperties();
  const bound = new Date(Number(lastModified) + 400).toISOString();
  const steps = ['modifiedBefore', 'modifiedFrom'].map((key) => copy({ path: 'src/a', [key]: bound }, `out/${key}/`));
  const report = await runInProcess(JSON.stringify({ steps }), account.connection);
  expect(fileRows(report)).toEqual(['src/a copied', 'src/a skipped']);
  expect(await account.dump('out/')).toEqual({ 'out/modifiedFrom/a': '1' });
});
