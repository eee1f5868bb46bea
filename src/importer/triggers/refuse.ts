import { PipelineError } from '../../core/error.js';

/** Gives up on a schedule or a job. The caller lists the reason, with its own advice. */
export function refuse(reason: string): never {
  throw new PipelineError('invalid', reason);
}
