/** Sends a request that another program wrote, and hands on its reply event by event while reading what it cost. */
import type { Failure, Reply, ToolCall } from '../core/model.ts';
import { type LiveProvider, protocolOf } from '../core/providers.ts';
import type { Address } from './address.ts';
import { readEvents } from './anthropic-stream.ts';
import type { WireFailure } from './failure.ts';
import { asFields, asList, asText, type Fields, isFields, parseFields, parseJson } from './json.ts';
import { readChunks } from './openai-stream.ts';
import type { Draft } from './reply.ts';
import { readResponse } from './responses-stream.ts';
import type { SentCall } from './tagged-calls.ts';
import { hide, type Line, transmit } from './transport.ts';

const READERS: Readonly<
  Record<LiveProvider, (events: AsyncIterable<unknown>, line: Line) => Promise<Draft | Failure>>
> = { anthropic: readEvents, 'openai-responses': readResponse, 'openai-compat': readChunks };

/** A shorter key is a local server's dummy, and may be a word of the reply. */
const SHORTEST_REAL_KEY = 16;
/** A dot would stop at U+2028, which JSON may hold. */
const DATA_LINE = /(?:^|[\r\n])data: ?([^\r\n]*)/g;
const EVENT_END = /\r\n\r\n|\n\n|\r\r/;

export interface Relaying {
  readonly provider: LiveProvider;
  readonly body: Fields;
  readonly maxTokens: number;
  readonly signal: AbortSignal;
  /** One whole event of a stream, with the blank line that ends it. An error is never among them. */
  onEvent(text: string, event: unknown): void;
}

export interface Relayed {
  readonly kind: 'relayed';
  readonly reply: Reply;
  /** Holds every string that the model wrote or the provider sealed. */
  readonly said: unknown;
  /** The reply, if it was not streamed. */
  readonly document: string | undefined;
}

/** What passed by, beyond what a protocol's reader keeps. */
interface Seen {
  document?: string;
  /** Of Responses. An item may be sealed differently as it ends and in the closing event. */
  readonly finished: Fields[];
  output: Fields[];
}

export async function relay(address: Address, request: Relaying): Promise<Relayed | WireFailure> {
  const { provider, body } = request;
  const url = new URL(address.root + protocolOf(provider)?.route);
  url.search = new URLSearchParams(address.query).toString();
  const keys = address.secrets.filter((secret) => secret.length >= SHORTEST_REAL_KEY);
  const seen: Seen = { finished: [], output: [] };
  const draft = await transmit(address, request, async (line) => {
    const response = await line.post(url.href, JSON.stringify(body));
    return READERS[provider](passOn(response, { request, line, keys, seen }), line);
  });
  if (draft.kind === 'failure') return draft;
  const { text, usage, billedUsd } = draft;
  const items = seen.output.length > 0 ? seen.output : seen.finished;
  const calls = (provider === 'openai-responses' ? items.flatMap(callOf) : draft.calls).map(readCall);
  const stop = draft.stop === 'end_turn' && calls.length > 0 ? 'tool_use' : draft.stop;
  return {
    kind: 'relayed',
    reply: { kind: 'reply', turn: { text, calls, stop }, usage, billedUsd, repairs: [] },
    said: [text, draft.calls, calls, draft.opaque, seen.finished, seen.output],
    document: seen.document,
  };
}

/** An agent has kinds of tool that our own worker lacks, such as custom ones and a local shell. */
function callOf(item: Fields): SentCall[] {
  const type = asText(item.type);
  if (!type.endsWith('_call')) return [];
  const args = item.arguments ?? item.action ?? item.operation ?? { input: item.input };
  return [{ id: asText(item.call_id ?? item.id), name: asText(item.name) || type.replace(/_call$/, ''), args }];
}

function readCall({ id, name, args }: SentCall): ToolCall {
  const parsed = typeof args === 'string' ? parseFields(args) : args;
  return { id, name, args: isFields(parsed) ? parsed : { input: args ?? '' } };
}

async function* passOn(
  response: Response,
  { request, line, keys, seen }: { request: Relaying; line: Line; keys: readonly string[]; seen: Seen },
): AsyncGenerator<unknown> {
  function read(event: unknown): unknown {
    const { error, type, item, response: inner = event } = asFields(event);
    // As the SDKs do, for `transmit` to classify.
    if (error) throw Object.assign(new Error('error in the reply'), { error });
    if (type === 'response.output_item.done') seen.finished.push(asFields(item));
    seen.output = asList(asFields(inner).output).map(asFields);
    return event;
  }
  function* handOn(sent: string): Generator<unknown> {
    const text = keys.reduce(hide, sent);
    const data = [...text.matchAll(DATA_LINE)].map(([, part]) => part).join('\n');
    line.sawDone ||= data.trim() === '[DONE]';
    const event = parseJson(data);
    if (!isError(event)) request.onEvent(`${text}\n\n`, event);
    if (event !== undefined) yield read(event);
  }
  const decoder = new TextDecoder();
  let rest = '';
  for await (const chunk of response.body ?? []) {
    rest += decoder.decode(chunk, { stream: true });
    // A document has no events, whatever blank lines it holds.
    if (/^\s*(\{|$)/.test(rest)) continue;
    const events = rest.split(EVENT_END);
    rest = events.pop() ?? '';
    for (const event of events) yield* handOn(event);
  }
  const document = keys.reduce(hide, rest);
  const whole = parseJson(document);
  if (whole !== undefined) {
    seen.document = document;
    yield read(whole);
  } else if (/^data: ?(\[DONE\]|\{.*\})\s*$/ms.test(rest)) {
    yield* handOn(rest.trimEnd());
  }
}

/** The server's words in an error may quote the key, so they reach the agent only as a failure's cleaned detail. */
function isError(event: unknown): boolean {
  const { error, type, object, response, choices } = asFields(event);
  const inner = asFields(response).error ?? asFields(asList(choices)[0]).error;
  return Boolean(error ?? inner) || [asText(type), asText(object)].includes('error');
}
