import type { Endpoint, Exchange, Failure, ModelRequest, Reply } from '../../src/core/model.ts';
import { openBrain } from '../../src/providers/brain.ts';
import { type Play, serveModel } from './model-server.ts';

export const WRITE_FILE = {
  name: 'write_file',
  description: 'Writes a file.',
  parameters: {
    type: 'object',
    properties: {
      path: { type: 'string' },
      content: { type: 'string' },
      mode: { type: 'integer' },
      append: { type: 'boolean' },
      lines: { type: 'array', items: { type: 'integer' } },
      owner: { anyOf: [{ type: 'string' }, { type: 'null' }] },
    },
    required: ['path'],
  },
};

export function endpointWith(fields: Partial<Endpoint>): Endpoint {
  return {
    provider: 'openai-compat',
    modelId: 'scripted',
    baseUrl: '',
    apiKeyEnv: '',
    headers: {},
    headerEnv: {},
    maxTokens: 64,
    supportsEffort: false,
    price: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    priced: false,
    extra: {},
    timeoutSeconds: 60,
    retrySeconds: 0,
    ...fields,
  };
}

export function requestWith(fields: Partial<ModelRequest> = {}): ModelRequest {
  const caller = { role: 'worker', agent: 'implementer', phase: 'build', attempt: 1, step: 1 } as const;
  return {
    system: 'Rules.',
    tools: [WRITE_FILE],
    task: 'Task.',
    history: [],
    maxTokens: 64,
    effort: 'max',
    caller,
    ...fields,
  };
}

/** A brain connected to a scripted server of its own. */
export async function connect(play: Play, fields: Partial<Endpoint> = {}, env: NodeJS.ProcessEnv = {}) {
  const model = await serveModel({ worker: play });
  const brain = await openBrain(endpointWith({ ...fields, baseUrl: model.url + (fields.baseUrl ?? '') }), { env });
  const send = (request: Partial<ModelRequest> = {}, signal = new AbortController().signal) =>
    brain.send(requestWith(request), signal);
  return { model, send };
}

export function replyOf(outcome: Reply | Failure): Reply {
  if (outcome.kind === 'failure') throw new Error(`${outcome.cause}: ${outcome.detail}`);
  return outcome;
}

/** The reply as a resumed run would hold it, with every call answered. */
export function answered(outcome: Reply | Failure, note?: string): Exchange {
  const turn = JSON.parse(JSON.stringify(replyOf(outcome).turn));
  return { turn, replies: turn.calls.map(() => ({ ok: true, content: 'written' })), note };
}
