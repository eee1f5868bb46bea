import { idsIn, isGood, rowsIn } from '../rows.js';
import type { Contents } from '../stores.js';
import type { Interval, Night, World } from './night.js';
import { dated, groupsOf, type Operation, operationsOf, type Plan, selects } from './plan.js';

/** Each row is still in a source, a sink or a rejects file, unless something was allowed to replace it. */
export function* lostRows({ plan }: World, night: Night, earlier: readonly Night[]): Generator<string> {
  const history = [...earlier, night].flatMap(({ intervals }) => intervals);
  for (const interval of night.intervals) {
    const { group, before, arrived, after } = interval;
    const kept = new Set(allIds(after));
    for (const id of new Set([...allIds(before), ...allIds(arrived)])) {
      if (kept.has(id)) continue;
      const holders = placesOf(id, before);
      const first = group?.operations[0];
      const overwrittenByProducer = holders.some((place) => place in arrived);
      const replaced =
        first &&
        holders.some((place) => isSinkOf(first, place, night.day)) &&
        mayReplace(first, { plan, day: night.day, interval, everHeldBy: everHeld(id, history) });
      if (!overwrittenByProducer && !replaced)
        yield `${id} was in ${holders.join(' and ') || 'a late file'}, and is nowhere after ${namesOf(interval)}.`;
    }
  }
}

/** A rejects file only ever grows. */
export function* erasedRejects(_: World, { intervals }: Night): Generator<string> {
  for (const interval of intervals) {
    for (const [path, text] of Object.entries(interval.before)) {
      if (isRejects(path) && !interval.after[path]?.startsWith(text))
        yield `${path} lost lines in ${namesOf(interval)}.`;
    }
  }
}

/** A step appends a row once in a run however often it is tried, and a version's bad row is rejected once. */
export function* doubledRows({ plan, producer }: World, { intervals }: Night): Generator<string> {
  const [start, end] = [intervals[0]?.before ?? {}, intervals.at(-1)?.after ?? {}];
  const appends = operationsOf(plan).filter(({ to, ifExists }) => to === 'keyless' && ifExists === 'append').length;
  const overwrites = operationsOf(plan).some(({ to, ifExists }) => to === 'keyless' && ifExists === 'overwrite');
  for (const [place, text] of Object.entries(end)) {
    for (const id of new Set(idsIn(text))) {
      const most = place === 'keyless' ? Math.max(countOf(id, start[place]), Number(overwrites)) + appends : 1;
      if (countOf(id, text) > most && !producer.resent.has(id))
        yield `${id} is in ${place} ${countOf(id, text)} times.`;
    }
  }
}

/** A move leaves a version that an earlier merge or load selects, but has not taken. */
export function* archivedUntaken({ plan }: World, { day, intervals }: Night): Generator<string> {
  const operations = operationsOf(plan);
  const outsideLoops = groupsOf(plan).flatMap((group) => (group.loop ? [] : group.operations));
  for (const [index, { group, before, after }] of intervals.entries()) {
    const move = group?.operations.at(-1);
    if (move?.kind !== 'move') continue;
    const takers = operations
      .slice(0, operations.indexOf(move))
      .filter((taker) => (taker.kind === 'merge' || taker.kind === 'load') && outsideLoops.includes(taker));
    for (const [path, text] of Object.entries(before)) {
      if (path in after) continue;
      for (const taker of takers.filter((candidate) => selects(candidate, path, day))) {
        const sink = dated(taker.to ?? '', day);
        const taken = intervals.slice(0, index + 1).flatMap((interval) => idsIn(interval.after[sink]));
        const missed = rowsIn(text).find((row) => isGood(row) && !taken.includes(row.id));
        if (missed) yield `${move.name} moved ${path}, though ${taker.name} never took its ${missed.id}.`;
      }
    }
  }
}

interface Circumstances {
  readonly plan: Plan;
  readonly day: string;
  readonly interval: Interval;
  /** Every place where the lost row has been seen. */
  readonly everHeldBy: readonly string[];
}

function mayReplace(operation: Operation, { plan, day, interval, everHeldBy }: Circumstances): boolean {
  const { kind, ifExists, to = '' } = operation;
  if (kind === 'emptyTable') return true;
  // An overwrite that brings no rows must not empty its table.
  if (kind === 'load') return ifExists === 'overwrite' && to in interval.after;
  if (ifExists === 'overwrite') return true;
  if (ifExists === 'skip' || ifExists === 'fail') return false;
  const removers = laterOverlapping(operation, plan, day);
  if (kind !== 'merge') return ifExists === 'update' || (kind !== 'move' && !removers.includes('delete'));

  // A merge that keeps its sources may drop only the old rows of a name that it merges again.
  const present = { ...interval.before, ...interval.arrived };
  const keepsSources = !removers.includes('delete') && !removers.includes('move');
  return keepsSources && everHeldBy.some((place) => place in present && selects(operation, place, day));
}

/** The kinds of the later steps whose folder is, contains or lies within this one's. */
function laterOverlapping(operation: Operation, plan: Plan, day: string): Operation['kind'][] {
  const operations = operationsOf(plan);
  const folder = dated(operation.from?.folder ?? '', day);
  return operations.slice(operations.indexOf(operation) + 1).flatMap(({ kind, from }) => {
    const other = from && dated(from.folder, day);
    return other && (other.startsWith(folder) || folder.startsWith(other)) ? [kind] : [];
  });
}

function isSinkOf({ to }: Operation, place: string, day: string): boolean {
  return to !== undefined && (to.endsWith('/') ? place.startsWith(dated(to, day)) : place === dated(to, day));
}

function everHeld(id: string, history: readonly Interval[]): string[] {
  return history.flatMap(({ before, arrived }) => [...placesOf(id, before), ...placesOf(id, arrived)]);
}

function placesOf(id: string, contents: Contents): string[] {
  return Object.keys(contents).filter((place) => idsIn(contents[place]).includes(id));
}

function allIds(contents: Contents): string[] {
  return Object.values(contents).flatMap((text) => idsIn(text));
}

function countOf(id: string, text: string | undefined): number {
  return idsIn(text).filter((found) => found === id).length;
}

export function isRejects(path: string): boolean {
  return path.startsWith('rejects/');
}

export function namesOf({ group }: Interval): string {
  return group?.operations.map(({ name }) => name).join(' and ') ?? 'no step';
}
