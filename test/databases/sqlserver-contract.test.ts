import { afterAll } from '@jest/globals';
import { databaseContract } from './contract.js';
import { onServer, open, SERVER } from './sqlserver-stage.js';

const database = SERVER ? open() : undefined;
afterAll(() => database?.close());

databaseContract(
  () => database,
  {
    identity: 'int identity',
    doubled: 'as n * 2',
    doubler: (name) => `create procedure ${name} @n int, @twice int output as set @twice = @n * 2`,
    inserter: (name, table) =>
      `create procedure ${name} @n int as begin insert into ${table} (id) values (@n); select * from ${table} end`,
  },
  onServer,
);
