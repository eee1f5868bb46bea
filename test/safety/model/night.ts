import type { RunEvent } from '../../../src/core/events.js';
import { type EngineReport, runInProcess } from '../../support/engine.js';
import { type Contents, type TestStore, useEmptyCache } from '../stores.js';
import type { TestTables } from '../tables.js';
import { withCheckpoints } from './checkpoints.js';
import { type Group, groupsOf, type Plan } from './plan.js';
import type { Producer } from './producer.js';
import type { Random } from './random.js';
import { END_OF_TRY, type PipelineFiles } from './render.js';

/** What lasts from one night to the next. */
export interface World {
  readonly plan: Plan;
  readonly files: PipelineFiles;
  readonly store: TestStore;
  readonly tables: TestTables | undefined;
  readonly producer: Producer;
}

/** The stretch of a run from one look at the files and tables to the next. */
export interface Interval {
  /** What ran in it. Nothing did before the first checkpoint, or after one that failed. */
  readonly group: Group | undefined;
  /** What the producer put at its start, which `before` includes. */
  readonly delivered: Contents;
  readonly before: Contents;
  /** What the producer put while a step was at work. */
  readonly arrived: Contents;
  readonly after: Contents;
}

export interface Night {
  readonly day: string;
  /** The value of each `if`. */
  readonly wanted: boolean;
  readonly faults: readonly string[];
  readonly intervals: readonly Interval[];
  readonly report: EngineReport;
}

/** Delivers a night's files and runs the pipeline once, with late files and faults. */
export async function runNight(world: World, day: string, random: Random): Promise<Night> {
  const { plan, files, store, tables, producer } = world;
  const wanted = random.chance(0.6);
  const faults: string[] = [];
  const observer = new Observer(world, random.chance(0.25));
  if (random.chance(0.4)) {
    await useEmptyCache();
    faults.push('an empty cache');
  }
  const faultSeed = random.chance(0.15) ? random.integer(1, 2 ** 30) : undefined;
  await store.setFaults?.(faultSeed);
  if (faultSeed && store.setFaults) faults.push('a bad network');
  await observer.begin(undefined, producer.nightly(day));

  async function onVisit(name: string): Promise<boolean> {
    await observer.end();
    const fault = `a failure at ${name}`;
    const fails = random.chance(name === END_OF_TRY && !faults.includes(fault) ? 0.75 : 0.05);
    if (fails) faults.push(fault);
    const group = fails ? undefined : groupsOf(plan).find(({ operations }) => operations[0]?.name === name);
    await observer.begin(group, random.chance(0.25) ? producer.late(day) : {});
    if (group && random.chance(0.2)) observer.putAt(random.pick(['filesFound', 'fileEnded']), producer.late(day));
    return !fails;
  }

  const report = await withCheckpoints(onVisit, (checkpoints) =>
    runInProcess(files.pipeline, store.connection, {
      beside: files.children,
      parameters: { day, wanted: String(wanted), checkpoints },
      env: tables ? { DB: tables.url } : {},
      listener: (event) => observer.onEvent(event),
    }),
  ).finally(() => store.setFaults?.(undefined));
  await observer.end();
  return { day, wanted, faults, intervals: observer.intervals, report };
}

/** Puts the producer's files, and cuts the run into intervals. */
class Observer {
  readonly intervals: Interval[] = [];
  readonly #world: World;
  readonly #options: { withoutHash: boolean };
  #open: Omit<Interval, 'after'> | undefined;
  #waiting: { type: RunEvent['type']; files: Contents } | undefined;
  #putting: Promise<void> | undefined;

  constructor(world: World, withoutHash: boolean) {
    this.#world = world;
    this.#options = { withoutHash };
  }

  async begin(group: Group | undefined, delivered: Contents): Promise<void> {
    const last = this.intervals.at(-1)?.after ?? (await this.#read());
    await this.#world.store.put(delivered, this.#options);
    this.#open = { group, delivered, before: { ...last, ...delivered }, arrived: {} };
  }

  /** Puts the files at this interval's next event of that type, if there is one. */
  putAt(type: RunEvent['type'], files: Contents): void {
    this.#waiting = { type, files };
  }

  onEvent({ type }: RunEvent): void {
    if (!this.#open || this.#waiting?.type !== type) return;
    const { files } = this.#waiting;
    this.#waiting = undefined;
    this.#open = { ...this.#open, arrived: files };
    this.#putting = this.#world.store.put(files, this.#options);
  }

  async end(): Promise<void> {
    this.#waiting = undefined;
    await this.#putting;
    if (this.#open) this.intervals.push({ ...this.#open, after: await this.#read() });
  }

  async #read(): Promise<Contents> {
    const [files, tables] = await Promise.all([this.#world.store.read(), this.#world.tables?.read()]);
    return { ...files, ...tables };
  }
}
