import { PipelineError, toPipelineError } from '../core/error.js';
import type { Progress } from '../core/step.js';
import { RowFlow } from '../rows/flow.js';
import { Rejects } from '../rows/rejects.js';
import { baseNameOf } from '../stores/paths.js';
import type { Outcome, Tally } from './batch.js';
import { type CopyPlan, keepExisting, untilSettled } from './copy-file.js';
import { layoutOf, rowFormatOf } from './layout.js';
import { checkFileName, isFolder } from './location.js';
import { encodeRows, writeMadeFile } from './made-file.js';
import { rejectsPathOf, writeRejects } from './reject-files.js';
import type { Transfers } from './state.js';
import type { TableLocation } from './table-location.js';

export interface ExportPlan extends Pick<CopyPlan, 'to' | 'ifExists' | 'rules' | 'rejects'> {
  readonly from: TableLocation;
}

/** Streams a table or a query into one file. */
export async function exportTable(
  plan: ExportPlan,
  tally: Tally,
  transfers: Transfers,
  progress: Progress,
): Promise<void> {
  const { from, to } = plan;
  const started = performance.now();
  const sink = sinkOf(plan);
  const report = (outcome: Outcome): void =>
    progress.reportFile({ source: from.label, sink, ...outcome, durationMs: Math.round(performance.now() - started) });
  progress.expectFiles(1);
  try {
    checkFileName(to.store, sink);
    transfers.loopClaims?.claim(
      to.store.address(sink),
      from.database.address('') +
        JSON.stringify(from.query, (_, value) => (typeof value === 'bigint' ? String(value) : value)),
    );
    const ifExists = progress.earlierStatus(from.label, sink) ? 'update' : plan.ifExists;
    const outcome = await untilSettled(() => write({ ...plan, ifExists }, sink, progress.signal));
    tally[outcome.status === 'copied' ? 'written' : 'leftAlone']++;
    Object.assign(tally, {
      bytesRead: outcome.bytes,
      bytesWritten: outcome.bytes,
      rowsCopied: outcome.rowsCopied ?? 0,
      rowsSkipped: outcome.rowsSkipped ?? 0,
    });
    report(outcome);
  } catch (thrown) {
    const { kind, message } = toPipelineError(thrown);
    report(
      kind === 'cancelled'
        ? { status: 'notRun', bytes: 0, reason: message }
        : { status: 'failed', bytes: 0, error: message },
    );
    throw new PipelineError(kind, `${from.label}: ${message}`, { echo: true });
  } finally {
    transfers.catalog.forget(to.store, sink);
  }
}

function sinkOf({ from, to }: ExportPlan): string {
  if (!isFolder(to)) return to.path;
  return `${to.path}${from.label}.${to.format ?? 'csv'}${to.compression === 'gzip' ? '.gz' : ''}`;
}

async function write(plan: ExportPlan, path: string, signal: AbortSignal): Promise<Outcome> {
  const { from, to, rules = {}, rejects } = plan;
  const existing = await to.store.stat(path, signal);
  const kept = existing && keepExisting(plan.ifExists);
  if (kept) return kept;
  const stated = layoutOf(to, path);
  const layout = { ...stated, format: rowFormatOf(stated) };
  const bad = new Rejects();
  const rejectsPath = rejects && rejectsPathOf(rejects, baseNameOf(path));
  const beforeCommit = async (): Promise<void> => {
    if (rejects && rejectsPath) await writeRejects(rejects, rejectsPath, [bad], signal);
  };
  try {
    return await from.database.read(from.query, signal, async (table) => {
      const flow = RowFlow.open(table, {
        rules,
        path: from.label,
        reject: rejects && ((row) => bad.add(from.label, row)),
      });
      const rows = {
        columns: flow.columns ?? [],
        pieces: flow.pieces(layout.format === 'csv' ? layout.csv : undefined),
      };
      const bytes = await writeMadeFile(
        plan,
        { path, layout, existing, beforeCommit },
        encodeRows(layout, rows),
        signal,
      );
      return {
        status: bytes === undefined ? 'unchanged' : 'copied',
        bytes: bytes ?? existing?.size ?? 0,
        ...flow.counts,
      };
    });
  } finally {
    bad.close();
  }
}
