import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { readFiles, writeFiles } from '../support/files.js';
import { newWorkspace } from '../support/workspace.js';

const PIPELINE = 'pipelines/store-sales.yml';
const WORKFLOW = '.github/workflows/nightly.yml';

test('the starter is valid, and a failed run says its cause once and how to re-run', async () => {
  const workspace = await newWorkspace({ 'data/landing/store_sales/store_ST001_sales.csv': 'a' });
  expect(await workspace.cli(['init'])).toMatchObject({ code: 0, stdout: expect.stringContaining('--storage ./data') });
  expect(await workspace.cli(['validate', PIPELINE])).toMatchObject({ code: 0 });
  const run = ['run', PIPELINE, '--storage', './data'];
  const { code, stdout, stderr } = await workspace.cli(run, { env: { FORCE_COLOR: '1' } });
  expect(code).toBe(1);
  expect((stdout + stderr).match(/not found/g)).toHaveLength(1);
  expect(stdout + stderr).not.toContain('\u001b');
  expect(stdout).toMatch(/Failed +[\d.]+ m?s {4}Copy sales \(1 succeeded, 1 failed\)/);
  expect(stdout).toContain("--files 'store_ST002_sales.csv'\n");
  await writeFiles(workspace.root, { 'data/landing/store_sales/store_ST002_sales.csv': 'b' });
  const again = await workspace.cli([...run, '--files', 'store_ST002_sales.csv']);
  expect(again).toMatchObject({ code: 0, stdout: expect.stringContaining('1 file (1 copied)') });
});

test.each([PIPELINE, WORKFLOW, '.github'])('init writes neither file when %s is in the way', async (path) => {
  const workspace = await newWorkspace({ [path]: 'mine' });
  expect(await workspace.cli(['init'])).toMatchObject({ code: 2, stderr: expect.stringContaining(path) });
  expect(await readFiles(workspace.root)).toEqual({ [path]: 'mine' });
});

test('init does not write through a dangling link', async () => {
  const workspace = await newWorkspace();
  mkdirSync(join(workspace.root, 'pipelines'));
  symlinkSync('../target.yml', join(workspace.root, PIPELINE));
  expect(await workspace.cli(['init'])).toMatchObject({ code: 2, stderr: expect.stringContaining('already exists') });
  expect(readdirSync(workspace.root)).toEqual(['pipelines']);
});

test.each(['init', 'run', 'validate', 'eval', 'import', 'merge-reports'])('%s --help has examples', async (command) => {
  const { stdout } = await (await newWorkspace()).cli([command, '--help']);
  expect(stdout).toContain(`Examples:\n  freshmart-copy ${command}`);
});

test.each([
  [['run', 'p.yml', '--dry-run=hush'], "option '--dry-run' takes no value"],
  [['import', 'f', '--out', 'o', '--force=hush'], "option '--force' takes no value"],
  [['validate', 'p.yml', '--dry-run=hush'], "unknown option '--dry-run'"],
])('%j is refused truthfully', async (args, message) => {
  const { code, stderr } = await (await newWorkspace()).cli(args);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
  expect(stderr).not.toContain('hush');
});
