import type { Failure } from '../core/model.ts';
import { asCount, asFields, asText, parseJson } from './json.ts';

// Servers share no error codes, so their words are matched here, once, and the rest of the program sees a cause.
const OVERFLOW = [
  /context[ _](length|window|size|limit|overflow)|maximum (context|prompt length|model length)|max_model_len/i,
  /(prompt|input)( \(.{0,20}\))?[ _](is[ _])?too[ _](long|large)|request_too_large|tokens_limit_reached/i,
  /(prompt|input) (tokens?|length).{0,40}exceed|prompt exceeds max|exceeds (the )?maximum allowed input/i,
  /reduce the length of the (messages|prompt)|exceeded model token limit|range of input length/i,
  /too many (input )?tokens(?!, please wait)|tokens in request more than max|combined input and output tokens/i,
  // Text Generation Inference; vLLM when the prompt leaves no room for a reply; Ollama after it cut the task off.
  /`inputs` (tokens \+|must have less than)|max_tokens must be at least 1, got -|no user query found/i,
];
const NO_CREDIT =
  /insufficient[_ ](quota|balance|credits?|funds)|credit balance is too low|billing_hard_limit|exceeded your current quota/i;
/** Gemini words its per-minute limit as a quota, and tells the two apart by saying when to come back. */
const COMES_BACK = /retryDelay|retry in \d|per ?minute/i;
/** A limit for the month or the day, which no retry outlasts, whenever the server says to come back. */
const LIMIT_SPENT =
  /spend_limit_(reached|exceeded)|specified (workspace )?API usage limits|spending cap|"quotaId":\s*"\w*PerDay/i;
/** A 429 for one request that is larger than a whole minute's allowance never passes with time. */
const OVER_ALLOWANCE = /request too large for/i;
/** Groq, Ollama and llama.cpp, when their parser cannot read what the model wrote. */
const GARBLED =
  /tool_use_failed|output_parse_failed|error parsing tool call|tool call parsing failed|failed to parse input at pos/i;
const BAD_KEY = /API_KEY_INVALID|API key not valid|invalid_api_key/i;

const STATUS_OF_TYPE = new Map([
  ['invalid_request_error', 400],
  ['authentication_error', 401],
  ['billing_error', 402],
  ['permission_error', 403],
  ['not_found_error', 404],
  ['rate_limit_error', 429],
  ['rate_limit_exceeded', 429],
  ['invalid_prompt', 400],
  ['bio_policy', 400],
  ['cyber_policy', 400],
  ['data_residency_mismatch', 400],
]);

const NOT_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)(UNREACH|DOWN)|EADDRNOTAVAIL|UND_ERR_CONNECT_TIMEOUT)$/;

/** A failure, with the HTTP status when the server answered with one. */
export interface WireFailure extends Failure {
  readonly status?: number;
  /** The model answered, with a call that the server could not read. The error quotes it, so `cause` is unsound. */
  readonly garbled?: true;
}

export function fail(cause: Failure['cause'], detail: string, billed: Failure['billed']): Failure {
  return { kind: 'failure', cause, detail, billed };
}

export function classifyStatus(status: number, body: string, headers: Pick<Headers, 'get'>): WireFailure {
  const retryAfterMs = readRetryAfter(headers, body);
  const words = quoteError(parseJson(body)) || body;
  return {
    ...fail(findCause(status, body), `HTTP ${status}${words && `: ${words}`}`, billedAfter(status, 'nothing')),
    remedy: findRemedy(status, body),
    ...(retryAfterMs !== undefined && { retryAfterMs }),
    ...(GARBLED.test(body) && { garbled: true }),
    status,
  };
}

/** A gateway that gave up waiting may have left the model generating. */
function billedAfter(status: number, otherwise: Failure['billed']): Failure['billed'] {
  return status === 504 || status === 524 ? 'all' : otherwise;
}

