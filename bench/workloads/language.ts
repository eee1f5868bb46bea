import { readFileSync } from 'node:fs';
import type { Race, Workloads } from '../workload.js';

function loop(count: number): Race {
  const keep = { appendVariable: { kept: '@item()' } };
  const steps = [
    {
      name: 'even',
      filter: { items: '@createArray(item(), add(item(), 1))', condition: '@equals(mod(item(), 2), 0)' },
    },
    { ifCondition: { condition: "@equals(first(activity('even').output.value), item())", then: [keep] } },
  ];
  return {
    pipeline: { variables: { kept: [] }, steps: [{ forEach: { items: `@range(0, ${count})`, steps } }] },
    isRight(report = '') {
      const kept: number[] = JSON.parse(readFileSync(report, 'utf8')).variables.kept;
      return kept.length === Math.ceil(count / 2) && kept.every((item, index) => item === 2 * index);
    },
  };
}

export const LANGUAGE: Workloads = {
  'loop-100k': ({ scaled }) => loop(scaled(100_000)),
  'loop-1m': ({ scaled }) => loop(scaled(1_000_000)),
};
