import { createHash } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { credentialsIn } from '../../src/core/credentials.js';
import { Redactor } from '../../src/core/redactor.js';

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

const KEY = 'Zq7x+Lm2/Vb9"Tr4 Kd8w&Hs1e/Np5y+Gc3u';

test.each([
  ['as it is', (piece) => piece],
  ['in a URL', encodeURIComponent],
  ['in a path', encodeURI],
  ['in a form', (piece) => new URLSearchParams({ k: piece }).toString().slice(2)],
  ['in JSON', (piece) => JSON.stringify(piece).slice(1, -1)],
  ['in JSON with escaped slashes', (piece) => JSON.stringify(piece).slice(1, -1).replaceAll('/', '\\/')],
])('any 12 characters or more of a secret are masked %s', (_, spell) => {
  const redactor = knowing(KEY);
  for (let start = 0; start + 12 <= KEY.length; start++) {
    for (let end = start + 12; end <= KEY.length; end++)
      expect(redactor.redact(`<${spell(KEY.slice(start, end))}...>`)).toBe('<***...>');
  }
  expect(redactor.redact(KEY.slice(0, 11))).toBe(KEY.slice(0, 11));
});

test.each([
  [
    'https://robot:correct-horse@hooks.example.com/services/T0123/B0456?code=open%20sesame%20now',
    ['correct-horse', '/services/T0123', 'code=open%20ses', 'open sesame now'],
    'https://hooks.example.com/other',
  ],
  [
    'DefaultEndpointsProtocol=https;AccountName=freshmartsales;AccountKey=bWFkZSB1cCBmb3IgYSB0ZXN0;EndpointSuffix=core.windows.net',
    ['bWFkZSB1cCBmb3'],
    'freshmartsales/a.csv on freshmartsales.blob.core.windows.net',
  ],
  ['postgres://me:half/of/a/password@db.example.com/shop', ['half/of/a/pas'], 'raw/a.csv'],
])('of %s, only the private parts are masked in pieces', (secret, pieces, ordinary) => {
  const redactor = knowing(secret);
  for (const piece of [secret, ...pieces]) expect(redactor.redact(piece)).toBe('***');
  expect(redactor.redact(ordinary)).toBe(ordinary);
});

test('a computed value is masked only whole, until it is added as a secret', () => {
  const redactor = knowing();
  redactor.addWhole('LANDING/STORE_SALES/HUSH');
  expect(redactor.redact('LANDING/STORE_SALES/HUSH LANDING/STORE_SALES/A')).toBe('*** LANDING/STORE_SALES/A');
  redactor.add('LANDING/STORE_SALES/HUSH');
  expect(redactor.redact('LANDING/STORE_SALES/A')).toBe('***A');
});

test('the host hears of no fragment', () => {
  const heard: string[] = [];
  new Redactor((spelling) => heard.push(spelling)).add('abcdefghijklmnopqrstuvwxyz');
  expect(heard).toEqual(['abcdefghijklmnopqrstuvwxyz']);
});

test('many secrets and a large one are all known, and nothing else is', () => {
  const hex = (seed, bytes) => createHash('shake256', { outputLength: bytes }).update(String(seed)).digest('hex');
  const secrets = [hex('large', 100_000), ...Array.from({ length: 2000 }, (_, index) => hex(index, 20))];
  const redactor = knowing(...secrets);
  expect(new Set(secrets.map((secret) => redactor.redact(secret.slice(5, -5))))).toEqual(new Set(['***']));
  expect(redactor.redact(hex('other', 50_000))).toBe(hex('other', 50_000));
});

test.each([
  ['postgres://me@corp:p@ss@db/shop', 'postgres://me@corp:***@db/shop'],
  ['"postgres:/me:p/ss@db/shop" is wrong', '"postgres:/me:***@db/shop" is wrong'],
  ['me:pass@db', 'me:***@db'],
  ["host=db password = 'a b' Pwd={c;d}", 'host=db password = *** Pwd=***'],
  ['C:\\Users\\me@corp\\a.yml', 'C:\\Users\\me@corp\\a.yml'],
  ['postgres://USER@HOST:PORT/DATABASE', 'postgres://USER@HOST:PORT/DATABASE'],
  ['https://host/a@b HH:mm@{item()}', 'https://host/a@b HH:mm@{item()}'],
])('the input %s is quoted as %s', (typed, shown) => {
  expect(knowing().redactInput(typed)).toBe(shown);
});
