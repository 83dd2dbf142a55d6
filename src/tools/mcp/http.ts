/** One session with a streamable HTTP server. */
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Agent, type Dispatcher, ProxyAgent, fetch as request } from 'undici';
import { mapStrings } from '../../core/map-strings.ts';
import { errorMessage } from '../../core/problem.ts';
import type { HttpServer } from '../../core/project.ts';
import { findProxy } from '../../egress/proxy.ts';
import { REDACTION } from '../../policy/secrets/find.ts';
import { listServerSecrets } from './secrets.ts';
import { type Ask, holdSession, MAX_SESSION_BYTES, type ServerOutcome, TOO_LARGE } from './session.ts';

/** How long a server has to note that its session is over. */
const FAREWELL_MS = 1000;

/** A failure is a value. It throws only when `signal` aborts. */
export async function askRemote<T>(
  server: HttpServer,
  ask: Ask<T>,
  { env, signal }: { readonly env: NodeJS.ProcessEnv; readonly signal: AbortSignal },
): Promise<ServerOutcome<T>> {
  const url = new URL(server.url);
  const proxy = findProxy(url, env);
  if (typeof proxy === 'object') return { kind: 'failed', why: proxy.detail };
  const headers = new Headers(server.headers.map(([name, value]) => [name, value]));
  for (const { header, prefix, variable } of server.secretHeaders) {
    const value = env[variable]?.trim();
    if (!value) return { kind: 'failed', why: `the environment variable ${variable} is not set` };
    if (/[^ -~]/.test(value)) return { kind: 'failed', why: `${variable} holds a character that no header can` };
    headers.set(header, prefix + value);
  }
  const patience = { headersTimeout: 0, bodyTimeout: 0 };
  const dispatcher = proxy ? new ProxyAgent({ ...patience, uri: proxy }) : new Agent(patience);
  const broken = new AbortController();
  const late = new Error(`it did not answer within ${server.timeoutSeconds} s`);
  const timer = setTimeout(() => broken.abort(late), server.timeoutSeconds * 1000);
  const ended = AbortSignal.any([signal, broken.signal]);
  const transport = new StreamableHTTPClientTransport(url, {
    requestInit: { headers },
    fetch: boundedFetch(dispatcher, broken, ended),
  });
  // The SDK reports a stream that broke off here, and would leave its request waiting.
  transport.onerror = (error): void => broken.abort(error);
  const outcome = await holdSession(transport, ask, ended);
  clearTimeout(timer);
  await transport.terminateSession().catch(() => {});
  await transport.close();
  await dispatcher.destroy();
  signal.throwIfAborted();
  return withoutSecrets(outcome, listServerSecrets([server], env));
}

function boundedFetch(
  dispatcher: Dispatcher,
  broken: AbortController,
  ended: AbortSignal,
): (url: string | URL, init?: RequestInit) => Promise<Response> {
  let bytes = 0;
  const count = (chunk: Uint8Array, controller: TransformStreamDefaultController<Uint8Array>): void => {
    bytes += chunk.length;
    if (bytes > MAX_SESSION_BYTES) broken.abort(new Error(TOO_LARGE));
    else controller.enqueue(chunk);
  };
  return async (url, { method, body, headers: given } = {}) => {
    const headers = new Headers(given);
    // The stream for what a server says unasked. Nothing here listens to that.
    if (method === 'GET' && !headers.has('last-event-id')) return new Response(null, { status: 405 });
    const signal = method === 'DELETE' ? AbortSignal.timeout(FAREWELL_MS) : ended;
    const sent = { method, body: body as string | undefined, headers: [...headers], signal, dispatcher };
    const response = await request(url, { ...sent, redirect: 'manual' }).catch((error: Error) => {
      throw new Error(`the connection failed: ${errorMessage(error.cause ?? error) || 'no address answered'}`);
    });
    const { status } = response;
    if (status >= 300 && status < 400) throw new Error(`HTTP ${status}: redirects are not followed, so check url`);
    if (status === 401 || status === 403) throw new Error(`HTTP ${status}: check token_env or header_env`);
    if (status === 404 || status === 405) throw new Error(`HTTP ${status}: url is not a streamable HTTP endpoint`);
    const stream = (response.body as ReadableStream<Uint8Array> | null)?.pipeThrough(
      new TransformStream({ transform: count }),
    );
    return new Response(stream, { status, headers: [...response.headers] });
  };
}

/** Servers echo headers in their errors, and the sieve knows no key under 16 characters. */
function withoutSecrets<T>(outcome: ServerOutcome<T>, secrets: readonly string[]): ServerOutcome<T> {
  const spellings = secrets.flatMap((key) => [key, JSON.stringify(key).slice(1, -1), encodeURIComponent(key)]);
  const hide = (text: string): string =>
    spellings.reduce((rest, key) => {
      // A dummy such as "x" must not be cut out of the words around it.
      const isWord = key.length < 8 && /^\w+$/.test(key);
      return rest.replaceAll(isWord ? new RegExp(`\\b${key}\\b`, 'g') : key, REDACTION);
    }, text);
  return outcome.kind === 'failed'
    ? { ...outcome, why: hide(outcome.why) }
    : { ...outcome, value: mapStrings(outcome.value, hide) };
}
