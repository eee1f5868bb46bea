import { expect, test } from '@jest/globals';
import { newWorkspace } from '../support/workspace.js';

const PIPELINE = `
parameters:
  text: { type: string }
  count: { type: integer, default: 1 }
  rate: { type: number, default: 0.5 }
  full: { type: boolean, default: false }
  names: { type: array, default: [a] }
  owner: { type: object, default: { team: data } }
variables: { text: "", count: 0, rate: 0.1, full: false, names: [], team: "" }
steps:
  - setVariable:
      text: "@pipeline().parameters.text"
      count: "@pipeline().parameters.count"
      rate: "@pipeline().parameters.rate"
      full: "@pipeline().parameters.full"
      names: "@pipeline().parameters.names"
      team: "@pipeline().parameters.owner.team"`;
const GIVEN = { text: '007', count: 42, rate: 2.25, full: true, names: ['x', 2], team: 'sales' };

const workspace = await newWorkspace({ 'pipeline.yml': PIPELINE });
const runWith = (...pairs) => workspace.run(pairs.flatMap((pair) => ['--param', pair]));

test('a parameter that is not given takes its default', async () => {
  const { report } = await runWith('text=a=b');
  expect(report?.variables).toEqual({ text: 'a=b', count: 1, rate: 0.5, full: false, names: ['a'], team: 'data' });
});

test('--param is read by the declared type', async () => {
  const run = await runWith(
    'text=007',
    'count=42',
    'rate=2.25',
    'full=true',
    'names=["x",2]',
    'owner={"team":"sales"}',
  );
  expect(run.report?.variables).toEqual(GIVEN);
});

test.each([
  { form: 'YAML', parameters: 'text: 007\ncount: 42\nrate: 2.25\nfull: true\nnames: [x, 2]\nowner:\n  team: sales' },
  {
    form: 'JSON',
    parameters:
      '{"text": "007", "count": "42", "rate": 2.25, "full": true, "names": ["x", 2], "owner": {"team": "sales"}}',
  },
])('the parameters input, as $form, is read by the declared type', async ({ parameters }) => {
  const { report } = await workspace.action({ parameters });
  expect(report?.variables).toEqual(GIVEN);
});

test.each(['count=1.5', 'rate=fast', 'full=maybe', 'owner=[1]', 'cuont=1'])('--param %s is refused', async (pair) => {
  const run = await runWith('text=a', pair);
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(`--param ${pair.split('=')[0]}`) });
});

test('a parameter with no default is required', async () => {
  expect(await runWith()).toMatchObject({ code: 2, stderr: expect.stringMatching(/pipeline\.yml:3:\d+: .*text/) });
});
