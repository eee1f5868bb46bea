import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { runInProcess } from '../support/engine.js';
import { newFolder } from '../support/storage.js';

async function complaints(copy: string, below = '') {
  const { connection } = await newFolder({ 'src/a.csv': 'a', 'out/gone.csv': 'b', 'src/dir/a': 'c', 'out/dir': 'd' });
  const report = await runInProcess(`steps: [{ copy: { ${copy} } }]`, join(connection, below));
  expect(report.status).toBe('Failed');
  return [report.error, ...report.files.map(({ error }) => error)].join();
}

test.each(['src/a.csv', 'src/'])('a mistyped storage folder is named when %s is not found', async (from) => {
  expect(await complaints(`from: ${from}, to: out/`, 'dta')).toMatch(/folder \S+dta does not exist/);
});

test('a wildcard with braces is not met with advice to skip it', async () => {
  const said = await complaints('from: { path: src/, wildcard: "*.{csv,txt}" }, to: out/');
  expect(said).toContain('are special in a wildcard');
  expect(said).not.toContain('ifMissing');
});

test('a move says when the missing file is at its sink', async () => {
  expect(await complaints('from: src/gone.csv, to: out/, deleteSource: true')).toContain('may have moved it');
  expect(await complaints('from: src/never.csv, to: out/, deleteSource: true')).not.toContain('may have moved it');
});

test('a known reason comes before the guess that the file was moved', async () => {
  expect(await complaints('from: src/dir, to: out/, deleteSource: true')).toContain('This is a folder');
});
