import { PipelineError } from '../../src/core/error.js';
import type { Scope } from '../../src/core/scope.js';
import { evaluate, loadFunctions, parseTemplate } from '../../src/expression/index.js';

export function scopeWith(overrides: Partial<Scope> = {}): Scope {
  return {
    pipeline: () => ({ parameters: { region: 'north', stores: ['ST001', 'ST002'], limit: 5n, nothing: null } }),
    item: () => ({ name: 'a.csv', 'unit price': 2.5 }),
    items: (loop) => `item of ${loop}`,
    activity: (step) => ({ output: { firstRow: { step } } }),
    dataset: () => ({ file_name: 'b.csv' }),
    variables: (name) => `value of ${name}`,
    now: () => new Date('2024-01-15T02:17:09.250Z'),
    ...overrides,
  };
}

export async function run(text: string, overrides: Partial<Scope> = {}) {
  const template = parseTemplate(text);
  await loadFunctions([template]);
  return evaluate(template, scopeWith(overrides));
}

export async function failure(text: string, overrides: Partial<Scope> = {}) {
  const error = await run(text, overrides).catch((thrown) => thrown);
  if (!(error instanceof PipelineError)) throw new Error(`Expected a PipelineError, but got: ${error}`);
  return { kind: error.kind, message: error.message, offset: error.context.offset };
}
