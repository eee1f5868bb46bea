import { sleep } from '../core/abort.js';
import { stepKind } from './kind.js';
import { setting } from './settings/setting.js';
import { duration, millisecondsIn } from './settings/types.js';

export const wait = stepKind({
  description: 'Pauses for a duration, such as `30s`.',
  schema: () => setting(duration),
  writes: false,
  output: [],

  async run(pause, { scope, signal, resources }) {
    await sleep(millisecondsIn(pause(scope)), signal);
    resources.transfers.catalog.clear();
  },
});
