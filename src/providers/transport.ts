import { fetch as request, type Response as WireResponse } from 'undici';
import { clip } from '../core/clip.ts';
import type { Usage } from '../core/model.ts';
import type { Address } from './address.ts';
import { takeConnection } from './connections.ts';
import { classifyEvent, classifyNetwork, classifyStatus, fail, type WireFailure } from './failure.ts';
import { asFields, parseJson } from './json.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const ERROR_BODY_BYTES = 64 * 1024;
const DETAIL_CHARACTERS = 800;
const BASE_REPLY_BYTES = 8 * 1024 * 1024;
/** A streamed token costs a few hundred bytes of framing. */
const BYTES_PER_TOKEN = 1024;

/** What an SDK client needs to make one request through us. */
export interface Line {
  readonly clientOptions: {
    readonly fetch: typeof fetch;
    readonly apiKey: string;
    readonly defaultQuery: Record<string, string>;
    readonly maxRetries: 0;
    readonly timeout: number;
    readonly logLevel: 'off';
  };
  /** Makes the request without an SDK. The reply is as the server sent it, within its bounds. */
  post(url: string, body: string): Promise<Response>;
  /** Whether the stream carried `[DONE]`, which the OpenAI SDK swallows. */
  sawDone: boolean;
  /** Says that the reply grew. Keep-alives do not count, or a stuck server could hold a run for ever. */
  progress(): void;
  /** The server's latest count. It is kept here because the SDKs throw at an error event. */
  usage?: Usage;
  /** Why the request ended early. The SDKs rewrap what `fetch` throws and drop error bodies of unusual shape. */
  failure?: WireFailure;
}

/**
 * Makes one request, and never repeats it.
 * The SDK never holds the key, and the headers that it builds, partly from the environment, are discarded.
 */
export async function transmit<T extends { readonly kind: string }>(
  address: Address,
  { maxTokens, signal }: { maxTokens: number; signal: AbortSignal },
  talk: (line: Line) => Promise<T | WireFailure>,
): Promise<T | WireFailure> {
  signal.throwIfAborted();
  const server = new URL(address.root).origin + (address.proxy ? ' (through HTTPS_PROXY)' : '');
  const silence = Math.min(Math.ceil(address.timeoutSeconds * 1000), LONGEST_TIMER_MS);
  const connection = takeConnection(address, silence);
  const { dispatcher } = connection;
  let drained = Promise.resolve();
  let stalled: NodeJS.Timeout | undefined;
  let grew = false;
  const giveUp = (): void => {
    line.failure = fail('timeout', `${server} added nothing to its reply for ${address.timeoutSeconds} s`, 'all');
    void dispatcher.destroy();
  };
  const open = async (url: unknown, init?: RequestInit): Promise<Response> => {
    const response = await request(String(url), {
      method: init?.method ?? 'GET',
      body: init?.body as string | undefined,
      headers: address.headers,
      redirect: 'manual',
      dispatcher,
      signal,
    }).catch((error: unknown) => stop(line, classifyNetwork(error, server, address.timeoutSeconds)));
    stalled = setTimeout(giveUp, silence);
    await admit(response, line);
    const { readable, writable } = watch(line, BASE_REPLY_BYTES + maxTokens * BYTES_PER_TOKEN);
    drained = drain(response, writable);
    drained.catch(() => {});
    return new Response(readable, { headers: { 'content-type': response.headers.get('content-type') ?? '' } });
  };
  const send = async (url: unknown, init?: RequestInit): Promise<Response> => {
    const reply = await open(url, init);
    return init?.body && /json/i.test(reply.headers.get('content-type') ?? '') ? asOneEvent(reply) : reply;
  };
  const line: Line = {
    post: (url, body) => open(url, { method: 'POST', body }),
    sawDone: false,
    progress(): void {
      grew = true;
      stalled?.refresh();
    },
    clientOptions: {
      fetch: send,
      apiKey: 'unused',
      defaultQuery: address.query,
      maxRetries: 0,
      timeout: LONGEST_TIMER_MS,
      logLevel: 'off',
    },
  };
  const outcome = await talk(line).catch((error: unknown): WireFailure => {
    const event = asFields(error).error;
    return line.failure ?? (event ? classifyEvent(event) : classifyNetwork(error, server, address.timeoutSeconds));
  });
  clearTimeout(stalled);
  await (isFailure(outcome)
    ? connection.discard(!signal.aborted && outcome.billed === 'all')
    : connection.release(drained));
  signal.throwIfAborted();
  if (!isFailure(outcome)) return outcome;
  const failure = { ...outcome, detail: cleanDetail(outcome.detail, address.secrets) };
  if (failure.billed !== 'input') return failure;
  // Reasoning that a server keeps to itself shows only in its count.
  return grew || line.usage?.output ? { ...failure, billed: 'all' } : { ...failure, usage: line.usage };
}

