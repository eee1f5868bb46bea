import { setImmediate } from 'node:timers/promises';

const LONGEST_TURN_MS = 20;

let turnStarted = performance.now();
let coming: Promise<void> | undefined;

/** Work that never waits for I/O must still let timers and signals through, or nothing could stop it. */
export function turnIsOverdue(): boolean {
  return performance.now() - turnStarted > LONGEST_TURN_MS;
}

export function nextTurn(): Promise<void> {
  coming ??= setImmediate().then(() => {
    coming = undefined;
    turnStarted = performance.now();
  });
  return coming;
}
