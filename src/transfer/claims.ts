import { PipelineError } from '../core/error.js';

/** Which source each sink belongs to, within one step or one loop. */
export class SinkClaims {
  readonly #owners = new Map<string, string>();

  claim(sinkAddress: string, sourceAddress: string): void {
    const owner = this.#owners.get(sinkAddress);
    if (owner === undefined) this.#owners.set(sinkAddress, sourceAddress);
    else if (owner !== sourceAddress) throw collision();
  }
}

export function collision(): PipelineError {
  return new PipelineError(
    'refused',
    'Another source is aimed at the same sink. Give each source a sink path of its own.',
  );
}
