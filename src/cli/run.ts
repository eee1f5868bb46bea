import { Redactor } from '../core/redactor.js';
import { withStorage } from '../engine/given.js';
import { runPipeline } from '../engine/index.js';
import { exitCode } from '../report/report.js';
import { reportedRun } from '../report/reported-run.js';
import { readPairs, readSingle } from './flags.js';

export interface RunFlags {
  readonly storage?: readonly string[];
  readonly connection?: readonly string[];
  readonly param?: readonly string[];
  readonly files?: readonly string[];
  readonly dryRun?: boolean;
  readonly report?: string;
  readonly summary?: string;
}

/** Returns the exit code. */
export async function runCommand(file: string, flags: RunFlags): Promise<number> {
  const redactor = new Redactor();
  const { report } = await reportedRun(
    {
      pipelineFile: file,
      report: flags.report ? { place: '--report', path: flags.report } : undefined,
      summary: flags.summary ? { place: '--summary', path: flags.summary } : undefined,
      redactor,
      // The console ignores a closed pipe, so `| head` cannot stop a run halfway.
      output: { info: console.info, error: (line) => console.error(line) },
    },
    (wiring) =>
      runPipeline({
        file,
        connections: withStorage(readPairs('--connection', flags.connection), readSingle('--storage', flags.storage)),
        parameters: readPairs('--param', flags.param),
        files: readSingle('--files', flags.files),
        dryRun: flags.dryRun ?? false,
        env: process.env,
        redactor,
        ...wiring,
      }),
  );
  return exitCode(report);
}
