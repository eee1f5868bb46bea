import { execFileSync } from 'node:child_process';
import { cp, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { DIST } from '../support/bundle.js';
import { readExample } from '../support/examples.js';
import { PROJECT_ROOT, readFiles, rebased } from '../support/files.js';
import { newWorkspace } from '../support/workspace.js';

const manifest = await readFile(join(PROJECT_ROOT, 'package.json'), 'utf8');

test('the start script runs store-sales with nothing installed', async () => {
  const { pipeline, data } = await readExample('store-sales', 'landing/');
  const { root } = await newWorkspace({
    'examples/store-sales/pipeline.yml': pipeline,
    ...rebased(data, '', 'examples/store-sales/data/'),
  });
  await cp(DIST, join(root, 'dist'), { recursive: true });

  const [, ...args] = JSON.parse(manifest).scripts.start.split(' ');
  const stdout = execFileSync(process.execPath, args, { cwd: root, env: {}, encoding: 'utf8' });
  expect(stdout).toContain('raw/sales/store_ST010_sales.csv');
  expect(await readFiles(join(root, 'examples/store-sales/data'))).toEqual({
    ...data,
    ...rebased(data, 'landing/store_sales/', 'raw/sales/'),
  });
});

test('--version and --help answer', async () => {
  const workspace = await newWorkspace();
  expect(await workspace.cli(['--version'])).toMatchObject({ code: 0, stdout: `${JSON.parse(manifest).version}\n` });
  expect(await workspace.cli(['--help'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/run.*validate/s) });
});
