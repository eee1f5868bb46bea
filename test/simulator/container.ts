import { type Parts, sizeOf } from './parts.js';
import { type Fields, Refusal } from './protocol.js';

export interface Contents {
  readonly parts: Parts;
  readonly hash?: string | undefined;
  /** The hash was stated by a writer, and may not be that of the bytes. */
  readonly hashUnchecked?: boolean | undefined;
  readonly madeByDfs?: boolean | undefined;
  readonly properties?: Fields | undefined;
  readonly metadata?: Fields | undefined;
  readonly blocks?: ReadonlyMap<string, Parts> | undefined;
}

export interface Blob extends Contents {
  readonly size: number;
  readonly properties: Fields;
  readonly metadata: Fields;
  readonly etag: string;
  readonly modified: string;
}

let versions = 0;

export class Container {
  readonly blobs = new Map<string, Blob>();
  /** Uncommitted blocks, by blob name and then by id. */
  readonly staged = new Map<string, Map<string, Parts>>();
  #sorted: string[] | undefined;

  get sortedNames(): readonly string[] {
    this.#sorted ??= [...this.blobs.keys()].sort();
    return this.#sorted;
  }

  put(name: string, contents: Contents, modified = new Date()): Blob {
    const { parts, hash, hashUnchecked, madeByDfs, blocks, properties = {}, metadata = {} } = contents;
    const etag = `0x8D${(++versions).toString(16).toUpperCase().padStart(12, '0')}`;
    const blob = {
      parts,
      hash,
      hashUnchecked,
      madeByDfs,
      blocks,
      properties,
      metadata,
      etag,
      size: sizeOf(parts),
      modified: modified.toUTCString(),
    };
    if (!this.blobs.has(name)) this.#sorted = undefined;
    this.blobs.set(name, blob);
    this.staged.delete(name);
    return blob;
  }

  delete(name: string): void {
    this.blobs.delete(name);
    this.#sorted = undefined;
  }
}

/** By `account/container`. */
export const containers = new Map<string, Container>();

export function containerAt(key: string): Container {
  const container = containers.get(key);
  if (!container) throw new Refusal(404, 'ContainerNotFound');
  return container;
}
