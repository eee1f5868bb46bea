import { execFileSync } from 'node:child_process';
import { copyFile, mkdir, mkdtemp, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';

export const root = dirname(import.meta.dirname);

/** Calls `work` with a temporary folder whose src/ holds the source as JavaScript. */
export async function withCompiledSource(work) {
  await mkdir(join(root, 'build'), { recursive: true });
  const stage = await mkdtemp(join(root, 'build', 'stage-'));
  try {
    await copyFile(join(root, 'package.json'), join(stage, 'package.json'));
    // `npm run typecheck` checks the types, so tsc need not read any library's here.
    const flags = ['--project', root, '--noCheck', '--noResolve', '--outDir', join(stage, 'src')];
    execFileSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), ...flags], { stdio: 'inherit' });
    return await work(stage);
  } finally {
    await rm(stage, { recursive: true });
  }
}
