import type { FileOutcome } from '../core/step.js';

/** What a try did with one source. */
export interface Progressed {
  /** Its path below the step's folder. */
  readonly name: string;
  readonly version: string | undefined;
  /** As the report names it, and its address. Unset for a delete. */
  readonly sink: { readonly label: string; readonly address: string } | undefined;
  /** Unset while it is not known whether the write took effect. */
  readonly outcome: FileOutcome | undefined;
}

interface Memory {
  readonly byPosition: Map<string, Map<string, Progressed & { readonly time: number }>>;
  /** When each sink was last deleted or found empty. */
  readonly cleared: Map<string, number>;
  clock: number;
}

/** One try of a step that has `retry`. All the tries within the outermost such step share what they did. */
export class Try {
  readonly #outer: Try | undefined;
  readonly #memory: Memory;
  #superseded = false;

  constructor(outer: Try | undefined, before?: Try) {
    const relative = before ?? outer;
    this.#outer = outer;
    this.#memory = relative ? relative.#memory : { byPosition: new Map(), cleared: new Map(), clock: 0 };
    if (before) before.#superseded = true;
  }

  /** A later try has begun, of this step or of one around it. */
  get superseded(): boolean {
    return this.#superseded || (this.#outer?.superseded ?? false);
  }

  /** What the step at this position has done so far, over all tries. */
  at(position: string): TryRecord {
    return new TryRecord(this.#memory, position);
  }

  /** Notes that the sink no longer holds what was put there. */
  sinkCleared(address: string): void {
    this.#memory.cleared.set(address, ++this.#memory.clock);
  }

  /** No further try will come. */
  close(): void {
    if (this.#outer) return;
    this.#memory.byPosition.clear();
    this.#memory.cleared.clear();
  }
}

/** What the tries of one step did, by the path of each source. */
export class TryRecord {
  readonly #memory: Memory;
  readonly #sources: Map<string, Progressed & { readonly time: number }>;

  constructor(memory: Memory, position: string) {
    this.#memory = memory;
    this.#sources = memory.byPosition.get(position) ?? new Map();
    memory.byPosition.set(position, this.#sources);
  }

  note(path: string, progress: Progressed): void {
    this.#sources.set(path, { ...progress, time: ++this.#memory.clock });
  }

  forget(path: string): void {
    this.#sources.delete(path);
  }

  /** Only if it was this version, on its way to this sink, and the run has not cleared that sink since. */
  find(path: string, version: string | undefined, sinkAddress: string): Progressed | undefined {
    const found = this.#sources.get(path);
    const same = found && found.version === version && found.sink?.address === sinkAddress;
    return same && !this.wasUndone(path) ? found : undefined;
  }

  outcomeOf(path: string): FileOutcome | undefined {
    const { outcome, version, sink } = this.#sources.get(path) ?? {};
    return outcome && { ...outcome, version, sink: sink?.label };
  }

  wasUndone(path: string): boolean {
    const found = this.#sources.get(path);
    return found?.sink !== undefined && (this.#memory.cleared.get(found.sink.address) ?? 0) > found.time;
  }

  /** Whether the step's sink may still hold something that it put there. */
  hasWritten(): boolean {
    return [...this.#sources.keys()].some((path) => !this.wasUndone(path));
  }

  finished(): { path: string; name: string; sink: string | undefined }[] {
    return [...this.#sources].flatMap(([path, { name, outcome, sink }]) =>
      outcome ? { path, name, sink: sink?.address } : [],
    );
  }
}
