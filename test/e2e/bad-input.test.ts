import { describe, expect, test } from '@jest/globals';
import { newFolder } from '../support/storage.js';
import { newWorkspace } from '../support/workspace.js';

const DATA = { 'landing/a.csv': 'a', 'landing/b.csv': 'b' };

/** Its first step is sound and writes, so a mistake that was found late would leave a trace. */
const pipelineWith = (rest) => `parameters:
  names: { type: array, default: [a.csv] }
datasets:
  sales: { parameters: [file_name], path: "landing/@{dataset().file_name}" }
steps:
  - copy: { from: landing/a.csv, to: raw/ }
${rest}`;

async function setUp(rest = '') {
  const storage = await newFolder(DATA);
  return { storage, workspace: await newWorkspace({ 'pipeline.yml': pipelineWith(rest) }) };
}

describe.each([
  {
    mistake: 'a dataset parameter that is not set',
    step: '  - copy: { from: { dataset: sales }, to: raw/ }',
    fix: /file_name.*with/,
  },
  { mistake: 'a forEach without items', step: '  - forEach: { steps: [copy: { from: a/b, to: c/ }] }', fix: /items/ },
  {
    mistake: 'item() outside a loop',
    step: '  - copy: { from: "landing/@{item()}", to: raw/ }',
    fix: /item\(\).*forEach/,
  },
])('$mistake', ({ step, fix }) => {
  test('stops run and validate with its place and the fix', async () => {
    const { storage, workspace } = await setUp(step);
    const results = [
      await workspace.run(['--storage', storage.connection]),
      await workspace.cli(['validate', 'pipeline.yml']),
    ];
    for (const { code, stderr } of results) {
      expect(stderr).toMatch(/^pipeline\.yml:7:\d+: /m);
      expect(stderr).toMatch(fix);
      expect(code).toBe(2);
    }
    expect(await storage.dump()).toEqual(DATA);
  });

  test('stops the action with an annotation and a summary', async () => {
    const { storage, workspace } = await setUp(step);
    const run = await workspace.action({ storage: storage.connection });
    expect(run).toMatchObject({ code: 2, outputs: { status: 'Failed' } });
    expect(run.stdout).toMatch(/^::error .*file=pipeline\.yml.*line=7/m);
    expect(run.stdout).toMatch(fix);
    expect(run.summary.replaceAll('\\', '')).toMatch(/pipeline\.yml:7:\d+/);
    expect(await storage.dump()).toEqual(DATA);
  });
});

describe('a malformed array', () => {
  const ARRAY = '["a.csv","b.csv",]';

  test.each([
    { place: '--files', args: ['--files', ARRAY] },
    { place: '--param names', args: ['--param', `names=${ARRAY}`] },
  ])('in $place stops the CLI', async ({ place, args }) => {
    const { storage, workspace } = await setUp();
    const run = await workspace.run(['--storage', storage.connection, ...args]);
    expect(run.stderr).toMatch(new RegExp(`^${place}.*remove a comma`, 'm'));
    expect(run.code).toBe(2);
    expect(await storage.dump()).toEqual(DATA);
  });

  test.each([
    { place: 'files', inputs: { files: ARRAY } },
    { place: 'parameters', inputs: { parameters: `names: '${ARRAY}'` } },
    { place: 'workflow_dispatch', dispatch: { names: ARRAY } },
  ])('in the $place input stops the action', async ({ place, inputs, dispatch }) => {
    const { storage, workspace } = await setUp();
    const run = await workspace.action({ storage: storage.connection, ...inputs }, { dispatch });
    expect(run.stdout).toMatch(new RegExp(`^::error.*${place}.*remove a comma`, 'm'));
    expect(run.code).toBe(2);
    expect(await storage.dump()).toEqual(DATA);
  });
});

test('with no storage connection, a run stops instead of using a folder', async () => {
  const workspace = await newWorkspace({ 'pipeline.yml': pipelineWith(''), ...DATA });
  const run = await workspace.run();
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('storage') });
});

test.each([
  { args: ['run'], names: /file/i },
  { args: ['run', 'absent.yml'], names: /absent\.yml/ },
  { args: ['run', 'pipeline.yml', '--flies', 'a.csv'], names: /--flies/ },
])('wrong usage exits 2: $args', async ({ args, names }) => {
  const { workspace } = await setUp();
  expect(await workspace.cli(args)).toMatchObject({ code: 2, stderr: expect.stringMatching(names) });
});
