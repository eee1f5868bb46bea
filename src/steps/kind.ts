import type { Shard } from '../core/shard.js';
import type { StepContext, StepKind } from '../core/step.js';
import type { Web } from '../stores/http/web.js';
import type { Transfers } from '../transfer/state.js';
import type { Places } from './settings/location.js';

/** What the steps of one pipeline work with. */
export interface Resources extends Places {
  readonly transfers: Transfers;
  readonly web: Pick<Web, 'call'>;
  readonly shard?: Shard;
}

export type Context = StepContext<Resources>;
export type Kind<Settings = unknown> = StepKind<Settings, Resources>;

/** Infers the type of the settings from the schema. */
export function stepKind<Settings>(kind: Kind<Settings>): Kind<Settings> {
  return kind;
}
