import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Race, Setting, Workloads } from '../workload.js';

const SERVER = process.env.FRESHMART_TEST_POSTGRES ?? '';
const PRODUCTS = ['Basmati Rice 5kg', '"TV 43"", black"', 'Amul Butter 500g', 'Colgate Toothpaste', 'Filter Coffee'];
const HEADER = 'order_id,store_id,product_name,category,quantity,unit_price,order_date';
const CREATE = `drop table if exists bench_sales; create table bench_sales (order_id bigint primary key, store_id text,
  product_name text, category text, quantity integer, unit_price numeric(10, 2), order_date date)`;
const LOAD = "\\copy bench_sales from 'in/sales.csv' csv header";
const EXPORT = "\\copy bench_sales to 'out/sales.csv' csv header";
const TABLE = { connection: 'db', table: 'bench_sales' };

const psqlCommand = (command: string): string[] => ['psql', SERVER, '-qX', '-c', command];
/** In any order of rows, since a table has none. */
const digestOf = (text: string): string => createHash('md5').update(text.split('\n').sort().join('\n')).digest('hex');

function race({ folder, scaled, random }: Setting, direction: 'load' | 'export'): Race {
  const psql = (command: string): unknown =>
    execFileSync('psql', psqlCommand(command).slice(1), { cwd: folder, stdio: 'pipe' });
  const lines = Array.from(
    { length: scaled(1_000_000) },
    (_, order) =>
      `${order},ST00${random(10)},${PRODUCTS[random(5)]},Grocery,${random(50)},${random(9000)}.00,2024-01-15\n`,
  );
  const text = `${HEADER}\n${lines.join('')}`;
  const digest = digestOf(text);
  for (const name of ['in', 'out']) mkdirSync(join(folder, name));
  writeFileSync(join(folder, 'in/sales.csv'), text);
  const loads = direction === 'load';
  if (!loads) for (const command of [CREATE, LOAD, 'vacuum analyze bench_sales']) psql(command);

  const copy = loads ? { from: 'in/sales.csv', to: TABLE } : { from: TABLE, to: 'out/sales.csv' };
  return {
    pipeline: { connections: { storage: './', db: { env: 'FRESHMART_TEST_POSTGRES' } }, steps: [{ copy }] },
    peers: { psql: psqlCommand(loads ? LOAD : EXPORT) },
    reset() {
      rmSync(join(folder, 'out/sales.csv'), { force: true });
      if (loads) for (const command of [CREATE, 'checkpoint']) psql(command);
    },
    isRight() {
      if (loads) psql(EXPORT);
      return digestOf(readFileSync(join(folder, 'out/sales.csv'), 'utf8')) === digest;
    },
    close: () => void psql('drop table bench_sales'),
  };
}

if (!SERVER) console.error('Skipping db-load and db-export, which need a server: .ci/with-postgres npm run bench');

export const DATABASE: Workloads = SERVER
  ? { 'db-load': (setting) => race(setting, 'load'), 'db-export': (setting) => race(setting, 'export') }
  : {};
