import { pool } from '../core/pool.js';
import type { FileEntry } from '../stores/store.js';
import { withPathInErrors } from './select/find.js';
import { checkFileName, type FileLocation, isInTimeWindow } from './select/location.js';
import { missingFile, namedFiles, nothingSelected, selectFiles } from './select/select.js';

/** What has not arrived yet, each in words. It always asks the store afresh. */
export async function stillAwaited(
  from: FileLocation,
  minimumSize: number,
  width: number,
  signal: AbortSignal,
): Promise<string[]> {
  const counts = (file: FileEntry | undefined): boolean =>
    file !== undefined && file.size >= minimumSize && isInTimeWindow(from, file);
  const named = namedFiles(from);
  if (!named) {
    for await (const page of selectFiles(from, signal)) if (page.some(({ entry }) => counts(entry))) return [];
    return [`a file in ${from.path}${from.wildcard ? ` that matches "${from.wildcard.text}"` : ''}`];
  }
  if (named.length === 0) throw nothingSelected(from);

  const awaited: string[] = [];
  await pool([named], width, ({ path }) =>
    withPathInErrors(path, async () => {
      checkFileName(from.store, path);
      const file = await from.store.stat(path, signal);
      if (counts(file)) return;
      const missing = file || from.files ? undefined : await missingFile(from, path, signal);
      // No wait turns a folder into a file.
      if (missing?.kind === 'refused') throw missing;
      awaited.push(
        !file
          ? path
          : `${path} (${file.size < minimumSize ? `only ${file.size} bytes` : 'outside the modified-time window'})`,
      );
    }),
  );
  return awaited.sort();
}
