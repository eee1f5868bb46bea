import { nextTurn, turnIsOverdue } from './turn.js';

/**
 * Runs `work` on each item, at most `width` at a time, and pulls batches only as fast as it works through them.
 * After a failure it starts nothing new, waits for the work in progress, and throws the first error.
 */
export async function pool<T>(
  batches: AsyncIterable<readonly T[]> | Iterable<readonly T[]>,
  width: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const errors: unknown[] = [];
  let running = 0;
  let wake = (): void => {};
  const oneEnded = (): Promise<void> => new Promise((resolve) => (wake = resolve));
  const end = (): void => {
    running--;
    wake();
  };
  const fail = (error: unknown): void => {
    errors.push(error);
    end();
  };

  try {
    starting: for await (const batch of batches) {
      for (const item of batch) {
        while (running >= width) await oneEnded();
        if (turnIsOverdue()) await nextTurn();
        if (errors.length > 0) break starting;
        running++;
        work(item).then(end, fail);
      }
    }
  } finally {
    while (running > 0) await oneEnded();
  }
  if (errors.length > 0) throw errors[0];
}
