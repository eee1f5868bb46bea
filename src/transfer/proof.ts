import { fingerprint, md5OfStream } from '../core/hash.js';
import { findKey } from '../core/value.js';
import type { FileEntry, Labels, Store } from '../stores/store.js';

export interface StoredFile {
  readonly store: Store;
  readonly file: FileEntry;
}

const CONTENT_LABELS = [
  'contentType',
  'contentEncoding',
  'contentLanguage',
  'contentDisposition',
  'cacheControl',
] as const;

/** What to record on the sink of a source that has no hash to compare later. */
export function originOf({ store, file }: StoredFile): string | undefined {
  return file.md5 || store.hash ? undefined : fingerprint([store.address(file.path), file.version, file.size]);
}

/** True only with proof. Equal sizes and times prove nothing. */
export async function holdsSameFile(source: StoredFile, sink: StoredFile, signal: AbortSignal): Promise<boolean> {
  if (source.file.size !== sink.file.size || sink.file.problem || sink.file.isLink) return false;
  if (!keepsLabels(source.file.labels, sink.file.labels)) return false;
  const origin = originOf(source);
  if (source.file.size === 0 || (origin !== undefined && origin === sink.file.origin)) return true;

  const sinkHash = await hashOf(sink, signal);
  if (sinkHash === undefined) return false;
  // A download would have to read the source anyway, and reading it to compare leaves the sink alone.
  if (origin !== undefined && sink.store.hash)
    return sinkHash === (await md5OfStream(source.store.read(source.file, signal)));
  return sinkHash === (await hashOf(source, signal));
}

export function hashOf({ store, file }: StoredFile, signal: AbortSignal): Promise<string> | string | undefined {
  return file.md5 ?? store.hash?.(file, signal);
}

function keepsLabels(source: Labels | undefined, sink: Labels | undefined): boolean {
  if (!source || !sink) return true;
  // A sink may have labels of its own, but not one that changes what its bytes mean.
  if (sink.contentEncoding && !source.contentEncoding) return false;
  if (CONTENT_LABELS.some((label) => source[label] !== undefined && source[label] !== sink[label])) return false;
  const kept = sink.metadata ?? {};
  return Object.entries(source.metadata ?? {}).every(([name, value]) => kept[findKey(kept, name) ?? name] === value);
}
