import { toJson } from '../core/json.js';
import type { Value } from '../core/value.js';
import { listed } from '../core/words.js';
import { oneLine } from './escape.js';
import type { Report } from './report.js';

const LONGEST_VALUE = 1000;

export const NEEDS_WHOLE_LIST =
  "a step clears, overwrites, merges or appends outside the list's loop, so a run of only some items could lose the others";

const RESUMES = 'Running the pipeline again copies only what has not arrived.';
const READS_CLOCK =
  'The pipeline reads the clock, so a new manual run can have another date, while "Re-run jobs" on GitHub keeps a scheduled run\'s ScheduledTime.';

/** Why a parameter is named without its value, and what to do about it. */
const OBSTACLES = {
  secret: (names: string) => `Also give the same secret for ${names}.`,
  unprintable: (names: string) => `Also give ${names} as in the JSON report: the value cannot be shown here.`,
  empty: (names: string) => `An empty value cannot be given, so check that the default of ${names} is still empty.`,
};

export interface RerunNeeds {
  /** The parameters to give again, each as one line that reads back as the same value. */
  readonly values: readonly { readonly name: string; readonly text: string; readonly isJson: boolean }[];
  /** Sentences on what `values` cannot carry. */
  readonly notes: readonly string[];
}

/**
 * What a re-run must repeat to write to the same places. `withList` says that the unfinished items are offered in
 * place of their parameter. `quote` makes a name safe to show.
 */
export function rerunNeeds(
  { rerun, parameters }: Report,
  withList: boolean,
  quote: (name: string) => string,
): RerunNeeds {
  const carried = (rerun?.parameters ?? [])
    .filter((name) => !(withList && name === rerun?.listParameter))
    .map((name) => {
      const value = parameters[name] ?? null;
      const isJson = typeof value !== 'string';
      const text = isJson ? oneLine(toJson(value)) : value;
      return { name, text, isJson, obstacle: obstacleTo(name, value, text) };
    });
  const notes = Object.entries(OBSTACLES).flatMap(([kind, sentence]) => {
    const names = carried.filter(({ obstacle }) => obstacle === kind).map(({ name }) => quote(name));
    return names.length > 0 ? sentence(listed(names, names.length)) : [];
  });
  return {
    values: carried.filter(({ obstacle }) => !obstacle),
    notes: rerun?.readsClock ? [...notes, READS_CLOCK] : notes,
  };
}

function obstacleTo(name: string, value: Value, text: string): keyof typeof OBSTACLES | undefined {
  if (text.includes('***')) return 'secret';
  if (value === null || text.trim() === '') return 'empty';
  return text.length > LONGEST_VALUE || oneLine(name + text) !== name + text ? 'unprintable' : undefined;
}

/** What a run of the whole pipeline would do, where that is known. */
export function wholeRunNotes({ rerun }: Report): string[] {
  return rerun?.resumes ? [RESUMES] : [];
}

/** A dry run that failed has no work to finish. */
export function leftWorkUndone({ status, dryRun, failedItems }: Report): boolean {
  return failedItems.length > 0 || (status !== 'Succeeded' && !dryRun);
}
