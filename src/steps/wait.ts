import { sleep } from '../core/abort.js';
import { duration, millisecondsIn } from '../core/value-types.js';
import { stepKind } from './kind.js';
import { setting } from './settings/setting.js';

export const wait = stepKind({
  description: 'Pauses for a duration, such as `30s`.',
  schema: () => setting(duration),
  output: [],
  effects: () => ({ waits: true }),

  run: (pause, { scope, signal }) => sleep(millisecondsIn(pause(scope)), signal),
});
