import { readFileSync } from 'node:fs';
import { parse, stringify } from 'yaml';
import { runInProcess } from '../support/engine.js';
import { newFolder } from '../support/storage.js';

const [, DOCUMENTED = ''] =
  /### An alert on failure.*?```yaml(.*?)```/s.exec(readFileSync('docs/pipeline.md', 'utf8')) ?? [];

test.each([0, 1])('the documented alert tells why step %d failed', async (failing) => {
  const { steps } = parse(DOCUMENTED);
  steps[failing].copy.from = 'landing/missing/';
  const { web, ...alert } = steps.pop();
  steps.push({ ...alert, setVariable: { text: web.body.text } });
  const { connection } = await newFolder({ 'landing/sales/a.csv': '1' });
  const { variables } = await runInProcess(stringify({ variables: { text: '' }, steps }), connection);
  expect(variables).toEqual({ text: expect.stringContaining('No file was found in landing/missing/') });
});
