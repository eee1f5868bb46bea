import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { conditions, control } from './control.js';
import { serve } from './serve.js';

const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) =>
  serve(request, response, conditions).catch((error) => {
    if (error.code !== 'ECONNRESET') console.error(error);
    response.destroy();
  }),
);

server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, () => {
  process.send?.({ result: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
});
process.on('message', ({ command, args }: { command: keyof typeof control; args: unknown[] }) => {
  process.send?.({ result: Reflect.apply(control[command], control, args) });
});
process.on('disconnect', () => process.exit());
