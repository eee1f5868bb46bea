import { sleep } from '../core/abort.js';
import { stepKind } from './kind.js';
import { setting } from './settings/setting.js';
import { duration, millisecondsIn } from './settings/types.js';

export const wait = stepKind({
  description: 'Pauses for a duration, such as `30s`.',
  schema: () => setting(duration),
  output: [],
  effects: () => ({ waits: true }),

  run: (pause, { scope, signal }) => sleep(millisecondsIn(pause(scope)), signal),
});
