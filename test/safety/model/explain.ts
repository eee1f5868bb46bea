import { isGood, rowsIn } from '../rows.js';
import type { Contents } from '../stores.js';
import type { Interval, Night } from './night.js';
import { namesOf } from './row-invariants.js';
import type { Outcome } from './scenario.js';

/** All that it takes to understand a failure and to run it again. */
export function explain({ seed, files, nights, violations }: Outcome): string {
  return [
    `Seed ${seed} failed in run ${nights.length}. Run it alone with FRESHMART_MODEL_SEEDS=${seed}-${seed}.`,
    ...violations.map(({ invariant, message }) => `  ${invariant}: ${message}`),
    ...Object.entries({ 'pipeline.yml': files.pipeline, ...files.children }).map(
      ([name, text]) => `\n# ${name}\n${text}`,
    ),
    ...nights.flatMap(nightLines),
  ].join('\n');
}

function nightLines({ day, wanted, faults, intervals, report }: Night, index: number): string[] {
  return [
    `Run ${index + 1}: ${[`day ${day}`, `wanted ${wanted}`, ...faults].join(', ')}`,
    ...intervals.flatMap(intervalLines),
    `  ${report.status}${report.error ? `: ${report.error}` : ''}`,
    ...report.files.map(({ step, source, sink, status, error, reason }) =>
      ['   ', step, status, source, sink && `to ${sink}`, error ?? reason].filter(Boolean).join(' '),
    ),
  ];
}

function intervalLines(interval: Interval): string[] {
  const { group, delivered, before, arrived, after } = interval;
  const changed = Object.keys({ ...before, ...arrived, ...after }).filter(
    (place) => after[place] !== (arrived[place] ?? before[place]),
  );
  return [
    ...Object.keys(delivered).map((path) => `  lands ${describe(path, delivered)}`),
    ...(group ? [`  runs ${namesOf(interval)}`] : []),
    ...Object.keys(arrived).map((path) => `    meanwhile lands ${describe(path, arrived)}`),
    ...changed.map((place) => `    ${place in after ? `writes ${describe(place, after)}` : `removes ${place}`}`),
  ];
}

function describe(place: string, contents: Contents): string {
  const rows = rowsIn(contents[place]).map((row) => (isGood(row) ? row.id : `${row.id} (bad)`));
  return `${place} [${rows.join(', ')}]`;
}
