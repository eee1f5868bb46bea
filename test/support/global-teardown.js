import { once } from 'node:events';
import { rm } from 'node:fs/promises';

export default async function tearDown() {
  if (globalThis.azurite.kill('SIGKILL')) await once(globalThis.azurite, 'exit');
  await rm(process.env.FRESHMART_TEST_SCRATCH, { recursive: true, force: true });
}
