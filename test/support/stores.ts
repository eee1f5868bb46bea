import { buffer } from 'node:stream/consumers';
import { Redactor } from '../../src/core/redactor.js';
import { Requests } from '../../src/core/requests.js';
import type { FileEntry, Store, StoreContext, WriteOptions } from '../../src/stores/store.js';

export const signal = new AbortController().signal;

export function storeContext(): StoreContext {
  return { connection: 'storage', requests: new Requests(16), redactor: new Redactor(), env: {} };
}

/** For a file that must not exist yet, unless `options` say otherwise. */
export function writeOptions(options: Partial<WriteOptions> = {}): WriteOptions {
  return { replaces: undefined, within: '', signal, ...options };
}

export async function entryOf(store: Store, path: string): Promise<FileEntry> {
  const entry = await store.stat(path, signal);
  if (!entry) throw new Error(`${path} is not in the store.`);
  return entry;
}

export async function readAll(store: Store, file: FileEntry, until = signal): Promise<Buffer> {
  return buffer(store.read(file, until));
}

/** Every page of a listing, sorted. */
export async function listAll(store: Store, folder: string, options: { recursive: boolean; prefix?: string }) {
  const files: FileEntry[] = [];
  const folders: string[] = [];
  for await (const page of store.list(folder, { ...options, signal })) {
    files.push(...page.files);
    folders.push(...page.folders);
  }
  files.sort((a, b) => (a.path < b.path ? -1 : 1));
  return { files, paths: files.map(({ path }) => path), folders: folders.sort() };
}

/** Bytes whose period, a prime, divides no block size, so that a block out of place shows. */
export function patterned(size: number): Buffer {
  return Buffer.alloc(size, Buffer.from(Array.from({ length: 251 }, (_, i) => i)));
}
