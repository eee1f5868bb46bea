import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { localNameProblem } from '../../src/stores/local/names.js';
import { fileRows, runInProcess } from '../support/engine.js';
import { newFolder } from '../support/storage.js';
import { newWorkspace } from '../support/workspace.js';
import { emptyAccount, OUT, openRoute, ROUTES, STORES } from './routes.js';

const FILES = { 'src/a': '1', 'src/sub/b': '2' };
const ALL = '{ path: src/, wildcard: "**" }';
const [FOLDERS, , DOWNLOAD] = ROUTES;
const each = (item, step) => `forEach: { items: ["${item}"], steps: [${step}] }`;
const move = (from, to) => `copy: { from: ${from}, to: ${to}, deleteSource: true }`;
const errors = (report) => [report.error, ...report.files.map(({ error }) => error)].join();

describe.each(STORES)('on $kind', ({ newStorage }) => {
  async function runOn(steps) {
    const storage = await newStorage(FILES);
    const pipeline = `connections: { twin: { env: TWIN } }\nsteps: [${steps}]`;
    const env = { TWIN: storage.connection.replace(/;?$/, '/') };
    return { storage, report: await runInProcess(pipeline, storage.connection, { env }) };
  }

  test.each([
    [each('a', move('"src/@{item()}"', 'src/')), 'source itself'],
    [move('src/a', '{ connection: twin, path: src/a }'), 'source itself'],
    [move('src/', '{ connection: twin, path: src/old/ }'), 'inside the folder'],
    [each('src', move('{ path: src/, files: [a] }', '"@{item()}/"')), 'inside the folder'],
    [each('', move('"src/@{item()}"', 'out/')), 'empty segment'],
    [each(' ', move('"src/@{item()}/"', 'out/')), 'empty segment'],
    [each('', move('src/a', '"out/@{item()}"')), 'empty segment'],
    [each('..', move('src/a', '"out/@{item()}/b"')), '".." segment'],
    [each('*', move('src/a', '"out/@{item()}"')), 'not a pattern'],
    [each('', 'delete: { from: { path: "src/@{item()}", wildcard: "**" } }'), 'empty segment'],
    [each('', 'delete: { from: { path: src/, wildcard: "@item()" } }'), 'No file'],
    [each('', 'delete: { from: { path: src/, files: "@item()" } }'), 'is empty'],
    [each('', `delete: { from: { path: "@concat('src/', item())", files: [a] } }`), 'empty segment'],
    [each('', move('{ path: "src/@{item()}", wildcard: "*" }', 'out/')), 'empty segment'],
    [each('sub/', 'delete: { from: "src/@{item()}" }'), 'empty segment'],
    [each('sub', 'delete: { from: "src/@{item()}" }'), 'is a folder'],
  ])('%s is refused', async (step, why) => {
    const { storage, report } = await runOn(step);
    expect(await storage.dump()).toEqual(FILES);
    expect(report.status).toBe('Failed');
    expect(errors(report)).toContain(why);
  });

  test.each(["@{'src'}/old/", "out/@{trim(' ')}/"])('delete spares what a refused copy to %s left', async (to) => {
    const { storage, report } = await runOn(
      `{ copy: { from: ${ALL}, to: "${to}" }, continueOnError: true }, delete: { from: ${ALL} }`,
    );
    expect(await storage.dump()).toEqual(FILES);
    expect(fileRows(report)).toEqual(['src/a skipped', 'src/sub/b skipped']);
  });

  test('a wildcard of one level may move into a folder below it', async () => {
    const { storage } = await runOn(move('{ path: src/, wildcard: "*" }', 'src/old/'));
    expect(await storage.dump()).toEqual({ 'src/old/a': '1', 'src/sub/b': '2' });
  });
});

test('a delete of a bare folder is invalid', async () => {
  const workspace = await newWorkspace({ 'pipeline.yml': 'steps: [delete: { from: src/ }]', 'data/src/a': '1' });
  const run = await workspace.run(['--storage', './data']);
  expect(run.code).toBe(2);
  expect(run.stderr).toContain('"wildcard" or "files"');
});

test('a name that Windows would rewrite is refused there', () => {
  for (const name of ['sales_02:30:00.csv', 'a.', 'nul.csv', 'a\\b']) {
    expect(localNameProblem(`out/${name}`, 'win32')).toContain('Windows');
    expect(localNameProblem(`out/${name}`, 'linux')).toBeUndefined();
  }
});

