import { BINARY_HAS_NO_ROWS } from '../../transfer/layout.js';
import { type Dataset, type Location, namesFolder } from './location.js';

/** What a location is, which the pipeline's own text decides, never a value. */
export interface Shape {
  readonly is: 'file' | 'folder' | 'table' | 'query';
  /** Ends in `/` for a folder, and is empty on a database. */
  readonly path: string;
}

/** A location with its dataset applied, and nothing evaluated. */
export interface WrittenLocation extends Shape {
  readonly keys: Omit<Location, 'parameters'>;
}

/** Nothing for a location that names no place, which is told elsewhere. */
export function asWritten(own: Location, datasets: ReadonlyMap<string, Dataset>): WrittenLocation | undefined {
  const dataset = own.dataset === undefined ? {} : datasets.get(own.dataset);
  if (!dataset) return undefined;
  const keys = { ...dataset, ...own };
  if (keys.table ?? keys.query) return { is: own.table || !keys.query ? 'table' : 'query', path: '', keys };
  if (!keys.path) return undefined;
  const written = String(keys.path.written);
  // In braces, so that a hint can add to it.
  const path = written.replace(/^@(?![@{])(.*)/s, '@{$1}');
  return namesFolder(written, keys.wildcard, keys.files)
    ? { is: 'folder', path: path.replace(/\/?$/, '/'), keys }
    : { is: 'file', path, keys };
}

export function isDatabase({ is }: Shape): boolean {
  return is === 'table' || is === 'query';
}

/** Why the location cannot give or take rows. */
export function rowsProblem(location: WrittenLocation | undefined): string | undefined {
  return location?.keys.format?.written === 'binary' ? BINARY_HAS_NO_ROWS : undefined;
}
