import { onAbort } from '../core/abort.js';
import { isKind, PipelineError, toPipelineError } from '../core/error.js';
import { pool } from '../core/pool.js';
import type { FileRow, Progress } from '../core/step.js';
import { counted } from '../core/words.js';
import type { FileLocation } from './location.js';
import { namedFiles, type Selected, type Selection, selectFiles } from './select.js';
import type { Transfers } from './state.js';

/** After a cancellation the listing goes on for this long, so that the report can name the files that were left. */
const LISTING_GRACE_MS = 2000;
const PARTLY_LISTED = 'The listing was cut short, so this folder may hold files that have no row.';

export type Outcome = Omit<FileRow, 'source' | 'sink' | 'durationMs'>;

export interface Tally {
  files: number;
  written: number;
  /** Of those, the ones that went into the same sink as another. */
  merged: number;
  bytesRead: number;
  bytesWritten: number;
  rowsCopied: number;
  rowsSkipped: number;
  /** Unchanged or skipped. */
  leftAlone: number;
}

export interface FileTask {
  readonly from: FileLocation;
  /** In place of the selection as it streams in. */
  readonly selection?: Selection | undefined;
  /** The work is over and `run` only tells of it, so a cancellation changes nothing. */
  readonly settled?: boolean;
  sinkOf?(file: Selected): string;
  onPage?(files: number): void;
  run(file: Selected): Promise<Outcome>;
}

export function emptyTally(): Tally {
  return {
    files: 0,
    written: 0,
    merged: 0,
    bytesRead: 0,
    bytesWritten: 0,
    rowsCopied: 0,
    rowsSkipped: 0,
    leftAlone: 0,
  };
}

/** Gives every selected file exactly one row, whatever happens to it, and then throws if any is unfinished. */
export async function processFiles(
  task: FileTask,
  tally: Tally,
  transfers: Transfers,
  progress: Progress,
): Promise<void> {
  const { signal } = progress;
  const unfinished: string[] = [];
  let first: { error: PipelineError; path: string } | undefined;
  let fatal: PipelineError | undefined;

  function outcomeOfFailure(error: PipelineError, { path }: Selected): Outcome {
    if (error.kind === 'cancelled') return notRun(error.message);
    first ??= { error, path };
    if (error.fatal) {
      fatal ??= error;
      if (transfers.toldFailures.has(error.message)) return notRun('The connection failed.');
      transfers.toldFailures.add(error.message);
    }
    return { status: 'failed', bytes: 0, error: error.message };
  }

  async function process(file: Selected): Promise<void> {
    const started = performance.now();
    let outcome: Outcome;
    try {
      if (!task.settled && (signal.aborted || fatal))
        outcome = notRun(fatal ? 'The connection failed.' : signal.reason.message);
      else outcome = await task.run(file);
    } catch (error) {
      outcome = outcomeOfFailure(toPipelineError(error), file);
    }
    tally.files++;
    if (outcome.status === 'failed' || outcome.status === 'notRun') unfinished.push(file.name);
    else if (outcome.status === 'unchanged' || outcome.status === 'skipped') tally.leftAlone++;
    else {
      tally.written++;
      tally.bytesRead += outcome.bytes;
    }
    tally.rowsCopied += outcome.rowsCopied ?? 0;
    tally.rowsSkipped += outcome.rowsSkipped ?? 0;
    const durationMs = Math.round(performance.now() - started);
    progress.reportFile({ source: file.path, sink: task.sinkOf?.(file), ...outcome, durationMs });
  }

  async function* announced(): AsyncGenerator<readonly Selected[]> {
    const listing = task.selection || namedFiles(task.from) ? undefined : lingering(signal);
    let partlyListed = false;
    try {
      for await (const page of task.selection ?? selectFiles(task.from, listing?.signal ?? signal)) {
        progress.expectFiles(page.length);
        task.onPage?.(page.length);
        partlyListed ||= page.length > 0;
        yield page;
        if (fatal && listing) return;
      }
      partlyListed = false;
    } finally {
      listing?.release();
      if (partlyListed) abandonFiles({ from: task.from }, progress, PARTLY_LISTED);
    }
  }

  await pool(announced(), transfers.width, process);
  if (unfinished.length === 0) return;
  if (task.from.files) progress.reportUnfinished(unfinished);
  if (!first || signal.aborted) throw signal.reason;
  const lead = tally.files > 1 ? `${unfinished.length} of ${counted(tally.files, 'file')} did not finish. First, ` : '';
  throw new PipelineError((fatal ?? first.error).kind, `${lead}${first.path}: ${first.error.message}`, { echo: true });
}

export function abandonFiles(task: Pick<FileTask, 'from' | 'sinkOf'>, progress: Progress, reason: string): void {
  const named = namedFiles(task.from);
  for (const file of named ?? [{ path: task.from.path, name: '' }]) {
    progress.reportFile({ source: file.path, sink: task.sinkOf?.(file), ...notRun(reason), durationMs: 0 });
  }
  if (named && task.from.files) progress.reportUnfinished(named.map(({ name }) => name));
}

function notRun(reason: string): Outcome {
  return { status: 'notRun', bytes: 0, reason };
}

function lingering(signal: AbortSignal): { signal: AbortSignal; release(): void } {
  const controller = new AbortController();
  const release = onAbort(signal, () => {
    const grace = isKind(signal.reason, 'cancelled') ? LISTING_GRACE_MS : 0;
    setTimeout(() => controller.abort(signal.reason), grace).unref();
  });
  return { signal: controller.signal, release };
}
