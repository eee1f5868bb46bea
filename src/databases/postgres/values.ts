import pg from 'pg';
import { toJson } from '../../core/json.js';
import { isList, isMap, type Value } from '../../core/value.js';
import type { Placed } from '../sql/placeholders.js';
import { statementFailure } from './failure.js';
import type { Session } from './session.js';

const { builtins } = pg.types;
const TAKE_JSON: readonly number[] = [builtins.JSON, builtins.JSONB, builtins.TEXT, builtins.VARCHAR];

/** A map is JSON. So is a list where the statement wants JSON or text, and elsewhere it is an array. */
export async function boundValues(session: Session, { text, values }: Placed): Promise<unknown[]> {
  const types = values.some(isList) ? await parameterTypes(session, text) : [];
  return values.map((value, index) =>
    isList(value) && TAKE_JSON.includes(types[index] ?? 0) ? toJson(value) : spelled(value),
  );
}

function spelled(value: Value): unknown {
  if (isList(value)) return value.map(spelled);
  if (isMap(value)) return toJson(value);
  return value === null ? null : String(value);
}

/** Asks the server, which parses the text and runs nothing. */
function parameterTypes(session: Session, text: string): Promise<readonly number[]> {
  session.check();
  const { connection } = session.client;
  let types: readonly number[] = [];
  const hear = (message: { dataTypeIDs: number[] }): void => {
    types = message.dataTypeIDs;
  };
  return new Promise<readonly number[]>((resolve, reject) => {
    session.client.query({
      submit() {
        connection.once('parameterDescription', hear);
        connection.parse({ name: '', text, types: [] }, true);
        connection.describe({ type: 'S', name: '' }, true);
        connection.sync();
      },
      handleRowDescription() {},
      handleError: (error: Error) => reject(statementFailure(error)),
      handleReadyForQuery: () => resolve(types),
    });
  }).finally(() => connection.off('parameterDescription', hear));
}
