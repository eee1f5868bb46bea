import { flag, keys } from '../core/value-types.js';
import { stepKind } from './kind.js';
import { setting } from './settings/setting.js';

export const ifCondition = stepKind({
  description: 'Runs one of two lists of steps.',
  schema: (steps) =>
    keys({
      condition: setting(flag).describe('Which list to run.'),
      then: steps.optional().describe('The steps to run when it is true.'),
      else: steps.optional().describe('The steps to run when it is false.'),
    }),
  output: [],
  children: ['then', 'else'],

  run(settings, context) {
    const branch = settings.condition(context.scope) ? settings.then : settings.else;
    return branch && context.runSteps(branch);
  },

  abandon(settings, context, reason) {
    context.abandonSteps((settings.condition(context.scope) ? settings.then : settings.else) ?? [], reason);
  },
});
