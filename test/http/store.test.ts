import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { newCertificate } from '../stores/sign-in-cloud.js';
import { readFiles } from '../support/files.js';
import { newAccount } from '../support/storage.js';
import { newWorkspace, statuses } from '../support/workspace.js';
import { serve } from './servers.js';

const COPY = 'copy: { from: { connection: site, path: a.csv }, to: raw/a.csv }';

async function pipeline(site: string, step = COPY, files = {}) {
  const workspace = await newWorkspace({
    'pipeline.yml': `connections:\n  site: { env: SITE }\nsteps:\n  - ${step}\n`,
    ...files,
  });
  return {
    root: workspace.root,
    run: (args: string[] = [], env = {}) =>
      workspace.run(['--storage', './data', ...args], { env: { SITE: site, ...env } }),
    sink: () => readFiles(join(workspace.root, 'data/raw')),
  };
}

const file = (response: ServerResponse, body: string | Buffer, headers = {}) =>
  response.writeHead(200, { 'content-length': Buffer.byteLength(body), ...headers }).end(body);

test('named files come from below the URL, with its query and password, and a strong ETag saves the download', async () => {
  let body = 'one';
  const site = await serve((response) => file(response, body, { etag: `"${body}"` }));
  const step = 'copy: { from: { connection: site, path: in/, files: ["a #%.csv"] }, to: raw/ }';
  const { run, sink } = await pipeline(`http://me:p%40ss@${site.host}/top?key=1`, step);
  expect(await run()).toMatchObject({ code: 0 });
  expect(site.seen[1]).toMatchObject({
    url: '/top/in/a%20%23%25.csv?key=1',
    headers: { authorization: `Basic ${btoa('me:p@ss')}` },
  });
  expect(Object.values(statuses(await run()))).toEqual(['unchanged']);
  expect(site.methods()).toEqual(['HEAD', 'GET', 'HEAD']);
  body = 'two';
  await run();
  expect(await sink()).toEqual({ 'a #%.csv': 'two' });
});

test.each([
  ['a plain copy', COPY],
  ['a row copy', 'copy: { from: { connection: site, path: a.csv }, to: raw/a.csv, columns: { n: n } }'],
])('%s sees a change that keeps the size, the date and a weak ETag', async (_, step) => {
  let body = 'n\n1\n';
  const site = await serve((response, { method }) => {
    if (method === 'HEAD') return response.writeHead(405).end();
    response.writeHead(200, { etag: 'W/"x"', 'last-modified': new Date(1e12).toUTCString() });
    return response.end(body);
  });
  const { run, sink } = await pipeline(site.url, step);
  expect(statuses(await run())).toEqual({ 'a.csv': 'copied' });
  expect(site.methods()).toEqual(['HEAD', 'GET']);
  expect(statuses(await run())).toEqual({ 'a.csv': 'unchanged' });
  body = 'n\n2\n';
  expect(statuses(await run())).toEqual({ 'a.csv': 'copied' });
  expect((await sink())['a.csv']).toMatch(/^n\s+2\s+$/);
});

test.each(['length', 'chunks', 'nothing'])(
  'a busy server and a cut download are retried, framed by %s',
  async (framing) => {
    const body = 'x,y\n'.repeat(700_000);
    const site = await serve((response, { method }, seen) => {
      if (seen.length === 2) return response.writeHead(503).end();
      if (framing === 'nothing') response.removeHeader('transfer-encoding');
      response.writeHead(200, framing === 'length' ? { 'content-length': body.length, etag: '"1"' } : {});
      if (method === 'HEAD' || seen.length > 3) return response.end(body);
      return response.write(body.slice(0, 2_000_000), () => response.socket?.end());
    });
    const { run, sink } = await pipeline(site.url);
    expect(await run()).toMatchObject({ code: 0 });
    expect((await sink())['a.csv'] === body).toBe(true);
  },
);

test('a file that keeps changing leaves the sink as it was', async () => {
  const site = await serve((response, _, seen) => file(response, 'newer', { etag: `"${seen.length}"` }));
  const { run, sink } = await pipeline(site.url, COPY, { 'data/raw/a.csv': 'old' });
  expect((await run()).report?.files[0]?.error).toMatch(/changed/);
  expect(await sink()).toEqual({ 'a.csv': 'old' });
});

