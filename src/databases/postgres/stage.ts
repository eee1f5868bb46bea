import { PipelineError } from '../../core/error.js';
import { counted } from '../../core/words.js';
import type { Load, LoadMode } from '../database.js';
import type { Relation, StoredColumn } from './catalog.js';
import { copyIn } from './copy-in.js';
import { applyRows } from './culprit.js';
import { type Named, qualified, quoted } from './names.js';
import type { Session } from './session.js';

const STAGE: Named = { schema: 'pg_temp', name: 'freshmart_copy_stage', visible: true };
const NUMBER = quoted('freshmart-copy row');
const STAGED = `${qualified(STAGE)} s`;

type Columns = readonly StoredColumn[];

const each = (columns: Columns, spell: (name: string) => string, between = ', '): string =>
  columns.map(({ name }) => spell(quoted(name))).join(between);
const listOf = (alias: string, columns: Columns): string => each(columns, (name) => `${alias}.${name}`);

/** A load's rows, numbered, in a temporary table. In the SQL, `s` is that table and `t` is the real one. */
export class Stage {
  readonly #session: Session;
  readonly #table: Relation;
  readonly #target: string;
  readonly #columns: Columns;
  readonly #count: number;

  private constructor(session: Session, table: Relation, columns: Columns, count: number) {
    this.#session = session;
    this.#table = table;
    this.#target = `${qualified(table)} t`;
    this.#columns = columns;
    this.#count = count;
  }

  static async fill(session: Session, table: Relation, columns: Columns, pieces: Load['pieces']): Promise<Stage> {
    const stage = qualified(STAGE);
    await session.query(`
      CREATE TEMP TABLE ${stage} ON COMMIT DROP AS SELECT ${listOf('t', columns)} FROM ${qualified(table)} t WITH NO DATA;
      ALTER TABLE ${stage} ADD ${NUMBER} bigint GENERATED ALWAYS AS IDENTITY (CACHE 10000)`);
    const count = await copyIn(session, STAGE, columns, pieces);
    await session.query(`ANALYZE ${stage} (${NUMBER})`);
    return new Stage(session, table, columns, count);
  }

  insertAll(): Promise<number> {
    return this.#apply((range) => [this.#insert(range)]);
  }

  async mergeByKey(key: Columns, mode: LoadMode): Promise<number> {
    const hasNull = (alias: string): string => `(${each(key, (name) => `${alias}.${name} IS NULL`, ' OR ')})`;
    const sameKey = each(key, (name) => `t.${name} = s.${name}`, ' AND ');
    const matches = [`EXISTS (SELECT FROM ${this.#target} WHERE ${sameKey})`];
    // A null equals nothing, so a row with one in its key would be added again by every run.
    if (key.some(({ required }) => !required)) {
      const sameRow = `${this.#whole('t')} = ${this.#whole('s')}`;
      matches.push(`EXISTS (SELECT FROM ${this.#target} WHERE ${hasNull('t')} AND ${sameRow})`);
    }
    const found = `SELECT s.${NUMBER}, ROW(${listOf('s', key)})::text`;
    const ranked = `SELECT *, row_number() OVER (PARTITION BY ${listOf('s', key)} ORDER BY ${NUMBER}) AS "freshmart-copy rank"`;
    await this.#refuseFirst(
      `${found} FROM (${ranked} FROM ${STAGED} WHERE NOT ${hasNull('s')}) s WHERE "freshmart-copy rank" > 1`,
      key,
      'is a duplicate: an earlier row of this load has it too.',
    );
    if (mode === 'fail') {
      const present = matches.map((match) => `${found} FROM ${STAGED} WHERE ${match}`).join(' UNION ALL ');
      await this.#refuseFirst(present, key, 'already exists in the table, and "ifExists" is "fail".');
    }
    const others = this.#columns.filter((column) => !key.includes(column));
    const differs = `${this.#whole('t', others)} <> ${this.#whole('s', others)}`;
    const update = `UPDATE ${this.#target} SET ${each(others, (name) => `${name} = s.${name}`)} FROM ${STAGED}`;
    // Changed rows go first, since one may free a unique value that a new row takes.
    return this.#apply((range) => {
      const insert = this.#insert([range, ...matches].join(' AND NOT '));
      if (mode !== 'update' || others.length === 0) return [insert];
      return [`${update} WHERE ${range} AND ${sameKey} AND ${differs}`, insert];
    });
  }

  /** With no key to go by, a load is either wholly new or wholly a repeat. */
  async mergeWhole(mode: LoadMode): Promise<number> {
    const { rows } = await this.#session.query(`SELECT count(*) FROM (
      SELECT ${this.#whole('s')} FROM ${STAGED} INTERSECT ALL SELECT ${this.#whole('t')} FROM ${this.#target}) common`);
    const present = Number(rows[0]?.[0]);
    if (present === 0) return this.insertAll();
    const holds = `The table "${this.#table.name}" already holds ${present} of the ${counted(this.#count, 'row')}`;
    if (mode === 'fail') throw new PipelineError('refused', `${holds}, and "ifExists" is "fail".`);
    if (present === this.#count) return 0;
    throw new PipelineError(
      'refused',
      `${holds}, and has no key among the loaded columns to tell a repeat from a new row. Give it a primary key, or set "ifExists: append" or "ifExists: overwrite".`,
    );
  }

  /** As text, since some types (json, xml, point) cannot be compared. */
  #whole(alias: string, columns = this.#columns): string {
    return `ROW(${listOf(alias, columns)})::text COLLATE "C"`;
  }

  #insert(condition: string): string {
    return `INSERT INTO ${qualified(this.#table)} (${each(this.#columns, (name) => name)}) OVERRIDING SYSTEM VALUE
      SELECT ${listOf('s', this.#columns)} FROM ${STAGED} WHERE ${condition} ORDER BY s.${NUMBER}`;
  }

  #apply(statements: (range: string) => string[]): Promise<number> {
    return applyRows(this.#session, this.#count, (first, last) =>
      statements(`s.${NUMBER} BETWEEN ${first} AND ${last}`).join('; '),
    );
  }

  async #refuseFirst(query: string, key: Columns, cause: string): Promise<void> {
    const [found] = (await this.#session.query(`${query} ORDER BY 1 LIMIT 1`)).rows;
    if (!found) return;
    const names = key.map(({ name }) => name).join(', ');
    throw new PipelineError('badData', `The key (${names})=${found[1]} ${cause}`, { row: Number(found[0]) });
  }
}
