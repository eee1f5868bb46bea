import { once } from 'node:events';
import { createServer } from 'node:http';
import { AccountSASPermissions } from '@azure/storage-blob';
import { expect, test } from '@jest/globals';
import { newAccount } from '../support/storage.js';
import { newWorkspace, runPipeline } from '../support/workspace.js';

const TOKEN = 'plumcake9174';
/** The copy fails, with the secret in the missing file's name. */
const PIPELINE = `
parameters:
  token: { type: string, secret: true }
variables: { plain: "", computed: "" }
steps:
  - setVariable:
      plain: "@pipeline().parameters.token"
      computed: "@toUpper(pipeline().parameters.token)"
  - copy:
      from: landing/@{pipeline().parameters.token}.csv
      to: raw/`;
const MASK_COMMAND = /^::add-mask::.*$/gm;

async function setUp() {
  return {
    account: await newAccount({ 'landing/a.csv': 'a' }),
    workspace: await newWorkspace({ 'pipeline.yml': PIPELINE }),
  };
}

test('the action masks the account key and a secret parameter, and shows them nowhere else', async () => {
  const { account, workspace } = await setUp();
  const run = await workspace.action({ storage: account.connection, parameters: `token: ${TOKEN}` });

  expect(run).toMatchObject({ code: 1, report: { files: [{ source: 'landing/***.csv', status: 'failed' }] } });
  const shown = JSON.stringify({ ...run, stdout: run.stdout.replace(MASK_COMMAND, '') });
  for (const secret of [account.key, TOKEN, TOKEN.toUpperCase()]) {
    expect(run.stdout.match(MASK_COMMAND)).toContain(`::add-mask::${secret}`);
    expect(shown).not.toContain(secret);
  }
});

test('the CLI shows neither the account key nor a secret parameter', async () => {
  const { account, workspace } = await setUp();
  const run = await workspace.run(['--storage', account.connection, '--param', `token=${TOKEN}`]);

  expect(run).toMatchObject({ code: 1, report: { variables: { plain: '***', computed: '***' } } });
  for (const secret of [account.key, TOKEN, TOKEN.toUpperCase()]) expect(JSON.stringify(run)).not.toContain(secret);
});

test('a key that the account refuses fails the run and is not shown', async () => {
  const account = await newAccount({ 'landing/a.csv': 'a' });
  const wrongKey = Buffer.from('not the right key').toString('base64');
  const connection = account.connection.replace(account.key, wrongKey);
  const run = await runPipeline('steps: [copy: { from: landing/a.csv, to: raw/ }]', { ...account, connection });

  expect(run).toMatchObject({ code: 1, report: { status: 'Failed' } });
  expect(JSON.stringify(run)).not.toContain(wrongKey);
  expect(await account.dump('raw/')).toEqual({});
});

test('a SAS signature is shown nowhere, whether it works or not', async () => {
  const account = await newAccount({ 'landing/a.csv': 'a' });
  const workspace = await newWorkspace({ 'pipeline.yml': 'steps: [copy: { from: landing/, to: raw/ }]' });
  for (const [permissions, code] of [
    ['rl', 1],
    ['rwlc', 0],
  ]) {
    const url = new URL(
      account.service.generateAccountSasUrl(new Date(Date.now() + 3_600_000), AccountSASPermissions.parse(permissions)),
    );
    const run = await workspace.action({
      storage: `BlobEndpoint=${account.url};SharedAccessSignature=${url.search.slice(1)}`,
    });
    const signature = url.searchParams.get('sig');
    expect(run.code).toBe(code);
    const shown = JSON.stringify({ ...run, stdout: run.stdout.replace(MASK_COMMAND, '') });
    for (const spelling of [signature, encodeURIComponent(signature)]) {
      expect(run.stdout.match(MASK_COMMAND)).toContain(`::add-mask::${spelling.replaceAll('%', '%25')}`);
      expect(shown).not.toContain(spelling);
    }
  }
});

test('a minted signature is not shown when the server quotes it back', async () => {
  const signatures = [];
  const server = createServer((request, response) => {
    const source = request.headers['x-ms-copy-source'];
    const signature = source && new URL(source).searchParams.get('sig');
    if (signature) signatures.push(signature);
    if (request.method !== 'HEAD') {
      response.writeHead(400, { 'x-ms-error-code': 'InvalidInput' });
      response.end(`<Error><Code>InvalidInput</Code><Message>Quoted ${signatures.join(' ')}</Message></Error>`);
    } else if (request.url.includes('/landing/')) {
      response
        .writeHead(200, {
          'content-length': 1,
          etag: '"0x1"',
          'last-modified': new Date().toUTCString(),
          'x-ms-blob-type': 'BlockBlob',
        })
        .end();
    } else response.writeHead(404, { 'x-ms-error-code': 'BlobNotFound' }).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    const storage = `AccountName=echo;AccountKey=bWFkZSB1cA==;BlobEndpoint=http://127.0.0.1:${server.address().port}/echo`;
    const workspace = await newWorkspace({ 'pipeline.yml': 'steps: [copy: { from: landing/a.csv, to: raw/ }]' });
    const run = await workspace.run(['--storage', storage]);
    expect(run.report.files[0].error).toContain('Quoted ***');
    expect(JSON.stringify(run)).not.toContain(signatures[0]);
  } finally {
    server.close();
  }
});

test.each([
  ['a sink name', 'copy: { from: landing/a.csv, to: "raw/@{base64(pipeline().parameters.token)}" }', 0],
  [
    'a loop item',
    'forEach: { items: "@createArray(pipeline().parameters.token)", steps: [fail: { message: "@item()" }] }',
    1,
  ],
  ['an expression error', 'fail: { message: "@string(int(pipeline().parameters.token))" }', 1],
  [
    'a part of a list',
    'forEach: { items: "a.csv,@{pipeline().parameters.token}", steps: [delete: { from: "landing/@{item()}" }] }',
    1,
  ],
])('a secret in %s reaches no output of the action', async (_, step, code) => {
  const workspace = await newWorkspace({
    'pipeline.yml': `parameters: { token: { type: string, secret: true } }\nsteps: [${step}]`,
    'data/landing/a.csv': 'a',
  });
  const run = await workspace.action({ storage: './data' }, { dispatch: { token: TOKEN } });
  expect(run.code).toBe(code);
  const shown = JSON.stringify({ ...run, stdout: run.stdout.replace(MASK_COMMAND, '') });
  expect(shown).toContain('***');
  for (const secret of [TOKEN, btoa(TOKEN)]) expect(shown).not.toContain(secret);
});
