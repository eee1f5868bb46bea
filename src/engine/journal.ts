import type { FileResult, FileStatus, Listener, StepEnded } from '../core/events.js';
import { itemKey } from '../core/json.js';
import type { Redactor } from '../core/redactor.js';
import { isList, isMap, type Value } from '../core/value.js';

/** Where the steps write what happened. */
export interface Journal {
  expectFiles(count: number): void;
  fileEnded(file: FileResult): void;
  stepEnded(event: StepEnded): void;
  unfinished(items: readonly Value[]): void;
  earlierStatus(file: FileKey): FileStatus | undefined;
}

type FileKey = Pick<FileResult, 'step' | 'source' | 'sink'>;

/** For work that another shard reports. */
export const SILENT_JOURNAL: Journal = {
  expectFiles() {},
  fileEnded() {},
  stepEnded() {},
  unfinished() {},
  earlierStatus: () => undefined,
};

/** Redacts each entry, and hands it to the listener. */
export class RunJournal implements Journal {
  readonly #listener: Listener;
  readonly #redactor: Redactor;
  readonly #unfinished = new Set<string>();

  constructor(listener: Listener, redactor: Redactor) {
    this.#listener = listener;
    this.#redactor = redactor;
  }

  expectFiles(files: number): void {
    this.#listener({ type: 'filesFound', files });
  }

  fileEnded(row: FileResult): void {
    const redact = (text: string | undefined): string | undefined => text && this.#redactor.redact(text);
    const file = {
      step: row.step,
      source: this.#redactor.redact(row.source),
      sink: redact(row.sink),
      status: row.status,
      bytes: row.bytes,
      durationMs: row.durationMs,
      rowsRead: row.rowsRead,
      rowsCopied: row.rowsCopied,
      rowsSkipped: row.rowsSkipped,
      error: redact(row.error),
      reason: redact(row.reason),
    };
    this.#listener({ type: 'fileEnded', file });
  }

  stepEnded(event: StepEnded): void {
    this.#listener(event.error === undefined ? event : { ...event, error: this.#redactor.redact(event.error) });
  }

  unfinished(items: readonly Value[]): void {
    for (const item of items) this.#unfinished.add(itemKey(item));
  }

  earlierStatus(): undefined {
    return undefined;
  }

  unfinishedAmong(items: readonly Value[]): Value[] {
    return this.#unfinished.size === 0 ? [] : items.filter((item) => this.#unfinished.has(itemKey(item)));
  }
}

/** Holds back the failures of a step that will be tried again, so that each file has one row however many tries it took. */
export class RetryJournal implements Journal {
  readonly #outer: Journal;
  readonly #earlier = new Map<string, FileStatus>();
  #done: FileResult[] = [];
  #held: (() => void)[] = [];
  #firstTry = true;

  constructor(outer: Journal) {
    this.#outer = outer;
  }

  expectFiles(count: number): void {
    if (this.#firstTry) this.#outer.expectFiles(count);
  }

  fileEnded(file: FileResult): void {
    if (this.#earlier.has(fileKey(file))) return;
    if (isUnfinished(file)) this.#held.push(() => this.#outer.fileEnded(file));
    else {
      this.#done.push(file);
      this.#outer.fileEnded(file);
    }
  }

  stepEnded(event: StepEnded): void {
    if (event.status === 'Succeeded') this.#outer.stepEnded(event);
    else this.#held.push(() => this.#outer.stepEnded(event));
  }

  unfinished(items: readonly Value[]): void {
    this.#held.push(() => this.#outer.unfinished(items));
  }

  earlierStatus(file: FileKey): FileStatus | undefined {
    return this.#earlier.get(fileKey(file)) ?? this.#outer.earlierStatus(file);
  }

  startAgain(): void {
    for (const file of this.#done) this.#earlier.set(fileKey(file), file.status);
    this.#done = [];
    this.#held = [];
    this.#firstTry = false;
  }

  close(): void {
    for (const write of this.#held) write();
  }
}

/** Holds back the failures of a step that repeats, so that a later pass can put them right. */
export class PassJournal implements Journal {
  readonly #outer: Journal;
  readonly #earlierFailures = new Map<string, FileResult>();
  #failures: FileResult[] = [];
  #unfinished: (readonly Value[])[] = [];

  constructor(outer: Journal) {
    this.#outer = outer;
  }

  expectFiles(count: number): void {
    this.#outer.expectFiles(count);
  }

  fileEnded(file: FileResult): void {
    this.#earlierFailures.delete(fileKey(file));
    if (isUnfinished(file)) this.#failures.push(file);
    else this.#outer.fileEnded(file);
  }

  stepEnded(event: StepEnded): void {
    this.#outer.stepEnded(event);
  }

  unfinished(items: readonly Value[]): void {
    this.#unfinished.push(items);
  }

  earlierStatus(file: FileKey): FileStatus | undefined {
    return this.#outer.earlierStatus(file);
  }

  startPass(): void {
    for (const file of this.#failures) this.#earlierFailures.set(fileKey(file), file);
    this.#failures = [];
    this.#unfinished = [];
  }

  close(): void {
    for (const file of [...this.#earlierFailures.values(), ...this.#failures]) this.#outer.fileEnded(file);
    for (const items of this.#unfinished) this.#outer.unfinished(items);
  }
}

export function redactValue(value: Value, redactor: Redactor): Value {
  if (isList(value)) return value.map((part) => redactValue(part, redactor));
  if (isMap(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, part]) => [redactor.redact(key), redactValue(part, redactor)]),
    );
  if (value === null || typeof value === 'boolean') return value;
  const shown = redactor.redact(String(value));
  return shown === String(value) ? value : shown;
}

function isUnfinished({ status }: FileResult): boolean {
  return status === 'failed' || status === 'notRun';
}

function fileKey({ step, source, sink }: FileKey): string {
  return `${step}\0${source}\0${sink}`;
}