/** An error event inside a 200 response. `transmit` raises its charge if content came before it. */
export function classifyEvent(event: unknown): WireFailure {
  const { code, type } = asFields(asFields(event).error ?? event);
  const named = STATUS_OF_TYPE.get(asText(code)) ?? STATUS_OF_TYPE.get(asText(type));
  const numbered = asCount(code) ?? 0;
  const body = JSON.stringify(event);
  const status = numbered >= 400 && numbered < 600 ? numbered : (named ?? 500);
  const failure = fail(
    findCause(status, body),
    `error in the reply stream: ${quoteError(event) || body}`,
    billedAfter(status, 'input'),
  );
  return GARBLED.test(body) ? { ...failure, garbled: true } : { ...failure, remedy: findRemedy(status, body) };
}

export function classifyNetwork(error: unknown, server: string, timeoutSeconds: number): Failure {
  let root = asFields(error);
  while (root.cause instanceof Error) root = asFields(root.cause);
  const code = asText(root.code);
  const words = asText(root.message) || code;
  if (code === 'UND_ERR_HEADERS_TIMEOUT' || code === 'UND_ERR_BODY_TIMEOUT') {
    return fail('timeout', `${server} sent nothing for ${timeoutSeconds} s`, 'all');
  }
  if (NOT_CONNECTED.test(code) || root.syscall === 'connect' || root instanceof AggregateError) {
    return fail('unreachable', `cannot connect to ${server}: ${words}`, 'nothing');
  }
  const tunnel = Number(/^Proxy response \((\d+)\)/.exec(words)?.[1]);
  if (tunnel)
    return fail(tunnel >= 500 ? 'unreachable' : 'rejected', `no tunnel to ${server}: HTTP ${tunnel}`, 'nothing');
  if (/CERT|^ERR_(SSL|TLS)_|^UNABLE_TO_/.test(code) || words === 'bad port') {
    return fail('rejected', `cannot open a connection to ${server}: ${words}`, 'nothing');
  }
  return fail('outage', `the reply from ${server} broke off: ${words}`, 'all');
}

function isSpent(status: number, body: string): boolean {
  return status === 402 || LIMIT_SPENT.test(body) || (NO_CREDIT.test(body) && !COMES_BACK.test(body));
}

function findRemedy(status: number, body: string): string | undefined {
  if (isSpent(status, body)) return "The account's credit or spending limit is used up. Raise it with the provider.";
  if (status < 500 && status !== 429 && /anthropic-workspace-id|"message":\s*"workspace\b/i.test(body)) {
    return (
      "Set ANTHROPIC_WORKSPACE_ID to the id of a workspace that this key may use. Away from Anthropic's own server, " +
      'also give the tier header_env: {anthropic-workspace-id: ANTHROPIC_WORKSPACE_ID}.'
    );
  }
  return undefined;
}

function findCause(status: number, body: string): Failure['cause'] {
  if (status === 401 || status === 403 || BAD_KEY.test(body)) return 'auth';
  if (isSpent(status, body)) return 'rejected';
  if (status === 429) return OVER_ALLOWANCE.test(body) ? 'overflow' : 'rate_limit';
  if (status === 413 || OVERFLOW.some((wording) => wording.test(body))) return 'overflow';
  if (status === 408 || status === 504 || status === 524) return 'timeout';
  return status === 409 || (status >= 500 && status !== 501) ? 'outage' : 'rejected';
}

/** Gemini wraps its error in an array; OpenRouter keeps the upstream server's words in `metadata.raw`. */
function quoteError(body: unknown): string {
  const outer = Array.isArray(body) ? body[0] : body;
  const error = asFields(outer).error ?? outer;
  const { message, param, metadata } = asFields(error);
  const parts = [asText(error), asText(message), asText(asFields(metadata).raw), asText(param) && `(${param})`];
  return parts.filter(Boolean).join(' ');
}

function readRetryAfter(headers: Pick<Headers, 'get'>, body: string): number | undefined {
  const after = headers.get('retry-after')?.trim() ?? '';
  const waits = [
    Number(headers.get('retry-after-ms') || Number.NaN),
    /^[a-z]/i.test(after) ? Math.max(0, Date.parse(after) - Date.now()) : Number(after || Number.NaN) * 1000,
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  return waits.map(Math.ceil).find((wait) => Number.isFinite(wait) && wait >= 0);
}
