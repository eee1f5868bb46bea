import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, test } from '@jest/globals';
import pg from 'pg';

const SERVER = process.env.FRESHMART_TEST_POSTGRES;

/** For what PGlite, with its one session, cannot do: cancelling, locks, and statements that run side by side. */
export const testOnServer = SERVER ? test : test.skip;

export interface TestDatabase {
  /** It holds a password. */
  readonly url: string;
  /** Without `values` it may be several statements, and gives the last one's rows. */
  query(sql: string, values?: unknown[]): Promise<Record<string, unknown>[]>;
}

const created: string[] = [];
let pglite: { child: ChildProcess; url: Promise<string> } | undefined;

afterAll(async () => {
  pglite?.child.kill('SIGKILL');
  for (const name of created) await at(SERVER as string).query(`drop database ${name} with (force)`);
});

/**
 * An empty database: a new one on the server that FRESHMART_TEST_POSTGRES names, else this test file's PGlite, wiped.
 * So a test uses one at a time.
 */
export async function newDatabase(): Promise<TestDatabase> {
  if (SERVER) {
    const name = `test_${randomBytes(8).toString('hex')}`;
    await at(SERVER).query(`create database ${name}`);
    created.push(name);
    return at(new URL(`/${name}${new URL(SERVER).search}`, SERVER).href);
  }
  pglite ??= startPglite();
  const database = at(await pglite.url);
  await database.query(`
    reset all;
    discard temp;
    do $$ declare found name; begin
      for found in select nspname from pg_namespace where nspname !~ '^(pg_|information_schema$)' loop
        execute format('drop schema %I cascade', found);
      end loop;
    end $$;
    create schema public`);
  return database;
}

function at(url: string): TestDatabase {
  return {
    url,
    async query(sql, values) {
      const client = new pg.Client(url);
      await client.connect();
      try {
        return [await client.query(sql, values)].flat().at(-1)?.rows ?? [];
      } finally {
        await client.end();
      }
    },
  };
}

function startPglite() {
  const child = spawn(process.execPath, [join(import.meta.dirname, 'pglite-server.js')], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const url = once(child.stdout, 'data').then(
    ([port]) => `postgres://postgres:pglite-passw0rd@127.0.0.1:${Number(port)}/postgres?sslmode=disable`,
  );
  return { child, url };
}
