import { formatDiagnostic, type Position } from '../core/error.js';
import type { FileResult, RunEvent, StepEnded } from '../core/events.js';
import { counted } from '../core/words.js';
import { logLine } from './escape.js';
import type { Report } from './report.js';
import { describeSize, describeTotals, describeVerdict, formatDuration, statusWord, wasHandled } from './wording.js';

const FILES_LISTED = 100;
const MOST_FAILURES = 100;
const MOST_PER_CAUSE = 5;
const PROGRESS_EVERY_MS = 5000;

/** Where a host shows lines. They arrive escaped, without a line ending. */
export interface LogOutput {
  info(line: string): void;
  /** `position` is where in a pipeline file the line points. */
  error(line: string, position?: Position): void;
}

/** Turns a run's events into a log that stays short however many files there are. */
export class RunLog {
  readonly #output: LogOutput;
  readonly #fileFailures = new FailureQuota();
  readonly #stepFailures = new FailureQuota();
  readonly #stepErrorsShown = new Set<string>();
  #dryRun = false;
  #found = 0;
  #ended = 0;
  #failed = 0;
  #lastProgressAt = performance.now();

  constructor(output: LogOutput) {
    this.#output = output;
  }

  record(event: RunEvent): void {
    if (event.type === 'fileEnded') this.#fileEnded(event.file);
    else if (event.type === 'filesFound') this.#found += event.files;
    else if (event.type === 'stepEnded') this.#stepEnded(event);
    else if (event.type === 'runStarted') {
      this.#dryRun = event.dryRun;
      this.#info(`Running ${event.pipeline}${event.dryRun ? ' as a DRY RUN' : ''}`);
    }
  }

  close(report: Report): void {
    if (report.diagnostics) {
      for (const diagnostic of report.diagnostics) this.#error(formatDiagnostic(diagnostic), diagnostic.place);
      return;
    }
    const hidden = this.#fileFailures.refused + this.#stepFailures.refused;
    if (hidden > 0) this.#info(`${counted(hidden, 'more failure')} not shown here.`);
    const { error } = report;
    if (error !== undefined && ![...this.#stepErrorsShown].some((shown) => error.endsWith(shown))) this.#error(error);
    this.#info(`${report.pipeline} ${describeVerdict(report)}: ${describeTotals(report)}.`);
  }

  #fileEnded(file: FileResult): void {
    const failed = file.status === 'failed';
    if (failed) this.#failed++;
    if (++this.#ended <= FILES_LISTED) {
      this.#info(describeFile(file, this.#dryRun));
      return;
    }
    if (this.#ended === FILES_LISTED + 1) this.#info(`After ${FILES_LISTED} files, only progress and failures follow.`);
    if (failed && this.#fileFailures.admits(file.error ?? '')) this.#info(describeFile(file, this.#dryRun));
    const now = performance.now();
    if (now - this.#lastProgressAt < PROGRESS_EVERY_MS) return;
    this.#lastProgressAt = now;
    const found = Math.max(this.#found, this.#ended);
    this.#info(`Progress: ${this.#ended} of ${found} files found so far, ${this.#failed} failed.`);
  }

  #stepEnded({ step, status, error, echo }: StepEnded): void {
    if (status !== 'Failed' || error === undefined || echo) return;
    const line = formatDiagnostic({ place: step.position, message: `Step "${step.name}" failed: ${error}` });
    if (!this.#stepFailures.admits(line)) return;
    this.#stepErrorsShown.add(error);
    this.#error(line, step.position);
  }

  #info(text: string): void {
    this.#output.info(logLine(text));
  }

  #error(text: string, place?: Position | string): void {
    this.#output.error(logLine(text), typeof place === 'object' ? place : undefined);
  }
}

/** Keeps one cause from crowding out the others, and all of them from flooding the log. */
class FailureQuota {
  refused = 0;
  #admitted = 0;
  readonly #byCause = new Map<string, number>();

  admits(cause: string): boolean {
    const count = this.#byCause.get(cause) ?? 0;
    if (count === MOST_PER_CAUSE || this.#admitted === MOST_FAILURES) {
      this.refused++;
      return false;
    }
    this.#byCause.set(cause, count + 1);
    this.#admitted++;
    return true;
  }
}

function describeFile(file: FileResult, dryRun: boolean): string {
  const route = file.sink === undefined ? file.source : `${file.source} -> ${file.sink}`;
  const cost = wasHandled(file) ? ` (${describeSize(file)}, ${formatDuration(file.durationMs)})` : '';
  const why = file.error ?? file.reason;
  return `  ${statusWord(file.status, dryRun).padEnd(9)} ${route}${cost}${why === undefined ? '' : `: ${why}`}`;
}
