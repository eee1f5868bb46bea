/** The types that a pipeline can ask for. */
export const STATED_TYPES = ['string', 'integer', 'decimal', 'double', 'boolean', 'date', 'timestamp'] as const;
export type StatedType = (typeof STATED_TYPES)[number];

/** The others only ever come from a source that has them. `json` is a nested value. */
export type ColumnType = StatedType | 'time' | 'uuid' | 'binary' | 'json';

export interface Column {
  readonly name: string;
  readonly type: ColumnType;
  /** The width of an integer or a double. Default 64. */
  readonly bits?: number | undefined;
  readonly unsigned?: boolean | undefined;
  /** The most characters of a string, or bytes of a binary. */
  readonly length?: number | undefined;
  /** All the digits of a decimal. */
  readonly precision?: number | undefined;
  /** The digits after the point, of a decimal or of a second. */
  readonly scale?: number | undefined;
  /** A timestamp or a time is an instant, spelled in UTC. */
  readonly zoned?: boolean | undefined;
  /** The pipeline gave it this type. */
  readonly stated?: boolean | undefined;
  /** Its source declares no types and has only nulls in it, so it is text for want of better. */
  readonly unknown?: boolean | undefined;
  /** Its text cells were JSON strings, so `"123"` is no number. */
  readonly fromJson?: boolean | undefined;
  /** Some of its source's records leave it out, which is not the same as a null. */
  readonly sparse?: boolean | undefined;
  /** It lies within another column, and is there only for the rules that name it. */
  readonly isPath?: boolean | undefined;
  /** Why its cells cannot be read. */
  readonly problem?: string | undefined;
}

/** People retype a header in another letter case, or with spaces around it. */
export function columnKey(name: string): string {
  return name.trim().toLowerCase();
}

/** Finds columns by name, in constant time. One with the very name comes first. */
export function finderOf<Named extends { readonly name: string }>(
  columns: readonly Named[],
): (name: string) => Named | undefined {
  const reversed = columns.toReversed();
  const exact = new Map(reversed.map((column) => [column.name, column]));
  const alike = new Map(reversed.map((column) => [columnKey(column.name), column]));
  return (name) => exact.get(name) ?? alike.get(columnKey(name));
}
