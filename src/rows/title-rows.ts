import { columnKey } from './column.js';
import type { NamedColumns } from './table.js';

/** The names that a header must hold to be known by them. */
export function namesToFind(named: NamedColumns | undefined): string[] {
  const { required = [], optional = [] } = named ?? {};
  return [...new Set((required.length > 0 ? required : optional).map(columnKey))];
}

/** A row's filled cells, each as whether it is a number or a date. An empty row has none. */
export type Pattern = readonly boolean[];

/**
 * Whether the lines above a header are more like rows than like a title, as when two exports were joined. They are if
 * two are as wide as the first row below the header, and a later one of those has its numbers in the same places.
 */
export function areRows(above: readonly Pattern[], firstRow: Pattern | undefined): boolean {
  const asWide = above.filter((pattern) => pattern.length === firstRow?.length);
  return asWide.slice(1).some((pattern) => pattern.includes(true) && String(pattern) === String(firstRow));
}
