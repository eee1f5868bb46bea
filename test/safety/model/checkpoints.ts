import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/**
 * Runs `work` beside a loopback server for a pipeline's `web` steps. A step waits while `onVisit` runs, and fails if
 * that gives false.
 */
export async function withCheckpoints<T>(
  onVisit: (name: string) => Promise<boolean>,
  work: (url: string) => Promise<T>,
): Promise<T> {
  const errors: unknown[] = [];
  const server = createServer(async (request, response) => {
    const passes = await onVisit(request.url?.slice(1) ?? '').catch((error) => void errors.push(error));
    // A 400 is not transient, so only the pipeline's own `retry` repeats the call.
    response.writeHead(passes ? 200 : 400).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const result = await work(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
    if (errors.length > 0) throw errors[0];
    return result;
  } finally {
    server.close();
    server.closeAllConnections();
  }
}
