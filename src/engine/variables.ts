import { PipelineError } from '../core/error.js';
import { snapshot } from '../core/snapshot.js';
import { describeType, isList, type Value } from '../core/value.js';

export type Appends = readonly (readonly [name: string, value: Value])[];

/** A pipeline's variables, or the private view that one iteration of a parallel loop has of them. */
export class Variables {
  readonly #outer: Variables | undefined;
  #own: Map<string, Value> | undefined;
  /** What an iteration appended to outer variables. The loop passes these on in item order. */
  appends: [name: string, value: Value][] | undefined;

  constructor(outer?: Variables) {
    this.#outer = outer;
  }

  get(name: string): Value {
    const id = name.toLowerCase();
    const own = this.#own?.get(id);
    if (own !== undefined) return own;
    if (!this.#outer) throw new PipelineError('expression', `Unknown variable "${name}".`);
    const outer = this.#outer.get(name);
    const added = this.appends?.filter(([target]) => target.toLowerCase() === id);
    return added?.length && isList(outer) ? [...outer, ...added.map(([, value]) => value)] : outer;
  }

  declare(name: string, value: Value): void {
    this.#own ??= new Map();
    this.#own.set(name.toLowerCase(), snapshot(value));
  }

  set(name: string, value: Value): void {
    this.#holderOf(name);
    this.declare(name, value);
  }

  /** In place, or a loop of appends would take quadratic time. */
  append(name: string, value: Value): void {
    const holder = this.#holderOf(name);
    const list = holder.#own?.get(name.toLowerCase());
    if (!isList(list))
      throw new PipelineError('expression', `The variable "${name}" is ${describeType(list)}, not an array.`);
    if (holder === this) (list as Value[]).push(snapshot(value));
    else {
      this.appends ??= [];
      this.appends.push([name, snapshot(value)]);
    }
  }

  /** Returns the function that takes back every later append, so that a retried step does not append twice. */
  checkpoint(): () => void {
    const lists = [...(this.#own?.values() ?? [])]
      .filter(isList)
      .map((list) => [list as Value[], list.length] as const);
    const appended = this.appends?.length ?? 0;
    return () => {
      for (const [list, length] of lists) list.length = length;
      this.appends?.splice(appended);
    };
  }

  #holderOf(name: string): Variables {
    if (this.#own?.has(name.toLowerCase())) return this;
    if (!this.#outer) throw new PipelineError('expression', `Unknown variable "${name}".`);
    return this.#outer.#holderOf(name);
  }
}
