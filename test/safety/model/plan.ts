export const CONTAINERS = ['landing', 'stage', 'raw', 'archive', 'rejects'];

/** In a path, it stands for the night's date. */
export const DAY = '<day>';

/** Producers use these names again and again, and loops run over them. */
export const NAMES = ['a.csv', 'b.csv', 'c.csv'];

export interface Selection {
  readonly folder: string;
  /** A wildcard, or `names` for the files in NAMES. */
  readonly pattern: '**' | '*.csv' | 'names';
}

/** One step that touches data. */
export interface Operation {
  readonly name: string;
  readonly kind: 'copy' | 'convert' | 'move' | 'merge' | 'load' | 'delete' | 'emptyTable';
  readonly from?: Selection;
  /** A folder, a file or a table. */
  readonly to?: string;
  readonly ifExists?: 'update' | 'overwrite' | 'skip' | 'fail' | 'append' | undefined;
  readonly skipsMissing?: boolean;
  readonly flatten?: boolean;
  readonly rejects?: string | undefined;
  /** It has an `if`, which is false on some nights. */
  readonly conditional?: boolean;
  readonly continueOnError?: boolean;
  readonly retry?: boolean;
}

/**
 * The operations between two checkpoints, where the test looks at the stores. Only the first may be one that is
 * allowed to replace data, so that a look before and a look after tell whether a loss was allowed.
 */
export interface Group {
  readonly operations: readonly Operation[];
  /** Runs the operations once for each of NAMES. */
  readonly loop?: 'parallel' | 'sequential' | undefined;
  /** Runs even after a failure. */
  readonly always?: boolean;
}

export interface Block {
  readonly wrapper: 'none' | 'retried branch' | 'retried loop' | 'child pipeline';
  readonly groups: readonly Group[];
}

/** A pipeline, as the invariants see it. */
export type Plan = readonly Block[];

export function groupsOf(plan: Plan): Group[] {
  return plan.flatMap(({ groups }) => groups);
}

export function operationsOf(plan: Plan): Operation[] {
  return groupsOf(plan).flatMap(({ operations }) => operations);
}

export function usesTables(plan: Plan): boolean {
  return operationsOf(plan).some(({ kind }) => kind === 'load');
}

export function dated(path: string, day: string): string {
  return path.replace(DAY, day);
}

export function selects({ from }: Operation, path: string, day: string): boolean {
  if (!from || !path.startsWith(dated(from.folder, day))) return false;
  const name = path.slice(dated(from.folder, day).length);
  return from.pattern === 'names' ? NAMES.includes(name) : from.pattern === '**' || /^[^/]*\.csv$/.test(name);
}
