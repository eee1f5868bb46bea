import { PipelineError } from '../../core/error.js';
import type { Redactor } from '../../core/redactor.js';
import type { Database } from '../database.js';
import { callOf } from './call.js';
import { columnsOf, findTable, isEmpty, keysOf } from './catalog.js';
import { loadTable } from './load.js';
import { splitName } from './names.js';
import { placeValues, type Statement } from './placeholders.js';
import { Pool } from './pool.js';
import { openTable } from './read.js';
import type { Session } from './session.js';
import { type Environment, readSettings } from './settings.js';
import { boundValues } from './values.js';

/** Nothing connects until it is used. */
export function openPostgres(
  url: string,
  context: { connection: string; redactor: Redactor; env: Environment },
): Database {
  const settings = readSettings(url, context.connection, context.env);
  if (settings.password) context.redactor.add(settings.password);
  const pool = new Pool(settings);
  return {
    loadFormat: { format: 'csv', options: { csv: { bareBlankRows: true } } },
    address(table) {
      const { schema = 'public', name } = splitName(table);
      return `postgres://${settings.host}:${settings.port}/${settings.database}/${schema}.${name}`.toLowerCase();
    },
    async call(procedure, parameters, signal) {
      await pool.use(signal, async (session) => run(session, await callOf(session, procedure, parameters)));
    },
    async execute(text, parameters, signal) {
      const statement = placeValues(text, parameters);
      return pool.use(signal, (session) => run(session, statement));
    },
    read: (query, signal, use) => pool.use(signal, async (session) => use(await openTable(session, query))),
    describe: (table, signal) =>
      pool.use(signal, async (session) => {
        const found = await findTable(session, table);
        const columns = (await columnsOf(session, found)).map(({ textual: _, ...column }) => column);
        return { columns, keys: await keysOf(session, found) };
      }),
    isEmpty: (table, signal) => pool.use(signal, async (session) => isEmpty(session, await findTable(session, table))),
    load: (table, load, signal) => pool.use(signal, (session) => loadTable(session, table, load)),
    close: () => pool.close(),
  };
}

/** Outside any transaction, so that a procedure may commit and a statement may be VACUUM. */
async function run(session: Session, statement: Statement): Promise<number> {
  session.altered = true;
  const count = await session.count(statement.text, await boundValues(session, statement));
  if (session.client.getTransactionStatus() === 'I') return count;
  throw new PipelineError(
    'failed',
    'The statement left a transaction open, so it was rolled back. End it with COMMIT.',
  );
}
