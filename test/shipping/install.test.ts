import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from '@jest/globals';
import { DIST } from '../support/bundle.js';
import { readExample } from '../support/examples.js';
import { newDirectory, readFiles, rebased } from '../support/files.js';
import { newWorkspace } from '../support/workspace.js';
import { commitAll, copyProject, run } from './programs.js';

/** Offline with an empty cache, npm fails if it wants any other package, as it does to build one from git. */
async function npm(cwd: string, ...args: string[]): Promise<string> {
  const env = { ...process.env, npm_config_offline: 'true', npm_config_cache: await newDirectory() };
  return run(cwd, [process.execPath, process.env.npm_execpath as string, ...args], env);
}

async function tarball(project: string): Promise<string> {
  return join(project, (await npm(project, 'pack', '--silent')).trim());
}

async function repository(project: string): Promise<string> {
  await commitAll(project);
  return `git+${pathToFileURL(project)}`;
}

describe.each([
  { source: 'the tarball', publish: tarball },
  { source: 'git', publish: repository },
])('installed from $source', ({ publish }) => {
  test('the package holds only what it needs, and copies the store files', async () => {
    const { pipeline, data } = await readExample('store-sales', 'landing/');
    const { root } = await newWorkspace({
      'package.json': '{}',
      'pipeline.yml': pipeline,
      ...rebased(data, '', 'data/'),
    });
    await npm(root, 'install', await publish(await copyProject()));

    const modules = join(root, 'node_modules');
    expect((await readdir(modules)).filter((name) => !name.startsWith('.'))).toEqual(['freshmart-copy']);
    const bundle = (await readdir(DIST)).filter((name) => name !== 'action.js').map((name) => `dist/${name}`);
    expect(Object.keys(await readFiles(join(modules, 'freshmart-copy')))).toEqual(
      ['LICENSE', 'README.md', 'package.json', 'schema/pipeline.json', ...bundle].sort(),
    );

    await npm(root, 'exec', '--no', '--', 'freshmart-copy', 'run', 'pipeline.yml', '--storage', './data');
    expect(await readFiles(join(root, 'data'))).toEqual({
      ...data,
      ...rebased(data, 'landing/store_sales/', 'raw/sales/'),
    });
  });
});
