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
