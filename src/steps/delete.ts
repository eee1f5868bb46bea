import { abandonFiles, emptyTally } from '../transfer/batch.js';
import { IF_MISSING } from '../transfer/copy-file.js';
import { deleteFiles, WHOLE_FOLDER } from '../transfer/delete.js';
import { stepKind } from './kind.js';
import { location, resolveFiles } from './settings/location.js';
import { setting } from './settings/setting.js';
import { choice, keys } from './settings/types.js';
import { asWritten } from './settings/written-location.js';

export const deleteStep = stepKind({
  description: 'Deletes files. Of those that an earlier copy selected, it removes only the versions that were copied.',
  schema: () =>
    keys({
      from: location.describe('A file, or a folder with `wildcard` or `files`.'),
      ifMissing: setting(choice(IF_MISSING))
        .optional()
        .describe('What a missing file or an empty match does. Default `fail`.'),
    }),
  writes: true,
  output: ['filesDeleted'],
  locations: ['from'],
  sharedTargets: () => [{ key: 'from', location: 'from', problem: 'Every shard would delete the same files.' }],

  *refusals(settings, datasets) {
    const from = asWritten(settings.from, datasets);
    if (from?.is === 'folder' && !from.keys.wildcard && !from.keys.files)
      yield { key: 'from', message: `"from" is a whole folder. ${WHOLE_FOLDER}` };
  },

  async run({ from, ifMissing }, context) {
    const plan = { from: resolveFiles(from, context), ifMissing: ifMissing?.(context.scope) ?? 'fail' };
    const tally = emptyTally();
    try {
      await deleteFiles(plan, tally, context.resources.transfers, context);
    } finally {
      context.output = { filesDeleted: BigInt(tally.written) };
    }
  },

  abandon: ({ from }, context, reason) => abandonFiles({ from: resolveFiles(from, context) }, context, reason),
});
