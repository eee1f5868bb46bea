import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseList } from '../../src/core/list-text.js';

const RUNS = { seed: 1, numRuns: 300 };

test('a JSON array keeps any names exactly', () => {
  const keeps = (names) => expect(parseList(` ${JSON.stringify(names)}\n`)).toEqual(names);
  fc.assert(fc.property(fc.array(fc.string({ unit: 'binary' })), keeps), RUNS);
});

test('plain names survive any mix of separators', () => {
  const name = fc.stringMatching(/^\w([\w ./@é-]*\w)?$/);
  const separator = fc.constantFrom(',', ' , ', '\n', '\r\n', ',\n\n');
  const survives = (pairs) => expect(parseList(pairs.flat().join(''))).toEqual(pairs.map(([first]) => first));
  fc.assert(fc.property(fc.array(fc.tuple(name, separator)), survives), RUNS);
});

test.each([
  ['"a.csv", "b.csv"]', 'is in quotes'],
  ['["a.csv"', 'the closing ] is missing'],
  ['[a.csv]', 'text must be in double quotes'],
])('the broken array %s is refused', (text, problem) => {
  expect(() => parseList(text)).toThrow(problem);
});
