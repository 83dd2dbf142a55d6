import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { endpointWith } from '../../test/support/brain-client.ts';
import { streamAnthropic, streamOpenai, streamResponses } from '../../test/support/model-wire.ts';
import { resolveAddress } from './address.ts';
import { relay } from './relay.ts';

const STREAMS = { anthropic: streamAnthropic, 'openai-compat': streamOpenai, 'openai-responses': streamResponses };

/** A scripted server on loopback, which stands for a hosted one. It ends each reply only when `ask` has returned. */
async function serve(provider = 'openai-compat', isHosted = true) {
  const seen = { ports: [], dropsNext: false, response: undefined };
  const server = createServer((request, response) => {
    seen.ports.push(request.socket.remotePort);
    seen.response = response;
    request.resume();
    if (seen.dropsNext) return request.socket.destroy();
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of STREAMS[provider]({ text: 'hi', calls: [], usage: { input: 5, output: 1, cached: 0 } }))
      response.write(`data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${server.address().port}`;
  const address = { ...resolveAddress(endpointWith({ provider, baseUrl }), {}), isHosted };
  async function ask({ ends = true } = {}) {
    const { signal } = new AbortController();
    const outcome = await relay(address, { provider, body: {}, maxTokens: 10, signal, onEvent() {} });
    if (ends) seen.response.end();
    await sleep(100);
    return outcome;
  }
  return { seen, server, ask, connections: () => new Set(seen.ports).size };
}

test.each(Object.keys(STREAMS))("%s: a hosted server's connection serves the next request", async (provider) => {
  const { ask, connections } = await serve(provider);
  for (let turn = 0; turn < 3; turn++) expect((await ask()).kind).toBe('relayed');
  expect(connections()).toBe(1);
});

test("a local server's does not", async () => {
  const { ask, connections } = await serve('openai-compat', false);
  for (let turn = 0; turn < 2; turn++) await ask();
  expect(connections()).toBe(2);
  const hosts = [
    'https://api.openai.com',
    'http://example.com',
    'https://10.0.0.2',
    'https://gpu',
    'https://gpu.local',
  ];
  const hosted = hosts.filter((baseUrl) => resolveAddress(endpointWith({ baseUrl }), {}).isHosted);
  expect(hosted).toEqual(['https://api.openai.com']);
});

test('one that the server has closed, has left hanging, or that has idled is not used, and nothing fails', async () => {
  const { ask, server, connections } = await serve();
  await ask();
  server.closeIdleConnections();
  await sleep(100);
  const outcomes = [await ask({ ends: false }), await ask()];
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 5000 });
  onTestFinished(() => void vi.useRealTimers());
  outcomes.push(await ask());
  expect([connections(), ...outcomes.map(({ kind }) => kind)]).toEqual([4, 'relayed', 'relayed', 'relayed']);
});

test('a request that a kept connection drops is not sent again unseen, and that server gets new ones', async () => {
  const { ask, seen, connections } = await serve();
  await ask();
  seen.dropsNext = true;
  expect(await ask()).toMatchObject({ cause: 'outage', billed: 'all' });
  expect([seen.ports.length, connections()]).toEqual([2, 1]);
  seen.dropsNext = false;
  for (let turn = 0; turn < 2; turn++) await ask();
  expect(connections()).toBe(3);
});
