import { expect, test } from '@jest/globals';
import { readExample } from '../support/examples.js';
import { rebased } from '../support/files.js';
import { newAccount, newFolder } from '../support/storage.js';
import { newWorkspace } from '../support/workspace.js';

const { pipeline, data } = await readExample('store-sales', 'landing/');
const sales = (store) => `store_ST${String(store).padStart(3, '0')}_sales.csv`;
const rawSales = (names) =>
  Object.fromEntries(names.map((name) => [`raw/sales/${name}`, data[`landing/store_sales/${name}`]]));
/** The summary's table rows that name a sink, without Markdown's escapes. */
const fileRows = (summary) =>
  summary
    .replaceAll('\\', '')
    .split('\n')
    .filter((line) => line.startsWith('|') && line.includes('raw/sales/'));

async function runStoreSales(inputs) {
  const account = await newAccount(data);
  const workspace = await newWorkspace({ 'pipeline.yml': pipeline });
  return { account, run: await workspace.action({ storage: account.connection, ...inputs }) };
}

test('an empty files input copies all ten files', async () => {
  const { account, run } = await runStoreSales({ files: '' });

  expect(run).toMatchObject({ code: 0, report: { status: 'Succeeded' } });
  expect(await account.dump('raw/')).toEqual(rebased(data, 'landing/store_sales/', 'raw/sales/'));
  expect(run.outputs).toMatchObject({
    status: 'Succeeded',
    'files-copied': '10',
    'files-unchanged': '0',
    'files-failed': '0',
    'bytes-copied': String(Object.values(data).join('').length),
    'failed-items': '[]',
  });
  expect(fileRows(run.summary)).toHaveLength(10);
});

const three = [sales(2), sales(5), sales(9)];
test.each([
  { form: 'a JSON array', files: JSON.stringify(three) },
  { form: 'commas', files: three.join(', ') },
  { form: 'lines', files: `${three.join('\n')}\n` },
])('a list of three as $form copies those three', async ({ files }) => {
  const { account, run } = await runStoreSales({ files });

  expect(run).toMatchObject({ code: 0, outputs: { 'files-copied': '3' } });
  expect(await account.dump('raw/')).toEqual(rawSales(three));
  expect(fileRows(run.summary)).toHaveLength(3);
});

test('a missing file fails its own row and the run, and the others are copied', async () => {
  const { account, run } = await runStoreSales({ files: [sales(1), sales(99), sales(3)].join(',') });

  expect(run).toMatchObject({ code: 1, report: { status: 'Failed' } });
  expect(await account.dump('raw/')).toEqual(rawSales([sales(1), sales(3)]));
  expect(run.outputs).toMatchObject({
    status: 'Failed',
    'files-copied': '2',
    'files-failed': '1',
    'failed-items': JSON.stringify([sales(99)]),
  });
  expect(run.stdout).toMatch(/^::error.*store_ST099_sales\.csv/m);
  const rows = fileRows(run.summary);
  expect(rows).toHaveLength(3);
  expect(rows[0]).toMatch(/failed.*store_ST099_sales\.csv/i);
});

test('the connections input names a store, and the report input places the report', async () => {
  const [source, backup] = [await newAccount({ 'landing/a.csv': 'a' }), await newFolder()];
  const workspace = await newWorkspace({
    'pipeline.yml': `
steps:
  - copy:
      from: landing/a.csv
      to: { connection: backup, path: kept/ }`,
  });

  const run = await workspace.action({
    storage: source.connection,
    connections: `backup: ${backup.connection}`,
    report: 'out/run.json',
  });
  expect(run).toMatchObject({ code: 0, report: { status: 'Succeeded' } });
  expect(run.outputs.report).toMatch(/out.run\.json$/);
  expect(await backup.dump()).toEqual({ 'kept/a.csv': 'a' });
});

const REGION = `
parameters:
  region: { type: string, default: north }
  full: { type: boolean, default: false }
variables: { region: "", full: false }
steps:
  - setVariable:
      region: "@pipeline().parameters.region"
      full: "@pipeline().parameters.full"`;

test.each([
  { when: 'a cron run takes the defaults', expected: { region: 'north', full: false } },
  {
    when: 'a dispatch input sets its namesake, and others are ignored',
    dispatch: { region: 'south', full: 'true', reason: 'late files' },
    expected: { region: 'south', full: true },
  },
  { when: 'an empty dispatch input is not given', dispatch: { region: '' }, expected: { region: 'north' } },
  {
    when: 'the parameters input outranks a dispatch input',
    dispatch: { region: 'south' },
    parameters: 'region: west',
    expected: { region: 'west' },
  },
  {
    when: 'a dispatch input is never evaluated',
    dispatch: { region: "@concat('a', 'b')" },
    expected: { region: "@concat('a', 'b')" },
  },
])('$when', async ({ dispatch, parameters = '', expected }) => {
  const workspace = await newWorkspace({ 'pipeline.yml': REGION });
  const run = await workspace.action({ parameters }, { dispatch });
  expect(run).toMatchObject({ code: 0, report: { variables: expected } });
});

test('the summary shows the resolved parameters', async () => {
  const workspace = await newWorkspace({ 'pipeline.yml': REGION });
  const run = await workspace.action({}, { dispatch: { region: 'south' } });
  expect(run.summary).toMatch(/region.*south/);
  expect(run.summary).toMatch(/full.*false/);
});
