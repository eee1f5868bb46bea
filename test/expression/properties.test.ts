import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { PipelineError } from '../../src/core/error.js';
import { evaluate, FUNCTIONS, inspectTemplate, loadFunctions, parseTemplate } from '../../src/expression/index.js';
import { scopeWith } from './scope.js';

const SETTINGS = { seed: 20240115, numRuns: 3000 };

const piece = fc.oneof(
  fc.constantFrom(..."@ @@ @{ } ( ) [ ] ?[ . ?. , ' '' 'a' 1 -.5 null item() concat( @item( name".split(' ')),
  fc.string({ unit: 'binary', maxLength: 2 }),
);
const soup = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''));

function expectPositioned(error, text) {
  expect(error).toBeInstanceOf(PipelineError);
  expect(['expression', 'limit']).toContain(error.kind);
  expect(error.context.offset).toBeGreaterThanOrEqual(0);
  expect(error.context.offset).toBeLessThanOrEqual(text.length);
}

test('any text gives a tree or a positioned error', () => {
  const outcomes = new Set();
  fc.assert(
    fc.property(fc.constantFrom('', '@', 'a@{', '@{item()}'), soup, (start, rest) => {
      try {
        const template = parseTemplate(start + rest);
        outcomes.add(template.kind);
        inspectTemplate(template);
      } catch (error) {
        outcomes.add('error');
        expectPositioned(error, start + rest);
      }
    }),
    SETTINGS,
  );
  expect([...outcomes].sort()).toEqual(['error', 'expression', 'interpolation', 'text']);
});

test('a value that holds an expression is never evaluated again', () => {
  const uses = [
    '@item()',
    '@{item()}',
    "@concat('', item())",
    '@base64ToString(base64(item()))',
    '@{uriComponentToString(uriComponent(item()))}',
    '@first(array(item()))',
    '@json(string(array(item())))[0]',
  ];
  const templates = uses.map(parseTemplate);
  const code = fc.constantFrom("@{variables('x')}", "@variables('x')", '@@{1}');
  fc.assert(
    fc.property(fc.oneof(fc.constant(''), soup), code, soup, (...pieces) => {
      const value = pieces.join('');
      for (const template of templates) expect(evaluate(template, scopeWith({ item: () => value }))).toBe(value);
    }),
    { ...SETTINGS, numRuns: 500 },
  );
});

test('any call gives a value or a positioned error, and changes no argument', async () => {
  const frozen = Object.freeze([2n, 1n, Object.freeze({ a: 1n })]);
  const scope = scopeWith({ item: () => frozen });
  const operand = fc.constantFrom(
    ..."null true 0 -1 3 1.5 1e308 9223372036854775807 '' 'a' '2024-01-15' 'Month' 'UTC' xml('<a/>') item() item()[2]".split(
      ' ',
    ),
  );
  const calls = fc
    .constantFrom(...FUNCTIONS)
    .chain(({ name, arity: [minLength, most] }) =>
      fc.array(operand, { minLength, maxLength: Math.min(most, 4) }).map((args) => `@${name}(${args})`),
    );
  await fc.assert(
    fc.asyncProperty(calls, async (text) => {
      const template = parseTemplate(text);
      await loadFunctions([template]);
      try {
        expect(evaluate(template, scope)).toBeDefined();
      } catch (error) {
        expectPositioned(error, text);
      }
    }),
    SETTINGS,
  );
});
