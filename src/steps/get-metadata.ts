import * as z from 'zod';
import { choice, keys } from '../core/value-types.js';
import { describe, type Field, fieldsProblem, METADATA_FIELDS } from '../transfer/metadata.js';
import { stepKind } from './kind.js';
import { location, resolveFiles } from './settings/location.js';
import { holdsExpression, setting } from './settings/setting.js';
import { asWritten } from './settings/written-location.js';

export const getMetadata = stepKind({
  description: 'Describes a file or a folder.',
  schema: () =>
    keys({
      from: location.describe('A file or a folder. A wildcard, a list or a time window narrows `childItems`.'),
      fields: setting(z.array(choice(METADATA_FIELDS)))
        .optional()
        .describe(
          'What to find out. Default: all that need no read. A missing target fails unless `exists` is among them.',
        ),
    }),
  output: METADATA_FIELDS,
  locations: ['from'],

  *refusals({ from, fields }, datasets) {
    const place = asWritten(from, datasets);
    if (!place?.path || !fields || holdsExpression(fields.written)) return;
    const message = fieldsProblem(fields.written as Field[], place.is === 'folder');
    if (message) yield { key: 'fields', message };
  },

  async run(settings, context) {
    context.output = await describe(
      resolveFiles(settings.from, context),
      settings.fields?.(context.scope),
      context.signal,
    );
  },
});
