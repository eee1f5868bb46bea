import { type PipelineError, toPipelineError } from '../core/error.js';
import { fingerprint } from '../core/hash.js';
import type { Progress } from '../core/step.js';
import type { Rejects } from '../rows/rejects.js';
import type { FileEntry } from '../stores/store.js';
import type { Outcome } from './batch.js';
import { type CopyPlan, FileCopy, keepExisting, untilSettled } from './copy-file.js';
import { type Layout, layoutOf, rowFormatOf, sourceOf, spellsDifferently } from './layout.js';
import { encodeRows, type MadeFile, writeMadeFile } from './made-file.js';
import { checkMergeKeepsRows, mergeOrigin } from './merge-guard.js';
import { writeRejects } from './reject-files.js';
import { RowSources } from './row-sources.js';
import type { Selected } from './select.js';
import type { Transfers } from './state.js';

/** Raise it when the same sources and settings come to give other bytes. */
const WRITER_VERSION = 1;
const MOST_BYTES_HELD = 48 * 2 ** 20;
/** Rows take this many times the room of their text. */
const GROWTH = 10;

type Verdict = Pick<Outcome, 'status' | 'reason'>;

export interface RowTarget {
  readonly path: string;
  /** Where its bad rows go: a file of its own, or a list that the step writes out when it ends. */
  readonly rejects?: string | Rejects[] | undefined;
}

/** Sources on their way into one sink file, where that takes more than their stored bytes. */
export class RowCopy {
  bytesWritten = 0;
  readonly #plan: CopyPlan;
  readonly #selected: readonly Selected[];
  readonly #target: RowTarget;
  readonly #transfers: Transfers;
  readonly #progress: Progress;
  #sources: RowSources;
  #sizes = new Map<string, number>();
  #verdict: Verdict | PipelineError = { status: 'notRun' };

  constructor(
    plan: CopyPlan,
    selected: readonly Selected[],
    target: RowTarget,
    transfers: Transfers,
    progress: Progress,
  ) {
    this.#plan = plan;
    this.#selected = selected;
    this.#target = target;
    this.#transfers = transfers;
    this.#progress = progress;
    this.#sources = new RowSources(plan, progress.signal);
  }

  /** The versions that the sink now holds. */
  get copied(): readonly FileEntry[] {
    return 'status' in this.#verdict && this.#verdict.status !== 'skipped' ? this.#sources.files : [];
  }

  async run(): Promise<void> {
    const { rejects } = this.#target;
    try {
      this.#verdict = await untilSettled((again) => this.#decide(again));
      if (Array.isArray(rejects)) rejects.push(...this.#sources.rejects.splice(0));
    } catch (error) {
      this.#verdict = toPipelineError(error);
    }
    this.#sources.close();
    this.#transfers.catalog.forget(this.#plan.to.store, this.#target.path);
    this.#sizes = new Map(this.#sources.files.map(({ path, size }) => [path, size]));
  }

  /** Throws for a source that failed. */
  outcomeOf({ path }: Selected): Outcome {
    return this.#sources.outcomeOf(path, this.#sizes.get(path) ?? 0, this.#verdict);
  }

  async #decide(again: boolean): Promise<Verdict> {
    const { from, to, rules, merge } = this.#plan;
    const { signal } = this.#progress;
    const { path, rejects } = this.#target;
    this.#sources.close();
    const sources = new RowSources(this.#plan, signal);
    this.#sources = sources;
    const [existing] = await Promise.all([
      to.store.stat(path, signal),
      sources.find(this.#selected, again, this.#transfers.width),
    ]);
    const [first] = sources.files;
    if (!first) return { status: 'skipped' };
    const ifExists = this.#progress.earlierStatus(first.path, path) ? 'update' : this.#plan.ifExists;
    const kept = existing && keepExisting(ifExists);
    if (kept) return kept;

    const source = layoutOf(from, first.path, first);
    const stated = layoutOf(to, path);
    const layout = { ...stated, format: stated.format ?? source.format };
    const settings = [rules, from.format, from.compression, from.csv, layout, this.#plan.rejects?.path];
    const made = fingerprint([WRITER_VERSION, sources.identity, settings]);
    const origin = merge ? mergeOrigin(made, from, sources.files, this.#transfers.ledger !== undefined) : made;
    // A rejects file that several sinks share is written whole, so each of them has to be read.
    if (ifExists === 'update' && existing?.origin === origin && !Array.isArray(rejects)) return { status: 'unchanged' };

    const reshapes = merge || rules?.columns || rules?.added || spellsDifferently(source, stated);
    const held = Math.min(MOST_BYTES_HELD, GROWTH * sources.files.reduce((sum, { size }) => sum + size, 0));
    const keepsBytes =
      !reshapes && (!rules || (await this.#transfers.memory.spend(held, signal, () => this.#passes())));
    if (keepsBytes && layoutOf(from, first.path).gzip === layout.gzip) return this.#copyAsItIs(first, existing);

    const written = await this.#transfers.memory.spend(held, signal, async () => {
      const plain = keepsBytes
        ? sourceOf(source, () => from.store.read(first, signal), signal).open()
        : await this.#encoded(layout);
      const sink: MadeFile = { path, layout, existing, origin, beforeCommit: () => this.#writeRejects() };
      if (merge) sink.checkReplacing = (replaced, size) => checkMergeKeepsRows(from, sources.files, size, replaced);
      return writeMadeFile({ to, ifExists }, sink, plain, signal);
    });
    this.bytesWritten = written ?? 0;
    return { status: written === undefined ? 'unchanged' : 'copied' };
  }

  async #passes(): Promise<boolean> {
    for await (const _ of (await this.#sources.open(undefined)).pieces);
    return this.#sources.rejects.every(({ size }) => size === 0);
  }

  async #encoded(layout: Layout): Promise<AsyncIterable<Uint8Array>> {
    const format = rowFormatOf(layout);
    if (format === 'parquet') return encodeRows(layout, await this.#sources.openTyped());
    return encodeRows(layout, await this.#sources.open(format === 'csv' ? layout.csv : undefined));
  }

  /** Just the version that was checked. */
  async #copyAsItIs(file: FileEntry, existing: FileEntry | undefined): Promise<Verdict> {
    await this.#writeRejects();
    const transfers = { ...this.#transfers, ledger: undefined };
    const copy = new FileCopy(this.#plan, this.#selected[0] as Selected, this.#target.path, transfers, this.#progress);
    const { status = 'skipped' } = (await copy.decide({ source: file, sink: existing ?? 'absent' })) ?? {};
    this.bytesWritten = status === 'copied' ? file.size : 0;
    return { status };
  }

  /** Before the good rows, so that no run can end with those in place and the bad ones lost. */
  async #writeRejects(): Promise<void> {
    const { rejects } = this.#plan;
    const path = this.#target.rejects;
    if (rejects && typeof path === 'string')
      await writeRejects(rejects, path, this.#sources.rejects, this.#progress.signal);
  }
}
