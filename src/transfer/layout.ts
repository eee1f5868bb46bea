import { PipelineError } from '../core/error.js';
import { listed } from '../core/words.js';
import type { CsvSettings } from '../rows/csv/settings.js';
import {
  extensionOf,
  FORMAT_NAMES,
  type FormatName,
  formatOfName,
  GZIP_EXTENSION,
  gunzipped,
  loadFormat,
} from '../rows/formats.js';
import type { Source, Table } from '../rows/table.js';
import { baseNameOf } from '../stores/paths.js';
import type { FileEntry } from '../stores/store.js';
import { type FileLocation, isFolder } from './select/location.js';

export const BINARY_HAS_NO_ROWS = 'A file whose "format" is binary has no rows.';

const TEXT_EXTENSION = /^(txt|dat|psv|tab)$/;
const FOREIGN_EXTENSION = /^(xls[xmb]?|ods|xml|zip|avro|orc|pdf)$/;

/** How one file's rows are stored. */
export interface Layout {
  /** Unset when neither the location nor the name says. */
  readonly format: FormatName | 'binary' | undefined;
  /** The name's extension, if that is all that tells the format, and it is one that is not supported. */
  readonly foreign?: string | undefined;
  readonly gzip: boolean;
  readonly csv: CsvSettings;
}

export function layoutOf({ format, compression, csv }: FileLocation, path: string, file?: FileEntry): Layout {
  const labelled = GZIP_EXTENSION.test(path) || file?.labels?.contentEncoding?.toLowerCase() === 'gzip';
  return {
    format: format ?? formatOfName(path) ?? (csv && 'csv'),
    foreign: format || csv ? undefined : FOREIGN_EXTENSION.exec(extensionOf(path))?.[0],
    gzip: compression ? compression === 'gzip' : labelled,
    csv: extensionOf(path) === 'tsv' ? { delimiter: '\t', ...csv } : (csv ?? {}),
  };
}

/** A sink that says nothing of its format takes that of its source. */
export function sinkLayoutOf(to: FileLocation, path: string, source: Layout | undefined): Layout {
  const stated = layoutOf(to, path);
  const format = stated.format ?? (source ? source.format : 'csv');
  if (to.csv && format !== 'csv')
    throw new PipelineError(
      'refused',
      `The sink has "csv" settings, but is ${format}. Remove them, or set "format: csv".`,
    );
  return { ...stated, format };
}

/** One source file and its sink. */
export interface FilePair {
  readonly from: FileLocation;
  readonly to: FileLocation;
  readonly path: string;
  readonly sinkPath: string;
  readonly entry?: FileEntry | undefined;
}

/** Whether the stored bytes are all that the sink needs. */
export function isPlainCopy(pair: FilePair): boolean {
  const { from, to, path, sinkPath, entry } = pair;
  const states = ({ format, compression, csv }: FileLocation): boolean => (format ?? compression ?? csv) !== undefined;
  if (!states(from) && !states(to) && (isFolder(to) || baseNameOf(path) === baseNameOf(sinkPath))) return true;
  if (convertsRows(pair)) return false;
  if ((from.format === 'binary' || to.format === 'binary') && !from.compression && !to.compression) return true;
  const [source, sink] = [layoutOf(from, path, entry), layoutOf(to, sinkPath)];
  // A name alone, such as `sales.csv.gz.bak`, is no reason to unpack a file.
  const wantsIt = sink.gzip || to.compression !== undefined || (sink.format ?? 'binary') !== 'binary';
  return source.gzip === sink.gzip || !wantsIt;
}

/** Whether the sink would hold the same rows in other text, compression apart. */
export function convertsRows({ from, to, path, sinkPath }: FilePair): boolean {
  const [source, sink] = [layoutOf(from, path), layoutOf(to, sinkPath)];
  if (sink.format === 'binary') return false;
  if (source.format === 'binary') return to.format !== undefined;
  if (sink.format && source.foreign) return true;
  // Two names that differ are no reason to parse a file, unless the sink's cannot be true of the source.
  const isText = to.format !== undefined || (sink.format === 'parquet' && TEXT_EXTENSION.test(extensionOf(path)));
  const format = source.format ?? (isText ? 'csv' : undefined);
  if (format && sink.format && format !== sink.format) return true;
  const keys = Object.keys({ ...source.csv, ...sink.csv }) as (keyof CsvSettings)[];
  return keys.some((key) => source.csv[key] !== sink.csv[key]);
}

/** Why bad rows cannot go to a location with these settings. */
export function rejectsProblem(keys: {
  path: string;
  format?: unknown;
  compression?: unknown;
  csv?: unknown;
}): string | undefined {
  const {
    path,
    format = formatOfName(path) ?? 'csv',
    compression = GZIP_EXTENSION.test(path) ? 'gzip' : 'none',
    csv,
  } = keys;
  if (format === 'csv' && compression === 'none' && !csv && !FOREIGN_EXTENSION.test(extensionOf(path)))
    return undefined;
  return 'A rejects file is always plain CSV. Give "rejects" a folder or a .csv name, with no "format", "compression" or "csv".';
}

/** A name that says nothing, such as `sales.txt`, is taken for CSV. */
export function rowFormatOf({ format = 'csv', foreign }: Layout): FormatName {
  if (foreign) {
    const advice = `The formats are ${listed(FORMAT_NAMES)}. If the file is one of those despite its name, set "format".`;
    throw new PipelineError('refused', `Rows cannot be read from or written to a .${foreign} file. ${advice}`);
  }
  if (format !== 'binary') return format;
  throw new PipelineError('refused', BINARY_HAS_NO_ROWS);
}

/** The name that a file takes in a sink folder that states a format or a compression. */
export function renamed(name: string, from: FileLocation, to: FileLocation): string {
  if (!to.format && !to.compression) return name;
  const source = layoutOf(from, name);
  const gzipEnding = GZIP_EXTENSION.exec(name)?.[0];
  let stem = name.replace(GZIP_EXTENSION, '');
  const converts =
    to.format && to.format !== 'binary' && source.format !== 'binary' && to.format !== (source.format ?? 'csv');
  if (converts) stem = `${stem.replace(/\.\w+$/, '')}.${to.format}`;
  // Parquet compresses itself.
  const gzip = to.compression ? to.compression === 'gzip' : gzipEnding && !(converts && to.format === 'parquet');
  return gzip ? stem + (gzipEnding ?? '.gz') : stem;
}

export function sourceOf(layout: Layout, stored: () => AsyncIterable<Uint8Array>, signal: AbortSignal): Source {
  return { open: layout.gzip ? () => gunzipped(stored()) : stored, csv: layout.csv, signal };
}

export async function readTable(
  layout: Layout,
  stored: () => AsyncIterable<Uint8Array>,
  signal: AbortSignal,
): Promise<Table> {
  return (await loadFormat(rowFormatOf(layout))).read(sourceOf(layout, stored, signal));
}
