import { runInProcess } from '../support/engine.js';
import type { Files } from '../support/files.js';
import { newAccount, newFolder, type TestAccount } from '../support/storage.js';

let shared: TestAccount | undefined;

/** One account for each test file, emptied for each test. */
export async function emptyAccount(files: Files = {}): Promise<TestAccount> {
  shared ??= await newAccount();
  for await (const { name } of shared.service.listContainers()) await shared.service.deleteContainer(name);
  await shared.seed(files);
  return shared;
}

export const STORES = [
  { kind: 'a folder', newStorage: newFolder },
  { kind: 'Azurite', newStorage: emptyAccount },
];

export const ROUTES = [
  { route: 'folder to folder', newSource: newFolder, newSink: newFolder },
  { route: 'upload', newSource: newFolder, newSink: emptyAccount },
  { route: 'download', newSource: emptyAccount, newSink: newFolder },
  { route: 'blob to blob', newSource: emptyAccount, newSink: emptyAccount },
];

/** The folder `out/` of the connection `sink`. */
export const OUT = '{ connection: sink, path: out/ }';

/** Files under `src/` go to the source, `storage`, and the others to the connection `sink`. */
export async function openRoute({ newSource, newSink }, files: Files) {
  const [source, sink] = [await newSource(), await newSink()];
  for (const [path, content] of Object.entries(files)) {
    await (path.startsWith('src/') ? source : sink).seed({ [path]: content });
  }
  return {
    source,
    sink,
    state: async () => ({ ...(await source.dump('src/')), ...(await sink.dump('out/')) }),
    run: (steps: string[], options = {}) =>
      runInProcess(
        `connections: { sink: { env: SINK } }\nvariables: { seen: [] }\nsteps:\n${steps.map((step) => `  - ${step}\n`).join('')}`,
        source.connection,
        { env: { SINK: sink.connection }, ...options },
      ),
  };
}
