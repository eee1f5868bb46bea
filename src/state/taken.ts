/** A version of a source that the run has copied or loaded. */
export interface Taken {
  readonly version: string;
  /** The addresses of the merges and tables that it went into. */
  readonly into: readonly string[];
  /** Whether a sink holds it. A function compares the bytes, where stored hashes are the only evidence. */
  readonly held: boolean | ((signal: AbortSignal) => Promise<boolean>);
}

/** What the run has taken from one version of an archive. */
export class TakenParts {
  readonly version: string;
  /** How many files the archive holds. */
  readonly files: number;
  /** By the file's name in the archive. */
  readonly taken = new Map<string, Taken>();

  constructor(version: string, files: number) {
    this.version = version;
    this.files = files;
  }

  /** The archive is taken only once every file in it is, by whichever steps. */
  whole(): Taken | undefined {
    if (this.taken.size < this.files) return undefined;
    const parts = [...this.taken.values()];
    return {
      version: this.version,
      into: [...new Set(parts.flatMap(({ into }) => into))],
      held: parts.every(({ held }) => held === true),
    };
  }
}
