import type { Effects } from '../core/effects.js';
import { handlesFailure, type StepNode } from '../core/step-tree.js';

/** Whether the steps, run again whole, copy only what has not arrived. */
export function stepsResume(nodes: readonly StepNode[]): boolean {
  // An alert is not part of the work, but any other call would be made twice.
  const work = nodes.filter((node) => !handlesFailure(node)).map(({ step }) => step.effects);
  const some = (effect: keyof Effects): boolean => work.some((effects) => effects[effect]);
  return some('source') && !some('calls') && !some('rewrites') && !(some('removes') && some('needsNamedFiles'));
}
