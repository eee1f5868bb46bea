import type { TableColumn } from '../database.js';
import { sinkColumnOf } from './cells.js';
import { findNamed, type Named, qualified } from './names.js';
import type { Session } from './session.js';

export interface Relation extends Named {
  readonly oid: string;
}

export interface StoredColumn extends TableColumn {
  /** Empty text is a value that it can hold. */
  readonly textual: boolean;
}

const RELATIONS = `
  SELECT c.oid, n.nspname AS schema, c.relname AS name, pg_table_is_visible(c.oid) AS visible
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')`;

/** A domain is followed down to the type that it is made from. */
const COLUMNS = `
  WITH RECURSIVE col AS (
    SELECT attnum, attname, atttypid AS type, atttypmod AS modifier, attnotnull AS required
    FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    UNION ALL
    SELECT attnum, attname, typbasetype, greatest(modifier, typtypmod), required OR typnotnull
    FROM col JOIN pg_type t ON t.oid = col.type WHERE typtype = 'd')
  SELECT attname AS name, type::int8, modifier, required, typcategory = 'S' AS textual
  FROM col JOIN pg_type t ON t.oid = col.type WHERE typtype <> 'd' ORDER BY attnum`;

const KEYS = `
  SELECT ARRAY(
    SELECT attname FROM unnest(indkey::int2[]) WITH ORDINALITY k(num, place)
    JOIN pg_attribute ON attrelid = indrelid AND attnum = num WHERE place <= indnkeyatts ORDER BY place) AS columns
  FROM pg_index WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
  ORDER BY indisprimary DESC, indexrelid`;

const TRAITS = `
  SELECT relkind IN ('r', 'p') AND NOT row_security_active(oid)
      AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND (contype = 'f' OR condeferrable)) AS direct,
    ARRAY(SELECT DISTINCT conrelid::regclass::text FROM pg_constraint
      WHERE confrelid = c.oid AND conrelid <> c.oid AND confdeltype IN ('c', 'n', 'd')) AS dependents
  FROM pg_class c WHERE oid = $1`;

export interface Traits {
  /** COPY can fill it, and names the line of any row that it refuses. */
  readonly direct: boolean;
  /** The tables whose rows change when its rows are deleted. */
  readonly dependents: readonly string[];
}

export async function findTable(session: Session, name: string): Promise<Relation> {
  return (await findNamed<Relation>(session, 'table', RELATIONS, name))[0];
}

export async function columnsOf(session: Session, { oid }: Relation): Promise<StoredColumn[]> {
  type Found = { name: string; type: number; modifier: number; required: boolean; textual: boolean };
  const found = await session.objects<Found>(COLUMNS, [oid]);
  return found.map(({ name, type, modifier, ...rest }) => ({ ...sinkColumnOf(name, type, modifier), ...rest }));
}

/** The columns of the primary key, and then those of each unique index. */
export async function keysOf(session: Session, { oid }: Relation): Promise<string[][]> {
  return (await session.objects<{ columns: string[] }>(KEYS, [oid])).map(({ columns }) => columns);
}

export async function traitsOf(session: Session, { oid }: Relation): Promise<Traits> {
  return (await session.objects<Traits>(TRAITS, [oid]))[0] as Traits;
}

export async function isEmpty(session: Session, table: Relation): Promise<boolean> {
  return (await session.count(`SELECT FROM ${qualified(table)} LIMIT 1`)) === 0;
}
