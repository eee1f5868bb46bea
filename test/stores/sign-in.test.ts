import { type ChildProcess, spawn } from 'node:child_process';
import { chmod, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { newAccount } from '../support/storage.js';
import { newWorkspace, type RunResult } from '../support/workspace.js';
import { CLIENT, Cloud, newCertificate, SECRET, TENANT } from './sign-in-cloud.js';

const NAMES = Array.from({ length: 12 }, (_, i) => `${i}.csv`);
const filesIn = (container: string) => Object.fromEntries(NAMES.map((name) => [`${container}/${name}`, name]));
const COPY = `steps:
  - copy: { from: { path: landing/, files: [${NAMES}] }, to: raw/ }
`;
const OIDC = { 'azure-client-id': CLIENT, 'azure-tenant-id': TENANT };
const APP = { AZURE_TENANT_ID: TENANT, AZURE_CLIENT_ID: CLIENT, AZURE_CLIENT_SECRET: SECRET };
const posixTest = process.platform === 'win32' ? test.skip : test;

const certificate = await newCertificate();
let cloud: Cloud;
beforeEach(async () => {
  cloud = new Cloud(await newAccount(filesIn('landing')), certificate);
  await cloud.start();
});
afterEach(() => cloud.stop());

async function runCli(env: Record<string, string>, storage = cloud.connection, pipeline = COPY) {
  const workspace = await newWorkspace({ 'pipeline.yml': pipeline });
  return workspace.run(['--storage', storage], { env: { ...cloud.env, ...env } });
}

async function runAction(inputs: Record<string, string>, env = {}, pipeline = COPY) {
  const workspace = await newWorkspace({ 'pipeline.yml': pipeline });
  return workspace.action({ storage: cloud.connection, ...inputs }, { env: { ...cloud.env, ...env } });
}

/** All that a person can read afterwards. The runner hides its mask commands. */
function shown({ stdout, stderr, summary, report }: RunResult) {
  return stdout.replace(/^::add-mask::.*$/gm, '') + stderr + summary + JSON.stringify(report);
}

async function fakeAz(script: string) {
  const { root } = await newWorkspace({ az: `#!/bin/sh\necho "$@" >> "$0.calls"\n${script}\n` });
  await chmod(join(root, 'az'), 0o755);
  return { PATH: root };
}

test('OIDC outranks a client secret, and one exchange serves every request and server-side copy', async () => {
  const result = await runAction(OIDC, APP);
  expect(result).toMatchObject({ code: 0 });
  expect(await cloud.account.dump('raw/')).toEqual(filesIn('raw'));
  expect(new Set(cloud.copiedInside)).toEqual(new Set(Object.keys(filesIn('landing'))));
  expect(cloud.assertions).toEqual([expect.stringMatching(/^api:\/\/AzureADTokenExchange:/)]);
  expect(cloud.exchanges.map((form) => form.get('client_assertion'))).toEqual(cloud.assertions);
  for (const secret of [...cloud.assertions, ...cloud.expiries.keys()]) {
    expect(result.stdout).toContain(`::add-mask::${secret}`);
    expect(shown(result)).not.toContain(secret);
  }
});

test('a token that expires during the run is renewed with a fresh assertion', async () => {
  cloud.lifetimeSeconds = 3;
  const pipeline = `steps:\n  - getMetadata: { from: landing/0.csv }\n  - wait: 3s\n${COPY.replace('steps:\n', '')}`;
  expect(await runAction(OIDC, {}, pipeline)).toMatchObject({ code: 0 });
  expect(cloud.exchanges.length).toBeGreaterThan(1);
  expect(cloud.exchanges.map((form) => form.get('client_assertion'))).toEqual(cloud.assertions);
});

test('OIDC without the permission says which one to add', async () => {
  const result = await runAction(OIDC, { ACTIONS_ID_TOKEN_REQUEST_URL: '' });
  expect(result.code).toBe(1);
  expect(result.stdout).toContain('id-token: write');
});

test('a client secret signs in once for two connections', async () => {
  const pipeline = `connections: { other: { env: OTHER } }
steps:
  - copy: { from: landing/, to: { connection: other, path: raw/ } }
`;
  const result = await runCli({ ...APP, OTHER: `${cloud.connection}/` }, cloud.connection, pipeline);
  expect(result).toMatchObject({ code: 0 });
  expect(await cloud.account.dump('raw/')).toEqual(filesIn('raw'));
  expect(cloud.exchanges).toHaveLength(1);
});

test('a wrong secret is tried once, fails one file, stops the rest, and is never shown', async () => {
  const result = await runCli({ ...APP, AZURE_CLIENT_SECRET: 'an~old~secret' });
  expect(result.code).toBe(1);
  expect(cloud.exchanges).toHaveLength(1);
  expect(result.report?.files.filter(({ status }) => status !== 'notRun')).toMatchObject([
    { status: 'failed', error: expect.stringMatching(/Check AZURE_TENANT_ID.*Cause: AADSTS7000215/) },
  ]);
  expect(result.stdout.match(/Cannot sign in/g)).toHaveLength(1);
  expect(shown(result)).not.toContain('an~old~secret');
});

test('a busy token endpoint is asked again', async () => {
  cloud.onExchange = (response) => {
    cloud.onExchange = undefined;
    response.writeHead(503).end();
  };
  expect(await runCli(APP)).toMatchObject({ code: 0 });
  expect(cloud.exchanges).toHaveLength(2);
});

posixTest('a run can be cancelled while the token endpoint is silent', async () => {
  const onSpawn = (child: ChildProcess) => {
    cloud.onExchange = () => child.kill('SIGTERM');
  };
  const workspace = await newWorkspace({ 'pipeline.yml': COPY });
  const result = await workspace.run(['--storage', cloud.connection], { env: { ...cloud.env, ...APP }, onSpawn });
  expect(result).toMatchObject({ code: 130, report: { status: 'Cancelled' } });
});

posixTest("the Azure CLI's login is asked once", async () => {
  const answer = { accessToken: cloud.issue(), expires_on: Math.floor(Date.now() / 1000) + 3600 };
  const env = await fakeAz(`echo '${JSON.stringify(answer)}'`);
  expect(await runCli(env)).toMatchObject({ code: 0 });
  expect(await readFile(join(env.PATH, 'az.calls'), 'utf8')).toBe(
    'account get-access-token --output json --resource https://storage.azure.com\n',
  );
});

posixTest('with nothing set up, the message names every way to sign in', async () => {
  const result = await runCli(await fakeAz('echo "Please run az login" >&2; exit 1'));
  expect(result.code).toBe(1);
  expect(result.stdout + result.stderr).toMatch(/az login.*azure-client-id.*AZURE_CLIENT_SECRET/);
});

test('half of a sign-in is a usage error', async () => {
  const action = await runAction({ 'azure-client-id': CLIENT });
  expect(action).toMatchObject({ code: 2, stdout: expect.stringContaining('input "azure-tenant-id": It is empty') });
  const cli = await runCli({ ...APP, AZURE_CLIENT_ID: '' });
  expect(cli).toMatchObject({ code: 2, stderr: expect.stringContaining('AZURE_CLIENT_ID is not') });
});

test("Azurite's OAuth mode accepts the token", async () => {
  const main = createRequire(import.meta.url).resolve('azurite/dist/src/blob/main.js');
  const flags = '--blobHost 127.0.0.1 --blobPort 0 --inMemoryPersistence --disableTelemetry --silent --oauth basic';
  const pipeline = `connections: { here: . }
steps:
  - copy: { from: { connection: here, path: landing/ }, to: raw/ }
  - copy: { from: raw/, to: { connection: here, path: back/ } }
`;
  const workspace = await newWorkspace({ 'pipeline.yml': pipeline, 'landing/a.csv': 'sales' });
  const args = [main, ...flags.split(' '), '--cert', certificate.cert, '--key', certificate.key];
  const azurite = spawn(process.execPath, args, { cwd: workspace.root, env: {}, stdio: ['ignore', 'pipe', 'ignore'] });
  try {
    let origin: string | undefined;
    for await (const line of createInterface(azurite.stdout)) {
      origin = /listens on (\S+)/.exec(line)?.[1];
      if (origin) break;
    }
    const storage = `BlobEndpoint=${origin}/devstoreaccount1`;
    expect(await workspace.run(['--storage', storage], { env: { ...cloud.env, ...APP } })).toMatchObject({ code: 0 });
    expect(await readFile(join(workspace.root, 'back/a.csv'), 'utf8')).toBe('sales');
  } finally {
    azurite.kill('SIGKILL');
  }
});
