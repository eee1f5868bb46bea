import { execFile, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { test } from '@jest/globals';
import { DIST } from '../support/bundle.js';
import { newDirectory, PROJECT_ROOT } from '../support/files.js';

/** Resolves to the program's standard output, and rejects with all that it printed when it fails. */
export async function run(cwd: string, [program, ...args]: string[], env = process.env): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { cwd, env, timeout: 55_000 })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Skips where the program is not installed. `.ci/run` installs them all. */
export function testWith(program: string) {
  return spawnSync(program, ['--version']).error ? test.skip : test;
}

export async function projectFiles(): Promise<string[]> {
  const tracked = (await run(PROJECT_ROOT, ['git', 'ls-files', '-z'])).split('\0');
  return tracked.filter((path) => path && existsSync(join(PROJECT_ROOT, path)));
}

/** A new repository with everything in `folder` committed. */
export async function commitAll(folder: string): Promise<void> {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgSign=false'];
  await run(folder, ['git', 'init', '--quiet', '--initial-branch=main']);
  await run(folder, ['git', 'add', '.']);
  await run(folder, ['git', ...identity, 'commit', '--quiet', '--message=Test']);
}

/** What a user fetches: the tracked files, with the bundle under test and no node_modules. */
export async function copyProject(): Promise<string> {
  const copy = await newDirectory();
  const files = (await projectFiles()).filter((path) => !path.startsWith('dist/'));
  await Promise.all(files.map((path) => cp(join(PROJECT_ROOT, path), join(copy, path))));
  await cp(DIST, join(copy, 'dist'), { recursive: true });
  return copy;
}
