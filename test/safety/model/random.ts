import { createHash } from 'node:crypto';

/** The same seed gives the same draws on every machine. */
export class Random {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  chance(probability: number): boolean {
    return this.#next() < probability;
  }

  /** Both ends are included. */
  integer(least: number, most: number): number {
    return least + Math.floor(this.#next() * (most - least + 1));
  }

  /** List a choice more than once to make it likelier. */
  pick<const T>(choices: readonly T[]): T {
    return choices[this.integer(0, choices.length - 1)] as T;
  }

  #next(): number {
    return (
      createHash('md5')
        .update(`${this.#seed} ${this.#draws++}`)
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }
}
