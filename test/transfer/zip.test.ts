import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { type EngineOptions, fileRows, runInProcess } from '../support/engine.js';
import { newFolder, STORAGES, type TestStorage } from '../support/storage.js';
import { zipOf } from './zip-archive.js';

const run = (storage: TestStorage, steps: object[], options?: EngineOptions) =>
  runInProcess(JSON.stringify({ steps }), storage.connection, options);
const ARCHIVE = 'landing/a.zip';
const TWO = zipOf({ 'x.csv': 'n\n1\n', 'sub/': '', 'sub/y.csv': 'n\n2\n', '__MACOSX/._x.csv': 'litter' });
const unpack = (from = {}, to = 'raw/') => ({ copy: { from: { path: ARCHIVE, compression: 'zip', ...from }, to } });
const merge = (from = {}) => ({ copy: { from: { path: 'landing/', ...from }, to: 'raw/all.csv', merge: true } });
const DELETE = { delete: { from: { path: 'landing/', wildcard: '**' } } };
const MOVE = { copy: { from: 'landing/', to: 'done/', deleteSource: true } };
const rows = (status: string) => [`${ARCHIVE}/sub/y.csv ${status}`, `${ARCHIVE}/x.csv ${status}`];
const names = async (storage: TestStorage, prefix: string) => Object.keys(await storage.dump(prefix)).sort();

describe.each(STORAGES)('on $kind', ({ newStorage }) => {
  test('unpacks, is unchanged on a second night, and is then safe to delete', async () => {
    const storage = await newStorage({ [ARCHIVE]: TWO });
    const dry = await run(storage, [unpack(), DELETE], { dryRun: true });
    expect(fileRows(dry)).toEqual([`${ARCHIVE} deleted`, ...rows('copied')]);
    expect(await names(storage, '')).toEqual([ARCHIVE]);
    expect(fileRows(await run(storage, [unpack()]))).toEqual(rows('copied'));
    expect(fileRows(await run(storage, [unpack()]))).toEqual(rows('unchanged'));
    expect(fileRows(await run(storage, [unpack(), DELETE]))).toEqual([`${ARCHIVE} deleted`, ...rows('unchanged')]);
    expect(await storage.dump()).toEqual({ 'raw/x.csv': 'n\n1\n', 'raw/sub/y.csv': 'n\n2\n' });

    await storage.seed({ [ARCHIVE]: zipOf({ 'x.csv': 'n\n9\n' }) });
    expect((await run(storage, [unpack(), DELETE])).error).toMatch(/may be the only copy/);
  });

  test('each archive of a folder gets a folder, and a broken one fails alone', async () => {
    const storage = await newStorage({ [ARCHIVE]: TWO, 'landing/b.zip': 'no', 'landing/c.csv': 'c' });
    const report = await run(storage, [{ ...unpack({ path: 'landing/' }), continueOnError: true }, DELETE]);
    expect(report.files.find(({ source }) => source === 'landing/b.zip')?.error).toMatch(/not a zip archive/);
    expect(await names(storage, '')).toEqual(['landing/b.zip', 'raw/a.zip/sub/y.csv', 'raw/a.zip/x.csv', 'raw/c.csv']);
  });

  test('a merge reads archives among other files, and keeps its proof', async () => {
    const storage = await newStorage({
      [ARCHIVE]: TWO,
      'landing/b.csv': 'n\n3\n',
      'landing/c.ZIP': zipOf({ 'z.csv.gz': gzipSync('n\n4\n') }),
    });
    await run(storage, [merge()]);
    expect(await storage.dump('raw/')).toEqual({ 'raw/all.csv': 'n\n2\n1\n3\n4\n' });
    expect((await run(storage, [merge()])).files.map(({ status }) => status)).toEqual(Array(4).fill('unchanged'));
    await storage.seed({ [ARCHIVE]: zipOf({ 'x.csv': 'n\n1\n' }) });
    expect((await run(storage, [merge()])).error).toMatch(/nothing proves/);
    await storage.seed({ [ARCHIVE]: TWO });
    await run(storage, [merge(), MOVE]);
    expect(await names(storage, 'landing/')).toEqual([]);
    expect(await storage.bytes('done/a.zip')).toEqual(TWO);
  });

  test('an archive with nothing to give counts as missing', async () => {
    const storage = await newStorage({ [ARCHIVE]: TWO });
    const { copy } = unpack({ entries: '*.json' });
    expect((await run(storage, [{ copy }])).error).toMatch(/No file in the archive matches "\*.json"/);
    await run(storage, [{ copy: { ...copy, ifMissing: 'skip' } }, DELETE]);
    expect(await names(storage, '')).toEqual([ARCHIVE]);
  });
});

