import {
  allRows,
  BLOB_TO_BLOB,
  copyEach,
  copyFolder,
  DOWNLOAD,
  hashesOf,
  LARGE_FILES,
  MiB,
  md5,
  newRoute,
  ROUTES,
  rows,
  simulator,
  smallFiles,
  UPLOAD,
  useSimulator,
} from './route.js';

useSimulator();

const BAD_NETWORK = {
  busy: 0.05,
  reset: 0.05,
  lostReply: 0.05,
  truncate: 0.05,
  emptyPages: true,
  pageSize: 300,
  seed: 7,
};

describe.each(ROUTES)('$route on a bad network', (route) => {
  test('a copy is whole, a second run writes nothing, and a move then only deletes', async () => {
    const files = { ...smallFiles(1000), ...LARGE_FILES };
    const { source, sink, run } = await newRoute(route, files);
    await simulator.config(BAD_NETWORK);
    // Under this policy, a write that is not recognised as the run's own fails its file.
    const copy = await run(copyFolder('ifExists: fail'));
    expect([copy.code, rows(copy)]).toEqual([0, allRows(files, 'copied')]);
    expect(await sink.hashes()).toEqual(hashesOf(files));
    expect((await simulator.stats()).faults > 100).toBe(route.route !== 'folder to folder');

    const versions = await sink.versions();
    await simulator.config();
    const again = await run(copyFolder());
    expect([again.code, rows(again)]).toEqual([0, allRows(files, 'unchanged')]);
    expect(Object.keys((await simulator.stats()).operations).filter((name) => /^(Put|GetBlob)/.test(name))).toEqual([]);

    const move = await run(copyFolder('deleteSource: true'));
    expect([move.code, rows(move)]).toEqual([0, allRows(files, 'moved')]);
    expect([await source.hashes(), await sink.versions()]).toEqual([{}, versions]);
  });

  test.each([
    { shape: 'a folder', count: 1000, pipeline: () => copyFolder('deleteSource: true, ifExists: update') },
    {
      shape: 'single files in a loop',
      count: 100,
      pipeline: (files) => copyEach(files, 'deleteSource: true, ifExists: update'),
    },
  ])('a move of $shape replaces old sinks and loses nothing', async ({ count, pipeline }) => {
    const files = { ...smallFiles(count), ...LARGE_FILES };
    const { source, sink, run } = await newRoute(route, files);
    await sink.seed({ 'region0/large.csv': 5, 'region1/store1.csv': 5 });
    await simulator.config(BAD_NETWORK);
    const move = await run(pipeline(files));
    expect([move.code, rows(move)]).toEqual([0, allRows(files, 'moved')]);
    expect([await source.hashes(), await sink.hashes()]).toEqual([{}, hashesOf(files)]);
  });
});

test.each([DOWNLOAD, BLOB_TO_BLOB])(
  '$route: a source that changes between ranges arrives as its new version',
  async (route) => {
    const { sink, run } = await newRoute(route, { 'large.csv': 9 * MiB });
    await simulator.config({ changeAtRange: 2, sourceFirewall: true });
    expect((await run(copyFolder())).code).toBe(0);
    expect(await sink.hashes()).toEqual({ 'large.csv': md5(Buffer.alloc(9 * MiB, 'changed\n')) });
  },
);

test('a refused server-side copy is streamed', async () => {
  const files = { ...smallFiles(50), ...LARGE_FILES };
  const { sink, run } = await newRoute(BLOB_TO_BLOB, files);
  await simulator.config({ ...BAD_NETWORK, sourceFirewall: true });
  const copy = await run(copyFolder());
  expect([copy.code, rows(copy)]).toEqual([0, allRows(files, 'copied')]);
  expect(await sink.hashes()).toEqual(hashesOf(files));
  expect(rows(await run(copyFolder()))).toEqual(allRows(files, 'unchanged'));
});

test('a failed server-side move leaves the old sink and the source', async () => {
  const [files, old] = [
    { 'small.csv': 100, 'large.csv': 9 * MiB },
    { 'small.csv': 5, 'large.csv': 5 },
  ];
  const { source, sink, run } = await newRoute(BLOB_TO_BLOB, files);
  await sink.seed(old);
  await simulator.config({ corruptCopies: true });
  const move = await run(copyFolder('deleteSource: true'));
  expect([move.code, rows(move)]).toEqual([1, allRows(files, 'failed')]);
  expect([await source.hashes(), await sink.hashes()]).toEqual([hashesOf(files), hashesOf(old)]);
});

test('a throttled run ends green', async () => {
  const files = smallFiles(1000);
  const { sink, run } = await newRoute(UPLOAD, files);
  await simulator.config({ maxRps: 400 });
  expect((await run(copyFolder())).code).toBe(0);
  expect(await sink.hashes()).toEqual(hashesOf(files));
  expect((await simulator.stats()).faults).toBeGreaterThan(0);
});
