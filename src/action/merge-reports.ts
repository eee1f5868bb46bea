import { mergeReports } from '../report/merge.js';
import type { Host, Outcome } from '../report/reported-run.js';
import { filesMatching } from './glob.js';

export function mergeMatching(patterns: string, host: Host): Promise<Outcome> {
  return mergeReports(filesMatching(patterns), host);
}
