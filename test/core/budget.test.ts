import { setImmediate } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { Budget } from '../../src/core/budget.js';

function setUp(limit) {
  const budget = new Budget(limit);
  const running = new Map();
  const spend = (name, amount, signal = new AbortController().signal) =>
    budget.spend(amount, signal, () => new Promise((resolve) => running.set(name, resolve)));
  /** Ends the named work, and says what runs afterwards. */
  async function after(...names) {
    for (const name of names) {
      running.get(name)();
      running.delete(name);
    }
    await setImmediate();
    return [...running.keys()];
  }
  return { budget, spend, after };
}

test('a small amount does not overtake a large one, and one above the limit runs alone', async () => {
  const { spend, after } = setUp(3);
  for (const [name, amount] of Object.entries({ a: 2, huge: 9, b: 1, c: 2, d: 1 })) spend(name, amount);
  expect(await after()).toEqual(['a']);
  expect(await after('a')).toEqual(['huge']);
  expect(await after('huge')).toEqual(['b', 'c']);
  expect(await after('b')).toEqual(['c', 'd']);
});

test('an aborted waiter gets the reason, never runs, and holds nothing', async () => {
  const { spend, after } = setUp(1);
  const controller = new AbortController();
  spend('a', 1);
  const waiting = spend('b', 1, controller.signal);
  spend('c', 1);
  controller.abort('stop');
  await expect(waiting).rejects.toBe('stop');
  expect(await after('a')).toEqual(['c']);
});

test('work that fails gives its amount back', async () => {
  const { budget, spend, after } = setUp(1);
  await expect(budget.spend(1, new AbortController().signal, () => Promise.reject('no'))).rejects.toBe('no');
  spend('a', 1);
  expect(await after()).toEqual(['a']);
});

test('a new limit applies from the next release', async () => {
  const { budget, spend, after } = setUp(1);
  for (const name of ['a', 'b', 'c', 'd']) spend(name, 1);
  budget.limit = 2;
  expect(await after('a')).toEqual(['b', 'c']);
});
