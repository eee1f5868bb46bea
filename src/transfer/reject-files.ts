import { PipelineError } from '../core/error.js';
import { md5OfStream } from '../core/hash.js';
import { GZIP_EXTENSION } from '../rows/formats.js';
import { REJECTS_HEADER, type Rejects } from '../rows/rejects.js';
import { untilSettled } from './copy-file.js';
import { naming } from './find.js';
import { checkFileName, type FileLocation, isFolder } from './location.js';
import { hashOf } from './proof.js';

/** In a folder, each sink has a rejects file of its own name. */
export function rejectsPathOf(location: FileLocation, sinkName: string): string {
  if (!isFolder(location)) return location.path;
  const name = sinkName.replace(GZIP_EXTENSION, '');
  return location.path + (/\.csv$/i.test(name) ? name : `${name}.csv`);
}

/** With no bad rows it makes no file, but empties one that an earlier run left. */
export function writeRejects(
  { store, writtenFolder }: FileLocation,
  path: string,
  parts: readonly Rejects[],
  signal: AbortSignal,
): Promise<void> {
  function* content(): Generator<Uint8Array> {
    yield REJECTS_HEADER;
    for (const part of parts) yield* part.chunks();
  }
  const write = async (): Promise<void> => {
    checkFileName(store, path);
    const existing = await store.stat(path, signal);
    if (!existing && parts.every(({ size }) => size === 0)) return;
    if (existing && (await hashOf({ store, file: existing }, signal)) === (await md5OfStream(content()))) return;
    if (existing && existing.size > 0 && !(await startsAsRejects(store.read(existing, signal)))) {
      throw new PipelineError(
        'refused',
        'This file is not a rejects file, so it is not replaced. Give "rejects" a path of its own.',
      );
    }
    await store.write(path, content(), {
      replaces: existing?.version,
      within: writtenFolder,
      labels: { contentType: 'text/csv' },
      signal,
    });
  };
  return naming(path, () => untilSettled(write));
}

async function startsAsRejects(content: AsyncIterable<Uint8Array>): Promise<boolean> {
  for await (const chunk of content)
    return /^\W*file\W+line\W+reason\W+row/.test(Buffer.from(chunk.subarray(0, 64)).toString());
  return true;
}
