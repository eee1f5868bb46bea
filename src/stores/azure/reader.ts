import { createHash } from 'node:crypto';
import { isKind, PipelineError } from '../../core/error.js';
import type { FileEntry } from '../store.js';
import { BLOCK_SIZE } from './blocks.js';
import { wrongStoredMd5 } from './failure.js';
import { entryOf, metadataOf, quoted } from './properties.js';
import type { BlobService } from './service.js';

const RANGES_IN_FLIGHT = 6;

export async function statBlob(
  service: BlobService,
  path: string,
  signal: AbortSignal,
): Promise<FileEntry | undefined> {
  const found = await headBlob(service, path, signal);
  return found === 'directory' ? undefined : found;
}

export async function headBlob(
  service: BlobService,
  path: string,
  signal: AbortSignal,
): Promise<FileEntry | 'directory' | undefined> {
  try {
    const { message } = await service.send({ method: 'HEAD', path, signal });
    return entryOf(path, message.headers, metadataOf(message)) ?? 'directory';
  } catch (error) {
    if (isKind(error, 'notFound')) return undefined;
    throw error;
  }
}

/** Reads in ranges, each a whole request, so a cut one is simply repeated and none waits for a slow consumer. */
export async function* readBlob(
  service: BlobService,
  file: FileEntry,
  start: number,
  end: number,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  // An empty blob has no range, but its version must still be checked.
  if (file.size === 0) await readRange(service, file, 0, 0, signal);
  const hash = file.md5 && end - start === file.size ? createHash('md5') : undefined;
  const coming: Promise<Buffer>[] = [];
  for (let requested = start; requested < end || coming.length > 0; ) {
    // The first range goes alone, for the reader who only wants a header line.
    for (const most = requested === 0 ? 1 : RANGES_IN_FLIGHT; requested < end && coming.length < most; ) {
      const range = readRange(service, file, requested, end, signal);
      // Its failure is thrown in its turn, or is of no interest once the consumer has left.
      range.catch(() => {});
      coming.push(range);
      requested += BLOCK_SIZE;
    }
    const bytes = await (coming.shift() as Promise<Buffer>);
    hash?.update(bytes);
    // Checked before the last bytes are handed on, so that no consumer can finish on a bad file.
    if (hash && requested >= end && coming.length === 0 && hash.digest('base64') !== file.md5) throw wrongStoredMd5();
    yield bytes;
  }
}

async function readRange(
  service: BlobService,
  file: FileEntry,
  start: number,
  end: number,
  signal: AbortSignal,
): Promise<Buffer> {
  const length = Math.min(BLOCK_SIZE, end - start);
  const headers: Record<string, string> = { 'if-match': quoted(file.version) };
  if (length < file.size) headers['x-ms-range'] = `bytes=${start}-${start + length - 1}`;
  const { body } = await service.send({ method: 'GET', path: file.path, headers, signal });
  if (body.length !== length)
    throw new PipelineError('corrupt', `Azure sent ${body.length} bytes in place of ${length}.`);
  return body;
}
