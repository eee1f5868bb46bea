import { expect, test } from '@jest/globals';
import { identityOf, parseAccount } from '../../src/stores/azure/account.js';

const BLOB = 'https://shop.blob.core.windows.net/';
const KEY = { accountName: 'shop', value: 'a+b/c==' };

test.each([
  ['AccountName=shop;AccountKey=a+b/c==', BLOB, { key: KEY }],
  [' accountkey = a+b/c== ;\nACCOUNTNAME=shop;\n', BLOB, { key: KEY }],
  ['AccountName=shop;EndpointSuffix=core.chinacloudapi.cn', 'https://shop.blob.core.chinacloudapi.cn/', {}],
  [`BlobEndpoint=${BLOB};SharedAccessSignature=?sv=1&sig=a%2Bb`, BLOB, { sas: 'sv=1&sig=a%2Bb' }],
  ['https://shop.dfs.core.windows.net?sv=1&sig=a%2Bb', BLOB, { sas: 'sv=1&sig=a%2Bb' }],
  [BLOB, BLOB, {}],
])('%j is read', (value, href, credential) => {
  const { endpoint, ...rest } = parseAccount(value);
  expect([endpoint.href, rest]).toEqual([href, credential]);
});

test.each([
  ['UseDevelopmentStorage=true', 'http://127.0.0.1:10000'],
  ['UseDevelopmentStorage=true;DevelopmentStorageProxyUri=http://localhost:7/', 'http://localhost:7'],
])('%s names the emulator', (value, origin) => {
  const { endpoint, key } = parseAccount(value);
  expect([endpoint.href, key?.accountName]).toEqual([`${origin}/devstoreaccount1`, 'devstoreaccount1']);
});

test.each([
  ['AccountKey=hush', 'neither AccountName nor BlobEndpoint'],
  [`BlobEndpoint=${BLOB};AccountKey=hush`, 'no AccountName'],
  ['BlobEndpoint=hush', 'not a URL'],
  [`${BLOB}box?sig=hush`, 'names a container'],
])('%s is refused without being repeated', (value, problem) => {
  expect(() => parseAccount(value)).toThrow(problem);
  expect(() => parseAccount(value)).not.toThrow('hush');
});

test('an identity is shared by the spellings of one account, and by no other account', () => {
  const accounts = [
    [
      BLOB,
      'AccountName=shop',
      'https://SHOP.dfs.core.windows.net?sig=x',
      'https://shop.privatelink.blob.core.windows.net',
    ],
    ['AccountName=depot'],
    ['http://127.0.0.1:7/shop', 'http://localhost:7/shop/', 'http://[::1]:7/shop'],
    ['http://127.0.0.1:8/shop'],
    ['http://127.0.0.1:7/depot'],
  ];
  const identities = accounts.flatMap((values) => [...new Set(values.map((value) => identityOf(parseAccount(value))))]);
  expect(identities).toHaveLength(accounts.length);
  expect(new Set(identities).size).toBe(accounts.length);
});
