/** What the gateway adds to an outside agent's request, with a synced log, and how soon it hands on an event. */
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Endpoint } from '../src/core/model.ts';
import type { Project } from '../src/core/project.ts';
import type { StepKey } from '../src/core/steps.ts';
import { openEgress } from '../src/egress/egress.ts';
import { openGateway } from '../src/egress/gateway/gateway.ts';
import { openFolderStore } from '../src/store/folder-store.ts';
import { openRecorder } from '../src/store/recorder.ts';
import { interleave, type Row } from './support/measure.ts';

const ALLOWED_MS = 20;
const MODEL_MS = 50;
const EVENTS = 200;
const LINE = 'const total = items.reduce((sum, item) => sum + item.price, 0);\n';

interface Servers {
  readonly direct: string;
  readonly gateway: string;
}

export async function measure(): Promise<Row[]> {
  return [
    await addedTime('a request of 100 KB', 100, false),
    await addedTime('the same, with the boundary on', 100, true),
    await addedTime('a request of 500 KB, with the boundary on', 500, true),
    await eventDelay(),
  ];
}

/** Each request answers the last one's tool call with 1 KB, as an agent's does. */
function addedTime(work: string, kilobytes: number, boundary: boolean): Promise<Row> {
  const reply = (response: http.ServerResponse): void => {
    const call = { id: 'call', function: { name: 'bash', arguments: '{"command":"cat a.js"}' } };
    setTimeout(() => response.end(event({ tool_calls: [call] }) + ending()), MODEL_MS);
  };
  return withServers(boundary, reply, async ({ direct, gateway }) => {
    const result = (n: number): object => ({ role: 'tool', tool_call_id: 'call', content: n + LINE.repeat(16) });
    const side = (url: string) => {
      const messages = Array.from({ length: kilobytes }, (_, n) => result(n));
      return async (): Promise<number> => {
        messages.push(result(messages.length));
        const body = JSON.stringify({ stream: true, messages });
        const start = performance.now();
        await text(await post(url, body));
        return performance.now() - start;
      };
    };
    const times = await interleave({ direct: side(direct), through: side(gateway) }, { warmUp: 10 });
    const measured = times.through - times.direct;
    return { work: `added to ${work} / allowed`, measured, baseline: ALLOWED_MS, target: 1 };
  });
}

/** The server sends each event only once the client has the one before, so a gateway that buffered would never finish. */
function eventDelay(): Promise<Row> {
  let upstream: http.ServerResponse | undefined;
  const begin = (response: http.ServerResponse): void => {
    upstream = response;
    response.write(event({ content: 'word ' }));
  };
  return withServers(false, begin, async ({ gateway }) => {
    const reply = await post(gateway, JSON.stringify({ stream: true, messages: [] }));
    const arrival = (): Promise<unknown> => once(reply, 'data', { signal: AbortSignal.timeout(5000) });
    await arrival();
    const step = async (): Promise<number> => {
      const start = performance.now();
      upstream?.write(event({ content: 'word ' }));
      await arrival();
      return performance.now() - start;
    };
    const { measured } = await interleave({ measured: step }, { rounds: EVENTS });
    upstream?.end(ending());
    await once(reply, 'end');
    return { work: `one of ${EVENTS} events in lockstep / allowed`, measured, baseline: ALLOWED_MS, target: 1 };
  });
}

function event(delta: object): string {
  return `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`;
}

function ending(): string {
  const usage = { prompt_tokens: 1000, completion_tokens: 20 };
  return `data: ${JSON.stringify({ choices: [{ finish_reason: 'stop' }], usage })}\n\ndata: [DONE]\n\n`;
}

async function post(url: string, body: string): Promise<http.IncomingMessage> {
  const [response] = await once(http.request(`${url}/v1/chat/completions`, { method: 'POST' }).end(body), 'response');
  if (response.statusCode !== 200) throw new Error(await text(response));
  return response;
}

async function listen(server: net.Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as net.AddressInfo).port}`;
}

async function withServers(
  boundary: boolean,
  reply: (response: http.ServerResponse) => void,
  work: (servers: Servers) => Promise<Row>,
): Promise<Row> {
  const upstream = http.createServer((request, response) => {
    request.resume().on('end', () => reply(response.writeHead(200, { 'content-type': 'text/event-stream' })));
  });
  const direct = await listen(upstream);
  const home = fs.mkdtempSync(join(tmpdir(), 'harnessie-bench-'));
  const record = await openRecorder((heard) =>
    openFolderStore({ home, id: 'run', create: true, durable: true }, heard),
  );
  await record.raiseBoundary({ runId: 'run', enabled: boundary, contextual: true, allow: [], keys: [] });
  const project = { models: { tiers: { mid: [scripted(direct)] } }, cascade: { reserved: [] } } as unknown as Project;
  const ceiling = { maxUsd: 1000, maxTokens: 1e9 };
  const gateway = await openGateway(
    openEgress({ record, project, ceiling, signal: new AbortController().signal, env: {} }),
    {
      key: 'build/worker' as StepKey,
      caller: { role: 'worker', agent: 'implementer', phase: 'build', attempt: 1 },
      route: { tier: 'mid', effort: 'high' },
      taskClass: undefined,
      contained: false,
      speaks: ['openai-compat'],
      maxTurns: 1000,
    },
  );
  if (gateway.kind === 'halt') throw new Error(gateway.summary);
  const listener = net.createServer();
  gateway.serve(listener);
  try {
    return await work({ direct, gateway: await listen(listener) });
  } finally {
    await gateway.close();
    listener.close();
    upstream.close().closeAllConnections();
    await record.close();
    fs.rmSync(home, { recursive: true });
  }
}

function scripted(baseUrl: string): Endpoint {
  return {
    provider: 'openai-compat',
    modelId: 'scripted',
    baseUrl,
    apiKeyEnv: '',
    headers: {},
    headerEnv: {},
    maxTokens: 16_000,
    contextWindow: 200_000,
    supportsEffort: false,
    supportsTools: true,
    price: { input: 1, output: 5, cacheRead: 1, cacheWrite: 1 },
    priced: true,
    extra: {},
    timeoutSeconds: 60,
    retrySeconds: 0,
  };
}
