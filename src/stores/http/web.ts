import { unescape as percentDecode } from 'node:querystring';
import { gunzipSync } from 'node:zlib';
import { legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding.js';
import { PipelineError } from '../../core/error.js';
import { FRAGMENT_LENGTH } from '../../core/fragments.js';
import { parseJson, toJson } from '../../core/json.js';
import { Redactor } from '../../core/redactor.js';
import type { Attempt } from '../../core/requests.js';
import type { Value, ValueMap } from '../../core/value.js';
import type { StoreContext } from '../store.js';
import { exchange, type Receiver, type Reply, transientFailure } from '../wire.js';
import { follow, type Hop, headersFor, isSuccess, onlyReads, parseUrl, statusOf } from './redirects.js';

const LARGEST_REPLY = 4 * 2 ** 20;
const QUOTED_LENGTH = 300;
/** Masking a shorter part of a URL would blot out ordinary text. */
const SHORTEST_PART = 4;
const NEVER_CONNECTED = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN']);
const OWN_HEADERS = /^(host|connection|content-length|transfer-encoding|upgrade|expect)$/i;

export interface WebRequest {
  readonly url: string;
  /** In upper case. By default GET, or POST with a body. */
  readonly method?: string | undefined;
  readonly headers?: ValueMap | undefined;
  readonly body?: Value | undefined;
}

/** The calls of `web` steps. */
export class Web {
  readonly #context: Pick<StoreContext, 'requests' | 'redactor'>;

  constructor(context: Pick<StoreContext, 'requests' | 'redactor'>) {
    this.#context = context;
  }

  /** Resolves to the JSON reply, or else to `{Response: text}`. */
  async call(request: WebRequest, signal: AbortSignal): Promise<Value> {
    const { redactor, requests } = this.#context;
    const first = firstHop(request, redactor);
    const secret = redactor.finds(request.url);
    const urlParts = new Redactor();
    const hide = (text: string): string => urlParts.redact(redactor.redact(text));
    // A reply may quote the path, which is all that guards a webhook, and go on into a variable.
    const { pathname } = first.url;
    if (secret && !redactor.finds(pathname + first.url.search) && pathname.length > SHORTEST_PART * 2)
      redactor.addWhole(pathname);
    try {
      const reply = await follow(first, (hop) => {
        if (secret) for (const part of partsOf(hop.url)) urlParts.add(part);
        return requests.send(hop.url.origin, signal, (attempt) => tryOnce(hop, attempt, hide, signal));
      });
      if (!isSuccess(reply.message)) throw new PipelineError('failed', complaint(reply, hide), codesOf(reply));
      return outputOf(reply);
    } catch (error) {
      if (signal.aborted || !(error instanceof PipelineError)) throw error;
      // The next item may well call another server, so no failure here is one of a whole connection.
      throw new PipelineError(error.fatal ? 'failed' : error.kind, hide(error.message), error.context);
    }
  }
}

function firstHop({ url: text, method, headers: given = {}, body: value }: WebRequest, redactor: Redactor): Hop {
  const url = parseUrl(text);
  if (!url) throw new PipelineError('failed', '"url" must be a whole URL that starts with https:// or http://.');
  // A server may close a kept connection just as a request leaves on it, and a POST could then not be repeated.
  const headers: Record<string, string> = { ...headersFor(url, redactor), connection: 'close' };
  const body =
    value === undefined || value === null ? undefined : Buffer.from(typeof value === 'string' ? value : toJson(value));
  if (body) {
    const isJson = typeof value !== 'string' || (/^\s*[{[]/.test(value) && asJson(value) !== undefined);
    headers['content-type'] = isJson ? 'application/json' : 'text/plain; charset=utf-8';
  }
  for (const [name, header] of Object.entries(given)) headers[name.toLowerCase()] = headerText(name, header);
  // A token that an earlier step fetched is no `secret` parameter, but a server may quote it all the same.
  const token = headers.authorization?.replace(/^\w+ +/, '') ?? '';
  if (token.length >= FRAGMENT_LENGTH) redactor.add(token);
  const verb = method ?? (body ? 'POST' : 'GET');
  if (body || !onlyReads(verb)) headers['content-length'] = String(body?.length ?? 0);
  return { method: verb, url, headers, body };
}

function headerText(name: string, value: Value): string {
  const refusal = (why: string): PipelineError =>
    new PipelineError('refused', `The header ${JSON.stringify(name)} ${why}.`);
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw refusal('does not have a valid name');
  if (OWN_HEADERS.test(name)) throw refusal('is set by the step itself');
  if (typeof value === 'object') throw refusal('must be text, a number or a boolean');
  if (/[^\t -~]/.test(String(value))) throw refusal('holds a line break or another character that is not plain ASCII');
  return String(value);
}

async function tryOnce(
  { method, url, headers, body }: Hop,
  attempt: Attempt,
  hide: (text: string) => string,
  signal: AbortSignal,
): Promise<Reply> {
  const chunks: Buffer[] = [];
  let size = 0;
  let status: number | undefined;
  const receiver: Receiver = (chunk) => {
    size += chunk.length;
    if (size > LARGEST_REPLY) throw tooLarge(status);
    chunks.push(chunk);
  };
  try {
    const receive = ({ statusCode }: Reply['message']): Receiver => {
      status = statusCode;
      return receiver;
    };
    const target = url.pathname + url.search;
    const head = await exchange(
      { method, origin: url, target, headers, body, signal, patient: true, receive },
      attempt,
    );
    const reply = { ...head, body: Buffer.concat(chunks) };
    const failure = onlyReads(method) && !isSuccess(reply.message) && transientFailure(reply, complaint(reply, hide));
    if (failure) throw failure;
    return reply;
  } catch (error) {
    if (!(error instanceof PipelineError) || !error.retryable || onlyReads(method)) throw error;
    if (NEVER_CONNECTED.has((error.cause as NodeJS.ErrnoException | undefined)?.code ?? '')) throw error;
    throw new PipelineError('failed', `${error.message} The ${method} may have taken effect, so it was not repeated.`);
  }
}

function partsOf({ host, hostname, pathname, search, searchParams }: URL): string[] {
  const parts = [pathname, search.slice(1), ...pathname.split('/'), ...searchParams.values()];
  const spellings = parts.flatMap((part) => [part, percentDecode(part)]);
  return [host, hostname, ...spellings.filter(({ length }) => length >= SHORTEST_PART)];
}

/** Secrets are hidden before the text is cut, as a short piece of one would not be recognised. */
function complaint(reply: Reply, hide: (text: string) => string): string {
  const text = hide(textOf(reply)).replace(/\s+/g, ' ').trim();
  const start = text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH)}…` : text;
  return `The server answered ${statusOf(reply)}${start ? `: ${start}` : '.'}`;
}

function codesOf({ status }: Reply): { code: string; httpStatus: number } {
  return { code: String(status), httpStatus: status };
}

function tooLarge(status: number | undefined): PipelineError {
  const limit = `${LARGEST_REPLY / 2 ** 20} MiB`;
  return new PipelineError('limit', `The reply (HTTP ${status}) is larger than ${limit}. Download a file with "copy".`);
}

function outputOf(reply: Reply): Value {
  const text = textOf(reply);
  const mayBeJson = /json/i.test(reply.message.headers['content-type'] ?? '') || /^\s*[{[]/.test(text);
  return (mayBeJson ? asJson(text) : undefined) ?? { Response: text };
}

function textOf({ status, message: { headers }, body }: Reply): string {
  let bytes = body;
  try {
    if (headers['content-encoding'] === 'gzip' && body.length > 0)
      bytes = gunzipSync(body, { maxOutputLength: LARGEST_REPLY });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw tooLarge(status);
    throw new PipelineError('badData', `The reply (HTTP ${status}) is not valid gzip.`, { cause });
  }
  const charset = /charset="?([\w-]+)/i.exec(headers['content-type'] ?? '')?.[1];
  return legacyHookDecode(bytes, normalizeEncoding(charset ?? '') ?? 'utf-8');
}

function asJson(text: string): Value | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
