// Fails when dist/, or the folder in FRESHMART_DIST, is not what src/ builds to.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const dist = process.env.FRESHMART_DIST ?? join(import.meta.dirname, '../dist');
const fresh = mkdtempSync(join(tmpdir(), 'freshmart-dist-'));
try {
  execFileSync(process.execPath, [join(import.meta.dirname, 'bundle.mjs'), '--out', fresh], { stdio: 'inherit' });
  const { status } = spawnSync('git', ['--no-pager', 'diff', '--no-index', '--name-status', dist, fresh], {
    stdio: 'inherit',
  });
  if (status !== 0) {
    console.error('dist/ is out of date. Run `npm run bundle` and commit the result.');
    process.exitCode = 1;
  }
} finally {
  rmSync(fresh, { recursive: true });
}
