import { markOf, type SinkRecord } from '../../state/sink-record.js';
import type { FileEntry } from '../../stores/store.js';

/**
 * Whether every source that the record names is among `sources`, which come from the folder with that mark. Where
 * sources are removed, then or now, a new version of a name is another file and no correction.
 */
export function coversRecord(
  record: SinkRecord | undefined,
  folder: string,
  sources: readonly Pick<FileEntry, 'path' | 'version'>[],
  removed: boolean,
): boolean {
  const length = record?.sources?.[0]?.name.length;
  if (!record?.sources || !record.folder || !folder.startsWith(record.folder)) return false;
  const names = new Set(removed || record.removed ? [] : sources.map(({ path }) => markOf(path).slice(0, length)));
  const versions = new Set(sources.map(({ path, version }) => markOf(path, version).slice(0, length)));
  return record.sources.every(({ name, version }) => names.has(name) || versions.has(version));
}
