import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { newWorkspace } from '../support/workspace.js';

const annotations = (stdout: string) => stdout.match(/^::error.*/gm) ?? [];

test('a step whose files fail gets one annotation, on a path within the repository', async () => {
  const workspace = await newWorkspace({
    'data/in/a.csv': 'a',
    'jobs/copy.yml': `steps:
  - forEach:
      items: [a.csv, b.csv, c.csv]
      steps:
        - copy: { from: "in/@{item()}", to: out/ }`,
  });
  const root = realpathSync(workspace.root);
  const inputs = { pipeline: join(root, 'jobs/copy.yml'), storage: './data' };
  const run = await workspace.action(inputs, { env: { GITHUB_WORKSPACE: root } });
  expect(annotations(run.stdout)).toEqual([expect.stringMatching(/^::error file=jobs\/copy\.yml,line=5,.*[bc]\.csv/)]);
});

test('validate-only annotates ten problems, and logs the rest', async () => {
  const broken = Array.from({ length: 12 }, (_, index) => [`jobs/${index}.yml`, 'steps:\n  - wait: soon']);
  const workspace = await newWorkspace(Object.fromEntries(broken));
  const run = await workspace.action({ pipeline: 'jobs/*.yml', 'validate-only': 'true' });
  expect(run).toMatchObject({ code: 2, outputs: { status: 'Failed' } });
  expect(annotations(run.stdout)).toEqual(Array(10).fill(expect.stringMatching(/file=jobs\/\d+\.yml,line=2/)));
  expect(run.stdout.match(/^jobs\/\d+\.yml:2:/gm)).toHaveLength(2);
  expect(run.summary).toContain('12 problems');
});

test('validate-only knows the given connections, runs nothing, and needs a match', async () => {
  const workspace = await newWorkspace({
    'pipeline.yml': 'steps: [{ copy: { from: in/missing.csv, to: { connection: backup, path: kept/ } } }]',
  });
  const validate = (inputs) => workspace.action({ 'validate-only': 'true', ...inputs });
  const passed = await validate({ connections: 'backup:' });
  expect(passed).toMatchObject({ code: 0, outputs: { status: 'Succeeded' } });
  expect(passed.summary).toMatch(/passed.*pipeline\.yml/s);
  expect(await validate({})).toMatchObject({ code: 2, stdout: expect.stringContaining('backup') });
  expect(await validate({ pipeline: 'no/*.yml' })).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('No file'),
  });
  expect(await validate({ 'validate-only': 'yes' })).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('true or false'),
  });
});
