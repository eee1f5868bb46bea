import { expect, test } from '@jest/globals';
import { runInProcess } from '../support/engine.js';

const PIPELINE = `
name: nightly
variables: { before: "@pipeline()", own: {}, child: {} }
steps:
  - wait: 5ms
  - { name: Call, executePipeline: { pipeline: child.yml } }
  - setVariable: { own: "@pipeline()", child: "@activity('Call').output.pipelineReturnValue" }`;
const GITHUB = { GITHUB_RUN_ID: '77', GITHUB_REPOSITORY: 'org/data', GITHUB_WORKFLOW: 'Nightly' };

async function factsUnder(env: Record<string, string>) {
  const beside = { 'child.yml': 'steps: [{ setVariable: { pipelineReturnValue: "@pipeline()" } }]' };
  const { variables } = await runInProcess(PIPELINE, '', { env, beside });
  return variables as Record<'before' | 'own' | 'child', Record<string, unknown>>;
}

test.each([
  [{}, { Pipeline: 'nightly', DataFactory: 'local', TriggerType: 'Manual', TriggeredByPipelineName: null }],
  [GITHUB, { RunId: '77', GroupId: '77', DataFactory: 'org/data', TriggerName: 'Nightly' }],
  [
    { ...GITHUB, GITHUB_RUN_ATTEMPT: '2' },
    { RunId: '77-2', GroupId: '77' },
  ],
  [{ GITHUB_EVENT_NAME: 'schedule' }, { TriggerType: 'ScheduleTrigger' }],
  [{ GITHUB_EVENT_NAME: 'workflow_dispatch' }, { TriggerType: 'Manual' }],
  [{ GITHUB_EVENT_NAME: 'push' }, { TriggerType: 'push' }],
])('pipeline() under %j', async (env, facts) => {
  expect((await factsUnder(env)).own).toMatchObject(facts);
});

test('the facts are fixed when the run starts, and each local run has its own id', async () => {
  const { before, own } = await factsUnder({});
  expect(own).toEqual(before);
  expect(own.TriggerTime).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z$/);
  expect((await factsUnder({})).own.RunId).not.toBe(own.RunId);
});

test("a child knows its caller, and shares the caller's times", async () => {
  const { own, child } = await factsUnder(GITHUB);
  expect(child).toMatchObject({
    Pipeline: 'child',
    TriggeredByPipelineName: 'nightly',
    TriggeredByPipelineRunId: '77',
    TriggerTime: own.TriggerTime,
    ScheduledTime: own.ScheduledTime,
  });
  expect(child.RunId).not.toBe('77');
});
