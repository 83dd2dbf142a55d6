/** An outside agent's only way out: an HTTP server that passes its model requests through `guard`. */

import { setMaxListeners } from 'node:events';
import http from 'node:http';
import type net from 'node:net';
import pLimit from 'p-limit';
import { clip } from '../../core/clip.ts';
import { type Halt, pause } from '../../core/halt.ts';
import type { Caller, Endpoint, Failure } from '../../core/model.ts';
import { LIVE_PROVIDERS, type LiveProvider, protocolOf } from '../../core/providers.ts';
import type { Stall } from '../../core/results/conversation.ts';
import { keys, type StepKey } from '../../core/steps.ts';
import { actorOf } from '../../policy/authority/grant.ts';
import { isPassing } from '../backoff.ts';
import type { Egress } from '../egress.ts';
import { listTargets } from '../guard.ts';
import type { Question, TierEndpoint } from '../question.ts';
import { openCallLog } from './calls.ts';
import { chat } from './chat.ts';
import { messages } from './messages.ts';
import { type Refusal, readRequest, refuse } from './request.ts';
import { responses } from './responses.ts';
import { openTurns } from './turns.ts';
import type { Wire, WireError } from './wire.ts';

const WIRES: Readonly<Record<LiveProvider, Wire>> = {
  anthropic: messages,
  'openai-compat': chat,
  'openai-responses': responses,
};

/** Further requests wait, unread. */
const MAX_AT_ONCE = 16;
const MAX_CONNECTIONS = 256;
/** Without a reply between them. An agent needs a try or two to shorten or mend a request. */
const MAX_FAILURES = 4;
const MAX_REFUSALS = 200;
const MAX_LOGGED_REFUSALS = 100;
/** An agent may end on a reply's last words, a moment before the server says what they cost. */
const LAST_USAGE_MS = 500;

export interface Passage extends Pick<Question, 'taskClass' | 'route' | 'contained' | 'policy'> {
  /** Turn n is reserved and recorded under keys.turn(key, n). Each start of the agent has a key of its own. */
  readonly key: StepKey;
  readonly caller: Omit<Caller, 'step'>;
  /** The protocols that the agent can speak, best first. */
  readonly speaks: readonly LiveProvider[];
  readonly maxTurns: number;
  /** Called as a request goes out, when the agent is waiting and its files are at rest. The request does not wait for it. */
  onTurn?(step: number): void;
}

export interface Closed {
  readonly turns: number;
  readonly lastWords: string;
  /** The provider failed its last request. If the agent then ended by itself, this is why. */
  readonly unanswered?: Halt;
  /** The last request that was turned away, and why. */
  readonly refused?: string;
}

export interface Gateway {
  readonly kind: 'gateway';
  /** The first of the tier's endpoints, fallbacks included, that the agent can speak to and containment allows. */
  readonly endpoint: Endpoint;
  serve(listener: net.Server): void;
  /** Settles when the process must be ended: the ceiling, a secret, a failure that will not pass, the last turn. */
  readonly stopped: Promise<Halt | Stall>;
  /** Cuts every connection, and settles once every request is charged in the log. */
  close(): Promise<Closed>;
}

