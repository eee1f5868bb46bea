import { toJson } from '../core/json.js';
import { formatShard } from '../core/shard.js';
import type { Value } from '../core/value.js';
import { counted } from '../core/words.js';
import { oneLine } from './escape.js';
import type { Report } from './report.js';

/** GitHub takes 65,535 characters for all the inputs of a manual run together. */
const LONGEST_INPUT_BYTES = 60_000;
const PLAIN_NAME = /^\w[\w./=-]*$/;

/** What to paste into a manual run: the whole list within `mostBytes`, or why there is none. */
export function renderRerunList({ failedItems, incomplete, shard }: Report, mostBytes: number): string {
  if (failedItems.length === 0) return '';
  const heading = '\n### Run these again\n\n';
  if (incomplete) return `${heading}There is no list to paste, because the reports do not cover every shard.\n`;
  const items = counted(failedItems.length, 'unfinished item') + (shard ? ` of shard ${formatShard(shard)}` : '');
  const list = listText(failedItems);
  const hidden = list.includes('***') ? ' Where `***` hides a secret, put the real text back first.' : '';
  const whole = `${heading}Paste the ${items} into \`files\` in a manual run.${hidden}\n\n\`\`\`text\n${list}\n\`\`\`\n`;
  if (Buffer.byteLength(whole) <= Math.min(mostBytes, LONGEST_INPUT_BYTES)) return whole;
  return `${heading}The list of ${items} is too long to paste. Run the whole pipeline again, or take \`failedItems\` from the JSON report.\n`;
}

/** One line, as a manual run's form has no more. Its first character is never a backtick, so it cannot end a fence. */
export function listText(items: readonly Value[]): string {
  const isPlain = items.every((item) => typeof item === 'string' && PLAIN_NAME.test(item));
  return isPlain ? items.join(',') : oneLine(toJson(items));
}
