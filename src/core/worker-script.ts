let script: string | undefined;

/** Only the bundle's launcher knows where it is. Without it, all work stays on the main thread. */
export function setWorkerScript(path: string): void {
  script = path;
}

export function workerScript(): string | undefined {
  return script;
}
