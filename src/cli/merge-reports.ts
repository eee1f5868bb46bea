import { mergeReports } from '../report/merge.js';
import { exitCode } from '../report/report.js';
import { type ReportFlags, terminalHost } from './host.js';

/** Returns the exit code. */
export async function mergeReportsCommand(files: readonly string[], flags: ReportFlags): Promise<number> {
  const { report } = await mergeReports(files, await terminalHost(flags));
  return exitCode(report);
}
