import { always, type FunctionDefinition } from './definition.js';

export const ACCESSORS = [
  {
    name: 'pipeline',
    signature: 'pipeline()',
    description: 'The run and its parameters, as in `pipeline().parameters.name`.',
    arity: [0, 0],
    selects: always,
    run: (call) => call.scope.pipeline(),
  },
  {
    name: 'item',
    signature: 'item()',
    description: 'The current item of the nearest loop or filter.',
    arity: [0, 0],
    selects: always,
    run: (call) => call.scope.item(),
  },
  {
    name: 'items',
    signature: 'items(loop)',
    description: 'The current item of the enclosing loop of that name.',
    arity: [1, 1],
    selects: always,
    run: (call) => call.scope.items(call.text(0)),
  },
  {
    name: 'activity',
    signature: 'activity(step)',
    description: 'The `output`, `status` and `error` of an earlier step.',
    arity: [1, 1],
    selects: always,
    run: (call) => call.scope.activity(call.text(0)),
  },
  {
    name: 'dataset',
    signature: 'dataset()',
    description: 'Within a dataset, its parameters, as in `dataset().name`.',
    arity: [0, 0],
    selects: always,
    run: (call) => call.scope.dataset(),
  },
  {
    name: 'variables',
    signature: 'variables(name)',
    description: 'The value of a variable.',
    arity: [1, 1],
    selects: always,
    run: (call) => call.scope.variables(call.text(0)),
  },
] as const satisfies readonly FunctionDefinition[];
