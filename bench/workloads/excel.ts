import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { partsOf, zipOf } from '../../test/rows/excel-books.js';
import type { Race, Setting, Workloads } from '../workload.js';

const HEADER = ['receipt', 'day', 'store', 'product', 'quantity', 'price'];
const [STORES, PRODUCTS] = [200, 20_000];
const FIRST_DAY = { serial: 45_292, time: Date.UTC(2024, 0, 1) };

const OPENPYXL = `
import csv, openpyxl
rows = openpyxl.load_workbook('sales.xlsx', read_only=True, data_only=True).active.iter_rows(values_only=True)
with open('out.csv', 'w', newline='') as out:
    writer = csv.writer(out, lineterminator='\\n')
    writer.writerow(next(rows))
    writer.writerows((row[0], row[1].date(), *row[2:]) for row in rows)
`;

/** A workbook as Excel lays it out, with shared strings, and a receipt number that is different in every row. */
function excelToCsv({ folder, scaled, random }: Setting): Race {
  const count = scaled(500_000);
  const strings = [
    ...HEADER,
    ...Array.from({ length: STORES }, (_, at) => `Store ${at}`),
    ...Array.from({ length: PRODUCTS }, (_, at) => `Product ${at}`),
  ];
  const shared = (index: number): string => `t="s"><v>${index}`;
  const rowOf = (line: number, cells: readonly string[]): string =>
    `<row r="${line}">${cells.map((cell, at) => `<c r="${'ABCDEF'[at]}${line}" ${cell}</v></c>`).join('')}</row>`;
  const rows = [rowOf(1, [...HEADER.keys()].map(shared))];
  const lines = [HEADER.join()];
  for (let at = 0; at < count; at++) {
    const receipt = strings.push(`R${String(at).padStart(9, '0')}`) - 1;
    const [store, product] = [HEADER.length + random(STORES), HEADER.length + STORES + random(PRODUCTS)];
    const [day, quantity, price] = [random(366), 1 + random(20), random(10_000) / 100];
    const numbers = [`><v>${quantity}`, `s="2"><v>${Number.isInteger(price) ? price : price.toPrecision(17)}`];
    rows.push(
      rowOf(at + 2, [
        shared(receipt),
        `s="1"><v>${FIRST_DAY.serial + day}`,
        shared(store),
        shared(product),
        ...numbers,
      ]),
    );
    const date = new Date(FIRST_DAY.time + day * 86_400_000).toISOString().slice(0, 10);
    lines.push([strings[receipt], date, strings[store], strings[product], quantity, price].join());
  }
  const book = { sheets: { Sales: rows.join('') }, strings: strings.map((text) => `<t>${text}</t>`), formats: [14, 2] };
  const parts = Object.entries(partsOf(book)).map(([name, xml]) => [
    name,
    xml.replace('ref="A1"', `ref="A1:F${count + 1}"`),
  ]);
  writeFileSync(join(folder, 'sales.xlsx'), zipOf(Object.fromEntries(parts)));
  const expected = `${lines.join('\n')}\n`;
  const hasPeer = spawnSync('python3', ['-c', 'import openpyxl']).status === 0;
  return {
    pipeline: { connections: { storage: './' }, steps: [{ copy: { from: 'sales.xlsx', to: 'out.csv' } }] },
    peers: hasPeer ? { python3: ['python3', '-c', OPENPYXL] } : {},
    reset: () => rmSync(join(folder, 'out.csv'), { force: true }),
    isRight: () => readFileSync(join(folder, 'out.csv'), 'utf8') === expected,
  };
}

export const EXCEL: Workloads = { 'excel-to-csv': excelToCsv };
