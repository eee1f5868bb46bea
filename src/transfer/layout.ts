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
import type { FileEntry } from '../stores/store.js';
import type { FileLocation } from './location.js';

export const BINARY_HAS_NO_ROWS = 'A file whose "format" is binary has no rows.';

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

/** Whether the same rows would be spelled differently, compression apart. */
export function spellsDifferently(source: Layout, sink: Layout): boolean {
  if (source.format === 'binary' || sink.format === 'binary') return false;
  if (source.format && sink.format && source.format !== sink.format) return true;
  const keys = Object.keys({ ...source.csv, ...sink.csv }) as (keyof CsvSettings)[];
  return keys.some((key) => source.csv[key] !== sink.csv[key]);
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
