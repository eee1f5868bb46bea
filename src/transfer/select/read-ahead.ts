import type { FileEntry, Store } from '../../stores/store.js';

const LARGEST_HELD = 4 * 2 ** 20;
const BYTES_AHEAD = 16 * 2 ** 20;
const FILES_AHEAD = 200;

export interface Readable {
  readonly file: FileEntry;
  stored(): AsyncIterable<Uint8Array>;
}

/**
 * The files in order, with the small remote ones fetched ahead and held. Read one by one, each would cost a round
 * trip for its header and another for its rows.
 */
export function* readAhead(store: Store, files: readonly FileEntry[], signal: AbortSignal): Generator<Readable> {
  const coming: Readable[] = [];
  let bytes = 0;
  const weight = ({ size }: FileEntry): number => (size <= LARGEST_HELD ? size : 0);
  for (const file of files) {
    coming.push({
      file,
      stored: store.remote && file.size <= LARGEST_HELD ? held(store, file, signal) : () => store.read(file, signal),
    });
    bytes += weight(file);
    while (coming.length >= FILES_AHEAD || bytes > BYTES_AHEAD) {
      const next = coming.shift() as Readable;
      bytes -= weight(next.file);
      yield next;
    }
  }
  yield* coming;
}

function held(store: Store, file: FileEntry, signal: AbortSignal): Readable['stored'] {
  const fetching = (async (): Promise<Uint8Array[]> => {
    const chunks: Uint8Array[] = [];
    for await (const chunk of store.read(file, signal)) chunks.push(chunk);
    return chunks;
  })();
  // Its failure is thrown in its turn, or is of no interest once the consumer has left.
  fetching.catch(() => {});
  return async function* () {
    yield* await fetching;
  };
}
