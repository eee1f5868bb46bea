import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { openZip, ZIP_LIMITS } from '../../src/core/zip.js';
import { signal } from '../support/stores.js';
import { zipOf } from './zip-archive.js';

async function unzip(bytes: Buffer, limits = ZIP_LIMITS) {
  let requests = 0;
  async function* read(start: number, end: number) {
    requests++;
    yield bytes.subarray(start, end);
  }
  const zip = await openZip({ size: bytes.length, read }, signal, limits);
  const contents = await Promise.all(zip.entries.map((entry) => buffer(zip.read(entry))));
  return { names: zip.entries.map(({ name }) => name), contents, requests };
}

test.each([false, true])('reads small, empty, large and stored files (Zip64: %s)', async (zip64) => {
  const large = randomBytes(2_500_000);
  const files = [
    { name: 'é.csv', content: 'a' },
    { name: 'empty', content: '' },
    { name: 'large', content: large },
    { name: 'stored', content: large, method: 0 },
  ];
  const { names, contents } = await unzip(zipOf(files, zip64));
  expect(names).toEqual(files.map(({ name }) => name));
  expect(files.every(({ content }, i) => contents[i]?.equals(Buffer.from(content)))).toBe(true);
});

test('small files share requests', async () => {
  const files = Array.from({ length: 2000 }, (_, i) => ({ name: `${i}`, content: randomBytes(1000), method: 0 }));
  expect((await unzip(zipOf(files))).requests).toBe(3);
});

test.each([
  [{ crc: 1 }, /checksum/],
  [{ size: 3 }, /damaged/],
  [{ size: 300 }, /stated size/],
  [{ size: 2 ** 30 }, /claim more bytes/],
  [{ flags: 1 }, /encrypted/],
  [{ method: 12 }, /bzip2/],
])('refuses an entry with %j', async (lie, message) => {
  await expect(unzip(zipOf([{ name: 'a', content: 'x'.repeat(99), ...lie }]))).rejects.toThrow(message);
});

test('refuses what is past a limit, cut short or empty', async () => {
  const zip = zipOf({ a: 'aa', b: 'bb' });
  await expect(unzip(zip, { entries: 1, bytes: 9 })).rejects.toThrow(/2 entries, and the limit is 1/);
  await expect(unzip(zip, { entries: 9, bytes: 3 })).rejects.toThrow(/unpacks to more/);
  for (const length of [0, 50]) await expect(unzip(zip.subarray(0, length))).rejects.toThrow(/not a zip archive/);
});
