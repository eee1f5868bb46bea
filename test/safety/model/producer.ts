import { BAD, idsIn, toCsv } from '../rows.js';
import type { Contents } from '../stores.js';
import { dated, NAMES, operationsOf, type Plan } from './plan.js';
import type { Random } from './random.js';

/** No loop, list or `*.csv` takes these. The first also meets `a.csv` under `flatten`. */
const STRAY_NAMES = ['late/a.csv', 'd.txt'];

/** Makes the files that land in a plan's source folders. */
export class Producer {
  /** The rows of files that were sent a second time, byte for byte. */
  readonly resent = new Set<string>();
  readonly #random: Random;
  readonly #folders: readonly string[];
  readonly #badShare: number;
  readonly #sent = new Map<string, string>();
  #rows = 0;

  constructor(plan: Plan, random: Random) {
    const operations = operationsOf(plan);
    const folders = operations.map(({ from }) => from?.folder ?? '');
    this.#random = random;
    this.#folders = [...new Set(folders.filter((folder) => /^landing\/./.test(folder)))];
    // Without `rejects` a bad row stops a load on every later night too, which tests little.
    this.#badShare = operations.some(({ rejects }) => rejects) ? 0.35 : 0.03;
  }

  /** What lands before a night's run. */
  nightly(day: string): Contents {
    const files: Contents = {};
    for (const folder of this.#folders) {
      for (const name of [...NAMES, ...STRAY_NAMES]) {
        const path = dated(folder, day) + name;
        if (this.#random.chance(NAMES.includes(name) ? 0.55 : 0.15))
          files[path] = this.#resend(path) ?? this.#newFile(path);
      }
    }
    return files;
  }

  /** One file that lands during a run. */
  late(day: string): Contents {
    const path = dated(this.#random.pick(this.#folders), day) + this.#random.pick([...NAMES, ...NAMES, ...STRAY_NAMES]);
    return { [path]: this.#newFile(path) };
  }

  #resend(path: string): string | undefined {
    const text = this.#random.chance(0.15) ? this.#sent.get(path) : undefined;
    for (const id of idsIn(text)) this.resent.add(id);
    return text;
  }

  /** Ids have one width, so that files often differ in nothing but their content. */
  #newFile(path: string): string {
    const quantities = this.#random.chance(0.04) ? [] : this.#random.pick([['1'], ['1'], ['1', '2']]);
    const bad = quantities.length > 0 && this.#random.chance(this.#badShare) ? [BAD] : [];
    const text = toCsv([...quantities, ...bad].map((qty) => ({ id: `row-${100 + ++this.#rows}`, qty })));
    this.#sent.set(path, text);
    return text;
  }
}
