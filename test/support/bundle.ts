import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { PROJECT_ROOT } from './files.js';

export const DIST = resolve(process.env.FRESHMART_DIST ?? join(PROJECT_ROOT, 'dist'));

export interface LaunchOptions {
  /** The whole environment: nothing is inherited, so no real credential can reach a test. */
  readonly env?: Record<string, string>;
  /** For a test that signals the process. */
  readonly onSpawn?: (child: ChildProcess) => void;
}

export interface Exit {
  /** Null when a signal ended the process. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** Just under jest's own limit, so that a process that hangs is not left behind. */
const TIME_LIMIT_MS = 55_000;

export async function launch(
  launcher: 'cli.js' | 'action.js',
  args: readonly string[],
  cwd: string,
  { env = {}, onSpawn }: LaunchOptions,
): Promise<Exit> {
  const child = spawn(process.execPath, [join(DIST, launcher), ...args], {
    cwd,
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: TIME_LIMIT_MS,
    killSignal: 'SIGKILL',
  });
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  onSpawn?.(child);
  const [stdout, stderr, [code]] = await ended;
  return { code, stdout, stderr };
}
