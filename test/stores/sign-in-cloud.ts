import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type IncomingMessage, request, type ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { newDirectory } from '../support/files.js';
import type { TestAccount } from '../support/storage.js';

export const TENANT = '11111111-1111-1111-1111-111111111111';
export const CLIENT = '22222222-2222-2222-2222-222222222222';
export const SECRET = 'the~client~secret';

export async function newCertificate() {
  const folder = await newDirectory();
  const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
  const options = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=127.0.0.1';
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', ['req', ...options.split(' '), ...names, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  return { key, cert };
}

/** GitHub's OIDC endpoint, Entra ID, and a Blob endpoint in front of Azurite that admits only live tokens. */
export class Cloud {
  readonly assertions: string[] = [];
  readonly exchanges: URLSearchParams[] = [];
  readonly expiries = new Map<string, number>();
  readonly copiedInside: string[] = [];
  lifetimeSeconds = 3600;
  /** Answers an exchange in place of Entra ID. */
  onExchange?: (response: ServerResponse) => void;
  origin = '';
  readonly #server;

  constructor(
    readonly account: TestAccount,
    readonly certificate: { key: string; cert: string },
  ) {
    const tls = { key: readFileSync(certificate.key), cert: readFileSync(certificate.cert) };
    this.#server = createServer(tls, (incoming, response) => this.#answer(incoming, response));
  }

  get connection() {
    return `BlobEndpoint=${this.origin}/${this.account.name}`;
  }

  get env() {
    return {
      NODE_EXTRA_CA_CERTS: this.certificate.cert,
      AZURE_AUTHORITY_HOST: this.origin,
      ACTIONS_ID_TOKEN_REQUEST_URL: `${this.origin}/github?api-version=2`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'runner-token',
    };
  }

  async start() {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.origin = `https://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  issue(audience = 'https://storage.azure.com') {
    const now = Math.floor(Date.now() / 1000);
    const iss = `https://sts.windows.net/${TENANT}/`;
    const claims = { aud: audience, iss, iat: now, nbf: now, exp: now + this.lifetimeSeconds };
    const parts = [{ alg: 'RS256', typ: 'JWT' }, claims, randomUUID()];
    const token = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
    this.expiries.set(token, Date.now() + this.lifetimeSeconds * 1000);
    return token;
  }

  async #answer(incoming: IncomingMessage, response: ServerResponse) {
    const url = new URL(incoming.url ?? '', this.origin);
    const json = (status: number, body: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (url.pathname === '/github') {
      this.assertions.push(`${url.searchParams.get('audience')}:${randomUUID()}`);
      return json(200, { value: this.assertions.at(-1) });
    }
    if (url.pathname.endsWith('/openid-configuration')) {
      const base = `${this.origin}/${TENANT}`;
      return json(200, {
        issuer: `${base}/v2.0`,
        authorization_endpoint: `${base}/authorize`,
        token_endpoint: `${base}/token`,
        jwks_uri: `${base}/keys`,
      });
    }
    if (url.pathname !== `/${TENANT}/token`) return this.#serveBlob(url, incoming, response);

    const form = new URLSearchParams(await text(incoming));
    this.exchanges.push(form);
    if (this.onExchange) return this.onExchange(response);
    const given = form.get('client_assertion') ?? form.get('client_secret');
    if (form.get('client_id') !== CLIENT || (given !== SECRET && given !== this.assertions.at(-1))) {
      const error_description = `AADSTS7000215: ${given} is wrong. Trace ID: ${randomUUID()}`;
      return json(401, { error: 'invalid_client', error_description });
    }
    const access_token = this.issue(form.get('scope')?.split('/.default')[0]);
    return json(200, { token_type: 'Bearer', expires_in: this.lifetimeSeconds, access_token });
  }

  async #serveBlob(url: URL, incoming: IncomingMessage, response: ServerResponse) {
    const { authorization, host: _, ...headers } = incoming.headers;
    const admits = (header: unknown) => (this.expiries.get(String(header).replace('Bearer ', '')) ?? 0) > Date.now();
    const refuse = (code: string) => response.writeHead(401, { 'x-ms-error-code': code }).end();
    if (!admits(authorization)) return refuse('InvalidAuthenticationInfo');

    // Azurite lacks Put Blob From URL, so it gets the source's bytes as a plain Put Blob.
    let copied: Buffer | undefined;
    if (headers['x-ms-copy-source']) {
      if (!admits(headers['x-ms-copy-source-authorization'])) return refuse('CannotVerifyCopySource');
      const path = new URL(String(headers['x-ms-copy-source'])).pathname.split('/').slice(2).join('/');
      this.copiedInside.push(path);
      copied = await this.account.bytes(path);
      for (const name of Object.keys(headers)) if (/^x-ms-(copy-)?source/.test(name)) delete headers[name];
      headers['content-length'] = String(copied.length);
    }
    const { AccountSASPermissions } = await import('@azure/storage-blob');
    const permissions = AccountSASPermissions.parse('rwdlc');
    const sas = new URL(this.account.service.generateAccountSasUrl(undefined, permissions, 'sco'));
    const target = `${sas.origin}${url.pathname}${sas.search}&${url.search.slice(1)}`;
    const outgoing = request(target, { method: incoming.method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode ?? 500, reply.headers)),
    );
    return copied ? outgoing.end(copied) : incoming.pipe(outgoing);
  }
}
