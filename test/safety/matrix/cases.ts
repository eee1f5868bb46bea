import { BAD, isGood, type Row, toCsv, toJsonLines } from '../rows.js';
import type { Contents } from '../stores.js';
import { isTable } from '../tables.js';

export interface Route {
  readonly name: string;
  /** The `copy` step's own settings. */
  readonly copy: object;
  /** The sink of each source. The first is the one that may exist already. */
  readonly sinks: Readonly<Record<string, string>>;
  /** It reads rows even without `rejects`. */
  readonly parses?: boolean;
  readonly merges?: boolean;
  readonly removesSources?: 'itself' | 'by a delete';
}

export interface Case {
  readonly route: Route;
  readonly ifExists: 'unstated' | 'update' | 'overwrite' | 'skip' | 'fail' | 'append';
  /** The first try fails after its work is done. */
  readonly retry: boolean;
  /** The first source has a bad row, and the step has `rejects`. */
  readonly rejects: boolean;
  readonly sink: 'absent' | 'the same' | 'other content';
}

const table = (name: string) => ({ connection: 'db', table: name });
const sinks = (first: string, second = first) => ({ 'landing/a.csv': first, 'landing/b.csv': second });
const EACH_FILE = { copy: { from: 'landing/', to: 'raw/' }, sinks: sinks('raw/a.csv', 'raw/b.csv') };

export const ROUTES: readonly Route[] = [
  { name: 'a plain copy', ...EACH_FILE },
  { name: 'a move', ...EACH_FILE, copy: { ...EACH_FILE.copy, deleteSource: true }, removesSources: 'itself' },
  { name: 'a copy and a delete', ...EACH_FILE, removesSources: 'by a delete' },
  {
    name: 'a converting copy',
    copy: { from: 'landing/', to: { path: 'raw/', format: 'jsonl' } },
    sinks: sinks('raw/a.jsonl', 'raw/b.jsonl'),
    parses: true,
  },
  {
    name: 'a merge',
    copy: { from: 'landing/', to: 'raw/all.csv', merge: true },
    sinks: sinks('raw/all.csv'),
    parses: true,
    merges: true,
  },
  { name: 'a load', copy: { from: 'landing/', to: table('keyed') }, sinks: sinks('keyed'), parses: true },
  {
    name: 'a load without a key',
    copy: { from: 'landing/', to: table('keyless') },
    sinks: sinks('keyless'),
    parses: true,
  },
  {
    name: 'an export',
    copy: { from: table('orders'), to: 'raw/orders.csv' },
    sinks: { orders: 'raw/orders.csv' },
    parses: true,
  },
];

export function casesOf(route: Route): Case[] {
  const modes: Case['ifExists'][] = ['unstated', 'update', 'overwrite', 'skip', 'fail'];
  if (Object.values(route.sinks).some(isTable)) modes.push('append');
  return modes.flatMap((ifExists) =>
    [false, true].flatMap((retry) =>
      [false, true].flatMap((rejects) =>
        (['absent', 'the same', 'other content'] as const).map((sink) => ({ route, ifExists, retry, rejects, sink })),
      ),
    ),
  );
}

export function titleOf({ ifExists, retry, rejects, sink }: Case): string {
  return `ifExists ${ifExists}, ${retry ? 'a' : 'no'} retry, ${rejects ? 'a' : 'no'} bad row, sink ${sink}`;
}

export function textFor(sink: string, rows: readonly Row[]): string {
  return sink.endsWith('.jsonl') ? toJsonLines(rows) : toCsv(rows);
}

/** The files and tables before the first run. */
export function startOf({ route, rejects, sink }: Case): Contents {
  const first = [
    { id: 'row-a1', qty: '1' },
    ...(rejects ? [{ id: 'row-a2', qty: BAD }] : []),
    { id: 'row-a3', qty: '3' },
  ];
  const sources = Object.entries(route.sinks).map(([path, to], index) => ({
    path,
    to,
    rows: index === 0 ? first : [{ id: 'row-b1', qty: '4' }],
  }));
  const start = Object.fromEntries(sources.map(({ path, rows }) => [path, toCsv(rows)]));
  if (sink === 'absent') return start;

  const [existing = ''] = Object.values(route.sinks);
  const same = sources.flatMap(({ to, rows }) => (to === existing ? rows.filter(isGood) : []));
  // Of the same size, with one key in common and the rest its own.
  const other = same.map(({ id }, index) => ({ id: index === 0 ? id : `row-z${index}`, qty: '9' }));
  return { ...start, [existing]: textFor(existing, sink === 'the same' ? same : other) };
}
