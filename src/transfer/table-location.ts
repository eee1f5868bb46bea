import type { Database, Query } from '../databases/database.js';

/** A table or a query, with its dataset applied and its expressions evaluated. */
export interface TableLocation {
  readonly database: Database;
  readonly query: Query;
  /** What a report calls it. */
  readonly label: string;
}
