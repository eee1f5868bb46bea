import { keys, name, valueMap } from '../core/value-types.js';
import { stepKind } from './kind.js';
import { setting } from './settings/setting.js';

export const storedProcedure = stepKind({
  description: 'Calls a procedure or a function. It is repeated only if the step has `retry`.',
  schema: () =>
    keys({
      connection: name.describe('The name of a database connection.'),
      procedure: setting(name).describe('Its name, or `schema.name`.'),
      parameters: setting(valueMap).optional().describe('A map of parameter to value. They are bound, never spliced.'),
    }),
  effects: ({ connection }) => ({ calls: { database: connection } }),
  output: [],
  literals: ['connection'],

  run: ({ connection, procedure, parameters }, { resources, scope, signal }) =>
    resources.database(connection).call(procedure(scope), parameters?.(scope) ?? {}, signal),
});
