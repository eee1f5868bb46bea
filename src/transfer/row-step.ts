import { PipelineError } from '../core/error.js';
import { fingerprint } from '../core/hash.js';
import type { Progress } from '../core/step.js';
import type { Rejects } from '../rows/rejects.js';
import { baseNameOf } from '../stores/paths.js';
import { type Outcome, processFiles, type Tally } from './batch.js';
import { type CopyPlan, PLAIN_MOVES_ONLY } from './copy-file.js';
import { isFolder } from './location.js';
import { REJECTS_IS_SINK, SinkGuard } from './naming.js';
import { rejectsPathOf, writeRejects } from './reject-files.js';
import { RowCopy } from './row-copy.js';
import { type Selected, selectInNameOrder } from './select.js';
import type { Transfers } from './state.js';

const UNCONVERTED_MOVE =
  'Or, to move the files as they are, give both sides the same "format", "compression" and "csv", or none.';

/** What the row copies of one step share. */
export class RowStep {
  readonly #plan: CopyPlan;
  readonly #tally: Tally;
  readonly #transfers: Transfers;
  readonly #progress: Progress;
  readonly #rejectsGuard: SinkGuard | undefined;
  /** Set when several sinks share one rejects file, which is then written last. By sink. */
  readonly #waiting: Map<string, { copy: RowCopy; rejects: Rejects[] }> | undefined;

  constructor(plan: CopyPlan, tally: Tally, transfers: Transfers, progress: Progress) {
    const { from, rejects, merge, deleteSource } = plan;
    if (deleteSource) throw new PipelineError('refused', `${PLAIN_MOVES_ONLY} ${UNCONVERTED_MOVE}`);
    this.#plan = plan;
    this.#tally = tally;
    this.#transfers = transfers;
    this.#progress = progress;
    this.#rejectsGuard =
      rejects && new SinkGuard({ from, to: rejects, flatten: false, deleteSource, merge: true }, transfers.loopClaims);
    this.#waiting = rejects && !isFolder(rejects) && isFolder(from) && !merge ? new Map() : undefined;
  }

  async copy(file: Selected, sinkPath: string): Promise<Outcome> {
    return (await this.#run([file], sinkPath)).outcomeOf(file);
  }

  async merge(guard: SinkGuard): Promise<void> {
    const { from, to } = this.#plan;
    const files = await selectInNameOrder(from, this.#progress.signal);
    if (files.length === 0) return;
    const owner = fingerprint(files.map(({ path }) => from.store.address(path)));
    const merging = (async (): Promise<RowCopy> => {
      for (const file of files) guard.check(file, to.path, owner);
      return this.#run(files, to.path);
    })();
    await merging.catch(() => {});
    const written = this.#tally.written;
    const task = {
      from,
      selection: [files],
      sinkOf: () => to.path,
      run: async (file: Selected) => (await merging).outcomeOf(file),
      settled: true,
    };
    await processFiles(task, this.#tally, this.#transfers, this.#progress);
    this.#tally.merged = Math.max(0, this.#tally.written - written - 1);
  }

  async close(): Promise<void> {
    const { rejects } = this.#plan;
    if (!rejects || !this.#waiting) return;
    const sinks = [...this.#waiting].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, sink]) => sink);
    const parts = sinks.flatMap((sink) => sink.rejects);
    try {
      if (sinks.some(({ copy }) => copy.copied.length > 0))
        await writeRejects(rejects, rejects.path, parts, this.#progress.signal);
      for (const { copy } of sinks) this.#record(copy);
    } finally {
      for (const part of parts) part.close();
    }
  }

  async #run(files: readonly Selected[], path: string): Promise<RowCopy> {
    const rejectsPath = this.#rejectsPath(files, path);
    const shared: Rejects[] = [];
    const copy = new RowCopy(
      this.#plan,
      files,
      { path, rejects: this.#waiting ? shared : rejectsPath },
      this.#transfers,
      this.#progress,
    );
    await copy.run();
    this.#tally.bytesWritten += copy.bytesWritten;
    if (this.#waiting) this.#waiting.set(path, { copy, rejects: shared });
    else this.#record(copy);
    return copy;
  }

  #rejectsPath(files: readonly Selected[], sinkPath: string): string | undefined {
    const { from, to, rejects } = this.#plan;
    if (!rejects) return undefined;
    const path = rejectsPathOf(rejects, isFolder(to) ? sinkPath.slice(to.path.length) : baseNameOf(sinkPath));
    const sink = to.store.address(sinkPath);
    if (rejects.store.address(path) === sink) throw new PipelineError('refused', REJECTS_IS_SINK);
    for (const file of files)
      this.#rejectsGuard?.check(file, path, this.#waiting ? from.store.address(from.path) + to.path : sink);
    return path;
  }

  #record({ copied }: RowCopy): void {
    for (const file of copied) this.#transfers.ledger?.recordCopy(this.#plan.from.store, file);
  }
}
