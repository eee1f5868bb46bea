import { PipelineError } from '../../core/error.js';
import { didYouMean, listed } from '../../core/words.js';
import type { Load } from '../database.js';
import { columnsOf, findTable, isEmpty, type Relation, type StoredColumn, traitsOf } from './catalog.js';
import { copyIn } from './copy-in.js';
import { qualified } from './names.js';
import type { Session } from './session.js';
import { Stage } from './stage.js';

/** The first half of the advisory lock's key. The second is the table's id. */
const LOAD_LOCK = 0x66_6d_63_70;

export async function loadTable(session: Session, name: string, load: Load): Promise<boolean> {
  // Each statement must see what the load before this one committed.
  await session.begin('ISOLATION LEVEL READ COMMITTED');
  const table = await findTable(session, name);
  // Unlike LOCK TABLE, this needs no right to update the table, and holds up nothing but other loads.
  const lock = load.mode === 'append' ? 'pg_advisory_xact_lock_shared' : 'pg_advisory_xact_lock';
  await session.query(`SELECT ${lock}($1, $2::oid::int4)`, [LOAD_LOCK, table.oid]);
  const changed = await fill(session, table, load);
  session.check();
  load.committing?.();
  await session.query('COMMIT');
  return changed > 0;
}

async function fill(session: Session, table: Relation, load: Load): Promise<number> {
  const { mode, pieces } = load;
  const columns = pick(await columnsOf(session, table), load.columns, table);
  const { direct, dependents } = await traitsOf(session, table);
  const occupied = mode !== 'append' && !(await isEmpty(session, table));
  const deleted = occupied && mode === 'overwrite' ? await clear(session, table, dependents) : 0;
  if (columns.length === 0) {
    for await (const piece of pieces) {
      if (piece.count > 0) throw new PipelineError('badData', 'The rows have no columns.');
    }
    return deleted;
  }
  const key = mode === 'append' || mode === 'overwrite' ? undefined : pick(columns, load.key ?? [], table);
  const compares = key && (occupied || key.some(({ required }) => !required));
  if (direct && !compares) return deleted + (await copyIn(session, table, columns, pieces));
  const stage = await Stage.fill(session, table, columns, pieces);
  return compares ? stage.mergeByKey(key, mode) : deleted + (await stage.insertAll());
}

function pick(all: readonly StoredColumn[], names: readonly string[], table: Relation): StoredColumn[] {
  const known = all.map(({ name }) => name);
  return names.map((name) => {
    const column = all[known.indexOf(name)];
    if (column) return column;
    throw new PipelineError('notFound', `The table "${table.name}" has no column "${name}".${didYouMean(name, known)}`);
  });
}

/** TRUNCATE would shut readers out until the commit, and then show an empty table to those that began before it. */
function clear(session: Session, table: Relation, dependents: readonly string[]): Promise<number> {
  if (dependents.length === 0) return session.count(`DELETE FROM ${qualified(table)}`);
  throw new PipelineError(
    'refused',
    `Overwriting "${table.name}" would also delete or change rows of ${listed(dependents)}, through a foreign key. Use "ifExists: update".`,
  );
}
