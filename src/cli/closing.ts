import { counted } from '../core/words.js';
import { logLine } from '../report/escape.js';
import type { Report, StepReport } from '../report/report.js';
import { listText } from '../report/rerun-list.js';
import { formatDuration } from '../report/wording.js';

/** Windows' command prompt takes 8,191 characters in all. */
const LONGEST_LIST = 7000;
/** What ends or escapes single quotes in some shell, and a runner's `##[`. */
const UNSAFE_IN_QUOTES = /\\\\|['\u2018-\u201b]|(?<=##)\[/gu;

/** The name comes last, so that no name's width can disturb the columns. */
export function stepTable({ steps }: Report): string[] {
  if (steps.length === 0) return [];
  const depths = new Map<string | undefined, number>();
  const rows = steps.map((step) => {
    const depth = (depths.get(step.parent) ?? -1) + 1;
    depths.set(step.name, depth);
    const time = step.status === 'Skipped' ? '' : formatDuration(step.durationMs);
    return tableRow(step.status, time, '  '.repeat(depth) + step.name + describeRuns(step));
  });
  return ['', tableRow('Status', 'Time', 'Step'), ...rows, ''];
}

function tableRow(status: string, time: string, step: string): string {
  return logLine(`  ${status.padEnd(9)} ${time.padStart(11)}  ${step}`);
}

function describeRuns({ counts }: StepReport): string {
  const seen = Object.entries(counts).filter(([, count]) => count > 0);
  if (seen.reduce((runs, [, count]) => runs + count, 0) < 2) return '';
  return ` (${seen.map(([status, count]) => `${count} ${status.toLowerCase()}`).join(', ')})`;
}

/** The whole `--files` value or none of it: a re-run of a part would end green with work undone. */
export function rerunAdvice({ status, failedItems, incomplete }: Report): string[] {
  if (status === 'Succeeded' || failedItems.length === 0) return [];
  const list = quotable(listText(failedItems));
  const items = counted(failedItems.length, 'unfinished item');
  const obstacle =
    (incomplete && "a shard's report is missing or was not used") ||
    (list.includes('***') && 'it holds a secret') ||
    (list.length > LONGEST_LIST && `the ${items} are too long for a command line (--report has them as "failedItems")`);
  if (!obstacle) return [`To re-run only the ${items}, run the pipeline with:`, `  --files '${list}'`];
  return [
    `No --files list is shown, because ${obstacle}.`,
    'Run the whole pipeline again: what is already there is left alone.',
  ];
}

/** Only the JSON form holds these characters, and it reads their escapes back. */
function quotable(list: string): string {
  return list.replace(UNSAFE_IN_QUOTES, (text) => `\\u${text.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
