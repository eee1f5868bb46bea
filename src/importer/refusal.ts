import { PipelineError } from '../core/error.js';

/** Why a pipeline gets no file. */
export class Refusal extends PipelineError {
  readonly advice: string;
  activity: string | undefined;

  constructor(reason: string, advice: string) {
    super('refused', reason);
    this.advice = advice;
  }
}

export function refuse(
  reason: string,
  advice = 'Remove it in Data Factory and import again, or write this pipeline by hand.',
): never {
  throw new Refusal(reason, advice);
}
