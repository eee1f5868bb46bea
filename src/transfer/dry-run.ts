import type { Value } from '../core/value.js';
import type { Database } from '../databases/database.js';
import type { Connection } from './connections.js';
import { type Changes, PretendStore } from './pretend-store.js';

/** A run that changes nothing. */
export class DryRun {
  readonly #changes: Changes = { folders: new Map(), bytesKept: 0 };
  /** By a table's address: whether the loads that were only pretended leave it empty. */
  readonly #loaded = new Map<string, boolean>();
  readonly web = { call: async (): Promise<Value> => ({}) };

  /** The one door to each connection, so no step has to know that the run is dry. */
  guard(connection: Connection): Connection {
    return 'execute' in connection ? readOnly(connection, this.#loaded) : new PretendStore(connection, this.#changes);
  }
}

function readOnly(real: Database, loaded: Map<string, boolean>): Database {
  return {
    loadFormat: real.loadFormat,
    address: (table) => real.address(table),
    read: (...request) => real.read(...request),
    describe: (...request) => real.describe(...request),
    isEmpty: async (table, signal) => loaded.get(real.address(table)) ?? real.isEmpty(table, signal),
    close: () => real.close(),
    call: async () => {},
    execute: async () => 0,
    async load(table, { pieces, mode }) {
      let empty = true;
      for await (const piece of pieces) empty &&= piece.count === 0;
      if (!empty || mode === 'overwrite') loaded.set(real.address(table), empty);
      return true;
    },
  };
}
