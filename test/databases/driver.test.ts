import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterEach, expect, test } from '@jest/globals';
import { Redactor } from '../../src/core/redactor.js';
import { openPostgres } from '../../src/databases/postgres/index.js';
import { rowAt } from '../../src/rows/batch.js';
import { csvLine } from '../../src/rows/csv/line.js';
import { newDatabase, testOnServer } from '../support/postgres.js';

const { signal } = new AbortController();
const CSV = { format: 'csv', options: {} };
const line = csvLine({});
const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((database) => database.close())));

function open(url) {
  opened.push(openPostgres(url, { connection: 'db', redactor: new Redactor(), env: {} }));
  return opened.at(-1);
}

async function setUp(sql) {
  const { url, query } = await newDatabase();
  await query(sql);
  const db = open(url);
  const load = async (mode, columns, ...parts) => {
    const key = (await db.describe('t', signal)).keys.find((names) => names.every((name) => columns.includes(name)));
    return db.load('t', { mode, columns, key, pieces: each(parts, db.loadFormat) }, signal);
  };
  const csv = (text, parameters?) =>
    db.read({ text, parameters }, signal, async (table) => {
      const lines = [];
      for await (const batch of table.chunks({ wanted: table.columns.map(() => true), chunkSize: 2 ** 16 }))
        for (let row = 0; row < batch.count; row++) lines.push(line(rowAt(batch, row)));
      return lines;
    });
  return { db, url, query, load, csv };
}

/** A part is a list of rows, CSV text with its count of rows, or an error to throw. */
async function* each(parts, { options }) {
  const spell = csvLine(options.csv);
  for (const part of parts) {
    if (part instanceof Error) throw part;
    const text = part.text ?? part.map((row) => `${spell(row)}\n`).join('');
    yield { bytes: Buffer.from(text), count: part.count ?? part.length };
  }
}

const failure = (kind, text, row?) => ({
  kind,
  message: expect.stringContaining(text),
  ...(row && { context: { row } }),
});

test('a bad URL is refused without being quoted', () => {
  for (const url of ['postgres://u:hunter/2@127.0.0.1/d', 'postgres://u:hunter2@127.0.0.1/d?sslmod=require']) {
    expect(() => open(url)).toThrow(/^(?!.*hunter)Connection "db"/);
  }
});

test('a server that never answers is unreachable', async () => {
  const server = createServer((socket) => socket.resume())
    .listen(0, '127.0.0.1')
    .unref();
  await once(server, 'listening');
  const db = open(`postgres://u@127.0.0.1:${server.address().port}/d?connect_timeout=1`);
  await expect(db.describe('t', signal)).rejects.toMatchObject(failure('unreachable', 'firewall'));
  server.close();
});

test('a call binds by name, in any letter case', async () => {
  const { db, csv } = await setUp(`create table t (name text, tags int[], extra jsonb);
    create procedure AddFruit(FruitName text, tags int[] = null, extra jsonb = null) language sql
      as 'insert into t values (FruitName, tags, extra)'`);
  const call = (procedure, parameters) => db.call({ procedure, parameters }, signal);
  await call('AddFruit', { FruitName: "x'); drop table t; --", tags: [1n, 2n], extra: [1n] });
  expect(await csv('table t')).toEqual([`x'); drop table t; --,"[1,2]",[1]`]);
  await expect(call('AddFruits', {})).rejects.toMatchObject(failure('notFound', 'mean "addfruit"'));
  await expect(call('public.addfruit', { Fruitnam: '' })).rejects.toThrow('mean "fruitname"');
  await expect(call('addfruit', {})).rejects.toThrow('needs a value for "fruitname"');
});

test('placeholders are found only in code', async () => {
  const { db, csv } = await setUp('create table t (a int)');
  const text = `select :a::int8 a, ':b' ":c", $x$:d$x$ d /* :e /* :f */ :g */, 2 = any(:list) e; -- :h`;
  expect(await csv(text, { a: 2n ** 63n - 1n, list: [2n] })).toEqual(['9223372036854775807,:b,:d,true']);
  const insert = { text: 'insert into t values ($1), ($2)', parameters: { x: 1n, y: 2n } };
  expect((await db.execute(insert, signal)).rowCount).toBe(2);
  await expect(csv('select :a', {})).rejects.toThrow('no value');
  await expect(csv('select $1', [1n, 2n])).rejects.toThrow('does not use');
  await expect(db.execute({ text: 'begin; delete from t' }, signal)).rejects.toThrow('transaction open');
  expect(await csv('table t')).toEqual(['1', '2']);
});

test('a query cannot write', async () => {
  const { csv } = await setUp(`create table t (a int);
    create function f() returns int language sql as 'insert into t values (1) returning a'`);
  await expect(csv('select 1; commit; select f()')).rejects.toMatchObject({ kind: 'refused' });
  await expect(csv('select f()')).rejects.toThrow('read-only');
  expect(await csv('table t')).toEqual([]);
});

