import { expect, test } from '@jest/globals';
import { newWorkspace } from '../support/workspace.js';

const workspace = await newWorkspace({
  'pipeline.yml': `
parameters:
  region: { type: string, default: north }
  names: { type: array, default: [] }
steps: [wait: 0s]`,
});

async function warnings(dispatch: Record<string, unknown>, inputs: Record<string, string> = {}) {
  const run = await workspace.action(inputs, { dispatch });
  expect(run.code).toBe(0);
  expect(JSON.stringify(run)).not.toContain('plumcake');
  return run.stdout.match(/^::warning::.*/gm) ?? [];
}

test.each([
  [{ regoin: 'plumcake' }, {}, /"regoin".*Did you mean "region"\?/],
  [{ files: 'plumcake.csv' }, {}, /"files".*under "with"/],
  [{ dry_run: true }, {}, /"dry_run".*Did you mean "dry-run"\?/],
  [{ store: '1' }, { parameters: 'region: zone12' }, /"store"/],
])('%j beside %j gets a warning without the value', async (dispatch, inputs, message) => {
  expect(await warnings(dispatch, inputs)).toEqual([expect.stringMatching(message)]);
});

test.each([
  [{ a: '', b: ' ', c: false, d: 'false', e: null, REGION: 'south' }, {}],
  [{ which: 'a.csv, b.csv' }, { files: 'a.csv, b.csv' }],
  [{ preview: true }, { 'dry-run': 'true' }],
  [{ area: 'so"uth' }, { parameters: '{"region": "uk/so\\"uth"}' }],
  [{ list: '[a, b]' }, { parameters: 'names: [a, b]' }],
  [{ job: 'pipeline' }, {}],
])('%j beside %j gets none', async (dispatch, inputs) => {
  expect(await warnings(dispatch, inputs)).toEqual([]);
});
