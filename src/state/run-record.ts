import { baseNameOf, folderOf } from '../stores/paths.js';
import type { FileEntry, Store } from '../stores/store.js';
import { Selections } from './selections.js';
import type { Try } from './tries.js';

/** One run of one step. */
export interface Writer {
  readonly step: object;
  /** The outermost loop around it, or else something of its own. */
  readonly scope: object;
  readonly attempt: Try | undefined;
}

/** The source that a sink belongs to. */
export interface Claim {
  readonly source: string;
  readonly writer: Writer;
  /** The source never arrived, or has been moved on or deleted since. */
  vacant: boolean;
}

/** A version of a source that the run has copied or loaded. */
export interface Taken {
  readonly version: string;
  /** The addresses of the merges and tables that it went into. */
  readonly into: readonly string[];
  /** Whether a sink holds it. A function compares the bytes, where stored hashes are the only evidence. */
  readonly held: boolean | ((signal: AbortSignal) => Promise<boolean>);
}

/** What one run has done so far. It only remembers: `transfer/safety` decides. */
export class RunRecord {
  /** By the sink's address. */
  readonly claims = new Map<string, Claim>();
  /** Kept only where some step could remove what another has yet to take. */
  readonly selections: Selections | undefined;
  readonly #taken = new Map<string, Taken>();

  constructor(guardsSources: boolean) {
    this.selections = guardsSources ? new Selections() : undefined;
  }

  recordTaken(store: Store, file: FileEntry, held: Taken['held'], into?: string): void {
    if (!this.selections) return;
    const before = this.takenAs(store, file);
    this.#taken.set(keyOf(store, file.path), {
      version: file.version,
      into: [...new Set([...(before?.into ?? []), ...(into === undefined ? [] : [into])])],
      held: before?.held === true || held || (before?.held ?? false),
    });
  }

  /** Only if it was this very version. */
  takenAs(store: Store, { path, version }: FileEntry): Taken | undefined {
    const taken = this.#taken.get(keyOf(store, path));
    return taken?.version === version ? taken : undefined;
  }

  recordRemoved(address: string): void {
    const claim = this.claims.get(address);
    if (claim) claim.vacant = true;
  }
}

/** Names a link itself, where its address would name its target. */
export function keyOf(store: Store, path: string): string {
  return store.address(folderOf(path)) + baseNameOf(path);
}
