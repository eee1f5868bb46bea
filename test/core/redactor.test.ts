import { expect, test } from '@jest/globals';
import { credentialsIn, Redactor } from '../../src/core/redactor.js';

function knowing(...secrets) {
  const redactor = new Redactor();
  for (const secret of secrets) redactor.add(secret);
  return redactor;
}

test.each([
  ['as it is', ['hush'], 'a hush, a hush', 'a ***, a ***'],
  ['in a URL', ['a+b/c'], '?k=a%2Bb%2Fc', '?k=***'],
  ['in JSON', ['a"b'], '"a\\"b"', '"***"'],
  ['line by line', ['first\nsecond'], 'second, first', '***, ***'],
  ['overlapping another', ['abcd', 'cdef'], '<abcdef>', '<***>'],
  ['starting with another', ['abc', 'abcdef'], '<abcdef>', '<***>'],
])('a secret is found and masked %s', (_, secrets, text, masked) => {
  expect(knowing(...secrets).finds(text)).toBe(true);
  expect(knowing(...secrets).redact(text)).toBe(masked);
});

test('blank secrets and near misses leave text alone', () => {
  const redactor = knowing('', ' ', 'hush');
  expect([redactor.finds('a hus'), redactor.redact('a hus')]).toEqual([false, 'a hus']);
});

test('a secret that looks like the mask is found', () => {
  expect(knowing('***').finds('***')).toBe(true);
});

test('credentials are known by their shape', () => {
  const text = 'AccountKey=k==;x ?sv=1&sig=s%2B&sp=r postgres://me:word@db/shop';
  expect(knowing().redact(text)).toBe('AccountKey=***;x ?sv=1&sig=***&sp=r postgres://me:***@db/shop');
  expect(credentialsIn(text)).toEqual(['k==', 's%2B', 'word', 's+']);
});

test('the host hears of each spelling once', () => {
  const heard: string[] = [];
  const redactor = new Redactor((spelling) => heard.push(spelling));
  redactor.add('a b c');
  redactor.add('a b c');
  expect(heard).toEqual(['a b c', 'a%20b%20c']);
});
