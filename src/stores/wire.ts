import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { onAbort } from '../core/abort.js';
import { PipelineError } from '../core/error.js';
import type { Attempt } from '../core/requests.js';

const FIRST_CONTACT_MS = 8000;
/** Azure allows itself 60 s for a commit, and 30 s for anything else. */
const WRITE_REPLY_MS = 65_000;
const READ_REPLY_MS = 35_000;
const BODY_STALL_MS = 15_000;

const TRANSIENT_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
const AGENT_OPTIONS = { keepAlive: true, maxFreeSockets: 4096 };
const agents = { http: new http.Agent(AGENT_OPTIONS), https: new https.Agent(AGENT_OPTIONS) };

export interface WireRequest {
  readonly method: string;
  /** Only the protocol, host and port count. */
  readonly origin: URL;
  /** The path and the query, sent as they are. */
  readonly target: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Uint8Array | undefined;
  readonly signal: AbortSignal;
}

export interface Reply {
  readonly status: number;
  readonly message: IncomingMessage;
  readonly body: Buffer;
}

/** One try of one HTTP request. A broken or silent connection is a retryable error; any status is a reply. */
export function exchange(request: WireRequest, { firstContact }: Attempt): Promise<Reply> {
  const { method, origin, signal } = request;
  const secure = origin.protocol === 'https:';
  const patience = firstContact ? FIRST_CONTACT_MS : method === 'PUT' ? WRITE_REPLY_MS : READ_REPLY_MS;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    let answered = false;
    const outgoing = (secure ? https : http).request({
      method,
      host: origin.hostname.replace(/^\[|\]$/g, ''),
      port: origin.port,
      path: request.target,
      // As a flat list they are checked and written in one pass.
      headers: flatHeaders(origin, request.headers),
      agent: secure ? agents.https : agents.http,
      timeout: patience,
    });
    const fail = (error: unknown): void => {
      stopListening();
      reject(error);
      outgoing.destroy();
    };
    const stopListening = onAbort(signal, () => fail(signal.reason));
    const broke = (cause: Error): void => fail(answered ? cutShort(origin, cause) : unreachable(origin, cause));

    outgoing.on('error', broke);
    outgoing.on('timeout', () => {
      if (firstContact && !answered) broke(new Error('no answer'));
      else fail(new PipelineError('timeout', `The connection to ${origin.host} stalled.`, { retryable: true }));
    });
    outgoing.on('response', (message) => {
      answered = true;
      if (method === 'GET') outgoing.setTimeout(BODY_STALL_MS);
      const chunks: Buffer[] = [];
      message.on('data', (chunk: Buffer) => chunks.push(chunk));
      message.on('error', broke);
      message.on('end', () => {
        stopListening();
        const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
        resolve({ status: message.statusCode ?? 0, message, body });
      });
    });
    outgoing.end(request.body);
  });
}

/** How the retry layer should treat a reply with this status, or nothing if asking again will not help. */
export function transientFailure({ status, message }: Reply, text: string): PipelineError | undefined {
  if (!TRANSIENT_STATUSES.has(status)) return undefined;
  const after = message.headers['retry-after'] ?? '0';
  const retryAfterMs = /^\d+$/.test(after) ? Number(after) * 1000 : Math.max(0, Date.parse(after) - Date.now() || 0);
  const kind = status === 429 || status === 503 ? 'throttled' : 'failed';
  return new PipelineError(kind, text, { retryable: true, retryAfterMs, httpStatus: status });
}

function flatHeaders({ host }: URL, headers: WireRequest['headers']): string[] {
  const flat = ['host', host];
  for (const name in headers) flat.push(name, headers[name] as string);
  return flat;
}

function cutShort(origin: URL, cause: Error): PipelineError {
  return new PipelineError('failed', `The reply from ${origin.host} was cut short.`, { retryable: true, cause });
}

function unreachable(origin: URL, cause: NodeJS.ErrnoException): PipelineError {
  const message =
    `Cannot reach ${origin.host} (${cause.code ?? cause.message}). ` +
    'Check the address in the connection, and that the network and any firewall let this machine through.';
  return new PipelineError('unreachable', message, { retryable: true, cause });
}
