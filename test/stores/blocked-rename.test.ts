import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { newFolder } from '../support/storage.js';
import { entryOf, writeOptions } from '../support/stores.js';

const renameSync = jest.fn(fs.renameSync);
jest.unstable_mockModule('node:fs', () => ({ ...fs, renameSync }));
const { LocalStore } = await import('../../src/stores/local/store.js');

const realPlatform = process.platform;
const runOn = (value) => Object.defineProperty(process, 'platform', { value });

afterEach(() => {
  jest.useRealTimers();
  runOn(realPlatform);
});

describe.each([false, true])('a blocked rename, with durable %s,', (durable) => {
  let folder: string;
  let store: InstanceType<typeof LocalStore>;
  let tries: number;

  beforeEach(async () => {
    const { connection } = await newFolder({ 'box/a.csv': 'old' });
    [folder, store, tries] = [join(connection, 'box'), new LocalStore(connection), 0];
    runOn('win32');
  });

  function block(code, times, meanwhile = () => {}) {
    renameSync.mockImplementation((from, to) => {
      if (!String(to).endsWith('a.csv') || ++tries > times) return fs.renameSync(from, to);
      meanwhile();
      throw Object.assign(new Error(code), { code, syscall: 'rename' });
    });
  }

  async function write(more = {}) {
    const replaces = (await entryOf(store, 'box/a.csv')).version;
    return store.write('box/a.csv', [Buffer.from('new')], writeOptions({ replaces, durable, ...more }));
  }

  function expectOnly(text) {
    expect(fs.readdirSync(folder)).toEqual(['a.csv']);
    expect(fs.readFileSync(join(folder, 'a.csv'), 'utf8')).toBe(text);
  }

  test.each(['EPERM', 'EACCES', 'EBUSY'])('is tried again after %s', async (code) => {
    block(code, 2);
    expect(await write()).toBe((await entryOf(store, 'box/a.csv')).version);
    expectOnly('new');
  });

  test.each([
    ['linux', 'EPERM'],
    ['win32', 'ENOSPC'],
  ])('is not tried again on %s after %s', async (platform, code) => {
    runOn(platform);
    block(code, 1);
    await expect(write()).rejects.toThrow(code);
    expectOnly('old');
  });

  test('is given up in the end', async () => {
    jest.useFakeTimers();
    block('EBUSY', Number.POSITIVE_INFINITY);
    const failing = expect(write()).rejects.toThrow('Another program is using the file (EBUSY).');
    await jest.runAllTimersAsync();
    await failing;
    expect(tries).toBe(16);
    expectOnly('old');
  });

  test('does not replace what was written in the meantime', async () => {
    block('EPERM', 1, () => fs.writeFileSync(join(folder, 'a.csv'), 'theirs'));
    await expect(write()).rejects.toMatchObject({ kind: 'conflict' });
    expectOnly('theirs');
  });

  test('stops when the run is cancelled', async () => {
    const [controller, reason] = [new AbortController(), new Error('Stopped.')];
    block('EPERM', 1, () => queueMicrotask(() => controller.abort(reason)));
    await expect(write({ signal: controller.signal })).rejects.toBe(reason);
    expectOnly('old');
  });
});
