import type { Value } from '../core/value.js';

/** A map on its way into the YAML. A member that is unset is left out. */
export type Settings = { [key: string]: Value | Settings | Settings[] | undefined };
