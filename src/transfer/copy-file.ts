import { lookup as contentTypeOf } from 'mrmime';
import { isKind, PipelineError } from '../core/error.js';
import type { Progress } from '../core/step.js';
import type { RowRules } from '../rows/rules.js';
import { baseNameOf } from '../stores/paths.js';
import type { FileEntry, Store, WriteOptions } from '../stores/store.js';
import type { Outcome } from './batch.js';
import type { Hint } from './catalog.js';
import { type FileLocation, isInTimeWindow } from './location.js';
import { holdsSameFile, originOf } from './proof.js';
import { missingFile, type Selected } from './select.js';
import type { Transfers } from './state.js';

const MOST_DECISIONS = 6;
/** A streamed file never holds more than its ranges and blocks in flight. */
const MOST_BYTES_HELD = 48 * 2 ** 20;

export const IF_EXISTS = ['update', 'overwrite', 'skip', 'fail'] as const;
export const IF_MISSING = ['fail', 'skip'] as const;

export const PLAIN_MOVES_ONLY =
  '"deleteSource" is only for a plain copy, which keeps every byte. Follow this copy with a "delete" step.';

export interface CopyPlan {
  readonly from: FileLocation;
  readonly to: FileLocation;
  readonly ifExists: (typeof IF_EXISTS)[number];
  readonly ifMissing: (typeof IF_MISSING)[number];
  readonly deleteSource: boolean;
  readonly flatten: boolean;
  readonly merge: boolean;
  /** Set when any setting asks for the rows to be read. */
  readonly rules?: RowRules | undefined;
  readonly rejects?: FileLocation | undefined;
}

export interface Hints {
  readonly source: Hint | Promise<Hint>;
  readonly sink: Hint | Promise<Hint>;
}

const MAYBE_MOVED = 'Its sink exists, so an earlier run may have moved it.';
const NO_HINTS: Hints = { source: 'unknown', sink: 'unknown' };

/** Repeats a decision about a file for as long as the file turns out to have changed under it. */
export async function untilSettled<T>(decide: (again: boolean) => Promise<T>): Promise<T> {
  for (let decisions = 1; ; decisions++) {
    try {
      return await decide(decisions > 1);
    } catch (error) {
      if (!(isKind(error, 'conflict') || isKind(error, 'notFound')) || decisions === MOST_DECISIONS) throw error;
    }
  }
}

/** One source on its way to one sink. */
export class FileCopy {
  readonly #plan: CopyPlan;
  readonly #source: Selected;
  readonly #sinkPath: string;
  readonly #transfers: Transfers;
  readonly #progress: Progress;
  #written = false;
  #sinkExists = false;

  constructor(plan: CopyPlan, source: Selected, sinkPath: string, transfers: Transfers, progress: Progress) {
    this.#plan = plan;
    this.#source = source;
    this.#sinkPath = sinkPath;
    this.#transfers = transfers;
    this.#progress = progress;
  }

