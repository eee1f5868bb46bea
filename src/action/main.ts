import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { error, getInput, info, setSecret } from '@actions/core';
import { Redactor } from '../core/redactor.js';
import { runPipeline } from '../engine/index.js';
import { exitCode } from '../report/report.js';
import { type Host, reportedRun } from '../report/reported-run.js';
import { inputPlace, readInputs } from './inputs.js';
import { setOutputs } from './outputs.js';

/** Sets `process.exitCode`. */
export async function runAction(): Promise<void> {
  const { env } = process;
  const redactor = new Redactor(setSecret);
  const summaryPath = env.GITHUB_STEP_SUMMARY;
  const host: Host = {
    pipelineFile: getInput('pipeline'),
    report: { place: inputPlace('report'), path: getInput('report') || temporaryReportPath() },
    summary: summaryPath ? { place: 'GITHUB_STEP_SUMMARY', path: summaryPath, append: true } : undefined,
    redactor,
    output: {
      info,
      error: (line, at) => error(line, at && { file: at.file, startLine: at.line, startColumn: at.column }),
    },
  };
  const patterns = getInput('merge-reports');
  const { report, reportPath } =
    patterns && !host.pipelineFile
      ? await (await import('./merge-reports.js')).mergeMatching(patterns, host)
      : await reportedRun(host, (wiring) => runPipeline({ ...readInputs(), env, redactor, ...wiring }));
  setOutputs(report, reportPath);
  process.exitCode = exitCode(report);
}

/** Unique, since one job may use the action several times. */
function temporaryReportPath(): string {
  return join(process.env.RUNNER_TEMP || tmpdir(), `freshmart-copy-${randomUUID()}.json`);
}
