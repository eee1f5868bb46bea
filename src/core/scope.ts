import type { Value, ValueMap } from './value.js';

/** What an expression can see. */
export interface Scope {
  pipeline(): ValueMap;
  item(): Value;
  items(loop: string): Value;
  activity(step: string): ValueMap;
  dataset(): ValueMap;
  variables(name: string): Value;
  now(): Date;
  /** Only in a run with secret parameters. What is computed from a secret is added as a secret. */
  readonly secrets?: { finds(text: string): boolean; add(text: string): void } | undefined;
}
