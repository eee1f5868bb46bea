import { globSync } from 'tinyglobby';
import { mergeReports } from '../report/merge.js';
import type { Host, Outcome } from '../report/reported-run.js';

/** `patterns` has one glob on each line. */
export function mergeMatching(patterns: string, host: Host): Promise<Outcome> {
  // A runner's own paths have backslashes on Windows, which a glob would take for escapes.
  const globs = patterns.split('\n').map((line) => line.trim().replaceAll('\\', '/'));
  return mergeReports(globSync(globs.filter(Boolean), { dot: true }).sort(), host);
}
