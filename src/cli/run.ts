import { withStorage } from '../engine/given.js';
import { runPipeline } from '../engine/index.js';
import { exitCode } from '../report/report.js';
import { reportedRun } from '../report/reported-run.js';
import { readPairs, readSingle } from './flags.js';
import { type ReportFlags, terminalHost } from './host.js';

export interface RunFlags extends ReportFlags {
  readonly storage?: readonly string[];
  readonly connection?: readonly string[];
  readonly param?: readonly string[];
  readonly files?: readonly string[];
  readonly dryRun?: boolean;
  readonly shard?: readonly string[];
}

/** Returns the exit code. */
export async function runCommand(file: string, flags: RunFlags): Promise<number> {
  const host = await terminalHost(flags);
  const { report } = await reportedRun({ ...host, pipelineFile: file }, (wiring) =>
    runPipeline({
      file,
      connections: withStorage(readPairs('--connection', flags.connection), readSingle('--storage', flags.storage)),
      parameters: readPairs('--param', flags.param),
      files: readSingle('--files', flags.files),
      shard: readSingle('--shard', flags.shard),
      dryRun: flags.dryRun ?? false,
      env: process.env,
      redactor: host.redactor,
      ...wiring,
    }),
  );
  return exitCode(report);
}
