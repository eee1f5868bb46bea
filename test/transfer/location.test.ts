import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { segmentProblem } from '../../src/transfer/select/location.js';

const paths = fc.string({ unit: fc.constantFrom('a', 'a', '.', '..', '/', '\\', ' ', '\n'), maxLength: 8 });

test('a path has a problem exactly when a segment is blank, a dot, or leads up', () => {
  const agrees = (path) => {
    const widens = path.split('/').some((segment) => segment.trim() === '' || segment === '.');
    return (segmentProblem(path) !== undefined) === (widens || path.split(/[/\\]/).includes('..'));
  };
  fc.assert(fc.property(paths, agrees), { seed: 1, numRuns: 5000 });
});

test.each([
  ['box/ /a.csv', 'has an empty segment'],
  ['box/./a.csv', 'has a "." segment'],
  ['box/in\\..\\a.csv', 'has a ".." segment'],
  ['box/..a/.b', undefined],
])('the problem of %s is: %s', (path, problem) => {
  expect(segmentProblem(path)).toBe(problem);
});
