import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { SCRATCH } from './files.js';

const START_LIMIT_MS = 45_000;
const unclaimed = (process.env.AZURITE_ACCOUNTS as string).split(';');

export interface AzuriteAccount {
  readonly name: string;
  readonly key: string;
  /** `http://127.0.0.1:PORT/NAME` */
  readonly url: string;
  /** A connection string with the key. */
  readonly connection: string;
}

/** An empty account that no other test uses. */
export async function claimAccount(): Promise<AzuriteAccount> {
  const [name, key] = claim().split(':') as [string, string];
  const url = `${await origin()}/${name}`;
  const connection = `DefaultEndpointsProtocol=http;AccountName=${name};AccountKey=${key};BlobEndpoint=${url};`;
  return { name, key, url, connection };
}

/** Test files run in several processes, and only one of them can make a given directory. */
function claim(): string {
  for (let account = unclaimed.pop(); account; account = unclaimed.pop()) {
    try {
      mkdirSync(join(SCRATCH, `account-${unclaimed.length}`));
      return account;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
  throw new Error('Every Azurite account is taken. Raise ACCOUNTS in global-setup.js.');
}

async function origin(): Promise<string> {
  const deadline = Date.now() + START_LIMIT_MS;
  for (;;) {
    const log = readFileSync(join(SCRATCH, 'azurite.log'), 'utf8');
    const address = /listens on (\S+)\n/.exec(log)?.[1];
    if (address) return address;
    if (Date.now() > deadline) throw new Error(`Azurite did not start:\n${log}`);
    await setTimeout(50);
  }
}
