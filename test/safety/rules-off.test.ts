import { expect, jest, test } from '@jest/globals';
import * as deletes from '../../src/transfer/safety/delete.js';
import * as writes from '../../src/transfer/safety/write.js';
import type { Violation } from './model/scenario.js';

type Decisions = Pick<typeof writes, 'decideWrite' | 'decideClaim'> & Pick<typeof deletes, 'decideDelete'>;

interface Rule {
  readonly rule: string;
  /** The decisions that stand in for the product's. */
  readonly off: Partial<Decisions>;
  readonly breaks: Violation['invariant'];
}

const RULES: Rule[] = [
  {
    rule: 'a sink has one source',
    off: { decideClaim: () => ({ action: 'write' }) },
    breaks: 'sharedSinks',
  },
  {
    rule: 'a move does not replace other content',
    off: { decideWrite: (facts) => writes.decideWrite({ ...facts, removesSources: false }) },
    breaks: 'lostRows',
  },
  {
    rule: 'a merge needs proof to replace its sink',
    off: { decideWrite: (facts) => writes.decideWrite({ ...facts, merge: facts.merge && { proven: true } }) },
    breaks: 'lostRows',
  },
  {
    rule: 'a delete spares what was not taken',
    off: { decideDelete: () => ({ action: 'delete' }) },
    breaks: 'lostRows',
  },
  {
    rule: 'a move leaves what a merge did not take',
    off: { decideDelete: (facts) => (facts.by === 'move' ? { action: 'delete' } : deletes.decideDelete(facts)) },
    breaks: 'archivedUntaken',
  },
];

const MOST_SEEDS = 200;

let replaced: Partial<Decisions> = {};

jest.unstable_mockModule('../../src/transfer/safety/write.js', () => ({
  ...writes,
  decideWrite: ((facts) => (replaced.decideWrite ?? writes.decideWrite)(facts)) satisfies Decisions['decideWrite'],
  decideClaim: ((facts) => (replaced.decideClaim ?? writes.decideClaim)(facts)) satisfies Decisions['decideClaim'],
}));
jest.unstable_mockModule('../../src/transfer/safety/delete.js', () => ({
  ...deletes,
  decideDelete: ((facts) => (replaced.decideDelete ?? deletes.decideDelete)(facts)) satisfies Decisions['decideDelete'],
}));

// Imported only now, so that the engine gets the mocks.
const { usesTables } = await import('./model/plan.js');
const { planOf, runScenario } = await import('./model/scenario.js');
const { FOLDER } = await import('./stores.js');

test.each(RULES)('without the rule that $rule, the model reports $breaks', async ({ off, breaks }) => {
  replaced = off;
  const seed = await firstSeedThatBreaks(breaks);
  expect(seed).toBeDefined();

  // With the rule back the same seed passes, so the rule made the difference.
  replaced = {};
  expect((await runScenario(seed as number, FOLDER)).violations).toEqual([]);
});

async function firstSeedThatBreaks(broken: Violation['invariant']): Promise<number | undefined> {
  for (let seed = 1; seed <= MOST_SEEDS; seed++) {
    // A database is slow to start, and these rules show without one.
    if (usesTables(planOf(seed))) continue;
    const { violations } = await runScenario(seed, FOLDER);
    if (violations.some(({ invariant }) => invariant === broken)) return seed;
  }
  return undefined;
}
