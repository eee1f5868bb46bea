import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Wildcard } from '../../src/transfer/select/wildcard.js';

const RUNS = { seed: 1, numRuns: 5000 };
const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 5 });
const LITERALS = ['a', 'A', '1', '.', '[', '/', '🛒'];
const patterns = textOf(...LITERALS, '*', '*', '**', '**/', '?');
/** Half of the names are the pattern with its blanks filled in, or nearly every name would miss. */
const cases = fc
  .tuple(patterns, fc.infiniteStream(textOf(...LITERALS)), textOf(...LITERALS), fc.boolean(), fc.boolean())
  .map(([pattern, fillings, other, filled, caseSensitive]) => {
    const fill = (blank) => [...fillings.next().value].slice(0, blank === '?' ? 1 : undefined).join('');
    return { pattern, caseSensitive, name: filled ? pattern.replace(/\*+|\?/g, fill) : other };
  });

function oracle(pattern, caseSensitive) {
  const levels = pattern.split('/').map((level, i, all) => {
    const last = i === all.length - 1;
    if (!last && /^\*{2,}$/.test(level)) return '(?:.*/)?';
    const meanings = { '*': '[^/]*', '?': '[^/]', '.': '\\.', '[': '\\[' };
    return level.replace(/\*+|[?.[]/g, (token) => meanings[token] ?? '.*') + (last ? '' : '/');
  });
  return new RegExp(`^${levels.join('')}$`, caseSensitive ? 'u' : 'iu');
}

test('a wildcard matches what its regular expression matches', () => {
  const agrees = ({ pattern, name, caseSensitive }) =>
    new Wildcard(pattern, caseSensitive).matches(name) === oracle(pattern, caseSensitive).test(name);
  fc.assert(fc.property(cases, agrees), RUNS);
});

test('a listing narrowed by prefix and depth holds every match', () => {
  const isListed = ({ pattern, name, caseSensitive }) => {
    const wildcard = new Wildcard(pattern, caseSensitive);
    fc.pre(wildcard.matches(name));
    return name.startsWith(wildcard.prefix) && (wildcard.recursive || !name.includes('/'));
  };
  fc.assert(fc.property(cases, isListed), { ...RUNS, numRuns: 1000 });
});

test('a pattern that makes a regular expression backtrack still ends', () => {
  expect(new Wildcard(`${'*a'.repeat(40)}*b`, true).matches('a'.repeat(1000))).toBe(false);
});
