import { Conditions, type Config, type Stats } from './conditions.js';
import { Container, containers } from './container.js';
import { inPieces, md5 } from './parts.js';
import type { Fields } from './protocol.js';

export interface SeedBlob {
  readonly name: string;
  /** The content, or `size` bytes that repeat the line `NAME,1,299.00`. */
  readonly text?: string;
  readonly base64?: string;
  readonly size?: number;
  readonly properties?: Fields;
  readonly metadata?: Fields;
  readonly modified?: string | number;
  readonly noMd5?: boolean;
  /** Stored in place of the true hash, in base64. */
  readonly storedMd5?: string;
  /** Written through the Data Lake API, so it takes no blocks until it is replaced. */
  readonly madeByDfs?: boolean;
}

export interface DumpedBlob {
  readonly size: number;
  /** Of the bytes that it really holds, in base64. */
  readonly md5: string;
  readonly etag: string;
  readonly properties: Fields;
  readonly metadata: Fields;
  readonly text?: string | undefined;
}

export let conditions = new Conditions();

/** What a test can ask of the simulator. A container is named `account/container`. */
export const control = {
  /** Whatever is not given goes back to its default, and the statistics to zero. */
  config(changes: Partial<Config> = {}): void {
    conditions = new Conditions(changes);
  },

  stats: (): Stats => conditions.stats,

  /** Removes one container, or all. */
  clear(container?: string): void {
    if (container) containers.delete(container);
    else containers.clear();
  },

  /** Creates the container if need be. */
  seed(container: string, blobs: readonly SeedBlob[] = []): void {
    const target = containers.get(container) ?? new Container();
    containers.set(container, target);
    for (const {
      name,
      text = '',
      base64,
      size,
      properties,
      metadata,
      modified,
      noMd5,
      storedMd5,
      madeByDfs,
    } of blobs) {
      const given = base64 === undefined ? Buffer.from(text) : Buffer.from(base64, 'base64');
      const parts = inPieces(size === undefined ? given : Buffer.alloc(size, `${name},1,299.00\n`));
      const hash = noMd5 ? undefined : (storedMd5 ?? md5(parts));
      const hashUnchecked = storedMd5 !== undefined;
      target.put(
        name,
        { parts, hash, hashUnchecked, madeByDfs, properties, metadata },
        new Date(modified ?? Date.now()),
      );
    }
  },

  dump(container: string, options: { text?: boolean } = {}): Record<string, DumpedBlob> {
    const blobs = [...(containers.get(container)?.blobs ?? [])];
    return Object.fromEntries(
      blobs.map(([name, { parts, size, etag, properties, metadata }]) => {
        const text = options.text ? String(Buffer.concat(parts)) : undefined;
        return [name, { size, md5: md5(parts), etag, properties, metadata, text }];
      }),
    );
  },
};
