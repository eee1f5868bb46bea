import { INTEGER_QTY } from '../rows.js';
import type { Case } from './cases.js';

const KEEP_COUNTS = {
  setVariable: {
    counts: ['rowsRead', 'rowsCopied', 'rowsSkipped'].map((name) => `@activity('Copy').output?.${name}`),
  },
};

const FAIL_ONCE = {
  ifCondition: {
    condition: "@not(variables('failed'))",
    then: [{ setVariable: { failed: true } }, { fail: { message: 'The first try fails.' } }],
  },
};

/** The variable `counts` ends up with what a gate after the last try would read. */
export function pipelineOf({ route, ifExists, retry, rejects }: Case, usesDatabase: boolean): string {
  const copy = {
    ...route.copy,
    ...(ifExists !== 'unstated' && { ifExists }),
    ...(rejects && { expect: INTEGER_QTY, rejects: 'rejects/' }),
  };
  const work: object[] = [{ name: 'Copy', copy }, KEEP_COUNTS];
  if (route.removesSources === 'by a delete')
    work.push({ name: 'Delete', delete: { from: { path: 'landing/', wildcard: '*' } } });
  const retried = { ifCondition: { condition: true, then: [...work, FAIL_ONCE] }, retry: 1, retryInterval: '1ms' };
  return JSON.stringify({
    ...(usesDatabase && { connections: { db: { env: 'DB' } } }),
    variables: { failed: false, counts: [] },
    steps: retry ? [retried] : work,
  });
}
