import { expect, test } from '@jest/globals';
import { runInProcess } from '../support/engine.js';
import { newFolder } from '../support/storage.js';

test.each([
  { path: '@pipeline().parameters.folder', folder: 'landing/day/', sink: { 'raw/a.csv': 'a' } },
  { path: 'landing/@{pipeline().parameters.folder}', folder: 'day/', sink: { 'raw/a.csv': 'a' } },
  { path: 'landing/@{pipeline().parameters.folder}', folder: '', sink: {} },
  { path: "@concat('landing/', pipeline().parameters.folder)", folder: '', sink: {} },
])('$path beside a wildcard, with the folder "$folder"', async ({ path, folder, sink }) => {
  const storage = await newFolder({ 'landing/day/a.csv': 'a', 'landing/other.csv': 'o' });
  const steps = [{ copy: { from: { path, wildcard: '*.csv' }, to: 'raw/' } }];
  await runInProcess(
    JSON.stringify({ parameters: { folder: { type: 'string', default: folder } }, steps }),
    storage.connection,
  );
  expect(await storage.dump('raw/')).toEqual(sink);
});
