import { expect, test } from '@jest/globals';
import { PipelineError } from '../../src/core/error.js';
import { failure, run } from './scope.js';

// The ▸ marks where the error must point.
test.each([
  ['@▸', 'Expected a value or a function, but the text ends.'],
  ['a/@{item()▸', 'Expected the } that closes @{'],
  ['a/@{▸}', 'Expected a value'],
  ["@concat(▸'a)", "The closing ' of this text is missing"],
  ['@concat(▸"a")', 'single quotes'],
  ['@concat(▸@item())', 'leave out the @'],
  ["@concat('a',▸)", 'Expected a value'],
  ["@concat('a' ▸'b')", 'Expected a comma or )'],
  ['@item()▸/a.csv', '@{item()}/text'],
  ['@1 ▸+ 2', 'no operators'],
  ['@▸item', 'needs ( )'],
  ['@item().▸', 'a property name'],
  ['@item()[0▸', 'Expected ]'],
  ['@▸9223372036854775808', '64 bits'],
  ['@▸1e999', 'too large'],
  ['@▸concta(1)', 'Did you mean "concat"?'],
  ['@▸not()', 'not(a) takes 1 argument, but it is given 0.'],

  ['@pipeline().parameters.▸regoin', 'There is no property "regoin". Did you mean "region"?'],
  ['@item().▸constructor', 'The properties are: name, unit price.'],
  ['@item().name.▸length', 'Cannot read property "length" of text.'],
  ['@pipeline().parameters.stores.▸length', 'of an array'],
  ['@pipeline().parameters.stores[▸-1]', 'the array has 2 items'],
  ['@pipeline().parameters.nothing.▸x', 'of null. Write ?.x to get null'],
  ['@pipeline().parameters.nothing[▸0]', 'of null. Write ?[...] to get null'],
  ['@item()[▸true]', 'must be text or an integer'],

  ['a@{toupper(▸1)}', 'toUpper(): Argument 1 must be text, but it is an integer (1).'],
  ["@add(1, ▸'2')", 'add(): Argument 2 must be a number, but it is text "2".'],
  ["@if(▸'true', 1, 2)", 'must be a boolean'],
  ["@greater(1, ▸'0')", 'must be a number'],
  ['@length(▸null)', 'text or an array, but it is null'],
  ["@take('a', ▸-1)", '0 or more'],
  ["@substring('abc', 1, ▸3)", 'at most 2'],
  ["@substring('abc', ▸4)", 'at most 3'],
  ["@replace('a', ▸'', 'b')", 'at least one character'],
  ['@union(array(1), ▸item())', 'must be an array'],
  ["@guid(▸'Z')", 'N, D, B, P or X'],
  ['@▸add(9223372036854775807, 1)', '64-bit'],
  ['@▸div(-9223372036854775808, -1)', '64-bit'],
  ['@▸range(9223372036854775807, 2)', '64-bit'],
  ['@▸mul(1e308, 10)', 'too large for a float'],
  ['@mod(1, ▸0.0)', 'divide by zero'],
  ["@min(▸json('[]'))", 'empty'],
  ["@max(▸createArray(1, 'a'))", 'Item 1 must be a number'],
  ['@rand(1, ▸1)', 'greater than 1'],
  ["@int(▸'1.5')", 'a whole number'],
  ["@int(▸'')", 'a whole number'],
  ['@int(▸1e19)', '64 bits'],
  ["@float(▸'0x10')", 'a number'],
  ["@bool(▸'yes')", 'true or false'],
  ["@json(▸'[1,]')", 'json(): Not valid JSON at character 4'],
  ["@formatDateTime(▸'2023-02-29')", 'a real date'],
  ["@formatDateTime(▸'15/01/2024')", 'a real date'],
  ["@formatDateTime(▸'2024-01-15T24:00:00')", 'a real date'],
  ["@utcNow(▸'H')", 'date format'],
  ["@utcNow(▸'ffffffff')", 'date format'],
  ["@utcNow(▸'yyyy\"')", 'date format'],
  ["@▸addDays('9999-12-31', 1)", 'years 1 to 9999'],
  ["@▸getPastTime(9223372036854775807, 'Year')", 'years 1 to 9999'],
  ["@getPastTime(1, ▸'constructor')", 'Second, Minute'],
  ["@convertFromUtc(utcNow(), ▸'Tokio Standard Time')", 'Did you mean "Tokyo Standard Time"?'],
  ["@convertToUtc(▸'2024-03-10T02:30', 'America/New_York')", 'does not exist'],
  ["@base64ToString(▸'a*b=')", 'not valid base64'],
  ["@base64ToString(▸'/wA=')", 'not UTF-8'],
  ["@dataUriToString(▸'hello')", 'a data URI'],
  ["@xml(▸'<a><b></a>')", 'not well formed'],
  ["@xml(▸'<!DOCTYPE a><a/>')", 'DOCTYPE'],
  [`@xml(▸'<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>')`, 'XML'],
  ['@xml(▸item())', 'exactly one property'],
  [`@xml(▸json('{"a b":1}'))`, 'cannot be a name'],
  ["@xpath(▸'<a/>', '/a')", 'the result of xml()'],
  ["@xpath(xml('<a/>'), ▸'/a[')", 'XPath 1.0'],
])('%s', async (marked, message) => {
  expect(await failure(marked.replace('▸', ''))).toEqual({
    kind: 'expression',
    offset: marked.indexOf('▸'),
    message: expect.stringContaining(message),
  });
});

