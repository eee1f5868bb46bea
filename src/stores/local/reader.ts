import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { nextTurn, turnIsOverdue } from '../../core/turn.js';
import { fileChanged } from '../errors.js';
import type { FileEntry } from '../store.js';
import { diskFailure, versionOf } from './disk.js';

const CHUNK_SIZE = 2 ** 19;

export async function* readFile(location: string, file: FileEntry, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  let position = 0;
  do {
    if (position > 0 && turnIsOverdue()) await nextTurn();
    signal.throwIfAborted();
    const chunk = readChunk(location, file, position);
    position += chunk.length;
    yield chunk;
  } while (position < file.size);
}

/** Holds no descriptor between chunks, so any number of readers can wait or be abandoned. */
function readChunk(location: string, file: FileEntry, position: number): Buffer {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(location, 'r');
    const chunk = Buffer.allocUnsafe(Math.min(CHUNK_SIZE, file.size - position));
    const length = readSync(descriptor, chunk, 0, chunk.length, position);
    if (versionOf(fstatSync(descriptor)) !== file.version || (length === 0 && file.size > 0)) throw fileChanged();
    return chunk.subarray(0, length);
  } catch (error) {
    throw diskFailure(error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
