import { type StoreKind, useEmptyCache } from '../stores.js';
import { openTables } from '../tables.js';
import { generatePlan } from './generate.js';
import { type Night, runNight, type World } from './night.js';
import { CONTAINERS, type Plan, usesTables } from './plan.js';
import { Producer } from './producer.js';
import { Random } from './random.js';
import { type PipelineFiles, render } from './render.js';
import * as report from './report-invariants.js';
import { archivedUntaken, doubledRows, erasedRejects, lostRows } from './row-invariants.js';

const NIGHTS = 4;

/** Gives a sentence for each way in which the night broke it. */
type Invariant = (world: World, night: Night, earlier: readonly Night[]) => Iterable<string>;

const INVARIANTS = { lostRows, erasedRejects, doubledRows, archivedUntaken, ...report } satisfies Record<
  string,
  Invariant
>;

export interface Violation {
  readonly invariant: keyof typeof INVARIANTS;
  readonly message: string;
}

export interface Outcome {
  readonly seed: number;
  readonly files: PipelineFiles;
  /** They end with the first night that has violations. */
  readonly nights: readonly Night[];
  readonly violations: readonly Violation[];
}

export function planOf(seed: number): Plan {
  return generatePlan(new Random(`plan ${seed}`));
}

/** Runs a seed's pipeline night after night, and checks every invariant after each run. */
export async function runScenario(seed: number, kind: StoreKind): Promise<Outcome> {
  const plan = planOf(seed);
  const world: World = {
    plan,
    files: render(plan),
    store: await kind.open(CONTAINERS),
    tables: usesTables(plan) ? await openTables() : undefined,
    producer: new Producer(plan, new Random(`files ${seed}`)),
  };
  await useEmptyCache();

  const nights: Night[] = [];
  const violations: Violation[] = [];
  for (let date = 1; nights.length < NIGHTS && violations.length === 0; ) {
    const random = new Random(`night ${seed} ${nights.length}`);
    const night = await runNight(world, `day${date}`, random);
    for (const invariant of Object.keys(INVARIANTS) as Violation['invariant'][]) {
      const check: Invariant = INVARIANTS[invariant];
      for (const message of check(world, night, nights)) violations.push({ invariant, message });
    }
    nights.push(night);
    // Otherwise the next run is a re-run, with the same dated paths.
    if (random.chance(0.75)) date++;
  }
  return { seed, files: world.files, nights, violations };
}
