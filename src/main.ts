// The bundle's entry. Each host is imported only when called, so that it loads none of the other's chunks.

const LARGE_HEAP = 80 * 2 ** 20;

/**
 * On a large machine V8 lets the heap grow to four times what is in use before it collects. That is curbed only once
 * the heap is large: a small one would be collected so often that many small files take a sixth longer.
 */
const heapWatch = setInterval(async () => {
  if (process.memoryUsage().heapUsed < LARGE_HEAP) return;
  clearInterval(heapWatch);
  (await import('node:v8')).setFlagsFromString('--heap-growing-percent=50');
}, 500).unref();

export async function runCli(argv: string[]): ReturnType<typeof import('./cli/main.js').runCli> {
  return (await import('./cli/main.js')).runCli(argv);
}

export async function runAction(): Promise<void> {
  await (await import('./action/main.js')).runAction();
}
