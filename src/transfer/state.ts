import { Budget } from '../core/budget.js';
import { Catalog } from './catalog.js';
import type { SinkClaims } from './claims.js';
import { Ledger } from './ledger.js';

const BYTES_IN_MEMORY = 96 * 2 ** 20;

/** What the transfers of one run share. */
export interface Transfers {
  /** How many files one step works on at a time. */
  readonly width: number;
  /** Bytes on their way through this process. */
  readonly memory: Budget;
  readonly catalog: Catalog;
  /** Kept only in a run that has a `delete` step. */
  readonly ledger: Ledger | undefined;
  /** The connection failures that a row has already told of. */
  readonly toldFailures: Set<string>;
  /** Set inside a loop, and shared by all of its iterations. */
  readonly loopClaims?: SinkClaims;
}

export function startTransfers(width: number, deletes: boolean): Transfers {
  return {
    width,
    memory: new Budget(BYTES_IN_MEMORY),
    catalog: new Catalog(),
    ledger: deletes ? new Ledger() : undefined,
    toldFailures: new Set(),
  };
}
