import type { Progress } from '../core/step.js';
import { baseNameOf } from '../stores/paths.js';
import type { Store } from '../stores/store.js';
import { processFiles, type Tally } from './batch.js';
import { Catalog, FolderListing, type Hint } from './catalog.js';
import { type CopyPlan, FileCopy } from './copy-file.js';
import { layoutOf, spellsDifferently } from './layout.js';
import { type FileLocation, isFolder } from './location.js';
import { SinkGuard, sinkPathOf } from './naming.js';
import type { RowStep } from './row-step.js';
import { isRecursive, nothingSelected, selectInNameOrder } from './select.js';
import type { Transfers } from './state.js';

export const SKIP_ADVICE = 'Set "ifMissing: skip" if that is fine.';

export async function copyFiles(plan: CopyPlan, tally: Tally, transfers: Transfers, progress: Progress): Promise<void> {
  const { from } = plan;
  const guard = new SinkGuard(plan, transfers.loopClaims);
  let loading: Promise<RowStep> | undefined;
  const rowStep = (): Promise<RowStep> => {
    loading ??= import('./row-step.js').then((module) => new module.RowStep(plan, tally, transfers, progress));
    return loading;
  };
  try {
    if (plan.merge) await (await rowStep()).merge(guard);
    else await copyEach({ plan, guard, rowStep, tally }, transfers, progress);
  } finally {
    await loading?.then(
      (step) => step.close(),
      () => {},
    );
  }
  if (tally.files === 0 && !from.share?.passedAny && plan.ifMissing === 'fail')
    throw nothingSelected(from, SKIP_ADVICE);
}

interface Copying {
  readonly plan: CopyPlan;
  readonly guard: SinkGuard;
  readonly tally: Tally;
  /** Loads the code for rows only once a file needs it. */
  rowStep(): Promise<RowStep>;
}

async function copyEach(
  { plan, guard, rowStep, tally }: Copying,
  transfers: Transfers,
  progress: Progress,
): Promise<void> {
  const { from, to } = plan;
  const { signal } = progress;
  // Were one rival moved and another left, the next run would overwrite the first with the second.
  const everything = plan.flatten || to.format || to.compression ? await selectInNameOrder(from, signal) : undefined;
  if (everything) guard.findRivals(everything);

  const catalog = transfers.loopClaims ? transfers.catalog : new Catalog();
  const ask = (store: Store, path: string): Promise<Hint> | Hint => catalog.find(store, path, signal);
  const listsSink = isFolder(from) && !from.files && to.store.remote && !plan.rules;
  const recursive = isRecursive(from) && !plan.flatten;
  const sinks = listsSink
    ? new FolderListing((paging) => to.store.list(to.path, { recursive, signal, ...paging }), true)
    : undefined;

  await processFiles(
    {
      from,
      selection: everything && [everything],
      sinkOf: (file) => sinkPathOf(plan, file),
      onPage: (files) => sinks?.expect(files),
      async run(file) {
        const sinkPath = sinkPathOf(plan, file);
        guard.check(file, sinkPath);
        if (!isPlain(plan, file.path, sinkPath)) return (await rowStep()).copy(file, sinkPath);
        const hints = {
          source: file.entry ?? ask(from.store, file.path),
          sink: sinks?.find(sinkPath) ?? ask(to.store, sinkPath),
        };
        const outcome = await new FileCopy(plan, file, sinkPath, transfers, progress).run(hints);
        if (outcome.status === 'copied' || outcome.status === 'moved') tally.bytesWritten += outcome.bytes;
        return outcome;
      },
    },
    tally,
    transfers,
    progress,
  );
}

/** Whether the stored bytes are all that the sink needs. */
function isPlain({ from, to, rules }: CopyPlan, path: string, sinkPath: string): boolean {
  if (rules) return false;
  if ((from.format === 'binary' || to.format === 'binary') && !from.compression && !to.compression) return true;
  const states = ({ format, compression, csv }: FileLocation): boolean => (format ?? compression ?? csv) !== undefined;
  if (!states(from) && !states(to) && (isFolder(to) || baseNameOf(path) === baseNameOf(sinkPath))) return true;
  const [source, sink] = [layoutOf(from, path), layoutOf(to, sinkPath)];
  // A name alone, such as `sales.csv.gz.bak`, is no reason to unpack a file.
  const repacks =
    source.gzip !== sink.gzip && (sink.gzip || to.compression !== undefined || (sink.format ?? 'binary') !== 'binary');
  return !repacks && !spellsDifferently(source, sink);
}
