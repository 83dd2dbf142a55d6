/** The provider-neutral vocabulary of a model request. History is stored in this form and translated per request. */

import type { OutsideAgent } from './outside-agent.ts';
import type { Provider } from './providers.ts';

export const TIERS = ['local', 'cheap', 'mid', 'frontier', 'sovereign'] as const;
export type TierName = (typeof TIERS)[number];

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

/** An examiner is a verifier at the time before any work, when it sets the exam. No project file has that kind. */
export type RoleKind = 'orchestrator' | 'worker' | 'verifier' | 'examiner';

export interface Route {
  readonly tier: TierName;
  readonly effort: Effort;
}

/** Dollars per million tokens. */
export interface Rates {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
}

export interface Price extends Rates {
  /** What the whole request costs once its prompt has more than `above` tokens. The shortest comes first. */
  readonly long?: readonly (Rates & { readonly above: number })[];
}

/** One model at one address, with every default and inherited field resolved. */
export interface Endpoint {
  readonly provider: Provider;
  readonly modelId: string;
  /** Empty means the provider's own address. */
  readonly baseUrl: string;
  /** The variable that holds its key. Empty means that no key is sent. */
  readonly apiKeyEnv: string;
  /** Sent with every request. Names are in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  /** The variable that holds each further header's value, which is a secret. An unset one sends no header. */
  readonly headerEnv: Readonly<Record<string, string>>;
  readonly maxTokens: number;
  /** In tokens, prompt and output together. */
  readonly contextWindow: number;
  readonly supportsEffort: boolean;
  /** False if it is asked in plain text. A tier's fallbacks are asked as the tier is. */
  readonly supportsTools: boolean;
  /** It takes a worker's task on this tier, unless the phase names another. Fallbacks have their tier's. */
  readonly outside?: OutsideAgent;
  /** A rate that was left out counts as 0. */
  readonly price: Price;
  /** Both the input and the output rate are known, so a 0 among them means free. */
  readonly priced: boolean;
  /** The date of the table of models, if a rate came from it. */
  readonly pricedOn?: string;
  /** Overrides of top-level request fields. They never lift the output cap that the budget reserved. */
  readonly extra: Readonly<Record<string, unknown>>;
  /** How long the server may stay silent, before its first byte or between two. */
  readonly timeoutSeconds: number;
  /** How long to keep retrying an outage before the run pauses. */
  readonly retrySeconds: number;
  /** What a `mock` endpoint plays. */
  readonly script?: Script;
}

/** A server that takes a key, in any header, may bill for it, and no price says how much. */
export function hasUnknownCost({ apiKeyEnv, headerEnv, priced }: Endpoint): boolean {
  return (apiKeyEnv !== '' || Object.keys(headerEnv).length > 0) && !priced;
}

export interface ScriptTurn {
  readonly tool?: string;
  readonly args?: Readonly<Record<string, unknown>>;
  readonly content?: string;
  readonly id?: string;
  readonly stopReason?: 'end_turn' | 'error' | 'refusal' | 'max_tokens';
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly delayMs?: number;
}

/** The turns of each conversation whose caller has every field of `when`, played by step. */
export interface ScriptedConversation {
  readonly when: Partial<Pick<Caller, 'role' | 'agent' | 'phase' | 'packet' | 'attempt'>>;
  readonly turns: readonly ScriptTurn[];
}

/** The first matching conversation answers; other callers share `queue`, one turn per request. */
export interface Script {
  readonly conversations: readonly ScriptedConversation[];
  readonly queue: readonly ScriptTurn[];
}

export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  /** A JSON Schema of type object. */
  readonly parameters: Readonly<Record<string, unknown>>;
}

export interface ToolCall {
  /** As the provider sent it: possibly empty or repeated. Requests are built with unique ones. */
  readonly id: string;
  readonly name: string;
  readonly args: Readonly<Record<string, unknown>>;
  /** Set when the arguments could not be read. `args` is then empty and the call never runs. */
  readonly malformed?: boolean;
}

export interface Turn {
  readonly text: string;
  readonly calls: readonly ToolCall[];
  /** Calls run only under `tool_use`. */
  readonly stop: 'tool_use' | 'end_turn' | 'max_tokens' | 'refusal' | 'pause_turn' | 'error';
  /** Reasoning and signatures. They go back, unchanged, only to the model named by `origin`. */
  readonly opaque?: { readonly origin: string; readonly data: unknown; readonly seal?: Seal };
}

/** Reasoning that is signed or encrypted holds for its own `turn`, or only after the very `prefix` that it followed. */
export const SEALS = ['turn', 'prefix'] as const;
export type Seal = (typeof SEALS)[number];

export interface ToolReply {
  readonly ok: boolean;
  readonly content: string;
}

/** A model's turn and our answer to it: one reply per call, in order, then an optional note. */
export interface Exchange {
  readonly turn: Turn;
  readonly replies: readonly ToolReply[];
  readonly note?: string;
}

/** Who is asking. It is never sent to a provider. */
export interface Caller {
  readonly role: RoleKind;
  readonly agent: string;
  readonly phase: string;
  readonly packet?: string;
  readonly attempt: number;
  /** Counts model calls in this conversation, from 1. */
  readonly step: number;
}

export interface Prompt {
  readonly system: string;
  readonly tools: readonly ToolSpec[];
  readonly task: string;
  readonly history: readonly Exchange[];
}

export interface ModelRequest extends Prompt {
  readonly maxTokens: number;
  readonly effort: Effort;
  readonly caller: Caller;
}

/** The four counts are disjoint: `input` leaves out cached tokens. */
export interface Usage {
  readonly input: number;
  readonly output: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
}

export interface Reply {
  readonly kind: 'reply';
  readonly turn: Turn;
  /** Absent when the server reported none. */
  readonly usage?: Usage;
  /** The effort in the request that was answered: `default` if it named none. A mock has none. */
  readonly effort?: string;
  /** What the server says that the request cost. */
  readonly billedUsd?: number;
  /** A short code for each thing that the adapter had to mend, for the log. */
  readonly repairs: readonly string[];
  /** The turn was drawn from a mock's shared queue. A resumed run counts these to find its place. */
  readonly queued?: true;
}

export interface Failure {
  readonly kind: 'failure';
  /** The first four may pass with time. `overflow` needs a smaller request; the last two need the operator. */
  readonly cause: 'rate_limit' | 'outage' | 'timeout' | 'unreachable' | 'overflow' | 'auth' | 'rejected';
  /** For the operator: the status and the server's own words, bounded, and never holding the key. */
  readonly detail: string;
  /** What to do about it, where the server's words are ones that we know. */
  readonly remedy?: string;
  readonly retryAfterMs?: number;
  /** The most that the server may have billed. With `input`, it said that it had failed before it generated anything. */
  readonly billed: 'nothing' | 'input' | 'all';
  /** With `input`, the server's own count of the prompt, if it gave one. */
  readonly usage?: Usage;
}

/** One request to one endpoint. It never waits and retries, and it throws only when `signal` aborts. */
export interface Brain {
  send(request: ModelRequest, signal: AbortSignal): Promise<Reply | Failure>;
}
