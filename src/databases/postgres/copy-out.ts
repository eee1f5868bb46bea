import { Readable } from 'node:stream';
import pg from 'pg';
import type { Row } from '../../rows/batch.js';
import type { Column } from '../../rows/column.js';
import { type CsvSettings, hasStandardQuotes } from '../../rows/csv/settings.js';
import type { Encoded } from '../../rows/table.js';
import { statementFailure } from './failure.js';
import { Respeller } from './respell.js';
import type { Session } from './session.js';

const PIECE_BYTES = 2 ** 16;

/** A query's rows as the sink's own text, or nothing if COPY cannot come near enough to it. */
export function copyOut(
  session: Session,
  query: string,
  columns: readonly Column[],
  sink: CsvSettings,
  added: Row,
): AsyncIterable<Encoded> | undefined {
  const { delimiter = ',', quoteAll, nullValue } = sink;
  if (!/^[,;|\t]$/.test(delimiter) || !hasStandardQuotes(sink) || quoteAll || nullValue) return undefined;
  if (columns.length === 0 || columns.some(({ type }) => type === 'json' || type === 'binary')) return undefined;
  const statement = `COPY (${query}) TO STDOUT (FORMAT csv, DELIMITER ${pg.escapeLiteral(delimiter)})`;
  return stream(session, statement, new Respeller(columns, sink, added));
}

/** The server sends one message for each row. pg-copy-streams would lose those boundaries. */
async function* stream(session: Session, statement: string, rows: Respeller): AsyncGenerator<Encoded> {
  session.check();
  const socket = session.client.connection.stream;
  const pieces = new Readable({ objectMode: true, highWaterMark: 4, read: () => void socket.resume() });
  const finish = (): void => {
    session.copying = false;
    socket.resume();
  };
  session.copying = true;
  session.client.query({
    submit: (connection: pg.Connection) => connection.query(statement),
    handleCopyData({ chunk }: { chunk: Buffer }) {
      rows.add(chunk);
      if (rows.size >= PIECE_BYTES && !pieces.push(rows.take())) socket.pause();
    },
    handleCommandComplete() {},
    handleError(error: Error) {
      finish();
      pieces.destroy(statementFailure(error));
    },
    handleReadyForQuery() {
      finish();
      if (rows.size > 0) pieces.push(rows.take());
      pieces.push(null);
    },
  });
  yield* pieces;
}
