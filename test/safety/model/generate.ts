import { type Block, DAY, type Group, type Operation, type Plan, type Selection } from './plan.js';
import type { Random } from './random.js';

type Draft = Omit<Operation, 'name'>;

const SOURCES = ['landing/north/', 'landing/north/', 'landing/south/', `landing/daily/${DAY}/`];
const STAGE = 'stage/in/';
const FOLDER_SINKS = ['raw/fixed/', 'raw/fixed/', `raw/${DAY}/`];
const ARCHIVES = ['archive/fixed/', `archive/${DAY}/`, `archive/${DAY}/`];
const MERGE_SINKS = ['raw/merged/all.csv', 'raw/merged/all.csv', `raw/merged/${DAY}.csv`];
const REJECTS = ['rejects/rows/', 'rejects/rows/', 'rejects/all.csv', `rejects/${DAY}/`];
const UNSTATED = [undefined, undefined, undefined, undefined, undefined, undefined];

/** One or two flows, each of which takes files from a folder and may then clear them away. Few paths, so they meet. */
export function generatePlan(random: Random): Plan {
  const generator = new Generator(random);
  if (random.chance(0.15)) return [...generator.staging(), ...generator.flow(STAGE)];
  if (random.chance(0.15)) return generator.rivals();
  return Array.from({ length: random.integer(1, 2) }, () => generator.flow(random.pick(SOURCES))).flat();
}

class Generator {
  readonly #random: Random;
  #steps = 0;

  constructor(random: Random) {
    this.#random = random;
  }

  /** Makes one step's sink the next one's source. */
  staging(): Block[] {
    const from = this.#selection(this.#random.pick(SOURCES));
    return this.#blocks([{ operations: [this.#finish(this.#move(from, STAGE))] }]);
  }

  /** Aims the like-named files of two folders at one folder. */
  rivals(): Block[] {
    const random = this.#random;
    const to = random.pick(FOLDER_SINKS);
    return ['landing/north/', 'landing/south/'].flatMap((folder) => {
      const kind = random.pick(['copy', 'copy', 'move']);
      const draft = { kind, from: this.#selection(folder), to, ifExists: this.#ifExists() };
      return this.#blocks([{ operations: [this.#finish(draft)] }]);
    });
  }

  flow(folder: string): Block[] {
    const random = this.#random;
    const loop = random.chance(0.25) ? random.pick(['parallel', 'sequential']) : undefined;
    const from: Selection = loop ? { folder, pattern: 'names' } : this.#selection(folder);
    const take = this.#finish(this.#take(from, loop !== undefined));
    const groups: Group[] = [];
    if (take.kind === 'load' && random.chance(0.2))
      groups.push({ operations: [this.#finish({ kind: 'emptyTable', to: take.to as string })] });
    if (random.chance(take.kind === 'move' ? 0.8 : 0.2)) return this.#blocks([...groups, { operations: [take], loop }]);

    // With no checkpoint between them, whatever the first step has cached is still there for the second.
    const adjacent = random.chance(0.35);
    const clear = this.#finish(this.#clear(from, adjacent, adjacent && loop !== undefined));
    if (adjacent) groups.push({ operations: [take, clear], loop });
    else groups.push({ operations: [take], loop }, { operations: [clear], always: random.chance(0.25) });
    return this.#blocks(groups);
  }

  #selection(folder: string): Selection {
    return { folder, pattern: this.#random.pick(['**', '**', '*.csv', '*.csv', 'names']) };
  }

  #take(from: Selection, inLoop: boolean): Draft {
    const random = this.#random;
    const kind = random.pick(['copy', 'copy', 'convert', 'move', 'move', 'load', 'load', 'merge', 'merge', 'merge']);
    const rejects = random.chance(0.4) ? random.pick(REJECTS) : undefined;
    if (kind === 'load') return this.#load(from, rejects);
    if (kind === 'merge' && !inLoop)
      return { kind, from, to: random.pick(MERGE_SINKS), ifExists: this.#ifExists(), rejects };
    const to = inLoop && random.chance(0.15) ? 'raw/one.csv' : random.pick(FOLDER_SINKS);
    if (kind === 'move') return this.#move(from, to);
    const flatten = from.pattern === '**' && random.chance(0.15);
    const converts = kind === 'convert' && to.endsWith('/');
    return { kind: converts ? 'convert' : 'copy', from, to, ifExists: this.#ifExists(), rejects, flatten };
  }

  #load(from: Selection, rejects: string | undefined): Draft {
    const random = this.#random;
    const to = random.pick(['keyed', 'keyless']);
    const ifExists =
      to === 'keyed' ? this.#ifExists() : random.pick(['append', 'append', 'append', 'append', 'overwrite', undefined]);
    return { kind: 'load', from, to, ifExists, rejects };
  }

  #move(from: Selection, to: string): Draft {
    return { kind: 'move', from, to, ifExists: this.#ifExists() };
  }

  /** A delete always overlaps its flow's source, because any other delete is the user's own word. */
  #clear(taken: Selection, adjacent: boolean, inLoop: boolean): Draft {
    const random = this.#random;
    const { folder } = taken;
    const container = folder.slice(0, folder.indexOf('/') + 1);
    const others = [this.#selection(folder), { folder: container, pattern: '**' } as const];
    const from = inLoop || random.chance(0.5) ? taken : random.pick(others);
    if (random.chance(0.65)) return { kind: 'delete', from };
    return { kind: 'move', from, to: random.pick(ARCHIVES), ifExists: adjacent ? undefined : this.#ifExists() };
  }

  #ifExists(): Operation['ifExists'] {
    return this.#random.pick([...UNSTATED, 'update', 'overwrite', 'skip', 'fail']);
  }

  #finish(draft: Draft): Operation {
    const random = this.#random;
    return {
      ...draft,
      name: `${draft.kind}${++this.#steps}`,
      skipsMissing: random.chance(draft.from?.pattern === 'names' ? 0.85 : 0.6),
      conditional: random.chance(0.1),
      continueOnError: random.chance(0.2),
      retry: random.chance(0.15),
    };
  }

  /** The last group may stand outside the wrapper, as a delete after a retried load does. */
  #blocks(groups: readonly Group[]): Block[] {
    const wrapper = this.#random.pick(['none', 'none', 'none', 'retried branch', 'retried loop', 'child pipeline']);
    if (groups.length === 1 || this.#random.chance(0.5)) return [{ wrapper, groups }];
    return [
      { wrapper, groups: groups.slice(0, -1) },
      { wrapper: 'none', groups: groups.slice(-1) },
    ];
  }
}
