import { isAbsolute, relative } from 'node:path';
import { readFactory } from './factory.js';
import { fileNameOf, Names } from './names.js';
import { writeOutput } from './output.js';
import { Pipelines } from './pipelines.js';
import { Refusal } from './refusal.js';
import { stateReplacedSinks } from './replaced-sinks.js';
import type { LeftOut } from './result.js';
import { convertTriggers } from './triggers/index.js';
import { yamlText } from './yaml-text.js';

export interface Imported {
  /** Counted from the output folder. */
  readonly files: readonly string[];
  readonly pipelinesLeftOut: readonly LeftOut[];
  readonly triggersLeftOut: readonly LeftOut[];
  /** The repository secrets to create, and what each holds. */
  readonly secrets: ReadonlyMap<string, string>;
}

export async function importFactory(folder: string, out: string, { force = false } = {}): Promise<Imported> {
  const factory = readFactory(folder);
  const pipelines = new Pipelines(factory);
  await pipelines.convertAll();
  const results = [...factory.pipeline.values()].map((object) => ({ object, result: pipelines.results.get(object) }));
  const converted = results.flatMap(({ result }) => (!result || result instanceof Refusal ? [] : result));
  const steps = new Map(converted.map(({ file, document }) => [file, document.steps]));
  for (const own of steps.values()) stateReplacedSinks(own, (file) => steps.get(file) ?? []);
  const byName = new Map(converted.map((pipeline) => [pipeline.name.toLowerCase(), pipeline]));
  const { workflows, leftOut } = await convertTriggers(factory.trigger.values(), byName, inRepository(out));

  const names = new Names();
  const files = new Map([
    ...converted.map(({ file, document }) => [file, yamlText(document)] as const),
    ...workflows.map(
      ({ name, text }, index) => [`workflows/${names.of(String(index), fileNameOf(name))}.yml`, text] as const,
    ),
  ]);
  writeOutput(out, files, force);
  const needed = new Set(
    converted.flatMap(({ variables, parameters }) => [...variables, ...parameters.map(({ secretName }) => secretName)]),
  );
  return {
    files: [...files.keys()],
    pipelinesLeftOut: results.flatMap(({ object, result }) =>
      result instanceof Refusal
        ? {
            subject: `pipeline "${object.name}"`,
            activity: result.activity,
            reason: result.message,
            advice: result.advice,
          }
        : [],
    ),
    triggersLeftOut: leftOut,
    secrets: new Map([...pipelines.secrets].filter(([name]) => needed.has(name))),
  };
}

/** A workflow runs at the top of its repository, which is taken to be the working directory. */
function inRepository(out: string): string {
  const path = relative('.', out).replaceAll('\\', '/');
  return path.startsWith('..') || isAbsolute(path) || isAbsolute(out) ? 'pipelines' : path || '.';
}