test('a blob name cannot lead a download out of the sink folder', async () => {
  const { run, sink } = await openRoute(DOWNLOAD, { 'src/..\\..\\up': '1', 'src/a//b': '2', 'src/ok': '3' });
  const report = await run([`copy: { from: src/, to: ${OUT} }`]);
  expect(report.status).toBe('Failed');
  expect(await sink.dump()).toEqual({ 'out/ok': '3' });
});

describe.each([false, true])('with dry run %s', (dryRun) => {
  test.each([FOLDERS, DOWNLOAD])("$route: a file and a folder never take each other's place", async (route) => {
    const files = { 'src/a': '1', 'src/b/deep/c': '2', 'out/a/kept': '3', 'out/b': '4' };
    const { run, state } = await openRoute(route, files);
    expect(fileRows(await run([move('src/', OUT)], { dryRun }))).toEqual(['src/a failed', 'src/b/deep/c failed']);
    expect(await state()).toEqual(files);
  });

  test.each([
    ['out/sub', 'private', 'copy: { from: src/sub/b, to: "out/@{item()}/" }', 'sub', 'leads out'],
    ['out/sub', 'private', 'copy: { from: src/, to: out/ }', '', 'leads out'],
    ['alias', 'src', move('src/', 'alias/'), '', 'inside the folder'],
    ['out/a', 'src/a', move('src/a', 'out/'), '', 'source itself'],
    ['src/link', 'private', 'delete: { from: "src/@{item()}" }', 'link/b', 'leads out'],
    ['src/link', 'private', move('"src/@{item()}"', 'out/'), 'link/b', 'leads out'],
  ])('a link from %s to %s cannot mislead %s', async (link, target, step, item, why) => {
    const { connection, bytes } = await newFolder({ ...FILES, 'out/kept': '', 'private/b': 'mine' });
    await symlink(join(connection, target), join(connection, link));
    const report = await runInProcess(`steps: [${each(item, step)}]`, connection, { dryRun });
    expect(errors(report)).toContain(why);
    expect([await bytes('private/b'), await bytes('src/a')].map(String)).toEqual(['mine', '1']);
  });
});

test('a link in the place of a sink is replaced, and its target kept', async () => {
  const { connection, bytes } = await newFolder({ ...FILES, 'out/kept': '', 'private/b': 'mine' });
  await symlink(join(connection, 'private/b'), join(connection, 'out/a'));
  await runInProcess('steps: [copy: { from: src/a, to: out/ }]', connection);
  expect([await bytes('private/b'), await bytes('out/a')].map(String)).toEqual(['mine', '1']);
});

test('a move whose sink is a link to the same bytes leaves a real file', async () => {
  const { connection, bytes } = await newFolder({ 'src/a': '1', 'out/kept': '', 'tmp/twin': '1' });
  await symlink(join(connection, 'tmp/twin'), join(connection, 'out/a'));
  await runInProcess(`steps: [${move('src/a', 'out/')}, delete: { from: tmp/twin }]`, connection);
  expect(String(await bytes('out/a'))).toBe('1');
});

test('ADLS directory entries are neither copied nor deleted', async () => {
  const account = await emptyAccount({ 'src/d/a.csv': '1' });
  await account.blob('src/d').upload('', 0, { metadata: { hdi_isfolder: 'true' } });
  const report = await runInProcess(
    `steps: [copy: { from: src/, to: out/ }, delete: { from: ${ALL} }]`,
    account.connection,
  );
  expect(fileRows(report)).toEqual(['src/d/a.csv copied', 'src/d/a.csv deleted']);
  expect(await account.dump()).toEqual({ 'src/d': '', 'out/d/a.csv': '1' });
});

test.each([
  ['false', 0, true],
  ['true', 0, false],
  ['maybe', 2, false],
])('the action with dry-run "%s" exits with %d', async (word, code, writes) => {
  const storage = await newFolder(FILES);
  const workspace = await newWorkspace({ 'pipeline.yml': 'steps: [copy: { from: src/a, to: out/ }]' });
  const run = await workspace.action({ storage: storage.connection, 'dry-run': word });
  expect(run.code).toBe(code);
  expect(await storage.dump('out/')).toEqual(writes ? { 'out/a': '1' } : {});
});
