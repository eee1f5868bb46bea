import pg from 'pg';
import { cancel } from './connect.js';
import { statementFailure } from './failure.js';

/** A row of a catalog query, each value as the server spells it. */
type Fields = (string | null)[];

/** So that no value's spelling depends on how the server or the role is set up. */
const SPELLINGS = `SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL TimeZone = 'UTC'; SET LOCAL extra_float_digits = 3;
  SET LOCAL client_encoding = 'UTF8'; SET LOCAL bytea_output = 'hex'; SET LOCAL standard_conforming_strings = on`;

/** One operation's use of one connection. */
export class Session {
  readonly client: pg.Client;
  readonly signal: AbortSignal;
  /** A COPY is under way, so the connection can take nothing else. */
  copying = false;
  /** It ran a pipeline's own SQL, which may have left settings that the next operation must not inherit. */
  altered = false;
  #dropped: Promise<void> | undefined;
  #ended = false;

  constructor(client: pg.Client, signal: AbortSignal) {
    this.client = client;
    this.signal = signal;
  }

  /** Throws if nothing more may be sent. */
  check(): void {
    this.signal.throwIfAborted();
    if (this.#ended) throw statementFailure(new Error('its transaction has ended'));
  }

  /** With `values`, even none, the server takes only a single statement. */
  async query<R extends Fields = Fields>(text: string, values?: readonly unknown[]): Promise<pg.QueryArrayResult<R>> {
    this.check();
    const config = { text, rowMode: 'array' as const, ...(values && { values: [...values], queryMode: 'extended' }) };
    try {
      return await this.client.query<R>(config);
    } catch (error) {
      throw statementFailure(error);
    }
  }

  /** For a query that gives one JSON value in each row. */
  async objects<T>(text: string, values: readonly unknown[]): Promise<T[]> {
    const { rows } = await this.query<[string]>(`SELECT pg_catalog.to_json(found) FROM (${text}) found`, values);
    return rows.map(([json]) => JSON.parse(json) as T);
  }

  /** How many rows the text changed or gave. It keeps none of them. */
  count(text: string, values: readonly unknown[] = []): Promise<number> {
    this.check();
    return new Promise((resolve, reject) => {
      const query = new pg.Query({ text, values: [...values] });
      query.on('row', () => {});
      query.on('error', (error) => reject(statementFailure(error)));
      query.on('end', (results) => resolve([results].flat().reduce((sum, result) => sum + (result?.rowCount ?? 0), 0)));
      this.client.query(query);
    });
  }

  async begin(mode: 'READ ONLY' | 'ISOLATION LEVEL READ COMMITTED'): Promise<void> {
    await this.query(`BEGIN ${mode}; ${SPELLINGS}`);
  }

  /** Cancels the statement and closes the connection, which rolls back its transaction. */
  drop(): Promise<void> {
    this.#dropped ??= cancel(this.client).then(() => void this.client.connection.stream.destroy());
    return this.#dropped;
  }

  /** Rolls back whatever is not committed. Resolves to whether the connection can be used again. */
  async end(failed: boolean): Promise<boolean> {
    this.#ended = true;
    if (this.copying || this.#dropped) return this.drop().then(() => false);
    try {
      // A failure is heard of before the state that it leaves.
      if (failed || this.client.getTransactionStatus() !== 'I') await this.client.query('ROLLBACK');
      if (this.altered) await this.client.query('DISCARD ALL');
      return !this.#dropped;
    } catch {
      this.client.connection.stream.destroy();
      return false;
    }
  }
}
