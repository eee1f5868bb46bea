import type { FileResult, FileStatus, StepEnded } from '../core/events.js';
import type { Value } from '../core/value.js';
import type { FileKey, Journal } from './journal.js';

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

function isUnfinished({ status }: FileResult): boolean {
  return status === 'failed' || status === 'notRun';
}

function fileKey({ step, source, sink }: FileKey): string {
  return `${step}\0${source}\0${sink}`;
}
