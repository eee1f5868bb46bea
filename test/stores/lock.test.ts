import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { LocalStore } from '../../src/stores/local/store.js';
import { lockName } from '../../src/stores/local/temporary.js';
import { newFolder } from '../support/storage.js';
import { listAll, writeOptions } from '../support/stores.js';

const children: ChildProcess[] = [];
let root: string;
let store: LocalStore;

beforeEach(async () => {
  root = (await newFolder()).connection;
  mkdirSync(join(root, 'box'), { recursive: true });
  store = new LocalStore(root);
});

afterEach(() => {
  jest.useRealTimers();
  for (const child of children.splice(0)) child.kill('SIGKILL');
});

const names = () => readdirSync(join(root, 'box'));
const text = () => readFileSync(join(root, 'box/a.csv'), 'utf8');
const lock = () => join(root, 'box', lockName('a.csv'));
const write = (more = {}, path = 'box/a.csv') =>
  store.write(path, [Buffer.from('mine\n')], writeOptions({ durable: true, ...more }));

async function startWriter(...args: string[]) {
  const child = fork(join(import.meta.dirname, 'competing-writer.ts'), [root, ...args], {
    execArgv: ['--import', 'tsx'],
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  children.push(child);
  const exited = once(child, 'exit').then(([code]) => code);
  await once(child, 'message');
  return { child, exited };
}

async function startHaltedWriter() {
  const writer = await startWriter('slow', '1', join(root, 'gate'));
  writer.child.send('go');
  await once(writer.child.stdout, 'data');
  return writer;
}

async function writeAfterWaiting() {
  jest.useFakeTimers();
  const writing = write();
  await jest.runAllTimersAsync();
  jest.useRealTimers();
  await writing;
}

test("competing processes never replace each other's lines", async () => {
  const writers = await Promise.all(['a', 'b', 'c'].map((name) => startWriter(name, '30')));
  for (const { child } of writers) child.send('go');
  expect(await Promise.all(writers.map(({ exited }) => exited))).toEqual([0, 0, 0]);
  const expected = ['a', 'b', 'c'].flatMap((name) => Array.from({ length: 30 }, (_, line) => name + line));
  expect(text().trim().split('\n').sort()).toEqual(expected.sort());
  expect(names()).toEqual(['a.csv']);
});

test('a write waits for the holder, and then conflicts with its file', async () => {
  await startHaltedWriter();
  const failing = expect(write()).rejects.toMatchObject({ kind: 'conflict' });
  await write({}, 'box/b.csv');
  writeFileSync(join(root, 'gate'), '');
  await failing;
  expect(text()).toBe('slow0\n');
});

test('the lock of a killed process is not listed, and is broken without a wait', async () => {
  const { child, exited } = await startHaltedWriter();
  child.kill('SIGKILL');
  await exited;
  expect(names()).toEqual([lockName('a.csv')]);
  for (const recursive of [true, false]) {
    expect(await listAll(store, 'box/', { recursive })).toMatchObject({ paths: [], folders: [] });
  }
  // The clock stands still, so the lock cannot go stale.
  jest.useFakeTimers({ doNotFake: ['setTimeout', 'clearTimeout'] });
  await write();
  expect([names(), text()]).toEqual([['a.csv'], 'mine\n']);
});

test('a halted process that loses its lock cannot replace the file when it goes on', async () => {
  const { exited } = await startHaltedWriter();
  await writeAfterWaiting();
  writeFileSync(join(root, 'gate'), '');
  expect(await exited).toBe(0);
  expect([names(), text()]).toEqual([['a.csv'], 'mine\nslow0\n']);
});

test.each([[[]], [['.freshmart-00000000-1-0.tmp']]])(
  'a lock of unknown owner that holds %j goes stale',
  async (files) => {
    mkdirSync(lock());
    for (const file of files) writeFileSync(join(lock(), file), 'theirs');
    await writeAfterWaiting();
    expect([names(), text()]).toEqual([['a.csv'], 'mine\n']);
  },
);

test('a wait for the lock can be cancelled, and leaves the lock alone', async () => {
  mkdirSync(lock());
  const [controller, reason] = [new AbortController(), new Error('Stopped.')];
  setImmediate(() => controller.abort(reason));
  await expect(write({ signal: controller.signal })).rejects.toBe(reason);
  expect(names()).toEqual([lockName('a.csv')]);
});

test('a write that is not durable ignores the lock', async () => {
  mkdirSync(lock());
  await write({ durable: false });
  expect(names().sort()).toEqual([lockName('a.csv'), 'a.csv']);
});

test('an old lock is removed by a write to another file, and its name is reserved', async () => {
  mkdirSync(lock());
  utimesSync(lock(), 0, 0);
  await write({}, 'box/b.csv');
  expect(names()).toEqual(['b.csv']);
  expect(store.nameProblem(`box/${lockName('a.csv')}`)).toMatch(/reserved/);
});
