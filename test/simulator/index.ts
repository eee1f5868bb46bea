import { fork } from 'node:child_process';
import { on, once } from 'node:events';
import { join } from 'node:path';
import type { control } from './control.js';

export type { Config, Stats } from './conditions.js';
export type { DumpedBlob, SeedBlob } from './control.js';

type Control = typeof control;
type Remote = { [K in keyof Control]: (...args: Parameters<Control[K]>) => Promise<ReturnType<Control[K]>> };

export interface Simulator extends Remote {
  /** `http://127.0.0.1:PORT`; an account's endpoint is `url/ACCOUNT`. */
  readonly url: string;
  /** Any account name will do. */
  connectionString(account: string): string;
  stop(): Promise<void>;
}

/** Signatures are not verified, so this is no secret. */
export const ACCOUNT_KEY = Buffer.alloc(32, 'simulator').toString('base64');

/**
 * Starts an in-memory Blob endpoint on loopback, in a process of its own. Unlike Azurite it is fast, has latency and
 * seeded faults, and copies from URLs. It has no leases, tiers or Entra ID, so Azurite stays the reference.
 */
export async function startSimulator(): Promise<Simulator> {
  const child = fork(join(import.meta.dirname, 'main.ts'), {
    cwd: import.meta.dirname,
    execArgv: ['--import', 'tsx'],
    serialization: 'advanced',
  });
  const replies = on(child, 'message', { close: ['exit'] });

  async function reply<T>(): Promise<T> {
    const { value, done } = await replies.next();
    if (done) throw new Error('The simulator has stopped.');
    return value[0].result;
  }

  function remote<T>(command: keyof Control): (...args: unknown[]) => Promise<T> {
    return (...args) => {
      child.send({ command, args });
      return reply();
    };
  }

  const url = await reply<string>();
  return {
    url,
    connectionString: (account) =>
      `DefaultEndpointsProtocol=http;AccountName=${account};AccountKey=${ACCOUNT_KEY};BlobEndpoint=${url}/${account};`,
    config: remote('config'),
    stats: remote('stats'),
    clear: remote('clear'),
    seed: remote('seed'),
    dump: remote('dump'),
    async stop() {
      if (child.kill()) await once(child, 'exit');
    },
  };
}
