import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { endpointWith, requestWith } from '../../test/support/brain-client.ts';
import { openBrain } from './brain.ts';
import { findProxy } from './proxy.ts';

test.each([
  ['https://api.model.test', '', true],
  ['https://api.model.test', 'odel.test, model.test:8443', true],
  ['https://api.model.test', 'other.test, .Model.test', false],
  ['https://api.model.test', '*', false],
  ['https://127.0.0.1:8443', '', false],
  ['http://api.model.test', '', false],
])('%s with NO_PROXY=%s is proxied: %s', (url, NO_PROXY, proxied) => {
  const proxy = findProxy(new URL(url), { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY });
  expect(proxy).toBe(proxied ? 'http://proxy.test:3128/' : undefined);
});

test('a proxy that cannot be used is refused, not bypassed', () => {
  const outcome = findProxy(new URL('https://model.test'), { HTTPS_PROXY: 'socks5://proxy.test' });
  expect(outcome).toMatchObject({ kind: 'failure', cause: 'rejected' });
});

test.each(['anthropic', 'openai-compat'] as const)('%s asks the proxy for a tunnel', async (provider) => {
  const tunnels: unknown[] = [];
  const proxy = createServer().on('connect', (request, socket) => {
    tunnels.push(request.url);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  onTestFinished(() => void proxy.close());
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const env = { HTTPS_PROXY: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
  const brain = await openBrain(endpointWith({ provider, baseUrl: 'https://model.test' }), { env });
  const outcome = await brain.send(requestWith(), new AbortController().signal);
  expect(tunnels).toEqual(['model.test:443']);
  expect(outcome).toMatchObject({ kind: 'failure', cause: 'rejected', billed: 'nothing' });
});