test.each([
  [
    `select 299::numeric(9,2) a, 1.5e300::float8 b, false c, '2024-01-15 04:00:00.123456+02'::timestamptz d,
      '2024-01-15 02:00'::timestamp e, '' f, null g, E'a,"\\n t+' h, '0044-03-15 BC'::timestamp i, true j`,
    '299.00,1.5e300,false,2024-01-15T02:00:00.123456Z,2024-01-15T02:00:00,"",,"a,""\n t+",0044-03-15T00:00:00 BC,true\n',
  ],
  [`values (null), ('\\.'), (' '), ('é')`, '""\n\\.\n" "\né\n'],
  ['select generate_series(1, 30000)', Array.from({ length: 30000 }, (_, n) => `${n + 1}\n`).join('')],
])('both ways of reading spell cells alike (%#)', async (text, expected) => {
  const { db, csv } = await setUp('select');
  expect(`${(await csv(text)).join('\n')}\n`).toBe(expected);
  let joined = '';
  await db.read({ text }, signal, async (table) => {
    for await (const piece of table.encoded(CSV, [])) joined += Buffer.from(piece.bytes).toString();
  });
  expect(joined).toBe(expected);
});

test('a load keeps nulls, empty text and end marks', async () => {
  const { load, query } = await setUp('create table t (a text, n int)');
  await load('append', ['a'], [[null], [''], ['\\.']], { text: '\\.\n"x\n\\.\ny"\n', count: 2 });
  await load('append', ['n'], [['']]);
  expect((await query('table t')).map(({ a }) => a)).toEqual([null, '', '\\.', '\\.', 'x\n\\.\ny', null]);
});

test.each(['primary key', 'unique'])('each mode goes by the %s', async (key) => {
  const { load, csv } = await setUp(`create table t (id int ${key}, v text)`);
  const put = (mode, ...rows) =>
    load(
      mode,
      ['id', 'v'],
      rows.map((row) => row.split(',')),
    );
  expect(await put('update', '1,a')).toEqual({ inserted: 1, updated: 0, deleted: 0 });
  expect(await put('update', '1,a')).toEqual({ inserted: 0, updated: 0, deleted: 0 });
  await put('update', '1,b', '2,b');
  await put('skip', '2,c', '3,c');
  await expect(put('fail', '4,d', '3,d')).rejects.toMatchObject(failure('badData', 'already exists', 2));
  await expect(put('update', '1,x', '5,x', '1,y')).rejects.toMatchObject(failure('badData', 'duplicate', 3));
  await expect(load('overwrite', ['id'], [['9']], new Error('cut'))).rejects.toThrow('cut');
  expect(await csv('table t order by 1')).toEqual(['1,b', '2,b', '3,c']);
  await put('overwrite', '7,z');
  expect(await csv('table t')).toEqual(['7,z']);
});

test('a row with a null in its key is refused, even by an empty table', async () => {
  const { load } = await setUp('create table t (a text, id int unique)');
  const rows = [
    ['x', '1'],
    ['x', null],
  ];
  await expect(load('update', ['a', 'id'], rows)).rejects.toMatchObject(failure('badData', 'has a null', 2));
  expect(await load('append', ['a', 'id'], rows)).toMatchObject({ inserted: 2 });
});

test.each([
  ['direct', '', ''],
  ['staged', 'references p', "insert into t values (0, '', 1)"],
])('a %s load names the row at fault', async (_, reference, seed) => {
  const { load } = await setUp(`create table p (n int primary key); insert into p values (1);
    create table t (id int primary key, v varchar(5) not null, n int check (n > 0) ${reference}); ${seed}`);
  const faults = {
    'x,a,1': '"id"',
    '3,"too\nlong",1': '"v"',
    '3,,1': '"v"',
    '3,a,0': 't_n_check',
    '1,a,1': '(id)=(1)',
  };
  if (reference) faults['3,a,2'] = '(n)=(2)';
  for (const [row, cause] of Object.entries(faults)) {
    const loading = load('update', ['id', 'v', 'n'], [['1', 'a\n\nb', '1']], {
      text: `2,"\r\n""",1\n${row}\n4,"\n",1\n`,
      count: 3,
    });
    await expect(loading).rejects.toMatchObject(failure('badData', cause, 3));
  }
});

testOnServer('loads side by side do not double rows', async () => {
  const { load, csv } = await setUp('create table t (a text primary key)');
  await Promise.all(Array.from({ length: 20 }, () => load('update', ['a'], [['x']])));
  expect(await csv('table t')).toEqual(['x']);
});

testOnServer('an abort stops the statement on the server', async () => {
  const { db, query } = await setUp('select');
  const sleeping = `select from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()`;
  const controller = new AbortController();
  const running = db.execute({ text: 'select pg_sleep(60)' }, controller.signal).catch((error) => error);
  while ((await query(sleeping)).length === 0);
  controller.abort('stop');
  expect(await running).toBe('stop');
  expect(await query(sleeping)).toEqual([]);
});

testOnServer('an export that is left early frees its connection', async () => {
  const { db, csv } = await setUp('select');
  await db.read({ text: 'select generate_series(1, 1e9::int)' }, signal, async (table) => {
    for await (const _ of table.encoded(CSV, [])) break;
  });
  expect(await csv('select 1')).toEqual(['1']);
});