test.each([
  ['delete', DELETE],
  ['move', MOVE],
])('a %s spares an archive until every file in it is taken', async (_, remove) => {
  const storage = await newFolder({ [ARCHIVE]: TWO });
  const report = await run(storage, [merge({ entries: 'x.csv' }), remove]);
  expect(report.files.at(-1)).toMatchObject({ status: 'skipped', reason: expect.stringMatching(/1 of the 2 files/) });
  await run(storage, [merge({ entries: 'x.csv' }), unpack({ entries: 'sub/*' }), remove]);
  expect(await names(storage, 'landing/')).toEqual([]);
});

test.each([[{ crc: 1 }], [{ flags: 1 }], [{ mode: 0o120777 }]])(
  'an entry with %j fails alone, and keeps its archive',
  async (lie) => {
    const storage = await newFolder({
      [ARCHIVE]: zipOf([
        { name: 'bad', content: 'b', ...lie },
        { name: 'good', content: 'g' },
      ]),
    });
    const report = await run(storage, [{ ...unpack(), continueOnError: true }, DELETE]);
    expect(fileRows(report)).toEqual([`${ARCHIVE} skipped`, `${ARCHIVE}/bad failed`, `${ARCHIVE}/good copied`]);
    expect(await names(storage, '')).toEqual([ARCHIVE, 'raw/good']);
  },
);

test('an archive that is replaced after it was unpacked is spared', async () => {
  const storage = await newFolder({ [ARCHIVE]: TWO, 'late/a.zip': zipOf({ 'z.csv': 'z' }) });
  await run(storage, [unpack(), { copy: { from: 'late/a.zip', to: ARCHIVE } }, DELETE]);
  expect(await names(storage, 'landing/')).toEqual([ARCHIVE]);
});

test('a retry keeps the entries of an archive that the first try removed', async () => {
  const storage = await newFolder({ [ARCHIVE]: TWO });
  const steps = [unpack(), DELETE, { fail: { message: 'late' } }];
  const report = await run(storage, [{ forEach: { items: 'one', steps }, retry: 1, retryInterval: '0s' }]);
  expect(fileRows(report)).toEqual([`${ARCHIVE} deleted`, ...rows('copied')]);
});

test.each([
  ['try', { ...unpack(), retry: 1, retryInterval: '0s' }],
  [
    'pass',
    {
      until: {
        condition: "@equals(activity('unpack').output.filesRead, 2)",
        steps: [{ name: 'unpack', ...unpack(), continueOnError: true }],
      },
    },
  ],
])('a later %s that finds the archive whole leaves no failed entry', async (_, step) => {
  const storage = await newFolder({ [ARCHIVE]: TWO.subarray(0, 40) });
  let mended = false;
  function listener({ type }: { type: string }) {
    if (mended || type !== 'filesFound') return;
    mended = true;
    writeFileSync(join(storage.connection, ARCHIVE), TWO);
  }
  expect(fileRows(await run(storage, [step], { listener }))).toEqual(rows('copied'));
});

