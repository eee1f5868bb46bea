import { join } from 'node:path';
import { parse } from 'yaml';
import { runInProcess } from '../support/engine.js';
import { readExample } from '../support/examples.js';
import { PROJECT_ROOT, readFiles } from '../support/files.js';
import { newAccount, newFolder } from '../support/storage.js';
import { newWorkspace } from '../support/workspace.js';

test.each([
  {
    name: 'store-sales',
    inputs: ['landing/'],
    copies: 10,
    trigger: 'Nightly',
    schedule: [{ cron: '17 2 * * *', timezone: 'Europe/London' }],
  },
  {
    name: 'control-file',
    inputs: ['metadata/', 'customer/', 'orders/', 'product/'],
    copies: 5,
    trigger: 'Weekly',
    schedule: [{ cron: '30 6 * * 1' }],
  },
  {
    name: 'child-items',
    inputs: ['input/', 'output/last_year.csv'],
    copies: 3,
    trigger: 'Hourly',
    schedule: undefined,
  },
])("the export of $name gives the example's result on Azurite", async ({ name, inputs, copies, trigger, schedule }) => {
  const { pipeline, data } = await readExample(name, ...inputs);
  const [expected, account, workspace] = await Promise.all([newFolder(data), newAccount(data), newWorkspace()]);
  await runInProcess(pipeline, expected.connection);

  const imported = await workspace.cli([
    'import',
    join(PROJECT_ROOT, 'test/fixtures/factories', name),
    '--out',
    'pipelines',
  ]);
  expect(imported).toMatchObject({ code: 0, stdout: expect.stringContaining('FRESHMARTSTORAGE') });
  const workflow = parse((await readFiles(workspace.root))[`pipelines/workflows/${trigger}.yml`] ?? '');
  expect(workflow.on.schedule).toEqual(schedule);

  const step = workflow.jobs[name].steps[1];
  const env = Object.fromEntries(Object.keys(step.env).map((variable) => [variable, account.connection]));
  const { outputs } = await workspace.action(step.with, { env });
  expect(outputs).toMatchObject({ status: 'Succeeded', 'files-copied': String(copies) });
  expect(await account.dump()).toEqual(await expected.dump());
});
