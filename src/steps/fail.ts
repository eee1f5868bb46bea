import { PipelineError } from '../core/error.js';
import { keys, text } from '../core/value-types.js';
import { stepKind } from './kind.js';
import { setting } from './settings/setting.js';

export const fail = stepKind({
  description: 'Fails on purpose.',
  schema: () =>
    keys({
      message: setting(text).describe('What went wrong.'),
      errorCode: setting(text).optional().describe("Read as `activity('name').error.errorCode`."),
    }),
  output: [],

  run({ message, errorCode }, { scope }) {
    throw new PipelineError('failed', message(scope).trim() || 'The pipeline failed on purpose.', {
      code: errorCode?.(scope),
    });
  },
});
