import { expect, test } from '@jest/globals';
import { newWorkspace } from '../support/workspace.js';

const workspace = await newWorkspace({
  'data/in/a.csv': 'a',
  'pipeline.yml': 'connections: { spare: ./spare }\nsteps: [copy: { from: in/a.csv, to: out/ }]',
});
const env = { AZURE_STORAGE_CONNECTION_STRING: './data' };

test.each([
  [['--connection', 'storag=./other'], 'Did you mean "storage"?'],
  [['--connection', 'storag=./other', '--storage', './data'], 'Did you mean "storage"?'],
  [['--connection', 'default=./other'], 'Known: storage.'],
])('the CLI refuses %j', async (args, hint) => {
  expect(await workspace.run(args, { env })).toMatchObject({ code: 2, stderr: expect.stringContaining(hint) });
});

test('a declared connection may be given, though no step uses it', async () => {
  expect((await workspace.run(['--connection', 'spare=./other'], { env })).code).toBe(0);
});

test("the action's map may hold other pipelines' names, but no near miss of one that is left open", async () => {
  const shared = await workspace.action({ storage: './data', connections: 'warehouse: ./w\nstorage2: ./s' });
  expect(shared.code).toBe(0);
  const missed = await workspace.action({ connections: 'storag: ./other' }, { env });
  expect(missed).toMatchObject({ code: 2, stdout: expect.stringContaining('Did you mean "storage"?') });
});

test.each([
  [{ storage: '' }, /input "storage": It is empty.*secret is probably missing.*fork/],
  [{ connections: 'storage:' }, /input "connections" \(storage\): It is empty.*secret is probably missing/],
])('the action takes %j for a missing secret', async (inputs, message) => {
  expect(await workspace.action(inputs)).toMatchObject({ code: 2, stdout: expect.stringMatching(message) });
  expect((await workspace.action(inputs, { env })).code).toBe(0);
});
