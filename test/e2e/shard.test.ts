import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { readExample } from '../support/examples.js';
import { readFiles, rebased, writeFiles } from '../support/files.js';
import { newWorkspace, type Workspace } from '../support/workspace.js';

const NAMES = Array.from({ length: 12 }, (_, index) => `f${index}.csv`);
const DATA = Object.fromEntries(NAMES.map((name) => [`data/in/${name}`, name]));
const COPY = '{ copy: { from: "in/@{item()}", to: out/ } }';

const loop = (steps = COPY, after = '') => `parameters:
  files: { type: array, default: [${NAMES}] }
steps:
  - forEach: { items: "@pipeline().parameters.files", shard: true, steps: [${steps}] }
${after}`;

const shard = (workspace: Workspace, share: string, report: string, ...args: string[]) =>
  workspace.cli(['run', 'pipeline.yml', '--storage', './data', '--shard', share, '--report', report, ...args]);

const allShards = (workspace: Workspace, count: number, ...args: string[]) =>
  Promise.all(
    Array.from({ length: count }, (_, k) => shard(workspace, `${k + 1}/${count}`, `r/${k + 1}.json`, ...args)),
  );

const merge = (workspace: Workspace, glob = 'r/*.json') => workspace.action({ pipeline: '', 'merge-reports': glob });

