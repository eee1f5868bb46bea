import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  copyEach,
  copyFolder,
  DOWNLOAD,
  hashesOf,
  LARGE_FILES,
  MiB,
  newRoute,
  ROUTES,
  rows,
  simulator,
  smallFiles,
  useSimulator,
} from './route.js';

useSimulator();

const MOVE = copyFolder('deleteSource: true, ifMissing: skip');

function signalWhen(signal: NodeJS.Signals, due: () => Promise<boolean>) {
  return {
    async onSpawn(child: ChildProcess) {
      while (child.exitCode === null && !(await due())) await sleep(2);
      child.kill(signal);
    },
  };
}

describe.each(ROUTES)('$route', (route) => {
  test('a move that is killed again and again loses nothing, and the next run finishes it', async () => {
    const files = { ...smallFiles(400), ...LARGE_FILES };
    const expected = hashesOf(files);
    const { source, sink, run } = await newRoute(route, files);
    await simulator.config({ latencyMs: 3 });
    let random = 11 + ROUTES.indexOf(route);
    for (let kills = 0; kills < 3; kills++) {
      random = (random * 48271) % 2147483647;
      const due = (await sink.count()) + 1 + (random % 40);
      const killed = await run(
        `concurrency: 8\n${MOVE}`,
        signalWhen('SIGKILL', async () => (await sink.count()) >= due),
      );
      if (kills === 0) expect(killed.code).toBeNull();
      const left = await source.hashes();
      const arrived = Object.entries(await sink.hashes()).filter(([name]) => !name.endsWith('.tmp'));
      expect({ ...left, ...Object.fromEntries(arrived) }).toEqual(expected);
    }
    expect((await run(MOVE)).code).toBe(0);
    expect([await source.hashes(), await sink.hashes()]).toEqual([{}, expected]);
  });

  test.each([
    { kind: 'copies', pipeline: copyFolder(), keepsSource: true },
    { kind: 'moves', pipeline: MOVE, keepsSource: false },
  ])('two overlapping $kind both succeed, and leave no mixed or missing file', async ({ pipeline, keepsSource }) => {
    const files = { ...smallFiles(200), ...LARGE_FILES };
    const { source, sink, run } = await newRoute(route, files);
    await simulator.config({ latencyMs: 10 });
    const runs = await Promise.all([run(pipeline), run(pipeline)]);
    expect(runs.flatMap(({ report }) => report?.files.filter(({ error }) => error))).toEqual([]);
    expect(runs.map(({ code }) => code)).toEqual([0, 0]);
    expect([await source.hashes(), await sink.hashes()]).toEqual([keepsSource ? hashesOf(files) : {}, hashesOf(files)]);
  });
});

// Windows has no signals to send: it ends the process at once.
const testSignal = process.platform === 'win32' ? test.skip : test;

testSignal.each([
  { signal: 'SIGINT', shape: 'a folder', pipeline: () => copyFolder() },
  { signal: 'SIGTERM', shape: 'a loop', pipeline: copyEach },
] as const)('$signal stops $shape and accounts for every file', async ({ signal, pipeline }) => {
  const files = smallFiles(600);
  const { sink, run } = await newRoute(DOWNLOAD, files);
  await simulator.config({ silentAfter: 200 });
  const result = await run(
    pipeline(files),
    signalWhen(signal, async () => (await sink.count()) >= 20),
  );
  expect([result.code, result.report?.status]).toEqual([130, 'Cancelled']);
  expect(result.summary).toMatch(/cancelled/i);
  const arrived = await sink.hashes();
  expect(hashesOf(files)).toMatchObject(arrived);
  expect(rows(result)).toEqual(
    Object.keys(files)
      .map((name) => `${name} ${name in arrived ? 'copied' : 'notRun'}`)
      .sort(),
  );
});

testSignal('a download that is cancelled halfway keeps the old sink and removes its temporary file', async () => {
  const { sink, run } = await newRoute(DOWNLOAD, { 'large.csv': 9 * MiB });
  await sink.seed({ 'large.csv': 5 });
  await simulator.config({ silentAfter: 2 });
  const result = await run(
    copyFolder(),
    signalWhen('SIGTERM', async () => (await sink.count()) === 2),
  );
  expect([result.code, rows(result)]).toEqual([130, ['large.csv notRun']]);
  expect(await sink.hashes()).toEqual(hashesOf({ 'large.csv': 5 }));
});

testSignal('a cancelled run says so when it could not list every file', async () => {
  const { run } = await newRoute(DOWNLOAD, smallFiles(50));
  await simulator.config({ pageSize: 10, silentAfter: 1 });
  const result = await run(
    copyFolder(),
    signalWhen('SIGINT', async () => (await simulator.stats()).requests > 2),
  );
  expect([result.code, result.report?.files.length]).toEqual([130, 11]);
  expect(result.report?.files).toContainEqual(
    expect.objectContaining({ source: 'landing/', status: 'notRun', reason: expect.stringContaining('cut short') }),
  );
});
