import { describe, expect, test } from '@jest/globals';
import { PipelineError } from '../../src/core/error.js';
import { runInProcess, stepStatuses } from '../support/engine.js';
import { testCases } from './cases.js';

testCases([
  {
    name: 'a failure cuts off every step below it',
    pipeline: `
      steps: [{ fail: { message: boom } }, { name: B, if: false, wait: 0s }, { name: C, wait: 0s }]`,
    fails: 'boom',
    steps: { B: 'Skipped', C: 'Skipped' },
  },
  {
    name: 'a false "if" skips only its own step',
    pipeline: `
      steps:
        - { name: A, if: "@equals(1, 2)", fail: { message: boom } }
        - { name: B, wait: 0s }
        - { name: C, dependsOn: [A], wait: 0s }
        - { name: D, dependsOn: { A: Completed }, wait: 0s }`,
    steps: { A: 'Skipped', B: 'Succeeded', C: 'Skipped', D: 'Skipped' },
  },
  {
    name: 'continueOnError lets the next step run, and dependsOn sees the real status',
    pipeline: `
      steps:
        - { name: A, continueOnError: true, fail: { message: boom } }
        - { name: B, wait: 0s }
        - { name: C, dependsOn: [A], wait: 0s }
        - { name: D, dependsOn: { A: Failed }, wait: 0s }
        - { name: E, dependsOn: failure, wait: 0s }`,
    steps: { A: 'Failed', B: 'Succeeded', C: 'Skipped', D: 'Succeeded', E: 'Succeeded' },
  },
  {
    name: 'every stated condition must hold',
    pipeline: `
      steps:
        - { name: A, wait: 0s }
        - { name: B, fail: { message: boom } }
        - { name: Both, dependsOn: [A, B], wait: 0s }
        - { name: Mixed, dependsOn: { A: [Succeeded, Skipped], B: Failed }, wait: 0s }`,
    fails: 'boom',
    steps: { Both: 'Skipped', Mixed: 'Succeeded' },
  },
  {
    name: '"failure" and "always" wait for every step above',
    pipeline: `
      variables: { log: [] }
      steps:
        - wait: 20ms
        - appendVariable: { log: slow }
        - { dependsOn: [], fail: { message: boom } }
        - { dependsOn: failure, appendVariable: { log: failure } }
        - { dependsOn: always, appendVariable: { log: always } }`,
    fails: 'boom',
    variables: { log: ['slow', 'failure', 'always'] },
  },
  {
    name: '"failure" is skipped when all went well, and the next step runs',
    pipeline: `
      steps: [{ wait: 0s }, { name: B, dependsOn: failure, wait: 0s }, { name: C, wait: 0s }]`,
    steps: { B: 'Skipped', C: 'Succeeded' },
  },
  {
    name: 'a step may wait for one below it',
    pipeline: `
      variables: { log: [] }
      steps:
        - { dependsOn: [B], appendVariable: { log: a } }
        - { name: B, dependsOn: [], appendVariable: { log: b } }`,
    variables: { log: ['b', 'a'] },
  },
  {
    name: 'independent steps run together',
    pipeline: `
      steps:
        - { timeout: 20s, waitFor: { from: out/a.csv, interval: 5ms } }
        - copy: { from: out/a.csv, to: out/again.csv }
        - { dependsOn: [], copy: { from: in/a.csv, to: out/ } }`,
    written: ['a.csv', 'again.csv'],
  },
]);

const ON_SUCCESS = { A: 'Succeeded' };
const ON_FAILURE = { A: 'Failed' };

describe.each([
  { pattern: 'try-catch', graph: { H: ON_FAILURE }, afterSuccess: [], afterFailure: ['H'] },
  { pattern: 'do-if-else', graph: { B: ON_SUCCESS, H: ON_FAILURE }, afterSuccess: ['B'], afterFailure: ['H'] },
  {
    pattern: 'do-if-skip-else',
    graph: { B: ON_SUCCESS, H: ON_FAILURE, D: { B: 'Skipped' } },
    afterSuccess: ['B'],
    afterFailure: ['H', 'D'],
  },
  { pattern: 'best effort', graph: { B: { A: 'Completed' } }, afterSuccess: ['B'], afterFailure: ['B'] },
  {
    pattern: 'shared handler',
    graph: { B: ON_SUCCESS, H: { B: ['Failed', 'Skipped'] } },
    afterSuccess: ['B'],
    afterFailure: ['H'],
  },
])('$pattern', ({ graph, afterSuccess, afterFailure }) => {
  test.each([
    { when: 'A succeeds', a: { wait: '0s' }, status: 'Succeeded', ran: ['A', ...afterSuccess] },
    { when: 'A fails', a: { fail: { message: 'boom' } }, status: 'Failed', ran: afterFailure },
    {
      when: 'A may fail',
      a: { fail: { message: 'boom' }, continueOnError: true },
      status: 'Succeeded',
      ran: afterFailure,
    },
  ])('is $status when $when', async ({ a, status, ran }) => {
    const handlers = Object.entries(graph).map(([name, dependsOn]) => ({ name, dependsOn, wait: '0s' }));
    const report = await runInProcess(JSON.stringify({ steps: [{ name: 'A', ...a }, ...handlers] }));
    expect(report.status).toBe(status);
    expect(report.steps.filter((step) => step.status === 'Succeeded').map(({ name }) => name)).toEqual(ran);
  });
});

test('a cancelled run starts no further step', async () => {
  const controller = new AbortController();
  const pipeline = 'steps: [{ name: A, wait: 0s }, { name: B, wait: 1h }, { name: C, dependsOn: always, wait: 0s }]';
  const report = await runInProcess(pipeline, '', {
    signal: controller.signal,
    listener: ({ type }) => type === 'stepEnded' && controller.abort(new PipelineError('cancelled', 'Stopped.')),
  });
  expect(report).toMatchObject({ status: 'Cancelled', error: 'Stopped.' });
  expect(stepStatuses(report)).toEqual({ A: 'Succeeded', B: 'Cancelled', C: 'Cancelled' });
});
