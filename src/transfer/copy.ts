import { PipelineError } from '../core/error.js';
import type { Progress } from '../core/step.js';
import type { Store } from '../stores/store.js';
import { processFiles, type Tally } from './batch.js';
import { Catalog, FolderListing, type Hint } from './catalog.js';
import { type CopyPlan, FileCopy } from './copy-file.js';
import { isFolder } from './location.js';
import { SinkGuard, sinkPathOf } from './naming.js';
import { isRecursive, nothingSelected, selectInNameOrder } from './select.js';
import type { Transfers } from './state.js';

export const SKIP_ADVICE = 'Set "ifMissing: skip" if that is fine.';

export async function copyFiles(plan: CopyPlan, tally: Tally, transfers: Transfers, progress: Progress): Promise<void> {
  const { from, to } = plan;
  const { signal } = progress;
  if (isFolder(from) && !isFolder(to)) {
    throw new PipelineError(
      'refused',
      `The source is a folder and the sink is one file. Write the sink as "${to.path}/", or set "merge".`,
    );
  }
  const guard = new SinkGuard(plan, transfers.loopClaims);

  // Were one rival moved and another left, the next run would overwrite the first with the second.
  const everything = plan.flatten ? await selectInNameOrder(from, signal) : undefined;
  if (everything) guard.findRivals(everything);

  const catalog = transfers.loopClaims ? transfers.catalog : new Catalog();
  const ask = (store: Store, path: string): Promise<Hint> | Hint => catalog.find(store, path, signal);
  const listsSink = isFolder(from) && !from.files && to.store.remote;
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
      run(file) {
        const sinkPath = sinkPathOf(plan, file);
        guard.check(file, sinkPath);
        const hints = {
          source: file.entry ?? ask(from.store, file.path),
          sink: sinks?.find(sinkPath) ?? ask(to.store, sinkPath),
        };
        return new FileCopy(plan, file, sinkPath, transfers, progress).run(hints);
      },
    },
    tally,
    transfers,
    progress,
  );
  if (tally.files === 0 && !from.share?.passedAny && plan.ifMissing === 'fail')
    throw nothingSelected(from, SKIP_ADVICE);
}
