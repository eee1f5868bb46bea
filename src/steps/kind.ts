import type { StepContext, StepKind } from '../core/step.js';
import type { Store } from '../stores/store.js';
import type { Transfers } from '../transfer/state.js';
import type { Dataset } from './settings/location.js';

/** What the steps of one pipeline work with. */
export interface Resources {
  readonly datasets: ReadonlyMap<string, Dataset>;
  readonly transfers: Transfers;
  store(connection: string): Store;
}

export type Context = StepContext<Resources>;
export type Kind<Settings = unknown> = StepKind<Settings, Resources>;

/** Infers the type of the settings from the schema. */
export function stepKind<Settings>(kind: Kind<Settings>): Kind<Settings> {
  return kind;
}
