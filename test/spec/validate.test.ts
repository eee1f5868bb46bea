import fc from 'fast-check';
import { cases } from './cases.js';
import { validate } from './validate.js';

const SPELLINGS = {
  LF: (text: string) => text,
  CRLF: (text: string) => text.replaceAll('\n', '\r\n'),
  'a BOM': (text: string) => `\ufeff${text}`,
  'UTF-16': (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le'),
};

describe.each(Object.entries(SPELLINGS))('with %s', (_, spell) => {
  test.each(cases)('$title', async ({ text, children, expected }) => {
    expect(await validate(spell(text), children)).toEqual(expected);
  });
});

test('a damaged pipeline gives diagnostics with a place, never a crash', async () => {
  const pieces = [
    '',
    'null',
    '[]',
    '{}',
    '[[1]]',
    '{ toString: 1 }',
    '__proto__',
    'constructor',
    '1.5',
    '"@"',
    '"\\0"',
    '*a',
    '&a ',
    '!!set ',
    '<<',
    '\n',
    '? ',
  ];
  const edits = fc.array(fc.tuple(fc.nat(), fc.constantFrom(...pieces)), { minLength: 1, maxLength: 2 });
  const property = fc.asyncProperty(fc.constantFrom(...cases), edits, async ({ text, children }, changes) => {
    const parts = text.split(/("[^"]*"|\{[^{}]*\}|[\w./]+)/);
    for (const [at, piece] of changes) parts[(at % parts.length) | 1] = piece;
    for (const line of await validate(parts.join(''), children)) expect(line).toMatch(/^(child\.yml:)?\d+:\d+: \S/);
  });
  await fc.assert(property, { seed: 3, numRuns: 1000 });
});
