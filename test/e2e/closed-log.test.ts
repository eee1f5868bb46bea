import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { DIST } from '../support/bundle.js';
import { readFiles } from '../support/files.js';
import { newWorkspace } from '../support/workspace.js';

const NAMES = Array.from({ length: 30 }, (_, index) => `${index}.csv`);
const MOVE = 'copy: { from: in/, to: out/, deleteSource: true }';
const ARGS = ['run', 'pipeline.yml', '--storage', './data', '--report', 'report', '--summary', 'summary'];
const ACTION_ENV = {
  INPUT_PIPELINE: 'pipeline.yml',
  INPUT_STORAGE: './data',
  INPUT_REPORT: 'report',
  'INPUT_GITHUB-TOKEN': 'made-up',
  GITHUB_STEP_SUMMARY: 'summary',
  GITHUB_OUTPUT: 'output',
};
const LOGS = existsSync('/dev/full') ? ['closed', 'full'] : ['closed'];

async function exitCode(launcher: string, cwd: string, log: string): Promise<number> {
  const stream = log === 'full' ? openSync('/dev/full', 'w') : 'pipe';
  const env = launcher === 'action.js' ? ACTION_ENV : {};
  const child = spawn(process.execPath, [join(DIST, launcher), ...ARGS], {
    cwd,
    env,
    stdio: ['ignore', stream, stream],
  });
  child.stdout?.destroy();
  child.stderr?.destroy();
  if (stream !== 'pipe') closeSync(stream);
  return (await once(child, 'close'))[0];
}

test.each(LOGS.flatMap((log) => ['cli.js', 'action.js'].map((launcher) => [launcher, log])))(
  '%s finishes a move and reports it, though its log is %s',
  async (launcher, log) => {
    const { root } = await newWorkspace({
      'pipeline.yml': `steps: [{ fail: { message: No }, continueOnError: true }, ${MOVE}]`,
      output: '',
      ...Object.fromEntries(NAMES.map((name) => [`data/in/${name}`, name])),
    });
    expect(await exitCode(launcher, root, log)).toBe(0);
    const { report = '', summary, output, ...rest } = await readFiles(root);
    expect(Object.keys(rest).sort()).toEqual([...NAMES.map((name) => `data/out/${name}`).sort(), 'pipeline.yml']);
    expect(JSON.parse(report).files).toHaveLength(NAMES.length);
    expect(summary).toContain('out/0.csv');
    if (launcher === 'action.js') expect(output).toContain('Succeeded');

    const invalid = await newWorkspace({ 'pipeline.yml': 'steps: 1', output: '' });
    expect(await exitCode(launcher, invalid.root, log)).toBe(2);
  },
);
