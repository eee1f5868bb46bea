// The bundle's entry. Each host is imported only when called, so that it loads none of the other's chunks.

export async function runCli(argv: string[]): ReturnType<typeof import('./cli/main.js').runCli> {
  return (await import('./cli/main.js')).runCli(argv);
}

export async function runAction(): Promise<void> {
  await (await import('./action/main.js')).runAction();
}
