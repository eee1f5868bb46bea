import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect } from '@jest/globals';
import { PROJECT_ROOT } from '../support/files.js';
import { newDatabase } from '../support/postgres.js';
import { newWorkspace } from '../support/workspace.js';
import { onServer as it, newName, open, SERVER, signal } from './sqlserver-stage.js';

const db = SERVER ? open() : undefined;
afterAll(() => db?.close());

const example = (path) => readFile(join(PROJECT_ROOT, 'examples', path), 'utf8');

it('stored-procedure runs as it does on PostgreSQL', async () => {
  const own = newName();
  const renamed = (text) => text.replace(/\b(insert_fruit|fruit)\b/g, `$1_${own}`);
  for (const text of renamed(await example('stored-procedure/schema.sqlserver.sql'))
    .split(/^GO$/m)
    .slice(0, -1))
    await db.execute({ text }, signal);
  const workspace = await newWorkspace({ 'pipeline.yml': renamed(await example('stored-procedure/pipeline.yml')) });
  const fruits = ["x'); drop table t; --", 'Açaí'];
  const run = await workspace.run(['--param', `fruits=${fruits.join()}`], { env: { WAREHOUSE_URL: SERVER } });
  expect(run).toMatchObject({ code: 0 });
  const { rows } = await db.execute({ text: `select name from fruit_${own} order by id` }, signal);
  expect(rows.flat().sort()).toEqual([...fruits, ...fruits].sort());
});

it('a table goes from PostgreSQL to SQL Server and back with every value', async () => {
  const postgres = await newDatabase();
  await postgres.query(`create table a (id bigint primary key, price numeric(38,10), name varchar(20), note text, day date,
      at timestamptz, local timestamp, flag boolean, ratio float8, u uuid, b bytea);
    insert into a values (9007199254740993, 1234567890123456789012345678.0123456789, '', 'é日😀', '0001-01-01',
      '2024-01-15 10:00:00.123456+05:30', '9999-12-31 23:59:59.999999', true, 0.1, gen_random_uuid(), '\\xff00');
    insert into a (id) values (2)`);
  const there = { connection: 'ms', table: `[dbo].[${newName()} x]` };
  const created = { create: true, key: 'id' };
  const steps = [
    { copy: { from: { connection: 'pg', table: 'a' }, to: { ...there, ...created } } },
    { copy: { from: there, to: { connection: 'pg', table: 'b', ...created } } },
  ];
  const connections = { pg: { env: 'PG' }, ms: { env: 'MS' } };
  const workspace = await newWorkspace({ 'pipeline.yml': JSON.stringify({ connections, steps }) });
  const run = () => workspace.run([], { env: { PG: postgres.url, MS: SERVER } });
  expect(await run()).toMatchObject({ code: 0, report: { totals: { rowsInserted: 4 } } });
  expect(await run()).toMatchObject({ code: 0, report: { totals: { unchanged: 2 } } });
  const rows = (name) => postgres.query(`select t::text from ${name} t order by id`);
  expect(await rows('b')).toEqual(await rows('a'));
});