test('a partial list names the archive, not its files', async () => {
  const storage = await newFolder({ [ARCHIVE]: zipOf([{ name: 'x', content: 'x', crc: 1 }]), 'landing/b.zip': TWO });
  const report = await run(storage, [unpack({ path: 'landing/', files: ['a.zip', 'b.zip'] })]);
  expect(JSON.stringify(report.failedItems)).not.toContain('a.zip/x');
});

test.each([
  '../x',
  'a/../../x',
  '..\\x',
  '/x',
  '\\\\host\\x',
  'C:x',
  'a//x',
  'a\0',
  '.freshmart-record-1',
  'ok',
  './ok',
])('the name %j refuses the whole archive', async (name) => {
  const storage = await newFolder({
    [ARCHIVE]: zipOf([
      { name: 'ok', content: '1' },
      { name, content: '2' },
    ]),
  });
  expect((await run(storage, [unpack()])).error).toMatch(/The archive is refused: the name/);
  expect(await names(storage, '')).toEqual([ARCHIVE]);
});

test('an entry cannot replace its own archive', async () => {
  const storage = await newFolder({ [ARCHIVE]: zipOf({ 'a.zip': 'x', 'dir\\b': 'b' }) });
  expect((await run(storage, [unpack({}, 'landing/')])).error).toMatch(/source itself/);
  expect(await names(storage, '')).toEqual([ARCHIVE, 'landing/dir/b']);
});

test('one entry goes to a file, and two do not', async () => {
  const storage = await newFolder({ [ARCHIVE]: TWO });
  expect((await run(storage, [unpack({}, 'raw/one.csv')])).error).toMatch(/Choose one with "entries"/);
  await run(storage, [unpack({ entries: '*.csv' }, 'raw/one.csv')]);
  expect(await storage.dump('raw/')).toEqual({ 'raw/one.csv': 'n\n1\n' });
});

test('the name is enough for a conversion, a check and a lookup', async () => {
  const storage = await newFolder({ [ARCHIVE]: TWO });
  await run(storage, [
    { copy: { from: ARCHIVE, to: { path: 'raw/', format: 'parquet' } } },
    { copy: { from: ARCHIVE, to: 'checked/', expect: { minRows: 1 } } },
  ]);
  expect(await names(storage, 'checked/')).toEqual(['checked/sub/y.csv', 'checked/x.csv']);
  await storage.seed({ 'landing/p.zip': zipOf({ 'x.parquet': await storage.bytes('raw/x.parquet') }) });
  const report = await run(storage, [
    { name: 'rows', lookup: { from: 'landing/' } },
    { fail: { message: "got @{activity('rows').output.count}" } },
  ]);
  expect(report.error).toMatch(/got 3/);
});

test('a broken archive stops a merge and a check, by its own cause', async () => {
  const storage = await newFolder({ [ARCHIVE]: 'n\n1\n' });
  for (const step of [merge({ format: 'csv' }), { copy: { from: ARCHIVE, to: 'raw/', expect: { minRows: 1 } } }])
    expect((await run(storage, [step])).error).toMatch(/not a zip archive/);
  expect(await names(storage, '')).toEqual([ARCHIVE]);
});

test('settings that cannot be honoured are refused', async () => {
  const storage = await newFolder({ [ARCHIVE]: TWO });
  const zipped = { copy: { from: 'landing/', to: { path: 'raw/', compression: 'zip' } } };
  await expect(run(storage, [zipped])).rejects.toThrow(/read, but not written/);
  await expect(run(storage, [{ copy: { ...unpack().copy, deleteSource: true } }])).rejects.toThrow(/cannot go with/);
  const from = { path: ARCHIVE, entries: 'x.csv' };
  expect((await run(storage, [{ copy: { from, to: 'raw/' } }])).error).toMatch(/Set "compression: zip"/);
  expect((await run(storage, [{ delete: { from } }])).error).toMatch(/only for the "from" of a copy/);
  expect(await names(storage, '')).toEqual([ARCHIVE]);
});
