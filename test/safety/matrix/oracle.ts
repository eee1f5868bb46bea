import { isGood, type Row, rowsIn, toCsv } from '../rows.js';
import type { Contents } from '../stores.js';
import { isTable } from '../tables.js';
import { type Case, textFor } from './cases.js';

/** `unfinished` is `failed` or `notRun`: the rules do not say which source of a failed sink takes the blame. */
type Status = 'copied' | 'moved' | 'unchanged' | 'skipped' | 'deleted' | 'spared' | 'unfinished';

export type Counts = [read: number, copied: number, skipped: number];

export interface Entry {
  readonly step: string;
  readonly source: string;
  readonly sink?: string | undefined;
  readonly status: Status;
  readonly counts?: Counts | undefined;
}

export interface Prediction {
  /** Set when the run must fail: what its errors must say. */
  readonly error: RegExp | undefined;
  /** Sources and sinks afterwards. */
  readonly contents: Contents;
  readonly entries: readonly Entry[];
  /** The ids of the bad rows that must now be in a rejects file. */
  readonly rejected: readonly string[];
}

interface Decision {
  readonly status: 'copied' | 'unchanged' | 'skipped' | 'unfinished';
  readonly text?: string;
  readonly error?: RegExp;
}

/** What one run does, from the rules alone. It never reads `retry`, because a retry must change nothing. */
export function predict(given: Case, before: Contents): Prediction {
  const { route } = given;
  const contents = { ...before };
  const entries: Entry[] = [];
  const rejected: string[] = [];
  const present = Object.keys(route.sinks).filter((source) => source in before);
  let error = present.length === 0 ? /ifMissing/ : undefined;

  for (const sink of new Set(present.map((source) => route.sinks[source] as string))) {
    const sources = present.filter((source) => route.sinks[source] === sink);
    const rows = sources.flatMap((source) => rowsIn(before[source]));
    const decision = (isTable(sink) ? decideTable : decideFile)(given, sink, before[sink], rows.filter(isGood));
    const taken = decision.status === 'copied' || decision.status === 'unchanged';
    const moved = taken && route.removesSources === 'itself';
    error ??= decision.error;
    if (decision.text !== undefined) contents[sink] = decision.text;
    if (taken) rejected.push(...rows.filter((row) => !isGood(row)).map(({ id }) => id));
    for (const source of sources) {
      const counts = taken && (route.parses || given.rejects) ? countsOf(rowsIn(before[source])) : undefined;
      entries.push({ step: 'Copy', source, sink, status: moved ? 'moved' : decision.status, counts });
      if (moved) delete contents[source];
    }
  }

  if (route.removesSources === 'by a delete') {
    const deletes: Entry[] = error
      ? [{ step: 'Delete', source: 'landing/', status: 'unfinished' }]
      : entries.map(({ source, status }) => ({
          step: 'Delete',
          source,
          status: status === 'skipped' ? 'spared' : 'deleted',
        }));
    for (const { source, status } of deletes) if (status === 'deleted') delete contents[source];
    entries.push(...deletes);
  }
  return { error, contents, entries, rejected };
}

function decideFile({ route, ifExists }: Case, sink: string, existing: string | undefined, rows: Row[]): Decision {
  const text = textFor(sink, rows);
  if (existing === undefined || ifExists === 'overwrite') return { status: 'copied', text };
  if (ifExists === 'skip') return { status: 'skipped' };
  if (ifExists === 'fail') return refused(/ifExists/);
  if (existing === text) return { status: 'unchanged' };
  // No run made the other content, so nothing proves what it was merged from.
  if (route.merges) return refused(/overwrite/);
  if (route.removesSources && ifExists === 'unstated') return refused(/ifExists/);
  return { status: 'copied', text };
}

function decideTable({ ifExists }: Case, table: string, existing: string | undefined, rows: Row[]): Decision {
  const held = rowsIn(existing);
  const holding = (all: Row[]): Decision => {
    const text = toCsv(all.toSorted((a, b) => a.id.localeCompare(b.id) || a.qty.localeCompare(b.qty)));
    return { status: text === existing && ifExists !== 'overwrite' ? 'unchanged' : 'copied', text };
  };
  if (ifExists === 'overwrite') return holding(rows);
  if (table === 'keyless') return ifExists === 'append' ? holding([...held, ...rows]) : refused(/append.*overwrite/s);

  const fresh = withoutKeysOf(held, rows);
  if (ifExists === 'skip') return holding([...held, ...fresh]);
  if (fresh.length < rows.length && ifExists === 'fail') return refused(/ifExists/);
  if (fresh.length < rows.length && ifExists === 'append') return refused(/key/);
  return holding([...withoutKeysOf(rows, held), ...rows]);
}

function withoutKeysOf(others: readonly Row[], rows: readonly Row[]): Row[] {
  return rows.filter((row) => !others.some(({ id }) => id === row.id));
}

function countsOf(rows: readonly Row[]): Counts {
  const good = rows.filter(isGood).length;
  return [rows.length, good, rows.length - good];
}

function refused(error: RegExp): Decision {
  return { status: 'unfinished', error };
}
