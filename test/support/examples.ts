import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PROJECT_ROOT, readFiles } from './files.js';

/** An example's pipeline, and its sample files under `prefixes`, which leave out what a run by hand wrote there. */
export async function readExample(name: string, ...prefixes: string[]) {
  const folder = join(PROJECT_ROOT, 'examples', name);
  const parts = await Promise.all(prefixes.map((prefix) => readFiles(join(folder, 'data'), prefix)));
  const data: Record<string, string> = Object.assign({}, ...parts);
  return { pipeline: await readFile(join(folder, 'pipeline.yml'), 'utf8'), data };
}
