import { fork } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, openSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** As many as fit in one environment variable on Windows. */
const ACCOUNTS = 900;

/** Makes the run's scratch folder and starts its Azurite. Only the tests that take an account wait for it to listen. */
export default function setUp() {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'freshmart-test-')));
  const accounts = Array.from({ length: ACCOUNTS }, (_, i) => `test${i}:${randomBytes(16).toString('base64')}`);
  process.env.FRESHMART_TEST_SCRATCH = scratch;
  process.env.AZURITE_ACCOUNTS = accounts.join(';');

  const log = openSync(join(scratch, 'azurite.log'), 'w');
  const address = ['--blobHost', '127.0.0.1', '--blobPort', '0'];
  globalThis.azurite = fork(
    createRequire(import.meta.url).resolve('azurite/dist/src/blob/main.js'),
    [...address, '--inMemoryPersistence', '--disableTelemetry', '--skipApiVersionCheck', '--silent'],
    {
      cwd: scratch,
      env: { AZURITE_ACCOUNTS: process.env.AZURITE_ACCOUNTS },
      stdio: ['ignore', log, log, 'ipc'],
      // So that it does not outlive a jest that is killed.
      execArgv: ['--import', 'data:text/javascript,process.on("disconnect", () => process.exit())'],
    },
  );
}
