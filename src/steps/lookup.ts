import { lookUpFiles } from '../transfer/lookup.js';
import { stepKind } from './kind.js';
import { location, resolveFiles } from './settings/location.js';
import { setting } from './settings/setting.js';
import { flag, keys } from './settings/types.js';

export const lookup = stepKind({
  description: 'Reads rows for later steps to use.',
  schema: () =>
    keys({
      from: location.describe('What to read. Several files are read in name order.'),
      firstRowOnly: setting(flag).optional().describe('Reads only the first row. Default false.'),
    }),
  writes: false,
  output: ['value', 'count', 'firstRow'],
  locations: ['from'],

  async run(settings, context) {
    const { scope, resources, signal } = context;
    const value = await lookUpFiles(
      resolveFiles(settings.from, context),
      settings.firstRowOnly?.(scope) ?? false,
      resources.transfers,
      signal,
    );
    context.output = { value, count: BigInt(value.length), firstRow: value[0] ?? null };
  },
});
