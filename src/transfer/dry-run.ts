import type { Value } from '../core/value.js';
import type { Database } from '../databases/database.js';
import type { Connection } from './connections.js';
import { type Changes, PretendStore } from './pretend-store.js';

/** A run that changes nothing. */
export class DryRun {
  readonly #changes: Changes = { folders: new Map(), bytesKept: 0 };
  readonly web = { call: async (): Promise<Value> => ({}) };

  /** The one door to each connection, so no step has to know that the run is dry. */
  guard(connection: Connection): Connection {
    return 'execute' in connection ? readOnly(connection) : new PretendStore(connection, this.#changes);
  }
}

function readOnly(real: Database): Database {
  return {
    address: (table) => real.address(table),
    read: (...request) => real.read(...request),
    describe: (...request) => real.describe(...request),
    isEmpty: (...request) => real.isEmpty(...request),
    close: () => real.close(),
    call: async () => {},
    execute: async () => 0,
    async load(_table, { pieces }) {
      for await (const _ of pieces);
      return true;
    },
  };
}
