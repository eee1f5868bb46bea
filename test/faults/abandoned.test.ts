import { removeAbandoned, temporaryName } from '../../src/stores/local/temporary.js';
import { newDirectory, readFiles, writeFiles } from '../support/files.js';

test("an earlier run's temporary file is removed even if that run had this process's id", async () => {
  const own = temporaryName();
  const earlier = own.replace(/\w+\.tmp$/, '0.tmp');
  const folder = await newDirectory();
  await writeFiles(folder, { [own]: 'in progress', [earlier]: 'abandoned' });
  removeAbandoned(folder);
  expect(await readFiles(folder)).toEqual({ [own]: 'in progress' });
});
