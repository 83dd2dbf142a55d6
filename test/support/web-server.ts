/** A loopback HTTP server that records what it is asked. */
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

export async function serveWeb(answer: (request: IncomingMessage) => string | Uint8Array = () => 'REACHED') {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    requests.push(request);
    response.end(answer(request));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  return { server, requests, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}
