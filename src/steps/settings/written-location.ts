import type { Effects, Place } from '../../core/effects.js';
import { isMap, type Value } from '../../core/value.js';
import { BINARY_HAS_NO_ROWS } from '../../transfer/layout.js';
import { Wildcard } from '../../transfer/select/wildcard.js';
import { type Dataset, DEFAULT_CONNECTION, type Location, namesFolder, tableKeyOf } from './location.js';
import { holdsExpression } from './setting.js';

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
  const tableKey = tableKeyOf(own, dataset);
  if (tableKey) return { is: tableKey === 'table' ? 'table' : 'query', path: '', keys };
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

export function placeOf({ is, path, keys }: WrittenLocation): Place {
  const [start = '', computed] = withValues(path, keys.with?.written as Value | undefined)
    .replace(/^@@/, '@')
    .split('@{');
  const literal = computed === undefined;
  const { connection = DEFAULT_CONNECTION, wildcard, files } = keys;
  const pattern = literal && wildcard && !files && !holdsExpression(wildcard.written) ? String(wildcard.written) : '';
  const matcher = pattern ? new Wildcard(pattern, false) : undefined;
  return { connection, is, start, literal, matches: matcher && ((name) => matcher.matches(name)) };
}

/** A procedure may change anything. */
export function callsOf(location: WrittenLocation | undefined): Effects['calls'] {
  return location?.is === 'query' && location.keys.procedure ? { database: placeOf(location).connection } : undefined;
}

/** Whether a file that is gone fails the step. */
export function needsNamedFiles({ is, keys }: WrittenLocation, ifMissing: unknown): boolean {
  return (is === 'file' || keys.files !== undefined) && ifMissing !== 'skip';
}

/** Fills in the dataset's parameters that the step gives as plain text. */
function withValues(path: string, values: Value | undefined): string {
  return path.replace(/@\{\s*dataset\(\)\.(\w+)\s*\}/g, (expression, name: string) => {
    const value = values !== undefined && isMap(values) ? values[name] : undefined;
    return typeof value === 'string' && /^[^@]*[^@/]$/.test(value) ? value : expression;
  });
}
