import { runInProcess } from '../support/engine.js';
import { newFolder } from '../support/storage.js';

test.each([
  ['to: out/all.csv, merge: "@equals(1, 2)"', 'Write the sink as "out/all.csv/"'],
  ['to: out/, merge: "@equals(1, 1)"', 'as in "out/all.csv"'],
  ['to: out/, ifExists: "@toLower(\'append\')"', 'only for a table'],
  ['to: out/all.csv, merge: true, deleteSource: "@equals(1, 1)"', 'only for a plain copy'],
])('validation leaves "%s" to the run, which refuses it', async (settings, why) => {
  const files = { 'src/a.csv': 'a\n1\n' };
  const storage = await newFolder(files);
  const report = await runInProcess(`steps: [copy: { from: src/, ${settings} }]`, storage.connection);
  expect(report.error).toContain(why);
  expect(await storage.dump()).toEqual(files);
});
