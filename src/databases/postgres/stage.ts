import { PipelineError } from '../../core/error.js';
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
    const sameKey = each(key, (name) => `t.${name} = s.${name}`, ' AND ');
    const present = `EXISTS (SELECT FROM ${this.#target} WHERE ${sameKey})`;
    const found = `SELECT s.${NUMBER}, ROW(${listOf('s', key)})::text`;
    // A null equals nothing, so a repeat of such a row could not be told from a new one.
    if (key.some(({ required }) => !required)) {
      await this.#refuseFirst(
        `${found} FROM ${STAGED} WHERE ${each(key, (name) => `s.${name} IS NULL`, ' OR ')}`,
        key,
        'has a null, so the row cannot be matched. Fill it in, or set "ifExists: append".',
      );
    }
    const ranked = `SELECT *, row_number() OVER (PARTITION BY ${listOf('s', key)} ORDER BY ${NUMBER}) AS "freshmart-copy rank"`;
    await this.#refuseFirst(
      `${found} FROM (${ranked} FROM ${STAGED}) s WHERE "freshmart-copy rank" > 1`,
      key,
      'is a duplicate: an earlier row of this load has it too.',
    );
    if (mode === 'fail') {
      const cause = 'already exists in the table, and "ifExists" is "fail".';
      await this.#refuseFirst(`${found} FROM ${STAGED} WHERE ${present}`, key, cause);
    }
    const others = this.#columns.filter((column) => !key.includes(column));
    const differs = `${this.#whole('t', others)} <> ${this.#whole('s', others)}`;
    const update = `UPDATE ${this.#target} SET ${each(others, (name) => `${name} = s.${name}`)} FROM ${STAGED}`;
    // Changed rows go first, since one may free a unique value that a new row takes.
    return this.#apply((range) => {
      const insert = this.#insert(`${range} AND NOT ${present}`);
      if (mode !== 'update' || others.length === 0) return [insert];
      return [`${update} WHERE ${range} AND ${sameKey} AND ${differs}`, insert];
    });
  }

  /** As text, since some types (json, xml, point) cannot be compared. */
  #whole(alias: string, columns: Columns): string {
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
