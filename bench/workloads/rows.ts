import { createHash } from 'node:crypto';
import { createReadStream, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse';
import { asyncBufferFromFile, parquetRead } from 'hyparquet';
import type { Race, Setting, Workloads } from '../workload.js';

const HEADER = ['order_id', 'store_id', 'product_name', 'category', 'quantity', 'unit_price', 'order_date'];
const PRODUCTS = ['Basmati Rice 5kg', 'TV 43", black', 'Amul Butter 500g', 'Colgate Toothpaste', 'Filter\nCoffee'];
const NAMES = Array.from({ length: 10 }, (_, store) => `s${store}.csv`);
const TYPES = {
  quantity: { type: 'integer' },
  unit_price: { type: 'decimal', format: '0.00' },
  order_date: { type: 'date' },
};
const TYPED = "read_csv('csv/*.csv', types={quantity: 'BIGINT', unit_price: 'DECIMAL(38,2)', order_date: 'DATE'})";

type Take = (cells: readonly unknown[]) => void;

interface Job {
  readonly copy: object;
  readonly duckdb: string;
  readonly mlr?: string;
  readonly namesFiles?: boolean;
  /** Hands over the rows that were written, in order. */
  read(folder: string, take: Take): Promise<void>;
}

function race({ folder, scaled, random }: Setting, job: Job): Race {
  const expected = createHash('md5');
  const spell = (cell: string): string => (/[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  let order = 0;
  mkdirSync(join(folder, 'csv'));
  for (const [store, name] of NAMES.entries()) {
    const lines = Array.from({ length: scaled(200_000) }, () => {
      const product = PRODUCTS[random(5)] as string;
      const cells = [
        `ORD${order++}`,
        `ST00${store}`,
        product,
        'Grocery',
        `${random(50)}`,
        `${random(9000)}.00`,
        '2024-01-15',
      ];
      expected.update(JSON.stringify(job.namesFiles ? [...cells, name] : cells));
      return cells.map(spell).join();
    });
    // One file has a byte order mark, and one has no final newline.
    const text = `${store === 3 ? '\uFEFF' : ''}${HEADER.join()}\n${lines.join('\n')}${store === 5 ? '' : '\n'}`;
    writeFileSync(join(folder, 'csv', name), text);
  }
  const digest = expected.digest('hex');
  return {
    pipeline: { connections: { storage: './' }, steps: [{ copy: { from: 'csv/', merge: true, ...job.copy } }] },
    peers: {
      duckdb: ['duckdb', '-c', job.duckdb],
      ...(job.mlr && { mlr: ['sh', '-c', `exec mlr --csv ${job.mlr} csv/*.csv > out/all.csv`] }),
    },
    reset() {
      rmSync(join(folder, 'out'), { recursive: true, force: true });
      mkdirSync(join(folder, 'out'));
    },
    async isRight() {
      const found = createHash('md5');
      await job.read(folder, (cells) => found.update(JSON.stringify(cells)));
      return found.digest('hex') === digest;
    },
  };
}

/** The peers put the file's name elsewhere in the row, and its folder before it. */
async function readCsv(folder: string, take: Take): Promise<void> {
  for await (const row of createReadStream(join(folder, 'out/all.csv')).pipe(parse({ columns: true }))) {
    const cells = HEADER.map((name) => row[name]);
    take(row.filename ? [...cells, row.filename.replace('csv/', '')] : cells);
  }
}

async function readParquet(folder: string, take: Take): Promise<void> {
  await parquetRead({
    file: await asyncBufferFromFile(join(folder, 'out/all.parquet')),
    onComplete(rows) {
      for (const [order, store, product, category, quantity, price, day] of rows)
        take([order, store, product, category, `${quantity}`, price.toFixed(2), day.toISOString().slice(0, 10)]);
    },
  });
}

function merge(namesFiles: boolean): Job {
  return {
    copy: { to: 'out/all.csv', ...(namesFiles && { addColumns: { filename: '$$FILENAME' } }) },
    duckdb: `copy (from read_csv('csv/*.csv', all_varchar=true, filename=${namesFiles}, union_by_name=true)) to 'out/all.csv'`,
    mlr: namesFiles ? 'cat --filename' : 'cat',
    namesFiles,
    read: readCsv,
  };
}

export const ROWS: Workloads = {
  'merge-csv': (setting) => race(setting, merge(false)),
  'add-column': (setting) => race(setting, merge(true)),
  'csv-to-parquet': (setting) =>
    race(setting, {
      copy: { to: 'out/all.parquet', columns: { ...Object.fromEntries(HEADER.map((name) => [name, name])), ...TYPES } },
      duckdb: `copy (from ${TYPED}) to 'out/all.parquet'`,
      read: readParquet,
    }),
  expect: (setting) =>
    race(setting, {
      copy: { to: 'out/all.csv', expect: { columns: TYPES } },
      duckdb: `copy (from ${TYPED}) to 'out/all.csv'`,
      read: readCsv,
    }),
};
