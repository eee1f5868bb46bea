import { flag, keys } from '../core/value-types.js';
import { lookUpFiles, lookUpTable } from '../transfer/lookup.js';
import { stepKind } from './kind.js';
import { location, resolveSource, resolveTable } from './settings/location.js';
import { setting } from './settings/setting.js';
import { asWritten, callsOf, rowsProblem } from './settings/written-location.js';

export const lookup = stepKind({
  description: 'Reads rows for later steps to use.',
  schema: () =>
    keys({
      from: location.describe('What to read. Several files are read in name order.'),
      firstRowOnly: setting(flag).optional().describe('Reads only the first row. Default false.'),
    }),
  output: ['value', 'count', 'firstRow'],
  locations: ['from'],
  tables: ['from'],
  effects: ({ from }, datasets) => ({ calls: callsOf(asWritten(from, datasets)) }),

  *refusals({ from }, datasets) {
    const message = rowsProblem(asWritten(from, datasets));
    if (message) yield { key: 'from', message };
  },

  async run(settings, context) {
    const { scope, resources, signal } = context;
    const firstRowOnly = settings.firstRowOnly?.(scope) ?? false;
    const table = resolveTable(settings.from, context);
    const value = await (table
      ? lookUpTable(table, firstRowOnly, signal)
      : lookUpFiles(resolveSource(settings.from, context), firstRowOnly, resources.transfers, signal));
    context.output = { value, count: BigInt(value.length), firstRow: value[0] ?? null };
  },
});
