import type { FunctionDefinition } from './definition.js';
import { Library } from './library.js';

const time = new Library(() => import('../time/functions.js'));

export const DATES: readonly FunctionDefinition[] = [
  {
    name: 'utcNow',
    signature: 'utcNow(format?)',
    description: 'The current time in UTC.',
    arity: [0, 1],
    library: time,
    run: (call) => time.module.utcNow(call),
  },
  {
    name: 'formatDateTime',
    signature: 'formatDateTime(timestamp, format?)',
    description: 'The timestamp in a .NET format, by default `o`.',
    arity: [1, 2],
    library: time,
    run: (call) => time.module.formatDateTime(call),
  },
  {
    name: 'addDays',
    signature: 'addDays(timestamp, days, format?)',
    description: 'The timestamp that many days later, or earlier if `days` is negative.',
    arity: [2, 3],
    library: time,
    run: (call) => time.module.add(call, 'day'),
  },
];