test.each(['copy', 'forEach'])('four shards of a %s copy every file exactly once, with one summary', async (kind) => {
  const example = await readExample('sharded', 'landing/');
  const [pipeline, data, from, to] =
    kind === 'copy'
      ? [example.pipeline, rebased(example.data, '', 'data/'), 'data/landing/store_sales/', 'data/raw/sales/']
      : [loop(), DATA, 'data/in/', 'data/out/'];
  const workspace = await newWorkspace({ 'pipeline.yml': pipeline, ...data });
  const count = Object.keys(data).length;
  expect((await allShards(workspace, 4)).map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  expect(await readFiles(workspace.root, to)).toEqual(rebased(data, from, to));

  const merged = await merge(workspace);
  expect(merged).toMatchObject({ code: 0, outputs: { 'files-copied': `${count}`, 'failed-items': '[]' } });
  expect(merged.report?.files.map(({ source }) => `data/${source}`).sort()).toEqual(Object.keys(data).sort());
  expect(merged.report?.steps[0]?.status).toBe('Succeeded');
  expect(merged.summary).toContain(`${count} files (${count} copied)`);
  expect(merged.summary.match(/^\| \d\/4 \| ✅/gm)).toHaveLength(4);
  expect((await workspace.run(['--storage', './data'])).report?.files).toHaveLength(count);
});

test.each([
  ['copy: { from: in/, to: out/, shard: true }', 0],
  ['copy: { from: none/, to: out/, shard: true }', 1],
  [`forEach: { items: [only.csv], shard: true, steps: [${COPY}] }`, 0],
  [`forEach: { items: [], shard: true, steps: [${COPY}] }`, 1],
])('an empty share is fine, and an empty selection is not: %s', async (step, code) => {
  const workspace = await newWorkspace({ 'pipeline.yml': `steps:\n  - ${step}`, 'data/in/only.csv': '1' });
  expect((await allShards(workspace, 2)).map((run) => run.code)).toEqual([code, code]);
});

test.each([
  ['steps: [{ copy: { from: in/, to: out/ } }]', '1/2', '--shard: No step has'],
  [loop(), '3/2', '--shard: Write it as K/N'],
  [loop(COPY, '  - copy: { from: in/, to: b/, shard: true }'), '1/2', 'pipeline.yml:5:32: Only one step'],
  [loop(COPY, '  - delete: { from: in/f1.csv }'), '1/2', 'pipeline.yml:5:5: This delete is outside'],
  [loop(COPY, '  - executePipeline: { pipeline: child.yml }'), '1/2', 'child.yml:1:11: This copy is outside'],
  ['steps: [{ copy: { from: in/, to: out/, flatten: true, shard: true } }]', '1/2', '1:40: With "flatten"'],
  [loop('{ copy: { from: "in/@{item()}/", to: out/, flatten: true } }'), '1/2', 'Put item() in "to"'],
  [loop('{ delete: { from: { path: in/, wildcard: "*" } } }'), '1/2', 'Every shard would delete'],
])('refusal %#', async (pipeline, share, message) => {
  const child = 'steps: [{ copy: { from: in/, to: b/ } }]';
  const workspace = await newWorkspace({ 'pipeline.yml': pipeline, 'child.yml': child, ...DATA });
  expect(await shard(workspace, share, 'r.json')).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(await readFiles(workspace.root, 'data/')).toEqual(DATA);
});

test("a delete spares what another shard's copy selects", async () => {
  const remove = `{ delete: { from: { path: in/, wildcard: "@{take(item(), 1)}*" } } }`;
  const workspace = await newWorkspace({ 'pipeline.yml': loop(), ...DATA });
  const second = await workspace.run(['--storage', './data', '--shard', '2/2', '--dry-run']);
  const theirs = second.report?.files.map(({ source }) => `data/${source}`) ?? [];
  expect(theirs.length).toBeGreaterThan(0);

  await writeFiles(workspace.root, { 'pipeline.yml': loop(`${COPY}, ${remove}`) });
  await shard(workspace, '1/2', 'r.json');
  expect(Object.keys(await readFiles(workspace.root, 'data/in/')).sort()).toEqual(theirs.sort());
});

describe('merge-reports', () => {
  let workspace: Workspace;
  beforeAll(async () => {
    workspace = await newWorkspace({ 'pipeline.yml': loop(), ...DATA });
    await Promise.all([
      shard(workspace, '1/2', 'one.json'),
      workspace.action({ storage: './data', shard: '2/2', report: 'two.json' }),
      shard(workspace, '2/2', 'dry.json', '--dry-run'),
      shard(workspace, '2/2', 'parameters.json', '--files', 'absent.csv'),
    ]);
    await shard(workspace, '2/3', 'thirds.json');
    const two = await readFile(join(workspace.root, 'two.json'), 'utf8');
    await writeFiles(workspace.root, {
      'pipeline.yml': loop(COPY.replace('out/', 'b/')),
      'cut.json': two.slice(0, -9),
      'empty.json': '',
    });
    await shard(workspace, '2/2', 'edited.json');
  }, 30_000);

  test.each([
    [['two.json'], 0, ''],
    [[], 1, 'Shard 2/2 is missing'],
    [['two.json', 'two.json'], 1, 'given twice'],
    [['dry.json'], 1, 'dry run'],
    [['parameters.json'], 1, 'parameters differ'],
    [['thirds.json'], 1, 'one of 3 shards'],
    [['edited.json'], 1, 'different pipeline'],
    [['cut.json'], 1, 'cut.json: It is not a report'],
    [['two.json', 'empty.json'], 1, 'empty.json: It is not a report'],
    [['two.json', 'pipeline.yml'], 1, 'pipeline.yml: It is not a report'],
    [['two.json', '--report', 'one.json'], 2, 'must be different files'],
  ])('of shard 1 and %j exits with %i', async (args, code, message) => {
    const merged = await workspace.cli(['merge-reports', 'one.json', ...args]);
    expect(merged).toMatchObject({ code, stderr: expect.stringContaining(message) });
  });

  test.each(['one.json', 'nothing/*.json'])('gives no list of failed items for %s', async (glob) => {
    const { code, outputs } = await merge(workspace, glob);
    expect([code, outputs.status]).toEqual([1, 'Failed']);
    expect(outputs['failed-items']).toMatch(/^\[incomplete]/);
  });
});

test('a failed shard fails the merge, which lists its failed items', async () => {
  const workspace = await newWorkspace({ 'pipeline.yml': loop(), ...DATA });
  await allShards(workspace, 2, '--files', 'f1.csv,absent.csv');
  const merged = await merge(workspace);
  expect(merged).toMatchObject({ code: 1, outputs: { 'files-failed': '1', 'failed-items': '["absent.csv"]' } });
  expect(merged.summary).toMatch(/Shard \d\/2 failed/);
});

test('two shards that wrote one sink fail the merge', async () => {
  const pipeline = loop(COPY.replace('out/', 'out/all.csv'));
  const workspace = await newWorkspace({ 'pipeline.yml': pipeline, ...DATA });
  await allShards(workspace, 2);
  expect((await merge(workspace)).summary).toContain('Two shards wrote or deleted the same sink: out/all.csv');
});

test('failed items that are too long for an output are refused by "files"', async () => {
  const names = Array.from({ length: 30 }, (_, index) => String(index).padEnd(10_000, 'x'));
  const workspace = await newWorkspace({ 'pipeline.yml': loop('{ fail: { message: no } }') });
  const failed = await workspace.action({}, { dispatch: { files: names.join() } });
  expect(failed.stdout).toContain('::warning::The output "failed-items" holds no list');
  expect(failed.report).toMatchObject({ failedItems: names });
  const again = await workspace.action({ files: failed.outputs['failed-items'] ?? '' });
  expect(again).toMatchObject({ code: 2, stdout: expect.stringContaining('The 30 failed items are too long') });
});
