// A process that adds lines to box/a.csv with durable writes. It takes the root, its name and the number of lines.
// Given a file name too, it halts between the version check and the rename until that file exists.
import { once } from 'node:events';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { isKind } from '../../src/core/error.js';
import { LocalStore } from '../../src/stores/local/store.js';
import { readAll, signal, writeOptions } from '../support/stores.js';

const [root, name, lines, gate] = process.argv.slice(2);
const store = new LocalStore(root);
const { renameSync } = fs;
const halt = (ms: number) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

fs.renameSync = (from, to) => {
  if (String(to).endsWith('a.csv')) {
    if (gate) fs.writeSync(1, 'halted');
    // Even without a gate it lingers, so that a race would show.
    do halt(2);
    while (gate && !fs.existsSync(gate));
  }
  renameSync(from, to);
};
syncBuiltinESMExports();

process.send('ready');
await once(process, 'message');
for (let line = 0; line < Number(lines); ) {
  try {
    const file = await store.stat('box/a.csv', signal);
    const bytes = Buffer.from(`${file ? await readAll(store, file) : ''}${name}${line}\n`);
    const version = await store.write('box/a.csv', [bytes], writeOptions({ replaces: file?.version, durable: true }));
    if (version.split('-')[1] !== String(bytes.length)) throw new Error("The version is of another's file.");
    line++;
  } catch (error) {
    if (!isKind(error, 'conflict')) throw error;
  }
}
process.disconnect();