function isFailure(outcome: { readonly kind: string }): outcome is WireFailure {
  return outcome.kind === 'failure';
}

function stop(line: Line, failure: WireFailure): never {
  line.failure = failure;
  throw new Error(failure.cause);
}

async function admit(response: WireResponse, line: Line): Promise<void> {
  const { status, headers } = response;
  if (status >= 300 && status < 400) {
    const detail = `HTTP ${status} redirects to ${headers.get('location')}; redirects are not followed, so check base_url`;
    stop(line, fail('rejected', detail, 'nothing'));
  }
  if (!response.ok) stop(line, classifyStatus(status, await readHead(response), headers));
  if (/html/i.test(headers.get('content-type') ?? '')) {
    stop(line, fail('rejected', 'the server answered with a web page; check base_url', 'nothing'));
  }
}

/** A reader stops at the last event. To cancel the little that follows would close the connection, so it is read too. */
async function drain(response: WireResponse, reader: WritableStream<Uint8Array>): Promise<void> {
  const body = (response.body ?? new Blob([]).stream()) as ReadableStream<Uint8Array>;
  await body.pipeTo(reader, { preventCancel: true }).catch(() => body.pipeTo(new WritableStream()));
}

/** A server that ignores `stream` sends one JSON document. */
async function asOneEvent(response: Response): Promise<Response> {
  const text = await response.text();
  const whole = parseJson(text);
  return new Response(whole === undefined ? text : `event: message\ndata: ${JSON.stringify(whole)}\n\n`);
}

/** Bounds the reply, and ends it at `[DONE]` even if the server holds the connection open. */
function watch(line: Line, limit: number): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  let tail = '';
  return new TransformStream({
    transform(chunk, controller): void {
      size += chunk.length;
      if (size > limit)
        stop(line, fail('rejected', `the reply ran past ${limit} bytes, far beyond its output cap`, 'all'));
      controller.enqueue(chunk);
      tail = (tail + Buffer.from(chunk.subarray(-32)).toString('latin1')).slice(-32);
      line.sawDone = /[\r\n]data: ?\[DONE\]\s*$/.test(tail);
      if (line.sawDone) controller.terminate();
    },
  });
}

async function readHead(response: WireResponse): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of response.body ?? []) {
      chunks.push(chunk);
      size += chunk.length;
      if (size >= ERROR_BODY_BYTES) break;
    }
  } catch {
    // The status alone decides when its body breaks off.
  }
  return Buffer.concat(chunks).toString();
}

/** One bounded line. Secrets go before clipping, so that no half of one is left. */
function cleanDetail(detail: string, secrets: readonly string[]): string {
  const longestFirst = secrets.toSorted((one, other) => other.length - one.length);
  return clip(longestFirst.reduce(hide, detail), DETAIL_CHARACTERS)
    .replace(/[\s\p{Cc}\p{Cf}]+/gu, ' ')
    .trim();
}

export function hide(detail: string, key: string): string {
  // Local servers take dummy keys such as "x", which must not be cut out of the words around them.
  if (key.length < 8 && /^\w+$/.test(key)) return detail.replace(/\w+/g, (word) => (word === key ? '[key]' : word));
  const spellings = [key, JSON.stringify(key).slice(1, -1), encodeURIComponent(key)];
  return spellings.reduce((text, spelling) => text.replaceAll(spelling, '[key]'), detail);
}
