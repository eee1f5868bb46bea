import { Redactor } from '../../src/core/redactor.js';
import { Requests } from '../../src/core/requests.js';
import { openAzureStore } from '../../src/stores/azure/index.js';

/** Opening sends nothing. */
const open = (value: string) =>
  openAzureStore(value, { connection: 'storage', requests: new Requests(1), redactor: new Redactor(), env: {} });

test.each([
  ['DefaultEndpointsProtocol=http;AccountName=sales', 'only over https'],
  ['AccountName=sales;AccountKey=', 'empty AccountKey'],
  ['AccountName=sales;SharedAccessSignature=', 'empty SharedAccessSignature'],
  ['https://sales.blob.core.windows.net?sv=2023-11-03', 'no signature'],
  ['BlobEndpoint=abfss://raw@sales.dfs.core.windows.net', 'does not start with https://'],
])('%s is refused', async (value, message) => {
  await expect(open(value)).rejects.toMatchObject({ kind: 'invalid', message: expect.stringContaining(message) });
});

test.each([
  ['AccountName=sales', 'sales.blob.core.windows.net'],
  ['BlobEndpoint=https://sales.z7.dfs.storage.azure.net', 'sales.z7.blob.storage.azure.net'],
])('%s needs no key', async (value, host) => {
  expect((await open(value)).address('raw/a')).toBe(`azure://${host}/raw/a`);
});

test('a name with too many levels is known beforehand', async () => {
  const store = await open('AccountName=sales');
  expect(store.nameProblem(`raw${'/a'.repeat(255)}`)).toContain('254 levels');
  expect(store.nameProblem(`raw${'/a'.repeat(254)}`)).toBeUndefined();
});
