import { PipelineError } from '../../core/error.js';
import { type Batch, batchOf } from '../../rows/batch.js';
import type { Column } from '../../rows/column.js';
import type { Table } from '../../rows/table.js';
import type { Query } from '../database.js';
import { findTable } from './catalog.js';
import { cellOf, columnOf } from './cells.js';
import { copyOut } from './copy-out.js';
import { qualified } from './names.js';
import { placeValues, type Statement, tokensOf } from './placeholders.js';
import type { Session } from './session.js';
import { boundValues } from './values.js';

const BATCH_CHARACTERS = 2 ** 20;
const MOST_ROWS = 4096;

/** Opens the query in a read-only transaction, which the session's end rolls back. */
export async function openTable(session: Session, query: Query): Promise<Table> {
  await session.begin('READ ONLY');
  // Every row is wanted, and an unchanged table should give them in the same order each time.
  await session.query('SET LOCAL cursor_tuple_fraction = 1; SET LOCAL synchronize_seqscans = off');
  const { text, values }: Statement =
    'table' in query
      ? { text: `SELECT * FROM ${qualified(await findTable(session, query.table))}`, values: [] }
      : placeValues(singleQuery(query.text), query.parameters);
  const declare = `DECLARE source NO SCROLL CURSOR FOR ${text}`;
  await session.query(declare, await boundValues(session, { text: declare, values }));
  const { fields } = await session.query('FETCH 0 FROM source');
  const columns = fields.map((field) => columnOf(field.name, field.dataTypeID, field.dataTypeModifier));
  const names = new Set<string>();
  const twice = columns.find(({ name }) => names.size === names.add(name).size);
  if (twice) throw new PipelineError('failed', `The query has two columns named "${twice.name}". Rename one with AS.`);
  return {
    columns,
    chunks: () => fetchAll(session, columns),
    // COPY takes no parameters. The server has just accepted the text as one whole query, so it is safe in brackets.
    encoded: ({ format, options }, added) =>
      values.length === 0 && format === 'csv' ? copyOut(session, text, columns, options.csv ?? {}, added) : undefined,
  };
}

/** Takes off a final semicolon, and explains the commonest things that the server would call a syntax error. */
function singleQuery(text: string): string {
  const tokens = tokensOf(text);
  const isCode = (token: string): boolean => !/^(\s|--|\/\*|;)/.test(token);
  const body = tokens.slice(0, tokens.findLastIndex(isCode) + 1);
  if (body.includes(';') || !/^(select|with|values|table|\()$/i.test(body.find(isCode) ?? '')) {
    throw new PipelineError(
      'refused',
      'A "query" is read-only, and must be a single SELECT. Use a "sql" step to write.',
    );
  }
  return body.join('');
}

async function* fetchAll(session: Session, columns: readonly Column[]): AsyncGenerator<Batch> {
  let wanted = 16;
  for (let before = 0; ; ) {
    const { rows } = await session.query(`FETCH ${wanted} FROM source`);
    let characters = 1;
    const cells = rows.map((row) =>
      columns.map(({ type }, index) => {
        const text = row[index] ?? null;
        characters += text?.length ?? 0;
        return cellOf(type, text);
      }),
    );
    const first = before + 1;
    if (rows.length > 0) yield batchOf(cells, columns.length, (index) => first + index);
    if (rows.length < wanted) return;
    before += rows.length;
    wanted = Math.min(MOST_ROWS, wanted * 4, Math.ceil((wanted * BATCH_CHARACTERS) / characters));
  }
}
