import { Redactor } from '../core/redactor.js';
import type { Host } from '../report/reported-run.js';

export interface ReportFlags {
  readonly report?: string;
  readonly summary?: string;
}

export function terminalHost({ report, summary }: ReportFlags): Omit<Host, 'pipelineFile'> {
  return {
    report: report ? { place: '--report', path: report } : undefined,
    summary: summary ? { place: '--summary', path: summary } : undefined,
    redactor: new Redactor(),
    // The console ignores a closed pipe, so `| head` cannot stop a run halfway.
    output: { info: console.info, error: (line) => console.error(line) },
  };
}
