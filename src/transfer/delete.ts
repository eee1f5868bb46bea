import { PipelineError } from '../core/error.js';
import type { Progress } from '../core/step.js';
import type { FileEntry } from '../stores/store.js';
import { type Outcome, processFiles, type Tally } from './batch.js';
import { SKIP_ADVICE } from './copy.js';
import { type CopyPlan, missingOutcome, OUTSIDE_WINDOW, untilSettled } from './copy-file.js';
import { checkFileName, isFolder, isInTimeWindow } from './location.js';
import { nothingSelected, type Selected } from './select.js';
import type { Transfers } from './state.js';

export type DeletePlan = Pick<CopyPlan, 'from' | 'ifMissing'>;

export const WHOLE_FOLDER =
  'To delete in a folder, give "wildcard" or "files". The wildcard "**" means everything below it.';

const NOT_COPIED: Outcome = { status: 'skipped', bytes: 0, reason: 'This run has not copied the file as it is now.' };
const ALREADY_GONE: Outcome = { status: 'skipped', bytes: 0, reason: 'Something else has removed it in the meantime.' };

export async function deleteFiles(
  plan: DeletePlan,
  tally: Tally,
  transfers: Transfers,
  progress: Progress,
): Promise<void> {
  const { from } = plan;
  const { store } = from;
  const { signal } = progress;
  if (isFolder(from) && !from.wildcard && !from.files) throw new PipelineError('refused', WHOLE_FOLDER);

  async function remove(file: FileEntry): Promise<Outcome> {
    if (file.problem) throw new PipelineError('refused', file.problem);
    if (!isInTimeWindow(from, file)) return OUTSIDE_WINDOW;
    if (transfers.ledger?.awaitsCopy(store, file)) return NOT_COPIED;
    try {
      await store.delete(file, signal);
    } finally {
      transfers.catalog.forget(store, file.path);
    }
    return { status: 'deleted', bytes: file.size };
  }

  async function run({ path, entry }: Selected): Promise<Outcome> {
    checkFileName(store, path);
    store.checkWritable?.(path, from.writtenFolder);
    const outcome = await untilSettled(async (again) => {
      const file = (!again && entry) || (await store.stat(path, signal));
      return file && remove(file);
    });
    if (outcome) return outcome;
    return entry || progress.earlierStatus(path, undefined) === 'deleted'
      ? ALREADY_GONE
      : missingOutcome(plan, path, signal);
  }

  await processFiles({ from, run }, tally, transfers, progress);
  if (tally.files === 0 && plan.ifMissing === 'fail') throw nothingSelected(from, SKIP_ADVICE);
}
