// Overwrites a table, says when many rows have gone, and then waits to be killed.
import { Redactor } from '../../src/core/redactor.js';
import { openSqlServer } from '../../src/databases/sqlserver/index.js';
import { batchOf } from '../../src/rows/batch.js';

async function* pieces() {
  for (let batch = 0; batch < 50; batch++) {
    const rows = Array.from({ length: 1000 }, (_, row) => [`${1000 * batch + row}`, 'half']);
    yield batchOf(rows, 2, () => 1);
  }
  process.stdout.write('halfway');
  await new Promise(() => {});
}

const context = { connection: 'db', redactor: new Redactor(), env: {} };
await openSqlServer(process.env.FRESHMART_TEST_SQLSERVER, context).load(
  process.argv[2],
  { mode: 'overwrite', columns: ['id', 'v'], pieces: pieces() },
  new AbortController().signal,
);
