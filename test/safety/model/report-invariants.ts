import type { FileResult, FileStatus } from '../../../src/core/events.js';
import { idsIn, isGood, rowsIn } from '../rows.js';
import type { Interval, Night, World } from './night.js';
import { type Operation, operationsOf, selects } from './plan.js';
import { isRejects, namesOf } from './row-invariants.js';

const TAKEN: readonly FileStatus[] = ['copied', 'moved', 'unchanged'];
const WRITTEN: readonly FileStatus[] = ['copied', 'moved'];
const REMOVED: readonly FileStatus[] = ['moved', 'deleted'];

/** A file has one entry in a step, however many tries it took. */
export function* repeatedEntries(_: World, night: Night): Generator<string> {
  const { files } = night.report;
  for (const [index, { step, source }] of files.entries()) {
    const same = (entry: FileResult) => entry.step === step && entry.source === source;
    if (files.findIndex(same) < index) continue;
    // What lands under the name of a file that the step has removed is another file.
    const removals = files.filter((entry) => same(entry) && REMOVED.includes(entry.status)).length;
    const landings = lateFiles(night).filter((path) => path === source).length;
    if (files.filter(same).length > 1 + Math.min(removals, landings))
      yield `${source} has more than one entry in ${step}.`;
  }
}

/** Each file that a step selects has an entry. If the last try never reached the step, its folder's entry will do. */
export function* missingEntries(_: World, { day, wanted, intervals, report }: Night): Generator<string> {
  for (const { group, before } of intervals) {
    const first = group?.operations[0];
    if (!first || (first.conditional && !wanted)) continue;
    const entries = report.files.filter(({ step }) => step === first.name);
    if (entries.some(({ source, status }) => status === 'notRun' && source.endsWith('/'))) continue;
    for (const path of Object.keys(before)) {
      if (selects(first, path, day) && !entries.some(({ source }) => source === path))
        yield `${path} has no entry in ${first.name}.`;
    }
  }
}

/** What an entry says happened, did. */
export function* untrueEntries({ plan }: World, { intervals, report }: Night): Generator<string> {
  for (const entry of report.files) {
    const operation = operationsOf(plan).find(({ name }) => name === entry.step) as Operation;
    const tries = intervals.filter(({ group }) => group?.operations.includes(operation));
    const spared = 'spared' in entry && entry.spared === true;
    if (!spared && ![...TAKEN, ...REMOVED].includes(entry.status)) continue;
    const holds = (interval: Interval) =>
      versionsOf(entry.source, interval).some((text) =>
        spared
          ? entry.status === 'skipped' && entry.source in interval.after
          : isTrue(entry, operation, text, interval),
      );
    if (!tries.some(holds)) yield `The stores do not bear out ${JSON.stringify(entry)}.`;
  }
}

/** Whatever changed has an entry that says so. */
export function* unreportedChanges(_: World, night: Night): Generator<string> {
  const { intervals, report } = night;
  for (const [index, interval] of intervals.entries()) {
    const { group, before, arrived, after } = interval;
    const entries = report.files.filter(({ step }) => group?.operations.some(({ name }) => name === step));
    // An entry tells how the file ended up, so a later version of it or SQL on its table can outdate a write.
    const tellsOfWrite = ({ source, sink, status }: FileResult) =>
      WRITTEN.includes(status) ||
      ((status === 'failed' || status === 'skipped') && lateFiles(night).includes(source)) ||
      (status === 'failed' && intervals.slice(index).some((later) => empties(later, sink)));
    for (const place of Object.keys({ ...before, ...arrived, ...after })) {
      if (after[place] === (arrived[place] ?? before[place]) || isRejects(place)) continue;
      const reported =
        entries.some((entry) => entry.sink === place && tellsOfWrite(entry)) ||
        entries.some(({ source, status }) => source === place && !(place in after) && REMOVED.includes(status)) ||
        empties(interval, place);
      if (!reported) yield `${place} changed in ${namesOf(interval)}, and no entry says so.`;
    }
  }
}

/** No rule refuses a file that is there, whose sink file is free and wanted by no other source. */
export function* needlessFailures({ plan }: World, { intervals, report }: Night): Generator<string> {
  for (const { step, source, sink = '', status, error } of report.files) {
    const operation = operationsOf(plan).find(({ name }) => name === step) as Operation;
    if (status !== 'failed' || operation.kind === 'load') continue;
    const lastTry = intervals.findLast(({ group }) => group?.operations.includes(operation));
    const free = intervals.every(({ after }) => !(sink in after));
    const rivals =
      operation.kind !== 'merge' && report.files.some((other) => other.sink === sink && other.source !== source);
    if (lastTry && source in lastTry.before && source in lastTry.after && free && !rivals)
      yield `${source} failed in ${step} for no cause: ${error}`;
  }
}

/** A run with a failed file is red, unless the step says that a failure is acceptable. */
export function* hiddenFailures({ plan }: World, { report }: Night): Generator<string> {
  if (report.status !== 'Succeeded') return;
  for (const { step, source, status } of report.files) {
    const tolerant = operationsOf(plan).some(({ name, continueOnError }) => name === step && continueOnError);
    if ((status === 'failed' || status === 'notRun') && !tolerant)
      yield `The run is green, but ${source} is ${status} in ${step}.`;
  }
}

/** A sink file has one source in a run. Only a later step with `ifExists: overwrite` may bring another. */
export function* sharedSinks({ plan }: World, { report }: Night): Generator<string> {
  const operations = operationsOf(plan);
  const writes = report.files.flatMap(({ step, source, sink, status }) => {
    const order = operations.findIndex(({ name }) => name === step);
    const { kind, ifExists } = operations[order] as Operation;
    return kind !== 'load' && kind !== 'merge' && WRITTEN.includes(status) ? [{ order, source, sink, ifExists }] : [];
  });
  for (const second of writes) {
    const first = writes.find(
      ({ order, source, sink }) =>
        sink === second.sink &&
        source !== second.source &&
        (order === second.order || (order < second.order && second.ifExists !== 'overwrite')),
    );
    if (first) yield `${second.sink} was written from both ${first.source} and ${second.source}.`;
  }
}

/** The path of each file that landed during the run, once for each time. */
function lateFiles({ intervals }: Night): string[] {
  return intervals.slice(1).flatMap(({ delivered, arrived }) => [...Object.keys(delivered), ...Object.keys(arrived)]);
}

function empties({ group }: Interval, table: string | undefined): boolean {
  return group?.operations.some(({ kind, to }) => kind === 'emptyTable' && to === table) ?? false;
}

function versionsOf(path: string, { before, arrived }: Interval): string[] {
  return [before[path], arrived[path]].filter((text) => text !== undefined);
}

/** Whether the entry is true of this version of its source. */
function isTrue(entry: FileResult, { rejects }: Operation, text: string, { arrived, after }: Interval): boolean {
  const { source, sink = '', status, rowsRead, rowsCopied, rowsSkipped } = entry;
  const removed = after[source] !== text || source in arrived;
  if (REMOVED.includes(status) && !removed) return false;
  if (status === 'deleted') return true;

  const rows = rowsIn(text);
  const bad = rejects ? rows.filter((row) => !isGood(row)) : [];
  const rejected = Object.keys(after).flatMap((path) => (isRejects(path) ? idsIn(after[path]) : []));
  const placed = rows.every((row) => (bad.includes(row) ? rejected : idsIn(after[sink])).includes(row.id));
  const counted = rowsRead === rows.length && rowsCopied === rows.length - bad.length && rowsSkipped === bad.length;
  return placed && (counted || (rowsRead === undefined && after[sink] === text && !rejects));
}
