import type { Value, ValueMap } from '../core/value.js';

export interface Secrets {
  finds(text: string): boolean;
  add(text: string): void;
}

/** Everything that an expression can see of the run. */
export interface Scope {
  pipeline(): ValueMap;
  item(): Value;
  items(loop: string): Value;
  activity(step: string): ValueMap;
  dataset(): ValueMap;
  variables(name: string): Value;
  now(): Date;
  /** When set, whatever is computed from a secret is added as a secret too. */
  readonly secrets?: Secrets | undefined;
}