  async run(hints: Hints): Promise<Outcome> {
    const outcome = await untilSettled((again) => this.decide(again ? NO_HINTS : hints));
    if (outcome) return outcome;
    const { path } = this.#source;
    if (this.#progress.earlierStatus(path, this.#sinkPath) === 'moved') return { status: 'moved', bytes: 0 };
    const { deleteSource, ifMissing } = this.#plan;
    const hint = deleteSource && ifMissing === 'fail' && this.#sinkExists ? MAYBE_MOVED : undefined;
    return missingOutcome(this.#plan, path, this.#progress.signal, hint);
  }

  /** Resolves to nothing if the source is missing. */
  async decide(hints: Hints): Promise<Outcome | undefined> {
    const { from, to, deleteSource } = this.#plan;
    const { signal } = this.#progress;
    const [file, existing] = await Promise.all([
      this.#look(from.store, this.#source.path, hints.source, (hint) => hint !== 'absent'),
      // A source is deleted only on fresh evidence that the sink holds it.
      this.#look(to.store, this.#sinkPath, hints.sink, (hint) => hint === 'absent' || !deleteSource),
    ]);
    this.#sinkExists = existing !== undefined;
    if (!file) return undefined;
    if (file.problem) throw new PipelineError('refused', file.problem);
    if (!isInTimeWindow(from, file)) return OUTSIDE_WINDOW;
    if (existing && deleteSource && areOneFile(file, existing)) throw ontoItself();

    const ours = this.#written || this.#progress.earlierStatus(file.path, this.#sinkPath) !== undefined;
    const ifExists = ours ? 'update' : this.#plan.ifExists;
    const kept = existing && keepExisting(ifExists);
    if (kept) return kept;
    const same =
      existing &&
      ifExists === 'update' &&
      (await holdsSameFile({ store: from.store, file }, { store: to.store, file: existing }, signal));
    if (!same) await this.#write(file, existing);
    this.#transfers.ledger?.recordCopy(from.store, file);
    if (deleteSource) await this.#deleteSource(file);
    return { status: deleteSource ? 'moved' : this.#written ? 'copied' : 'unchanged', bytes: file.size };
  }

  async #look(
    store: Store,
    path: string,
    coming: Hint | Promise<Hint>,
    trusts: (hint: Hint) => boolean,
  ): Promise<FileEntry | undefined> {
    const hint = await coming;
    if (hint === 'unknown' || !trusts(hint)) return store.stat(path, this.#progress.signal);
    return hint === 'absent' ? undefined : hint;
  }

  async #write(file: FileEntry, existing: FileEntry | undefined): Promise<void> {
    const { from, to, deleteSource } = this.#plan;
    const { signal } = this.#progress;
    const path = this.#sinkPath;
    const options: WriteOptions = {
      replaces: existing?.version,
      within: to.writtenFolder,
      labels: file.labels ?? { contentType: contentTypeOf(path) },
      origin: originOf({ store: from.store, file }),
      sizeHint: file.size,
      durable: deleteSource,
      signal,
    };
    try {
      if (!(await to.store.copyFrom?.(from.store, file, path, options))) {
        const held = Math.min(file.size, MOST_BYTES_HELD);
        await this.#transfers.memory.spend(held, signal, () =>
          to.store.write(path, from.store.read(file, signal), options),
        );
      }
    } finally {
      this.#transfers.catalog.forget(to.store, path);
    }
    this.#written = true;
  }

  async #deleteSource(file: FileEntry): Promise<void> {
    const { store } = this.#plan.from;
    try {
      await store.delete(file, this.#progress.signal);
    } catch (error) {
      // An overlapping run got there first.
      if (isKind(error, 'notFound')) return;
      if (!(error instanceof PipelineError) || error.kind === 'conflict' || this.#progress.signal.aborted) throw error;
      throw new PipelineError(error.kind, `The file was copied, but its source was not deleted. ${error.message}`);
    } finally {
      this.#transfers.catalog.forget(store, file.path);
    }
  }
}

export const OUTSIDE_WINDOW: Outcome = {
  status: 'skipped',
  bytes: 0,
  reason: 'It is outside the modified-time window.',
};

/** The outcome under a policy that never replaces a sink. */
export function keepExisting(ifExists: CopyPlan['ifExists']): Outcome | undefined {
  if (ifExists === 'fail') throw new PipelineError('refused', 'The sink already exists, and "ifExists" is "fail".');
  return ifExists === 'skip' ? { status: 'skipped', bytes: 0, reason: 'The sink already exists.' } : undefined;
}

export async function missingOutcome(
  plan: Pick<CopyPlan, 'from' | 'ifMissing'>,
  path: string,
  signal: AbortSignal,
  hint?: string,
): Promise<Outcome> {
  const error = await missingFile(plan.from, path, signal, hint);
  if (plan.ifMissing === 'fail' || error.kind !== 'notFound') throw error;
  return { status: 'skipped', bytes: 0, reason: error.message };
}

export function ontoItself(): PipelineError {
  return new PipelineError('refused', 'The sink is the source itself.');
}

/** Catches what addresses cannot: a custom domain, or a folder that is mounted twice. */
function areOneFile(a: FileEntry, b: FileEntry): boolean {
  return a.version === b.version && a.modified === b.modified && baseNameOf(a.path) === baseNameOf(b.path);
}
