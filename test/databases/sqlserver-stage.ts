import { randomUUID } from 'node:crypto';
import { test } from '@jest/globals';
import { Redactor } from '../../src/core/redactor.js';
import { openSqlServer } from '../../src/databases/sqlserver/index.js';

export const SERVER = process.env.FRESHMART_TEST_SQLSERVER ?? '';
export const onServer = SERVER ? test : test.skip;
if (!SERVER) process.stderr.write('Skipping the tests that need SQL Server: FRESHMART_TEST_SQLSERVER is not set.\n');

export const { signal } = new AbortController();
export const newName = () => `t${randomUUID().replaceAll('-', '')}`;

export function open(value = SERVER, more = {}) {
  return openSqlServer(value, { connection: 'db', redactor: new Redactor(), env: {}, ...more });
}
