import { closeSync, fchmodSync, fsyncSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { fileChanged } from '../errors.js';
import type { Content, WriteOptions } from '../store.js';
import { statOf, versionOf } from './disk.js';
import { temporaryName } from './temporary.js';

/** Fills a temporary file beside the target and renames it, which replaces a link rather than following it. */
export async function writeAtomically(target: string, content: Content, options: WriteOptions): Promise<void> {
  const folder = dirname(target);
  const temporary = folder + sep + temporaryName();
  let descriptor: number | undefined;
  const open = (): number => {
    descriptor = openSync(temporary, 'wx');
    // A file that was private stays private.
    const old = options.replaces === undefined ? undefined : statOf(target);
    if (old) fchmodSync(descriptor, old.mode & 0o777);
    return descriptor;
  };
  try {
    try {
      for await (const chunk of content) writeFileSync(descriptor ?? open(), chunk);
      descriptor ??= open();
      if (options.durable) fsyncSync(descriptor);
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
    options.signal.throwIfAborted();
    const current = statOf(target);
    if ((current?.isFile() ? versionOf(current) : undefined) !== options.replaces) throw fileChanged();
    renameSync(temporary, target);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
  if (options.durable) syncFolder(folder);
}

function syncFolder(folder: string): void {
  // Windows cannot open a folder, and journals the rename itself.
  if (process.platform === 'win32') return;
  const descriptor = openSync(folder, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