test('encoded bytes are copied as they are, and decoded for rows', async () => {
  const bytes = gzipSync('n\n7\n');
  const site = await serve((response) => file(response, bytes, { 'content-encoding': 'gzip', etag: '"1"' }));
  const { run, root } = await pipeline(
    site.url,
    `${COPY}
  - { name: rows, lookup: { from: { connection: site, path: a.csv } } }
  - waitFor: { from: { connection: site, path: a.csv } }
  - { name: facts, getMetadata: { from: { connection: site, path: a.csv } } }
  - fail: { message: "got @{activity('rows').output.firstRow.n} in @{activity('facts').output.size}" }`,
  );
  expect((await run()).summary).toContain(`got 7 in ${bytes.length}`);
  expect(readFileSync(join(root, 'data/raw/a.csv')).equals(bytes)).toBe(true);
});

test('a password follows a redirect within its origin only', async () => {
  const other = await serve((response) => file(response, 'far'));
  const site = await serve((response, { url }) =>
    response.writeHead(302, { location: url === '/b' ? `${other.url}/c` : '/b' }).end(),
  );
  const { run, sink } = await pipeline(`http://me:hunter2@${site.host}/?key=1`);
  await run();
  expect(await sink()).toEqual({ 'a.csv': 'far' });
  expect(site.seen.every(({ headers }) => headers.authorization)).toBe(true);
  expect(JSON.stringify(other.seen)).not.toMatch(/authorization|key=/);
});

test('https never leads to http', async () => {
  const tls = await newCertificate();
  const plain = await serve((response) => file(response, 'x'));
  const site = await serve((response) => response.writeHead(301, { location: plain.url }).end(), tls);
  const result = await (await pipeline(site.url)).run([], { NODE_EXTRA_CA_CERTS: tls.cert });
  expect(result.summary).toContain('from https to http');
  expect(plain.seen).toEqual([]);
});

test.each([
  [404, 'not found'],
  [401, 'HTTP 401 Unauthorized. Check the user'],
  [403, 'HTTP 403 Forbidden. Check the user'],
  [302, 'more than 10 times'],
])('status %d fails clearly', async (status, message) => {
  const site = await serve((response) => response.writeHead(status, { location: '/again' }).end());
  const result = await (await pipeline(site.url)).run();
  expect(result.code).toBe(1);
  expect(result.stdout + result.stderr).toContain(message);
});

test.each([
  ['copy: { from: { connection: site, path: in/, wildcard: "*" }, to: raw/ }', 'cannot list'],
  ['getMetadata: { from: { connection: site, path: in/ }, fields: [exists] }', 'cannot list'],
  ['copy: { from: raw/a.csv, to: { connection: site, path: b.csv } }', 'read-only'],
  ['copy: { from: { connection: site, path: a.csv }, to: raw/b.csv, deleteSource: true }', 'read-only'],
  ['delete: { from: { connection: site, path: a.csv } }', 'read-only'],
])('%s is refused, in a dry run too', async (step, message) => {
  const site = await serve((response) => file(response, 'x'));
  const { run, sink } = await pipeline(site.url, step, { 'data/raw/a.csv': 'old' });
  for (const result of await Promise.all([run(), run(['--dry-run'])])) {
    expect(result.code).toBe(1);
    expect(result.stdout + result.stderr).toContain(message);
  }
  expect(await sink()).toEqual({ 'a.csv': 'old' });
});

test.each([{ etag: '"1"' }, {}])(
  'a blob copied from a file with the headers %j is then left alone',
  async (headers) => {
    const site = await serve((response) => file(response, 'x', { 'content-type': 'text/csv', ...headers }));
    const account = await newAccount();
    const workspace = await newWorkspace({
      'pipeline.yml': `connections: { site: "${site.url}" }\nsteps:\n  - ${COPY}\n`,
    });
    const run = () => workspace.run(['--storage', account.connection]);
    expect(statuses(await run())).toEqual({ 'a.csv': 'copied' });
    expect(statuses(await run())).toEqual({ 'a.csv': 'unchanged' });
    expect(await account.dump('raw/')).toEqual({ 'raw/a.csv': 'x' });
  },
);
