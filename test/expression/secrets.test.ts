import { expect, test } from '@jest/globals';
import { Redactor } from '../../src/core/redactor.js';
import { failure, run } from './scope.js';

const KEY = 'pear:7391';

function withSecret(secret) {
  const secrets = new Redactor();
  secrets.add(secret);
  return { secrets, item: () => secret, pipeline: () => ({ parameters: { key: secret, region: 'north' } }) };
}

test.each([
  ['@toUpper(item())', '***'],
  ['@substring(item(), 1, 5)', '***'],
  ['@base64(item())', '***'],
  ['@uriComponent(item())', '***'],
  ['@binary(item()).$content', '***'],
  ['@take(item(), 4)', '***'],
  ["@split(item(), ':')[0]", '***'],
  ["@add(int(last(split(item(), ':'))), 1)", '***'],
  ['@concat(take(item(), 2), toUpper(substring(item(), 2, 2)))', '***'],
  ['@{take(item(), 2)}@{substring(item(), 2, 2)}', '***'],
  ['@concat(take(item(), 3), substring(item(), 3, 2))', '***'],
  ['@concat(if(true, take(item(), 2), 1), first(array(last(item()))))', '***'],
  ['@toUpper(string(pipeline().parameters))', '***'],
  ['raw/@{item()}/a.csv', 'raw/***/a.csv'],
  ['@toUpper(pipeline().parameters.region)', 'NORTH'],
  ["@toUpper(if(startsWith(item(), 'p'), 'yes', item()))", 'YES'],
  ["@toUpper(first(createArray('open', item())))", 'OPEN'],
  ["@coalesce('open', item())", 'open'],
  ['@string(empty(item()))', 'False'],
])('%s is shown as %s', async (text, shown) => {
  const scope = withSecret(KEY);
  expect(scope.secrets.redact(String(await run(text, scope)))).toBe(shown);
});

test('everything within parsed JSON is masked', async () => {
  const scope = withSecret('{"user":"clerk","pins":[4821]}');
  await run('@json(item())', scope);
  expect(scope.secrets.redact('user clerk 4821')).toBe('user *** ***');
});

test.each([KEY, KEY.repeat(30)])('an error shows no part of a secret', async (secret) => {
  const scope = withSecret(secret);
  const { message } = await failure('@int(toUpper(item()))', scope);
  expect(scope.secrets.redact(message)).not.toMatch(/pear|7391/i);
});

test('reading, picking and counting scan nothing', async () => {
  const scanned = [];
  const secrets = { finds: (text) => scanned.push(text) < 0, add: () => {} };
  await run('@if(empty(item()), first(pipeline().parameters.stores), length(pipeline().parameters.stores))', {
    secrets,
  });
  expect(scanned).toEqual([]);
});
