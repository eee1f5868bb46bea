import { keys, name } from '../core/value-types.js';
import { stepKind } from './kind.js';
import { statementKeys, statementOf, statementProblem } from './settings/sql.js';
import { outputOf, RESULT_KEYS } from './sql-output.js';

export const sql = stepKind({
  description: 'Runs one SQL statement. It is repeated only if the step has `retry`.',
  schema: () =>
    keys({
      connection: name.describe('The name of a database connection.'),
      ...statementKeys,
    }),
  effects: ({ connection }) => ({ calls: { database: connection } }),
  output: RESULT_KEYS,
  literals: ['connection', 'statement'],

  *refusals(settings) {
    const message = statementProblem(settings);
    if (message) yield { key: settings.statement ? 'unsafeStatement' : 'connection', message };
  },

  async run(settings, context) {
    const { resources, scope, signal } = context;
    const database = resources.database(settings.connection);
    context.output = await outputOf(await database.execute(statementOf(settings, scope), signal));
  },
});
