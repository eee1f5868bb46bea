import { pipeline, Readable, type Transform } from 'node:stream';
import { badData, type Format } from './table.js';

const FORMATS = {
  csv: { contentType: 'text/csv', load: async () => (await import('./csv/index.js')).csv },
  json: { contentType: 'application/json', load: async () => (await import('./json/index.js')).json },
  jsonl: { contentType: 'application/x-ndjson', load: async () => (await import('./json/index.js')).jsonLines },
  parquet: {
    contentType: 'application/vnd.apache.parquet',
    load: async () => (await import('./parquet/index.js')).parquet,
  },
} satisfies Record<string, { contentType: string; load(): Promise<Format> }>;

export type FormatName = keyof typeof FORMATS;
export const FORMAT_NAMES = Object.keys(FORMATS) as FormatName[];

const OTHER_EXTENSIONS: Record<string, FormatName> = { tsv: 'csv', ndjson: 'jsonl' };
const ZLIB_CHUNK = 256 * 1024;

export const GZIP_EXTENSION = /\.(gz|gzip)$/i;

export function loadFormat(name: FormatName): Promise<Format> {
  return FORMATS[name].load();
}

export function contentTypeOf(name: FormatName): string {
  return FORMATS[name].contentType;
}

/** In lower case, and from before a final `.gz`. */
export function extensionOf(path: string): string {
  return /\.(\w+)$/.exec(path.replace(GZIP_EXTENSION, ''))?.[1]?.toLowerCase() ?? '';
}

export function formatOfName(path: string): FormatName | undefined {
  const extension = extensionOf(path);
  return FORMAT_NAMES.find((name) => name === extension || name === OTHER_EXTENSIONS[extension]);
}

export async function* gunzipped(content: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    yield* through(content, (await import('node:zlib')).createGunzip({ chunkSize: ZLIB_CHUNK }));
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).code).startsWith('Z_')) throw error;
    throw badData(
      undefined,
      `The file is not whole gzip data (${(error as Error).message}). If it is not compressed, set "compression: none".`,
    );
  }
}

export async function* gzipped(content: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  yield* through(content, (await import('node:zlib')).createGzip({ chunkSize: ZLIB_CHUNK }));
}

/** A failure reaches whoever reads the result. */
function through(content: AsyncIterable<Uint8Array>, transform: Transform): AsyncIterable<Uint8Array> {
  return pipeline(Readable.from(content, { objectMode: false }), transform, () => {});
}
