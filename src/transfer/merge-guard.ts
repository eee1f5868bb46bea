import { PipelineError } from '../core/error.js';
import { fingerprint } from '../core/hash.js';
import type { FileEntry } from '../stores/store.js';
import type { FileLocation } from './location.js';

// A merge is often followed by a delete, after which its sink is the only copy of those rows.

/** Metadata is small. Archiving takes nearly all sources at once, so a sample of them shows it. */
const MOST_NAMES_KEPT = 32;
const MARK_LENGTH = 8;

/**
 * The origin that a merge records: `made`, then marks for its folder and for its sources. In a run that `deletes`, a
 * later file of the same name is another batch and no correction, so the marks are of these versions.
 */
export function mergeOrigin(made: string, from: FileLocation, sources: readonly FileEntry[], deletes: boolean): string {
  const marks = sources.map(deletes ? versionMark : nameMark);
  return [made, folderMark(from), ...marks.sort().slice(0, MOST_NAMES_KEPT)].join('.');
}

/** Throws if a merge of `size` bytes may lack rows that the file it would replace holds. */
export function checkMergeKeepsRows(
  from: FileLocation,
  sources: readonly FileEntry[],
  size: number,
  replaced: FileEntry,
): void {
  if (size < replaced.size) {
    throw refusal(
      `The merge has ${size} bytes and would replace a larger file of ${replaced.size}. Some of its sources may since have been archived.`,
    );
  }
  const [, folder, ...earlier] = replaced.origin?.split('.') ?? [];
  if (folder !== folderMark(from)) return;
  const present = new Set([...sources.map(nameMark), ...sources.map(versionMark)]);
  if (earlier.some((mark) => !present.has(mark))) {
    throw refusal(
      'The sink was merged from files that have since been removed or replaced, so their rows would be lost.',
    );
  }
}

function refusal(cause: string): PipelineError {
  return new PipelineError(
    'refused',
    `${cause} Merge into another file, or set "ifExists: overwrite" to replace it all the same.`,
  );
}

function folderMark({ store, path }: FileLocation): string {
  return markOf(store.address(path));
}

function nameMark({ path }: FileEntry): string {
  return markOf(path);
}

function versionMark({ path, version }: FileEntry): string {
  return markOf(path, version);
}

function markOf(...facts: readonly string[]): string {
  return fingerprint(facts).slice(0, MARK_LENGTH);
}
