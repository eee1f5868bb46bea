import type { Value } from '../../core/value.js';
import { type Call, isNumber } from './call.js';
import { always, type FunctionDefinition } from './definition.js';
import { sameValue } from './equality.js';

export const LOGIC: readonly FunctionDefinition[] = [
  {
    name: 'and',
    signature: 'and(a, b)',
    description: 'Whether both are true. `b` is evaluated only if `a` is true.',
    arity: [2, 2],
    lazy: true,
    run: (call) => call.boolean(0) && call.boolean(1),
  },
  {
    name: 'or',
    signature: 'or(a, b)',
    description: 'Whether either is true. `b` is evaluated only if `a` is false.',
    arity: [2, 2],
    lazy: true,
    run: (call) => call.boolean(0) || call.boolean(1),
  },
  {
    name: 'not',
    signature: 'not(a)',
    description: 'The opposite of a boolean.',
    arity: [1, 1],
    run: (call) => !call.boolean(0),
  },
  {
    name: 'if',
    signature: 'if(test, then, else)',
    description: 'One of two values. The other is not evaluated.',
    arity: [3, 3],
    lazy: true,
    selects: always,
    run: (call) => call.value(call.boolean(0) ? 1 : 2),
  },
  {
    name: 'equals',
    signature: 'equals(a, b)',
    description: 'Whether two values are the same throughout. Case matters, true equals 1, and false equals 0.',
    arity: [2, 2],
    run: (call) => sameValue(booleanAsInteger(call.value(0)), booleanAsInteger(call.value(1))),
  },
  {
    name: 'greater',
    signature: 'greater(a, b)',
    description: 'Whether `a` is greater than `b`: two numbers, or two texts by character code.',
    arity: [2, 2],
    run: (call) => compare(call) > 0,
  },
  {
    name: 'greaterOrEquals',
    signature: 'greaterOrEquals(a, b)',
    description: 'Whether `a` is at least `b`: two numbers, or two texts by character code.',
    arity: [2, 2],
    run: (call) => compare(call) >= 0,
  },
  {
    name: 'less',
    signature: 'less(a, b)',
    description: 'Whether `a` is less than `b`: two numbers, or two texts by character code.',
    arity: [2, 2],
    run: (call) => compare(call) < 0,
  },
  {
    name: 'lessOrEquals',
    signature: 'lessOrEquals(a, b)',
    description: 'Whether `a` is at most `b`: two numbers, or two texts by character code.',
    arity: [2, 2],
    run: (call) => compare(call) <= 0,
  },
];

function booleanAsInteger(value: Value): Value {
  if (typeof value !== 'boolean') return value;
  return value ? 1n : 0n;
}

function compare(call: Call): number {
  const a = call.value(0);
  if (typeof a !== 'string' && !isNumber(a)) throw call.badArgument(0, 'a number or text');
  const b = typeof a === 'string' ? call.text(1) : call.number(1);
  return a < b ? -1 : Number(a > b);
}
