import { execFileSync } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { expect, test } from '@jest/globals';
import { LiveOutput } from '../../src/cli/live-output.js';
import { rerunAdvice } from '../../src/cli/rerun-advice.js';
import { parseJson } from '../../src/core/json.js';
import { parseList } from '../../src/core/list-text.js';
import { RunProgress } from '../../src/report/progress.js';
import { ended, file, record, started } from '../report/events.js';

const ERASE = '\r\u001b[K';

function terminal(columns, env = {}) {
  const writes = [];
  const stream = { columns, isTTY: true, on() {}, write: (text) => writes.push(text) };
  const progress = new RunProgress();
  for (const event of [{ type: 'filesFound', files: 4 }, file('a'), file('b')]) progress.record(event);
  return { writes, progress, output: new LiveOutput({ stdout: stream, stderr: stream, env }) };
}

test.each([5, 20, 40, 80, 200])('the bar fits %i columns', (columns) => {
  const { writes, progress, output } = terminal(columns);
  output.showProgress(progress);
  expect(writes[0]).toContain('2/');
  expect(writes[0].length - ERASE.length).toBeLessThan(columns);
});

test('log lines go above the bar, which is gone at the end', () => {
  const { writes, progress, output } = terminal(100);
  output.showProgress(progress);
  expect(writes[0]).toMatch(/\[#{12}\.{12}] 2\/4 files, .* left, 800 B, .*\/s$/);
  output.info('  copied    a');
  output.error('Broken.');
  output.showProgress();
  const lines = writes.join('').split('\n');
  const screen = lines.map((line) => stripVTControlCharacters(line.split(ERASE).at(-1)));
  expect(screen).toEqual(['  copied    a', 'Broken.', '']);
});

test('NO_COLOR leaves lines plain', () => {
  const { writes, output } = terminal(80, { NO_COLOR: '1', FORCE_COLOR: '1' });
  output.info('  failed    a');
  output.error('Broken.');
  expect(writes).toEqual(['  failed    a\n', 'Broken.\n']);
});

const advice = (failedItems) => rerunAdvice(record([started(), ended('Failed', { failedItems })]));
const withShell = process.platform === 'win32' ? test.skip : test;

withShell.each([
  [['a.csv', 'b/c.csv']],
  [["it's.csv", 'a,b', ' $HOME `x` ', 'a\\"b\\', 'two\nlines', '##[x]', '\u202e\u007f', '[1]', '-f', 'é😀']],
])('the --files value for %j comes through a shell whole', (items) => {
  const printed = execFileSync('sh', ['-c', `set -- ${advice(items)[1]}; printf %s "$2"`], { encoding: 'utf8' });
  expect(parseList(printed)).toEqual(items);
});

const adviceWith = (day) => {
  const rerun = { parameters: ['day'], readsClock: false, resumes: false };
  return rerunAdvice(record([started({ parameters: { day } }), ended('Failed', { failedItems: ['a'], rerun })]));
};

withShell.each([["it's $HOME `x` \\\\ \u2019 ##[x] é"], [{ "it's": ['two\nlines', '\\', '##[x]'] }], [7n], [false]])(
  '--param value %# comes through a shell whole',
  (value) => {
    const [, flags] = adviceWith(value);
    const printed = execFileSync('sh', ['-c', `set -- ${flags}; printf %s "\${4#day=}"`], { encoding: 'utf8' });
    expect(typeof value === 'string' ? printed : parseJson(printed)).toEqual(value);
    expect(flags).not.toContain('##[');
  },
);

test.each([
  ['x-***', 'same secret for "day"'],
  ['two\nlines', '"day" as in the JSON report'],
  ['x'.repeat(1001), '"day" as in the JSON report'],
  ['', 'default of "day" is still empty'],
  [null, 'default of "day" is still empty'],
])('value %# is only named', (value, note) => {
  expect(adviceWith(value).slice(1)).toEqual(["  --files 'a'", expect.stringContaining(note)]);
});

test.each([
  ['too long', Array.from({ length: 2000 }, (_, i) => `${i}.csv`)],
  ['a secret', ['a.csv', '***.csv']],
])('no part of a list is shown when it is %s', (why, items) => {
  expect(advice(items)[0]).toContain(why);
  expect(advice(items).join()).not.toContain('.csv');
});
