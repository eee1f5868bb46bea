import { startSimulator } from '../simulator/index.js';
import { newFolder } from '../support/storage.js';
import { newWorkspace, type RunResult } from '../support/workspace.js';
import { copyEach, copyFolder, newRoute, simulator, smallFiles, UPLOAD, useSimulator } from './route.js';

useSimulator();

const FILES = smallFiles(1000);
const SHAPES = [
  { shape: 'a folder', pipeline: copyFolder() },
  { shape: 'a loop', pipeline: copyEach(FILES) },
];

function expectOneMessage({ code, report, stdout, stderr }: RunResult, message: string) {
  expect(code).toBe(1);
  expect(report?.files.filter(({ status }) => status !== 'notRun')).toEqual([
    expect.objectContaining({ status: 'failed', error: expect.stringContaining(message) }),
  ]);
  // Once as it happens, and once in the verdict.
  expect([1, 2]).toContain((stdout + stderr).split(message).length - 1);
}

test.each(SHAPES)('a wrong key fails $shape with one message', async ({ pipeline }) => {
  const { run } = await newRoute(UPLOAD, FILES);
  await simulator.config({ wrongKey: true });
  expectOneMessage(await run(pipeline), 'Azure turned down connection "sink"');
});

test.each(SHAPES)('an unreachable account fails $shape with one message', async ({ pipeline }) => {
  const stopped = await startSimulator();
  await stopped.stop();
  const source = await newFolder(Object.fromEntries(Object.keys(FILES).map((name) => [`landing/${name}`, 'a'])));
  const workspace = await newWorkspace({ 'pipeline.yml': pipeline });
  const sink = `sink=${stopped.connectionString('gone')}`;
  expectOneMessage(
    await workspace.run(['--storage', source.connection, '--connection', sink]),
    'Cannot reach 127.0.0.1',
  );
});
