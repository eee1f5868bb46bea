import { afterAll, beforeAll } from '@jest/globals';
import { Redactor } from '../../src/core/redactor.js';
import { openPostgres } from '../../src/databases/postgres/index.js';
import { newDatabase } from '../support/postgres.js';
import { databaseContract } from './contract.js';

let database: ReturnType<typeof openPostgres>;

beforeAll(async () => {
  database = openPostgres((await newDatabase()).url, { connection: 'db', redactor: new Redactor(), env: {} });
});
afterAll(() => database.close());

databaseContract(() => database, {
  identity: 'int generated always as identity',
  doubled: 'int generated always as (n * 2) stored',
  doubler: (name) => `create procedure ${name}(n int, out twice int) language sql as 'select n * 2'`,
  inserter: (name, table) =>
    `create function ${name}(n int) returns setof ${table} language sql as 'insert into ${table} values (n); table ${table}'`,
});
