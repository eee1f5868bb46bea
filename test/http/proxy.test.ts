import { CLIENT, Cloud, newCertificate, SECRET, TENANT } from '../stores/sign-in-cloud.js';
import { newAccount } from '../support/storage.js';
import { newWorkspace } from '../support/workspace.js';
import { serve, startProxy } from './servers.js';

const tls = await newCertificate();

async function callAndCopy(url: string, env: Record<string, string>) {
  const workspace = await newWorkspace({
    'pipeline.yml': `connections: { site: "${url}" }
steps:
  - web: { url: "${url}/hook", body: hello }
  - copy: { from: { connection: site, path: a.csv }, to: raw/ }
`,
  });
  return workspace.run(['--storage', './data'], { env: { NODE_EXTRA_CA_CERTS: tls.cert, ...env } });
}

test('http_proxy carries calls and downloads, unless NO_PROXY names the host', async () => {
  const [proxy, site] = await Promise.all([startProxy(), serve((response) => response.end('x'))]);
  expect(await callAndCopy(site.url, { http_proxy: proxy.url, NO_PROXY: 'a.example,127.0.0.1' })).toMatchObject({
    code: 0,
  });
  expect(proxy.asked).toEqual([]);
  expect(await callAndCopy(site.url, { http_proxy: proxy.url })).toMatchObject({ code: 0 });
  expect(proxy.asked).toEqual([`POST ${site.url}/hook`, `HEAD ${site.url}/a.csv`, `GET ${site.url}/a.csv`]);
  expect(site.seen[3]?.body).toBe('hello');
});

test('HTTPS_PROXY tunnels them, and its password stays with the proxy', async () => {
  const [proxy, site] = await Promise.all([startProxy(), serve((response) => response.end('x'), tls)]);
  expect(await callAndCopy(site.url, { HTTPS_PROXY: proxy.url })).toMatchObject({ code: 0 });
  expect(new Set(proxy.asked)).toEqual(new Set([`CONNECT ${site.host}`]));
  expect(proxy.asked.length).toBeGreaterThan(1);
  expect(JSON.stringify(site.seen)).not.toContain('proxy-');
});

test.each([
  ['HTTPS_PROXY', tls],
  ['HTTP_PROXY', undefined],
])('a refusal by %s is named as such', async (variable, certificate) => {
  const [proxy, site] = await Promise.all([startProxy(), serve((response) => response.end('x'), certificate)]);
  const result = await callAndCopy(site.url, { [variable]: `http://me:wr0ng@${proxy.host}` });
  expect(result.stdout + result.stderr).toMatch(/The proxy refused .*HTTP 407/);
  expect(JSON.stringify(result)).not.toContain('wr0ng');
  expect(site.seen).toEqual([]);
});

test('the Azure store and its sign-in both go through the proxy', async () => {
  const proxy = await startProxy();
  const account = await newAccount({ 'landing/a.csv': 'x' });
  const [entra, storage] = [new Cloud(account, tls), new Cloud(account, tls)];
  await Promise.all([entra.start(), storage.start()]);
  entra.expiries.set = (token, expiry) => storage.expiries.set(token, expiry);
  try {
    const workspace = await newWorkspace({ 'pipeline.yml': 'steps:\n  - copy: { from: landing/, to: raw/ }\n' });
    const app = { AZURE_TENANT_ID: TENANT, AZURE_CLIENT_ID: CLIENT, AZURE_CLIENT_SECRET: SECRET };
    const env = { ...entra.env, ...app, https_proxy: proxy.url };
    expect(await workspace.run(['--storage', storage.connection], { env })).toMatchObject({ code: 0 });
    expect(await account.dump('raw/')).toEqual({ 'raw/a.csv': 'x' });
    expect(new Set(proxy.asked)).toEqual(
      new Set([entra, storage].map(({ origin }) => `CONNECT ${new URL(origin).host}`)),
    );
  } finally {
    await Promise.all([entra.stop(), storage.stop()]);
  }
});
