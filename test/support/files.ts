import { mkdir, mkdtemp, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';

/** Contents by path, with forward slashes. */
export type Files = Record<string, string | Uint8Array>;

export const PROJECT_ROOT = join(import.meta.dirname, '../..');
/** Removed when the jest run ends. */
export const SCRATCH = process.env.FRESHMART_TEST_SCRATCH as string;

export function newDirectory(): Promise<string> {
  return mkdtemp(join(SCRATCH, 'dir-'));
}

export async function writeFiles(root: string, files: Files): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
  }
}

/** The text of every file whose path starts with `prefix`, hidden ones included. */
export async function readFiles(root: string, prefix = ''): Promise<Record<string, string>> {
  const paths = (await readdir(root, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => relative(root, join(entry.parentPath, entry.name)).replaceAll(sep, '/'))
    .filter((path) => path.startsWith(prefix));
  const files: Record<string, string> = {};
  for (const path of paths.sort()) files[path] = await readFile(join(root, path), 'utf8');
  return files;
}

/** The files below the folder `from`, under the names that a copy to the folder `to` gives them. */
export function rebased(files: Record<string, string>, from: string, to: string): Record<string, string> {
  const below = Object.entries(files).filter(([path]) => path.startsWith(from));
  return Object.fromEntries(below.map(([path, content]) => [to + path.slice(from.length), content]));
}
