import { isKind, PipelineError, toPipelineError } from '../core/error.js';
import { fingerprint } from '../core/hash.js';
import type { Progress } from '../core/step.js';
import { didYouMean, listed } from '../core/words.js';
import type { LoadMode, TableColumn } from '../databases/database.js';
import type { Piece } from '../rows/flow.js';
import { type Column, columnKey } from '../rows/table.js';
import { type Outcome, processFiles, type Tally } from './batch.js';
import { SKIP_ADVICE } from './copy.js';
import { type CopyPlan, untilSettled } from './copy-file.js';
import { isFolder } from './location.js';
import { SinkGuard } from './naming.js';
import { rejectsPathOf, writeRejects } from './reject-files.js';
import { RowSources } from './row-sources.js';
import { nothingSelected, type Selected, selectInNameOrder } from './select.js';
import type { Transfers } from './state.js';
import type { TableLocation } from './table-location.js';

export interface LoadPlan extends Pick<CopyPlan, 'from' | 'ifMissing' | 'rules' | 'rejects'> {
  readonly to: TableLocation;
  readonly mode: LoadMode;
}

/** Loads every selected file into one table, in one transaction. */
export async function loadTable(plan: LoadPlan, tally: Tally, transfers: Transfers, progress: Progress): Promise<void> {
  const { from, to } = plan;
  const { signal } = progress;
  const files = await selectInNameOrder(from, signal);
  if (files.length === 0 && !from.share?.passedAny && plan.ifMissing === 'fail')
    throw nothingSelected(from, SKIP_ADVICE);

  let sources = new RowSources(plan, signal);
  const verdict = await untilSettled(async (again): Promise<Pick<Outcome, 'status'>> => {
    sources.close();
    sources = new RowSources(plan, signal);
    await sources.find(files, again, transfers.width);
    if (sources.files.length === 0) return { status: 'skipped' };
    // A retried step must not append what an earlier try has committed.
    if (progress.earlierStatus(sources.files[0]?.path ?? '', to.label)) return { status: 'unchanged' };
    const owner = fingerprint(files.map(({ path }) => from.store.address(path)));
    if (plan.mode === 'overwrite') transfers.loopClaims?.claim(to.database.address(to.label), owner);
    return {
      status: (await load(plan, sources, rejectsPath(plan, files, owner, transfers), signal)) ? 'copied' : 'unchanged',
    };
  }).catch(toPipelineError);
  sources.close();

  // Under `skip` the table may hold other values than the file does, so the file is not safe to delete.
  if (!(verdict instanceof PipelineError) && plan.mode !== 'skip')
    for (const file of sources.files) transfers.ledger?.recordCopy(from.store, file);
  const sizes = new Map(sources.files.map(({ path, size }) => [path, size]));
  const run = async ({ path }: Selected): Promise<Outcome> => sources.outcomeOf(path, sizes.get(path) ?? 0, verdict);
  await processFiles(
    { from, selection: [files], sinkOf: () => to.label, run, settled: true },
    tally,
    transfers,
    progress,
  );
  tally.bytesWritten = tally.bytesRead;
  tally.merged = tally.written;
}

function rejectsPath(
  { from, to, rejects }: LoadPlan,
  files: readonly Selected[],
  owner: string,
  { loopClaims }: Transfers,
): string | undefined {
  if (!rejects) return undefined;
  const path = rejectsPathOf(rejects, isFolder(from) ? to.label : (files[0]?.name ?? ''));
  const guard = new SinkGuard({ from, to: rejects, flatten: false, deleteSource: false, merge: true }, loopClaims);
  for (const file of files) guard.check(file, path, owner);
  return path;
}

async function load(
  { to, mode, rejects }: LoadPlan,
  sources: RowSources,
  rejectsFile: string | undefined,
  signal: AbortSignal,
): Promise<boolean> {
  const { database, label: table } = to;
  const known = await database.describe(table, signal).catch((error) => {
    // Of another kind, or it would pass for a source that has just gone.
    throw isKind(error, 'notFound') ? new PipelineError('failed', error.message) : error;
  });
  const { columns, pieces } = await sources.openForTable(known);
  async function* withRejects(): AsyncGenerator<Piece> {
    yield* pieces;
    if (rejects && rejectsFile) await writeRejects(rejects, rejectsFile, sources.rejects, signal);
  }
  if (columns.length === 0) {
    for await (const _ of pieces);
    throw new PipelineError('badData', 'The file is empty, without even a header.');
  }
  try {
    return await database.load(
      table,
      { columns: columns.map((column) => nameIn(known, column, table)), pieces: withRejects(), mode },
      signal,
    );
  } catch (error) {
    if (isKind(error, 'badData') && error.context.row !== undefined)
      await sources.blame(error.context.row, error.message, columns);
    throw error;
  }
}

function nameIn(known: readonly TableColumn[], { name }: Column, table: string): string {
  const names = known.map((column) => column.name);
  const found = names.includes(name) ? name : names.find((candidate) => columnKey(candidate) === columnKey(name));
  if (found !== undefined) return found;
  const fix = `It has ${listed(names, 30)}. Choose or rename the columns to load with "columns".`;
  throw new PipelineError('badData', `The table ${table} has no column "${name}".${didYouMean(name, names)} ${fix}`);
}