test("the scope's own error is placed at the call", async () => {
  const item = () => {
    throw new PipelineError('expression', 'There is no loop here.');
  };
  expect(await failure('a/@{item()}', { item })).toEqual({
    kind: 'expression',
    message: 'There is no loop here.',
    offset: 4,
  });
});

const MEBI = 'x'.repeat(2 ** 20);
const wrapped = (times, wrap) => Array.from({ length: times }).reduce(wrap, MEBI);

test.each([
  ['nested calls', `@${'not('.repeat(50_000)}`, null, 'nested'],
  ['nested indexes', `@${'item()['.repeat(50_000)}`, null, 'nested'],
  ['a long expression', `@'${MEBI}'`, null, 'characters long'],
  ['range', '@range(0, 9223372036854775807)', null, 'range(): '],
  ['replace', "@replace(item(), 'x', item())", MEBI, 'replace(): '],
  ['concat', `@concat(${Array(65).fill('item()')})`, MEBI, 'concat(): '],
  ['interpolation', '@{item()}'.repeat(65), MEBI, 'characters'],
  ['join', '@join(range(0, 66), item())', MEBI, 'join(): '],
  ['split', "@split(item(), 'x')", MEBI.repeat(10), 'items'],
  ['union', `@union(${Array(101).fill('item()')})`, Array(100_000).fill(null), 'items'],
  ['base64', '@base64(item())', MEBI.repeat(49), 'characters'],
  ['long XML', '@xml(item())', `<a>${MEBI}</a>`, 'characters long'],
  ['deep XML', '@xml(item())', '<a>'.repeat(5000) + '</a>'.repeat(5000), 'levels deep'],
  ['a doubled array', '@string(item())', wrapped(60, (value) => [value, value]), 'characters'],
  ['a deep array', '@array(item())', wrapped(200, (value) => [value]), 'levels deep'],
  ['many large values', `@coalesce(${Array(20).fill('trim(item())')})`, MEBI.repeat(32), 'MiB'],
])('refuses %s past the limit', async (_name, text, value, message) => {
  expect(await failure(text, { item: () => value })).toEqual({
    kind: 'limit',
    offset: expect.any(Number),
    message: expect.stringContaining(message),
  });
});

test('long chains and argument lists do not deepen the stack', async () => {
  expect(await run(`@item()${'?.a'.repeat(200_000)}`)).toBeNull();
  expect(await run(`@max(${'1,'.repeat(200_000)}2)`)).toBe(2n);
});