export async function openGateway(egress: Egress, passage: Passage): Promise<Gateway | Halt> {
  const targets = listTargets(egress, passage, passage);
  if ('kind' in targets) return targets;
  const { endpoint } = targets[0] as TierEndpoint;
  const { record } = egress;
  const calls = openCallLog(record, passage.caller);
  const pass = openTurns(egress, calls);
  const logRefusal = openRefusalLog(egress, passage);
  const [ending, cutting] = [new AbortController(), new AbortController()];
  const cut = AbortSignal.any([egress.signal, cutting.signal]);
  setMaxListeners(0, cut);
  const sockets = new Set<net.Socket>();
  const open = new Set<Promise<void>>();
  const crashes: unknown[] = [];
  const inTurn = pLimit(MAX_AT_ONCE);
  const streak = { failures: 0, refusals: 0 };
  /** The turns that no guard held back. */
  const sent = new Set<number>();
  let turns = 0;
  let lastWords = '';
  let hasReplied = false;
  let unanswered: Halt | undefined;
  let refused: string | undefined;
  let closed: Promise<Closed> | undefined;
  let settle: (why: Halt | Stall) => void;
  const stopped = new Promise<Halt | Stall>((resolve) => {
    settle = resolve;
  });

  function stop(why: Halt | Stall): WireError {
    settle(why);
    ending.abort();
    const message = `Harnessie has stopped this agent: ${'summary' in why ? why.summary : why.detail}`;
    return { status: why.stop === 'budget' ? 402 : 403, code: why.stop, message };
  }

  async function turnAway(request: http.IncomingMessage, refusal: Refusal): Promise<WireError> {
    const sift = (text: string): string => record.boundary.sieve.sift(text).text;
    const asked = clip(sift(`${request.method} ${pathOf(request)}`), 80);
    refused = `${asked}: ${sift(refusal.message)}`;
    await logRefusal(asked, refusal);
    return { ...refusal, message: `Harnessie's gateway refused this request: ${refusal.message}` };
  }

  /** Gives the error to answer with, if the agent gets no whole reply. */
  async function answer(
    request: http.IncomingMessage,
    response: http.ServerResponse,
    unwanted: AbortSignal,
  ): Promise<WireError | undefined> {
    const provider = LIVE_PROVIDERS.find((name) => pathOf(request) === `/v1${protocolOf(name)?.route}`);
    if (!provider || request.method !== 'POST') {
      return turnAway(request, refuse(404, 'unknown_path', 'only model requests pass'));
    }
    const wire = WIRES[provider];
    const vetted = await readRequest(request, wire, record.boundary.sieve);
    unwanted.throwIfAborted();
    if (vetted.kind === 'refusal') {
      const error = await turnAway(request, vetted);
      if (++streak.refusals < MAX_REFUSALS) return error;
      return stop(refusedHalt(refused));
    }
    const unspoken = listTargets(egress, passage, { speaks: [provider] });
    if ('kind' in unspoken) {
      const error = await turnAway(request, refuse(404, 'unknown_protocol', unspoken.summary));
      // An agent that has had a reply does speak the tier's protocol, so this was only a side request.
      return hasReplied ? error : stop(unspoken);
    }
    if (turns >= passage.maxTurns) return stop({ stop: 'max_steps', detail: `it used all ${turns} of its turns` });
    const step = ++turns;
    const asker = { ...passage, key: keys.turn(passage.key, step), caller: { ...passage.caller, step } };
    passage.onTurn?.(step);
    const onReply = (text: string, document: string | undefined): void => {
      Object.assign(streak, { failures: 0, refusals: 0 });
      hasReplied = true;
      unanswered = undefined;
      lastWords = text || lastWords;
      if (!response.headersSent) response.writeHead(200, { 'content-type': 'application/json' });
      response.end(document);
    };
    const onSent = (): void => void sent.add(step);
    const { headers } = request;
    const passed = await pass({ ...vetted, asker, provider, wire, headers, response, unwanted, cut, onSent, onReply });
    if (passed.kind === 'halt') return stop(passed);
    if (passed.outcome === 'replied') return undefined;
    unanswered = passed.halt;
    return ++streak.failures < MAX_FAILURES ? asWireError(passed.failure) : stop(passed.halt);
  }

  async function handle(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const unwanted = AbortSignal.any([egress.signal, ending.signal, gone.signal]);
    const wire = wireFor(request, endpoint);
    if (open.size >= MAX_CONNECTIONS)
      return sendError(response, wire, refuse(429, 'rate_limit_exceeded', 'too many requests at once'));
    try {
      const error = await inTurn(() => answer(request, response, unwanted));
      if (error) sendError(response, wire, error);
    } catch (error) {
      const isAbandoned = error === unwanted.reason || (error as Error).name === 'AbortError';
      if (!isAbandoned) {
        // The log may be what broke, so nothing more is sent, and `close` throws this.
        crashes.push(error);
        stop({ stop: 'model_error', detail: 'its gateway broke down' });
      }
      sendError(response, wire, refuse(403, 'stopped', 'Harnessie has stopped this agent'));
    }
  }

  // The worker has the only clock: an agent's request may wait long for its turn.
  const server = http.createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (request, response) => {
    const handled = handle(request, response).finally(() => open.delete(handled));
    open.add(handled);
  });

  async function close(): Promise<Closed> {
    ending.abort();
    for (const socket of sockets) socket.destroy();
    const timer = setTimeout(() => cutting.abort(), LAST_USAGE_MS);
    await Promise.all(open);
    clearTimeout(timer);
    if (crashes.length > 0) throw crashes[0];
    await calls.close();
    return { turns: sent.size, lastWords, unanswered, refused };
  }

  return {
    kind: 'gateway',
    endpoint,
    stopped,
    serve(listener): void {
      listener.on('connection', (socket) => {
        if (closed || sockets.size >= MAX_CONNECTIONS) return void socket.destroy();
        sockets.add(socket.setNoDelay().on('close', () => sockets.delete(socket)));
        server.emit('connection', socket);
      });
    },
    close: () => (closed ??= close()),
  };
}

function pathOf({ url = '' }: http.IncomingMessage): string {
  return url.replace(/\?.*/s, '');
}

/** Whose shape an error takes, even on a path that is refused. */
function wireFor(request: http.IncomingMessage, { provider }: Endpoint): Wire {
  const named = LIVE_PROVIDERS.find((name) => pathOf(request).startsWith(`/v1${protocolOf(name)?.route}`));
  return WIRES[named ?? (provider as LiveProvider)];
}

function sendError(response: http.ServerResponse, wire: Wire, error: WireError): void {
  if (response.writableEnded) return;
  if (response.headersSent) response.end(wire.errorEvent(error));
  else
    response.writeHead(error.status, { 'content-type': 'application/json' }).end(JSON.stringify(wire.errorBody(error)));
}

/** Agents know an overflow by the provider's own words, or by OpenAI's code. */
function asWireError(failure: Failure): WireError {
  const message = failure.detail.replace(/^HTTP \d+: /, '');
  if (isPassing(failure)) return { status: 502, code: 'server_error', message };
  return { status: 400, code: failure.cause === 'overflow' ? 'context_length_exceeded' : 'invalid_request', message };
}

function refusedHalt(evidence: string | undefined): Halt {
  const summary = `the gateway refused ${MAX_REFUSALS} of the agent's requests running`;
  return pause('model_error', { summary, evidence, advice: { kind: 'mend_tier' } });
}

/** Each different refusal is logged once, so that an agent cannot fill the log. */
function openRefusalLog(
  { record }: Egress,
  { key, caller }: Passage,
): (asked: string, refusal: Refusal) => Promise<void> {
  const logged = new Set<string>();
  return async (tool, { code, message }) => {
    if (logged.size >= MAX_LOGGED_REFUSALS || logged.has(tool + message)) return;
    logged.add(tool + message);
    const why = 'The gateway passes only what it can read and reserve for.';
    await record.emit({
      kind: 'refusal',
      key,
      ...actorOf(caller),
      tool,
      error: code,
      boundary: 'gateway',
      detail: message,
      why,
    });
  };
}
