import { isList, isMap, type Value, type ValueMap } from '../../core/value.js';
import type { FactoryObject } from '../factory.js';
import { Refusal, refuse } from '../refusal.js';
import type { ImportedPipeline, LeftOut } from '../result.js';
import { type Cron, toCrons } from './cron.js';
import { type Job, readJob } from './job.js';
import { writeWorkflow } from './workflow.js';

const SCHEDULE_ADVICE = 'Write a workflow with a cron schedule that suits, or start one with workflow_dispatch.';
const JOB_ADVICE =
  'Add its job to a workflow by hand. A parameter\'s default can take the place of a value, and may be an expression such as "@pipeline().TriggerTime".';

export interface ConvertedTriggers {
  readonly workflows: { name: string; text: string }[];
  readonly leftOut: LeftOut[];
}

/** `pipelines` are the converted ones by lower-case name, and a workflow finds their files in `pipelineFolder`. */
export async function convertTriggers(
  triggers: Iterable<FactoryObject>,
  pipelines: ReadonlyMap<string, ImportedPipeline>,
  pipelineFolder: string,
): Promise<ConvertedTriggers> {
  const converted: ConvertedTriggers = { workflows: [], leftOut: [] };
  const claimed = new Map<string, string>();
  for (const trigger of triggers) {
    const { name, properties } = trigger;
    const attempt = <T>(convert: () => T[], advice: string, context = ''): T[] => {
      try {
        return convert();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        converted.leftOut.push({ subject: `trigger "${name}"`, reason: context + error.message, advice });
        return [];
      }
    };
    const crons = attempt(() => readSchedule(trigger), SCHEDULE_ADVICE);
    if (crons.length === 0) continue;
    const jobs = references(trigger).flatMap(({ pipelineReference, parameters }): Job[] => {
      const target = String(asMap(pipelineReference).referenceName ?? '');
      const read = (): Job[] => [
        readJob(
          pipelines.get(target.toLowerCase()) ?? refuse('That pipeline was not converted.'),
          asMap(parameters),
          claimed,
        ),
      ];
      return attempt(read, JOB_ADVICE, `No job starts "${target}". `);
    });
    if (jobs.length === 0) continue;
    const description = typeof properties.description === 'string' ? properties.description : '';
    const started = String(properties.runtimeState).toLowerCase() === 'started';
    converted.workflows.push({
      name,
      text: writeWorkflow({ name, description, started, crons, jobs }, pipelineFolder),
    });
  }
  return converted;
}

function readSchedule(trigger: FactoryObject): Cron[] {
  const { type, typeProperties } = trigger.properties;
  if (trigger.problem) refuse(trigger.problem);
  if (String(type).toLowerCase() !== 'scheduletrigger') {
    refuse(`Only a ScheduleTrigger is converted, and its type is ${typeof type === 'string' ? type : 'missing'}.`);
  }
  if (references(trigger).length === 0) refuse('It starts no pipeline.');
  return toCrons(asMap(asMap(typeProperties).recurrence));
}

function references({ properties: { pipelines } }: FactoryObject): ValueMap[] {
  return isList(pipelines) ? pipelines.map(asMap) : [];
}

function asMap(value: Value | undefined): ValueMap {
  return isMap(value) ? value : {};
}
