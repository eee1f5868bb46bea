import { expect, test } from '@jest/globals';
import { runInProcess } from '../support/engine.js';
import { newFolder } from '../support/storage.js';

test("one item's wildcard delete spares the sources that later items have yet to copy", async () => {
  const storage = await newFolder({ 'landing/a.csv': 'a', 'landing/b.csv': 'b' });
  const steps = [
    { copy: { from: 'landing/@{item()}', to: 'raw/' } },
    { delete: { from: { path: 'landing/', wildcard: '*.csv' } } },
  ];
  await runInProcess(
    JSON.stringify({ steps: [{ forEach: { items: 'a.csv,b.csv', sequential: true, steps } }] }),
    storage.connection,
  );
  expect(await storage.dump()).toEqual({ 'raw/a.csv': 'a', 'raw/b.csv': 'b' });
});
