import { keys, name } from '../core/value-types.js';
import { stepKind } from './kind.js';
import { bindings, sqlText } from './settings/sql.js';

export const sql = stepKind({
  description: 'Runs one SQL statement. It is repeated only if the step has `retry`.',
  schema: () =>
    keys({
      connection: name.describe('The name of a database connection.'),
      statement: sqlText.describe('The statement, with `:name` or `$1` where a value goes.'),
      parameters: bindings.optional().describe('A map for `:name`, or a list for `$1`. They are bound, never spliced.'),
    }),
  effects: ({ connection }) => ({ calls: { database: connection } }),
  output: ['rowCount'],
  literals: ['connection', 'statement'],

  async run({ connection, statement, parameters }, context) {
    const { resources, scope, signal } = context;
    context.output = {
      rowCount: BigInt(await resources.database(connection).execute(statement, parameters?.(scope), signal)),
    };
  },
});
