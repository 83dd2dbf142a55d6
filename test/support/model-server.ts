/** A scripted model on loopback, for tests. It streams every protocol and refuses what real servers refuse. */
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import {
  asChat,
  findFault,
  findResponsesFault,
  flatten,
  type Json,
  streamAnthropic,
  streamOpenai,
  streamResponses,
} from './model-wire.ts';

export type Role = 'orchestrator' | 'worker' | 'verifier' | 'examiner';

export interface ScriptedReply {
  text?: string;
  /** `wireArgs` is sent in place of the encoded `args`. */
  calls?: { name: string; args?: object; wireArgs?: unknown; id?: string }[];
  /** The protocol's own finish or stop reason. */
  finish?: string;
  /** `reasoning_content`, or a thinking block or reasoning item sealed with `signed:TEXT`. */
  thinking?: string;
  /** `input` includes `cached`. The default is a token per four bytes in, and 20 out. `false` reports none. */
  usage?: { input?: number; output?: number; cached?: number } | false;
  /** Milliseconds to wait before answering. */
  delay?: number;
  /** Answers with this HTTP error and `message`. */
  status?: number;
  message?: string;
  headers?: Record<string, string>;
  /** Writes the response itself. One that does nothing leaves the request hanging. */
  raw?: (response: ServerResponse, request: SeenRequest) => unknown;
}

export interface SeenRequest {
  role: Role;
  /** Assistant turns already in this conversation: 0 on its first request. */
  step: number;
  /** Earlier requests by this role, over all conversations. */
  nth: number;
  system: string;
  /** The first user message. */
  task: string;
  tools: string[];
  /** Every tool result so far, and the latest. */
  results: string[];
  last: string;
  /** User text after the task. */
  notes: string[];
  path: string;
  headers: IncomingHttpHeaders;
  body: Json;
  raw: string;
}

/** A list is played by `step`, and its last entry repeats. */
export type Play = ScriptedReply | Play[] | ((request: SeenRequest) => Play | Promise<Play>);

export interface ModelServer {
  /** `http://127.0.0.1:PORT`, a `base_url` for any provider. */
  url: string;
  requests: SeenRequest[];
  /** Why each invalid request got a 400. */
  rejected: string[];
  /** The usage reported so far. */
  billed: { input: number; output: number };
  of(role: Role): SeenRequest[];
  /** Every request body, or one role's, as one text. */
  seen(role?: Role): string;
}

export const call = (name: string, args: object = {}): ScriptedReply => ({ calls: [{ name, args }] });
export const accept = call('accept_task');
export const done = (report = 'done') => call('task_complete', { report });
export const shell = (command: string) => call('run_shell', { command });
export const write = (path: string, content: string) => call('write_file', { path, content });
export const read = (path: string) => call('read_file', { path });

/** One claim per status; a single `met` by default. */
export function verdict(...statuses: ('met' | 'unmet' | 'unverifiable')[]): ScriptedReply {
  const claims = (statuses.length ? statuses : ['met']).map((status, index) => ({
    claim: `criterion ${index + 1}`,
    status,
    evidence: `scripted evidence: ${status}`,
  }));
  return call('submit_verdict', { claims });
}

const UNSCRIPTED: Record<Role, Play> = {
  orchestrator: done('plan'),
  worker: [accept, done()],
  verifier: verdict(),
  examiner: done('no exam'),
};

