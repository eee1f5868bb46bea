import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { runInProcess } from '../support/engine.js';
import { newAccount, newFolder } from '../support/storage.js';

const FILES = { 'src/a.txt': 'id\n1\n', 'src/b.xml': '<a/>', 'src/c.jsonl': '{"id":1}\n', 'src/part-0': 'id\n1\n' };
const copy = (storage, settings) => runInProcess(`steps: [copy: { ${settings} }]`, storage.connection);

test.each([
  ['from: src/a.txt, to: { path: out/, format: parquet }', 'out/a.parquet', 'PAR1'],
  ['from: src/a.txt, to: out/a.parquet', 'out/a.parquet', 'PAR1'],
  ['from: src/part-0, to: { path: out/, format: jsonl }', 'out/part-0.jsonl', '{"id":"1"}'],
  ['from: src/part-0, to: out/a.json', 'out/a.json', 'id\n1'],
])('%s gives %s', async (settings, path, start) => {
  const storage = await newFolder(FILES);
  await copy(storage, settings);
  expect(String(await storage.bytes(path)).slice(0, start.length)).toBe(start);
});

test.each([
  ['from: src/b.xml, to: { path: out/, format: parquet }', 'a .xml file'],
  ['from: src/b.xml, to: { path: out/, format: csv }', 'a .xml file'],
  ['from: src/b.xml, to: out/b.csv', 'a .xml file'],
  ['from: src/c.jsonl, to: { path: out/, csv: { delimiter: ";" } }', 'has "csv" settings'],
  ['from: { path: src/a.txt, format: binary }, to: { path: out/, format: parquet }', 'binary'],
  ['from: src/, to: { path: out/, wildcard: "*.txt" }', 'selects sources'],
  ['from: src/a.txt, to: out/, force: true', 'only for a move'],
  ['from: src/a.txt, to: out/, rejects: bad/a.parquet', 'always plain CSV'],
  ['from: src/a.txt, to: out/, rejects: { path: bad/, compression: gzip }', 'always plain CSV'],
])('%s is refused', async (settings, cause) => {
  const storage = await newFolder(FILES);
  const error = await copy(storage, settings).then(
    (report) => report.error,
    (invalid) => invalid.message,
  );
  expect(error).toContain(cause);
  expect(await storage.dump()).toEqual(FILES);
});

test('"compression: none" unpacks a blob whose header alone says gzip', async () => {
  const storage = await newAccount({ 'src/a.csv': gzipSync('id\n1\n') });
  await storage.blob('src/a.csv').setHTTPHeaders({ blobContentEncoding: 'gzip' });
  await copy(storage, 'from: src/, to: { path: out/, compression: none }');
  expect(await storage.dump('out/')).toEqual({ 'out/a.csv': 'id\n1\n' });
});
