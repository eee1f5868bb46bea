import { Recorder } from '../../src/report/recorder.js';

export const outline = (name, line, steps = []) => ({
  name,
  kind: steps.length > 0 ? 'forEach' : 'copy',
  position: { file: 'p.yml', line, column: 5 },
  after: [],
  branches: steps.length > 0 ? [{ label: 'steps', steps }] : [],
});

export const started = (more = {}) => ({
  type: 'runStarted',
  pipeline: 'store-sales',
  dryRun: false,
  parameters: {},
  steps: [],
  ...more,
});

export const file = (name, status = 'copied', more = {}) => ({
  type: 'fileEnded',
  file: { step: 'copy', source: `landing/${name}`, sink: `raw/${name}`, status, bytes: 400, durationMs: 38, ...more },
});

export const files = (count, make = (i) => file(`${i}.csv`)) => Array.from({ length: count }, (_, i) => make(i));

export const stepEnded = (step, status, more = {}) => ({ type: 'stepEnded', step, status, durationMs: 2, ...more });

export const ended = (status = 'Succeeded', more = {}) => ({
  type: 'runEnded',
  status,
  durationMs: 1500,
  variables: {},
  failedItems: [],
  ...more,
});

export function record(events) {
  const recorder = new Recorder('unnamed');
  for (const event of events) recorder.record(event);
  return recorder.report();
}
