import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { lexer } from 'marked';
import { renderSummary } from '../../src/report/summary.js';
import { formatBytes, formatDuration } from '../../src/report/wording.js';
import { ended, file, files, outline, record, started, stepEnded } from './events.js';

const MEBIBYTE = 1024 * 1024;
const summary = (events) => renderSummary(record(events));

test('a failed run leads with its verdict and lists failures first', () => {
  const [copy, lookup] = [outline('copy', 4), outline('read control', 9)];
  expect(
    summary([
      started({ steps: [copy, lookup], parameters: { files: ['a.csv'], day: '2024-01-15', note: '' } }),
      file('store_ST002_sales.csv'),
      file('store_ST001_sales.csv'),
      file('b.csv', 'notRun', { reason: 'Stopped.' }),
      file('z.csv', 'failed', { error: 'Not found.' }),
      stepEnded(copy, 'Failed', { error: 'An echo.', echo: true }),
      stepEnded(lookup, 'Failed', { error: 'No header.' }),
      ended('Failed', { error: '1 file failed.' }),
    ]).split('\n'),
  ).toEqual([
    '## ❌ `store-sales` failed',
    '',
    '4 files (2 copied, 1 failed, 1 not run), 800 B written in 1.5 s.',
    '',
    '**Cause:** `1 file failed.`',
    '',
    '### Step errors',
    '',
    '| Step | Place | Failures | First error |',
    '| --- | --- | --- | --- |',
    '| `read control` | `p.yml:9:5` | 1 | `No header.` |',
    '',
    '### Parameters',
    '',
    '| Name | Value |',
    '| --- | --- |',
    '| `files` | `["a.csv"]` |',
    '| `day` | `2024-01-15` |',
    '| `note` | `""` |',
    '',
    '### Files',
    '',
    '| Status | Source | Sink | Size | Duration | Error |',
    '| --- | --- | --- | --- | --- | --- |',
    '| ❌ failed | `landing/z.csv` | `raw/z.csv` |  | 38 ms | `Not found.` |',
    '| not run | `landing/b.csv` | `raw/b.csv` |  |  | `Stopped.` |',
    '| copied | `landing/store_ST001_sales.csv` | `raw/store_ST001_sales.csv` | 400 B | 38 ms |  |',
    '| copied | `landing/store_ST002_sales.csv` | `raw/store_ST002_sales.csv` | 400 B | 38 ms |  |',
    '',
  ]);
});

test('any text reads back from a Markdown parser as the same text, in code spans', () => {
  const markup = ['|', '\\', '`', '``', ' ', '\n', '<b>', '[a](b)', '@x', 'https://a.example', '*', '&amp;', '$', 'a'];
  const texts = fc.array(fc.constantFrom(...markup), { minLength: 1 }).map((parts) => parts.join(''));
  const shown = (tokens) =>
    tokens.map(({ type, text }) => (type === 'codespan' || /^\|+$/.test(text) ? text : `<${type}>`)).join('');
  fc.assert(
    fc.property(texts, (text) => {
      const row = file('a', 'failed', { source: text, sink: text, error: text });
      const blocks = lexer(summary([started({ pipeline: text }), row, ended('Failed')]));
      const expected = text.replaceAll('\n', '\\n');
      const { rows } = blocks.find(({ type }) => type === 'table');
      expect(shown(blocks[0].tokens.slice(1, -1))).toBe(expected);
      expect(rows).toHaveLength(1);
      expect([1, 2, 5].map((column) => shown(rows[0][column].tokens))).toEqual([expected, expected, expected]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a long value is cut, saying so', () => {
  expect(summary([started({ parameters: { long: 'x'.repeat(5000) } }), ended()])).toContain(
    `\`${'x'.repeat(2000)}\` … (first 2000 of 5000 characters)`,
  );
});

test('a large run stays under 1 MiB, keeps its failures and counts what it left out', () => {
  const rows = files(30_000, (i) => file(`売上${i}.csv`, i % 10_000 === 9999 ? 'failed' : 'copied'));
  const text = summary([started(), ...rows, ended('Failed')]);
  const lines = text.split('\n').filter((line) => line.includes('landing/'));
  expect(Buffer.byteLength(text)).toBeLessThan(MEBIBYTE);
  expect(lines.length).toBeGreaterThan(10_000);
  expect(lines.slice(0, 4).map((line) => line.includes('failed'))).toEqual([true, true, true, false]);
  expect(text).toContain(`${30_000 - lines.length} of 30000 rows left out`);
});

test('it stays under 1 MiB when every table is too long', () => {
  const error = '\u0001|'.repeat(2000);
  const steps = files(200, (i) => outline(`step ${i}`, i));
  const text = summary([
    started({ steps, parameters: Object.fromEntries(steps.map(({ name }) => [name, error])) }),
    ...steps.flatMap((step) => [stepEnded(step, 'Failed', { error }), file('a', 'failed', { error })]),
    ended('Failed', { error }),
  ]);
  expect(Buffer.byteLength(text)).toBeLessThan(MEBIBYTE);
  expect(text.match(/of 200 rows left out/g)).toHaveLength(3);
});

test('sizes and durations change unit before they round up to the next one', () => {
  expect([0, 1023, 1024, MEBIBYTE - 1, 5 * 1024 ** 3].map(formatBytes)).toEqual([
    '0 B',
    '1023 B',
    '1.0 KiB',
    '1.0 MiB',
    '5.0 GiB',
  ]);
  expect([0.4, 999.6, 59_960, 3_725_000].map(formatDuration)).toEqual(['0 ms', '1.0 s', '1 min 0 s', '1 h 2 min']);
});