/** Call it inside a test: it closes when the test ends. `models` is what `GET /models` lists; without it, 404. */
export async function serveModel(
  script: Partial<Record<Role, Play>> & { models?: string[] } = {},
): Promise<ModelServer> {
  const server = createServer(async (incoming, response) => {
    const path = incoming.url ?? '';
    if (incoming.method === 'GET' && /\/models(\?|$)/.test(path) && script.models) {
      return sendJson(response, 200, { data: script.models.map((id) => ({ id })) });
    }
    const route = /\/(chat\/completions|v1\/messages|responses)(\?|$)/.exec(path)?.[1];
    if (incoming.method !== 'POST' || !route) return sendJson(response, 404, { error: { message: 'no such route' } });
    const raw = await readText(incoming).catch(() => undefined);
    if (raw === undefined) return;
    const anthropic = route === 'v1/messages';
    const body = JSON.parse(raw);
    const responses = route === 'responses';
    const chat = responses ? asChat(body) : body;
    const fault = findFault(chat, anthropic) ?? (responses ? findResponsesFault(body) : undefined);
    if (fault) {
      model.rejected.push(fault);
      return sendJson(response, 400, { type: 'error', error: { type: 'invalid_request_error', message: fault } });
    }
    const seen = summarise(chat);
    const request = { ...seen, nth: model.of(seen.role).length, path, headers: incoming.headers, body, raw };
    model.requests.push(request);
    const reply = await pick(script[request.role] ?? UNSCRIPTED[request.role], request);
    if (reply.delay) await sleep(reply.delay, undefined, { ref: false });
    for (const [name, value] of Object.entries(reply.headers ?? {})) response.setHeader(name, value);
    if (reply.raw) return reply.raw(response, request);
    if (reply.status)
      return sendJson(response, reply.status, { error: { message: reply.message ?? 'scripted failure' } });
    const usage = { input: Math.ceil(raw.length / 4), output: 20, cached: 0, ...reply.usage };
    usage.output = Math.min(usage.output, chat.max_tokens ?? chat.max_completion_tokens);
    model.billed.input += usage.input;
    model.billed.output += usage.output;
    const calls = (reply.calls ?? []).map(({ id, name, args = {}, wireArgs }, index) => ({
      id: id ?? `call_${model.requests.indexOf(request)}_${index}`,
      name,
      args: wireArgs ?? JSON.stringify(args),
    }));
    const reported = reply.usage !== false && (anthropic || responses || body.stream_options?.include_usage);
    const turn = { ...reply, calls, usage: reported ? usage : undefined };
    if (responses) return sendStream(response, streamResponses(turn));
    return sendStream(response, anthropic ? streamAnthropic(turn) : streamOpenai(turn));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const model: ModelServer = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [],
    rejected: [],
    billed: { input: 0, output: 0 },
    of: (role) => model.requests.filter((request) => request.role === role),
    seen: (role) => (role ? model.of(role) : model.requests).map((request) => request.raw).join('\n'),
  };
  return model;
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify(value));
}

/** Sends each object as one event, and each string, such as `[DONE]`, as it is. */
export function sendStream(response: ServerResponse, events: Json[]): void {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of events) {
    if (event.type) response.write(`event: ${event.type}\n`);
    response.write(`data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
  }
  response.end();
}

async function pick(play: Play, request: SeenRequest): Promise<ScriptedReply> {
  let chosen = play;
  while (typeof chosen === 'function' || Array.isArray(chosen)) {
    chosen = Array.isArray(chosen) ? (chosen[request.step] ?? chosen.at(-1) ?? {}) : await chosen(request);
  }
  return chosen;
}

const ROLE_BY_TOOL: [string, Role][] = [
  ['accept_task', 'worker'],
  ['write_file', 'worker'],
  ['submit_verdict', 'verifier'],
  ['submit_exam', 'examiner'],
];

function summarise(body: Json) {
  const tools: string[] = (body.tools ?? []).map((tool: Json) => (tool.function ?? tool).name);
  const role = ROLE_BY_TOOL.find(([tool]) => tools.includes(tool))?.[1] ?? 'orchestrator';
  const parts = flatten(body);
  const texts = (kind: string) => parts.filter((part) => part.kind === kind).map((part) => part.text);
  const [task = '', ...notes] = texts('user');
  const results = texts('result');
  const step: number = body.messages.filter((message: Json) => message.role === 'assistant').length;
  return { role, step, system: texts('system').join('\n'), task, notes, tools, results, last: results.at(-1) ?? '' };
}
