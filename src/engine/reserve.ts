import { PipelineError } from '../core/error.js';
import type { Step } from '../spec/pipeline.js';
import { reserveUnresolved } from '../transfer/reserve.js';
import { RunningStep, type Surroundings } from './context.js';
import { SILENT_JOURNAL } from './journal.js';

/** Once a step has ended, notes the sources of the copies within it that did not run. */
export function reserveAfter(step: Step, succeeded: boolean, around: Surroundings): void {
  if (!step.effects.source && step.branches.length === 0) return;
  if (!succeeded || choosesAmongSteps(step)) {
    reserveSteps([step], { ...around, run: { ...around.run, abandonSteps: reserveSteps }, journal: SILENT_JOURNAL });
  }
  reserveUnresolved(step, false, around.resources.transfers);
}

/** Like abandoning them, but into every branch, and whatever `if` says. */
function reserveSteps(steps: readonly Step[], around: Surroundings): void {
  for (const step of steps) {
    try {
      if (choosesAmongSteps(step)) for (const branch of step.branches) reserveSteps(branch.steps, around);
      else step.definition.abandon?.(step.settings, new RunningStep(step, around), '');
    } catch (error) {
      if (!(error instanceof PipelineError)) throw error;
      reserveUnresolved(step, true, around.resources.transfers);
    }
  }
}

/** The steps inside it need no item and no parameters, so they can be evaluated without it. */
function choosesAmongSteps({ definition, branches, child }: Step): boolean {
  return branches.length > 0 && !definition.itemKeys && !child;
}
