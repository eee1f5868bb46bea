import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { zipOf } from '../../test/transfer/zip-archive.js';
import type { Race, Setting, Workloads } from '../workload.js';

function unpack({ folder, scaled, random }: Setting): Race {
  const line = (): string => `${random(1e6)},ST00${random(10)},${random(50)},${random(9000)}.00\n`;
  const files = Array.from({ length: scaled(5000) }, (_, index) => ({
    name: `sales-${index}.csv`,
    content: `order_id,store_id,quantity,unit_price\n${Array.from({ length: 200 }, line).join('')}`,
  }));
  const out = join(folder, 'out');
  mkdirSync(join(folder, 'in'));
  writeFileSync(join(folder, 'in/sales.zip'), zipOf(files));
  const copy = { from: { path: 'in/sales.zip', compression: 'zip' }, to: 'out/' };
  return {
    pipeline: { connections: { storage: './' }, steps: [{ copy }] },
    peers: { unzip: ['unzip', '-q', 'in/sales.zip', '-d', 'out'] },
    reset: () => rmSync(out, { recursive: true, force: true }),
    isRight: () =>
      readdirSync(out).length === files.length &&
      files.every(({ name, content }) => readFileSync(join(out, name), 'utf8') === content),
  };
}

export const ZIP: Workloads = { unzip: unpack };
