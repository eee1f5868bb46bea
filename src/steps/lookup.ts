import type { Value } from '../core/value.js';
import { findFiles } from '../transfer/find.js';
import { readRows } from '../transfer/read-rows.js';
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
    const from = resolveFiles(settings.from, context);
    const tables: (readonly Value[])[] = [];
    for (const file of await findFiles(from, context.resources.transfers, context.signal)) {
      tables.push((await readRows({ store: from.store, file }, context.signal)).rows);
    }
    const value = tables.flat().slice(0, settings.firstRowOnly?.(context.scope) ? 1 : undefined);
    context.output = { value, count: BigInt(value.length), firstRow: value[0] ?? null };
  },
});
