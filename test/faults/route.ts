import { createHash } from 'node:crypto';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { type Simulator, startSimulator } from '../simulator/index.js';
import type { LaunchOptions } from '../support/bundle.js';
import { newDirectory, writeFiles } from '../support/files.js';
import { newWorkspace, type RunResult } from '../support/workspace.js';

export const MiB = 2 ** 20;

export const ROUTES = [
  { route: 'blob to blob', from: 'blob', to: 'blob' },
  { route: 'upload', from: 'folder', to: 'blob' },
  { route: 'download', from: 'blob', to: 'folder' },
  { route: 'folder to folder', from: 'folder', to: 'folder' },
] as const;
export const [BLOB_TO_BLOB, UPLOAD, DOWNLOAD] = ROUTES;

/** Sizes by name. The name and the size decide a file's bytes. */
export type Sizes = Record<string, number>;

/** One container, seen through none of the product's code. */
interface End {
  readonly connection: string;
  seed(sizes: Sizes): Promise<void>;
  count(): Promise<number>;
  /** Of every file, hidden ones included. */
  hashes(): Promise<Record<string, string>>;
  /** These change with every write. */
  versions(): Promise<Record<string, string>>;
}

export let simulator: Simulator;
let accounts = 0;

export function useSimulator(): void {
  beforeAll(async () => {
    simulator = await startSimulator();
  });
  afterEach(() => Promise.all([simulator.clear(), simulator.config()]));
  afterAll(() => simulator.stop());
}

export function smallFiles(count: number): Sizes {
  return Object.fromEntries(Array.from({ length: count }, (_, i) => [`region${i % 3}/store${i}.csv`, (i * 37) % 900]));
}

/** Several blocks each, and without a stored MD5 when they are blobs. */
export const LARGE_FILES: Sizes = { 'region0/large.csv': 9 * MiB + 1, 'region1/large.csv': 12 * MiB };

export function hashesOf(sizes: Sizes): Record<string, string> {
  return mapValues(sizes, (size, name) => md5(bytesOf(size, name)));
}

/** Every row as `name status`, sorted, so that a repeated row shows. */
export function rows({ report }: RunResult): string[] {
  return (report?.files ?? []).map(({ source, status }) => `${source.replace('landing/', '')} ${status}`).sort();
}

export function allRows(sizes: Sizes, status: string): string[] {
  return Object.keys(sizes)
    .map((name) => `${name} ${status}`)
    .sort();
}

export function copyFolder(settings = ''): string {
  return `steps:\n  - copy: { from: landing/, to: { connection: sink, path: raw/ }, ${settings} }`;
}

export function copyEach(sizes: Sizes, settings = ''): string {
  return `
steps:
  - forEach:
      items: ${JSON.stringify(Object.keys(sizes))}
      steps:
        - copy: { from: "landing/@{item()}", to: { connection: sink, path: "raw/@{item()}" }, ${settings} }`;
}

/** A source that holds `sizes`, an empty sink, and a way to run the bundled CLI between them. */
export async function newRoute({ from, to }: (typeof ROUTES)[number], sizes: Sizes) {
  const [source, sink] = [await ENDS[from]('landing'), await ENDS[to]('raw')];
  await source.seed(sizes);
  const env = { XDG_CACHE_HOME: await newDirectory() };
  async function run(pipeline: string, options: LaunchOptions = {}): Promise<RunResult> {
    const workspace = await newWorkspace({ 'pipeline.yml': pipeline });
    const connections = ['--storage', source.connection, '--connection', `sink=${sink.connection}`];
    return workspace.run(connections, { env, ...options });
  }
  return { source, sink, run };
}

const ENDS = {
  async blob(container: string): Promise<End> {
    const account = `account${accounts++}`;
    const key = `${account}/${container}`;
    return {
      connection: simulator.connectionString(account),
      seed: (sizes) =>
        simulator.seed(
          key,
          Object.entries(sizes).map(([name, size]) => ({ name, size, noMd5: size > MiB })),
        ),
      count: async () => Object.keys(await simulator.dump(key)).length,
      hashes: async () => mapValues(await simulator.dump(key), (blob) => blob.md5),
      versions: async () => mapValues(await simulator.dump(key), (blob) => blob.etag),
    };
  },

  async folder(container: string): Promise<End> {
    const root = await newDirectory();
    const folder = join(root, container);
    async function describeFiles(describe: (file: string) => Promise<string>): Promise<Record<string, string>> {
      const described: Record<string, string> = {};
      for (const entry of await readdir(root, { recursive: true, withFileTypes: true })) {
        const file = join(entry.parentPath, entry.name);
        if (entry.isFile()) described[relative(folder, file).replaceAll(sep, '/')] = await describe(file);
      }
      return described;
    }
    async function count(): Promise<number> {
      try {
        return Object.keys(await describeFiles(async (file) => file)).length;
      } catch (error) {
        // A lock folder of a run in progress can go away while it is being listed.
        if (error.code === 'ENOENT') return count();
        throw error;
      }
    }
    return {
      connection: root,
      seed: (sizes) => writeFiles(folder, mapValues(sizes, bytesOf)),
      count,
      hashes: () => describeFiles(async (file) => md5(await readFile(file))),
      versions: () => describeFiles((file) => stat(file).then(({ ino, ctimeMs }) => `${ino} ${ctimeMs}`)),
    };
  },
};

/** As the simulator fills a blob that is seeded by size. */
function bytesOf(size: number, name: string): Buffer {
  return Buffer.alloc(size, `${name},1,299.00\n`);
}

export function md5(bytes: Buffer): string {
  return createHash('md5').update(bytes).digest('base64');
}

function mapValues<A, B>(record: Record<string, A>, change: (value: A, name: string) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}
