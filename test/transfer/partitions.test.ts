import { describe, expect, test } from '@jest/globals';
import { runInProcess } from '../support/engine.js';
import { STORES } from './routes.js';

const FILES = {
  'src/_SUCCESS': '',
  'src/_committed_1': '{"added":[]}',
  'src/_notes.csv': 'kept by hand',
  'src/_temporary/0/part-9.csv': 'id\n9\n',
  'src/day=2024-01-01/_city=New%20Delhi/.part-0.csv.crc': 'crc',
  'src/day=2024-01-01/_city=New%20Delhi/part-0.csv': 'id\n1\n',
  'src/day=2024-01-02/_city=__HIVE_DEFAULT_PARTITION__/part-0.csv': 'id\n2\n',
};
const FROM = { path: 'src/', partitions: true };
const CLEAR = { delete: { from: { path: 'src/', wildcard: '**' } } };
const run = (storage, ...steps) =>
  runInProcess(JSON.stringify({ variables: { result: [] }, steps }), storage.connection);

describe.each(STORES)('on $kind', ({ newStorage }) => {
  test.each([{ to: 'out/all.jsonl', merge: true }, { to: { path: 'out/', format: 'jsonl' } }])(
    "folders become columns, and a delete takes only a writer's side files: %#",
    async (sink) => {
      const storage = await newStorage(FILES);
      const report = await run(
        storage,
        { copy: { from: FROM, expect: { columns: { day: { type: 'date', required: true } } }, ...sink } },
        CLEAR,
      );
      expect(report.status).toBe('Succeeded');
      expect(
        Object.values(await storage.dump('out/'))
          .sort()
          .join(''),
      ).toBe('{"id":"1","day":"2024-01-01","_city":"New Delhi"}\n{"id":"2","day":"2024-01-02","_city":null}\n');
      expect(Object.keys(await storage.dump('src/')).sort()).toEqual(['src/_notes.csv', 'src/_temporary/0/part-9.csv']);
    },
  );

  test('a lookup reads them too', async () => {
    const report = await run(
      await newStorage(FILES),
      { name: 'l', lookup: { from: FROM } },
      { setVariable: { result: "@activity('l').output.value" } },
    );
    expect(report.variables.result).toEqual([
      { id: '1', day: '2024-01-01', _city: 'New Delhi' },
      { id: '2', day: '2024-01-02', _city: null },
    ]);
  });

  test('a plain copy takes side files, and a folder of nothing else has no rows', async () => {
    const storage = await newStorage({ 'src/_SUCCESS': '' });
    expect((await run(storage, { copy: { from: 'src/', to: 'out/' } })).totals.copied).toBe(1);
    expect((await run(storage, { copy: { from: 'src/', to: 'out/all.csv', merge: true } })).error).toContain('No file');
  });

  test('a marker stays when the merge fails', async () => {
    const storage = await newStorage({ 'src/_SUCCESS': '', 'src/a.csv': 'id\n"1\n' });
    const merge = { continueOnError: true, copy: { from: 'src/', to: 'out/all.csv', merge: true } };
    expect((await run(storage, merge, CLEAR)).totals.spared).toBe(2);
  });
});
