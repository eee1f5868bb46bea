import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http, { type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import https from 'node:https';
import { type AddressInfo, connect, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';

export interface Seen {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

const closers: (() => void)[] = [];
afterEach(() => {
  for (const close of closers.splice(0)) close();
});

async function listen(server: http.Server) {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  closers.push(close);
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

export async function serve(
  answer: (response: ServerResponse, request: Seen, seen: Seen[]) => unknown,
  tls?: { key: string; cert: string },
) {
  const seen: Seen[] = [];
  const server = tls
    ? https.createServer({ key: readFileSync(tls.key), cert: readFileSync(tls.cert) })
    : http.createServer();
  server.on('request', async (incoming, response) => {
    const { method = '', url = '', headers } = incoming;
    const request = { method, url, headers, body: await text(incoming) };
    seen.push(request);
    answer(response, request, seen);
  });
  const { host, close } = await listen(server);
  return {
    url: `${tls ? 'https' : 'http'}://${host}`,
    host,
    seen,
    close,
    methods: () => seen.map(({ method }) => method),
  };
}

/** Forwards only to loopback, and only for this user and password. */
export async function startProxy() {
  const asked: string[] = [];
  const admits = ({ headers }: http.IncomingMessage) =>
    headers['proxy-authorization'] === `Basic ${btoa('me:pr0xy-pw')}`;
  const server = http.createServer((incoming, response) => {
    const { method, url = '', headers } = incoming;
    asked.push(`${method} ${url}`);
    if (!admits(incoming) || !url.startsWith('http://127.0.0.1:')) return void response.writeHead(407).end();
    const onward = http.request(url, { method, headers, agent: false }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', (incoming, socket) => {
    asked.push(`CONNECT ${incoming.url}`);
    const [host, port] = String(incoming.url).split(':');
    socket.on('error', () => {});
    if (!admits(incoming) || host !== '127.0.0.1') return void socket.end('HTTP/1.1 407 Sign in\r\n\r\n');
    const onward = connect(Number(port), host, () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(onward).pipe(socket);
    });
    onward.on('error', () => socket.destroy());
    socket.on('close', () => onward.destroy());
  });
  const { host } = await listen(server);
  return { url: `http://me:pr0xy-pw@${host}`, host, asked };
}
