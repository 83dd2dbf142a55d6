import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { protocolOf } from '../../src/core/providers.ts';
import { openEgress } from '../../src/egress/egress.ts';
import { openGateway } from '../../src/egress/gateway/gateway.ts';
import { openReportStore } from '../../src/store/folder-store.ts';
import { openRecorder } from '../../src/store/recorder.ts';
import { endpointWith } from './brain-client.ts';
import { serveModel } from './model-server.ts';

export const TIER_KEY = 'tier-key-that-only-the-gateway-holds';

/** The least request of each protocol. */
export function saying(provider, text, fields = {}) {
  const messages = [{ role: 'user', content: text }];
  const conversation = provider === 'openai-responses' ? { input: messages } : { messages };
  return { model: 'dearest', stream: true, ...conversation, ...fields };
}

/** A gateway on loopback, with a real log, in front of a scripted model. */
export async function serveGateway(
  provider,
  play,
  { tier = {}, fallbacks = [], ceiling = {}, passage = {}, boundary = false } = {},
) {
  const model = await serveModel({ orchestrator: play, worker: play });
  const home = fs.mkdtempSync(join(tmpdir(), 'gateway-'));
  const events = [];
  const record = await openRecorder(
    (onStored) => openReportStore({ home, id: 'run', folder: home }, onStored),
    (event) => events.push(event),
  );
  await record.raiseBoundary({ runId: 'run', enabled: boundary, contextual: false, allow: [], keys: [TIER_KEY] });
  const price = { input: 1, output: 10, cacheRead: 0.1, cacheWrite: 1.25 };
  const base = { provider, baseUrl: model.url, apiKeyEnv: 'KEY', maxTokens: 4000, price, priced: true };
  const endpoints = [tier, ...fallbacks].map((fields) => endpointWith({ ...base, ...fields }));
  const egress = openEgress({
    record,
    project: { models: { tiers: { mid: endpoints } }, cascade: { reserved: [] } },
    ceiling: { maxUsd: 100, maxTokens: 1e9, ...ceiling },
    signal: new AbortController().signal,
    env: { KEY: TIER_KEY },
  });
  const gateway = await openGateway(egress, {
    key: 'build/worker',
    caller: { role: 'worker', agent: 'implementer', phase: 'build', attempt: 1 },
    route: { tier: 'mid', effort: 'high' },
    contained: false,
    speaks: [provider],
    maxTurns: 1000,
    ...passage,
  });
  const listener = net.createServer();
  gateway.serve?.(listener);
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    await gateway.close?.();
    listener.close();
    await record.close();
    fs.rmSync(home, { recursive: true });
  });
  const url = `http://127.0.0.1:${listener.address().port}`;
  const send = (body, { path = `/v1${protocolOf(provider).route}`, ...init } = {}) =>
    fetch(url + path, { method: 'POST', body: body?.constructor === Object ? JSON.stringify(body) : body, ...init });
  const post = async (body, init) => {
    const response = await send(body, init);
    return { status: response.status, headers: response.headers, text: await response.text() };
  };
  const logged = (kind) => events.filter((event) => event.kind === kind);
  return { gateway, model, record, events, logged, url, send, post };
}

/** A server that takes any request, and answers each with `reply`. */
export async function serveAnything(reply) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(await json(request));
    reply(response, bodies.at(-1));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { bodies, tier: { baseUrl: `http://127.0.0.1:${server.address().port}` } };
}

const usage = { input_tokens: 50, output_tokens: 5 };
export const DOCUMENTS = {
  anthropic: { type: 'message', content: [{ type: 'text', text: 'hi' }], stop_reason: 'end_turn', usage },
  'openai-compat': { choices: [{ message: { content: 'hi' }, finish_reason: 'stop' }], usage },
  'openai-responses': {
    object: 'response',
    status: 'completed',
    output: [{ type: 'message', content: [{ text: 'hi' }] }],
    usage,
  },
};
