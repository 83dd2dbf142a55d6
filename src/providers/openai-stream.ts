import type { Failure, Seal, Usage } from '../core/model.ts';
import { classifyEvent, fail } from './failure.ts';
import { asFields, asList, asText, type Fields, isFields } from './json.ts';
import { gatherCall, type PartialCall } from './openai-calls.ts';
import { readBill, readUsage } from './openai-usage.ts';
import type { Draft } from './reply.ts';
import { findTags } from './tagged-calls.ts';
import type { Line } from './transport.ts';

const STOPS: readonly (readonly [RegExp, Draft['stop']])[] = [
  [/^(|stop|stop_sequence|tool_calls?|tool_use|function_call|end|end_turn|eos|eos_token|completed?)$/i, 'end_turn'],
  [/^(length|max_tokens|model_length)$/i, 'max_tokens'],
  [/^(content_filter|refusal|safety|sensitive|recitation|prohibited_content)/i, 'refusal'],
];
const INTERRUPTED = /^(error|abort|network_error|insufficient_system_resource)$/i;

/** The message fields in which servers keep reasoning and its signatures. */
const OPAQUE_FIELD = /^(reasoning|thinking|thought|extra_content$|provider_specific_fields$)/;

interface Gathered {
  text: string;
  refusal: string;
  finish: string;
  usage: Usage | undefined;
  billedUsd?: number;
  /** The last chunk was a usage report and nothing else, which servers send only at the end. */
  summed: boolean;
  readonly calls: PartialCall[];
  readonly opaque: Record<string, unknown>;
  readonly mended: Set<string>;
}

export async function readChunks(chunks: AsyncIterable<unknown>, line: Line): Promise<Draft | Failure> {
  const got: Gathered = {
    text: '',
    refusal: '',
    finish: '',
    usage: undefined,
    summed: false,
    calls: [],
    opaque: {},
    mended: new Set(),
  };
  for await (const sent of chunks) {
    const chunk = asFields(sent);
    const choice = asFields(asList(chunk.choices)[0]);
    const delta = asFields(choice.delta ?? choice.message);
    if (saysSomething(delta)) line.progress();
    gatherDelta(got, delta);
    got.finish = asText(choice.finish_reason) || got.finish;
    const report = asFields(chunk.usage ?? choice.usage ?? asFields(chunk.x_groq).usage);
    const usage = readUsage(report);
    got.billedUsd = readBill(report) ?? got.billedUsd;
    got.usage = usage ?? got.usage;
    line.usage = got.usage;
    if (choice.error) return classifyEvent(choice.error);
    if (chunk.object === 'error') return classifyEvent(chunk);
    got.summed =
      choice.message !== undefined || (usage !== undefined && !Object.values(asFields(choice.delta)).some(Boolean));
  }
  if (INTERRUPTED.test(got.finish)) return fail('outage', `the server gave up on its reply (${got.finish})`, 'input');
  const said = got.text !== '' || got.calls.length > 0;
  if (!got.finish && !line.sawDone && !(got.summed && said)) {
    return fail('outage', 'the reply stream ended before the reply did', 'all');
  }
  return toDraft(got);
}

function saysSomething(delta: Fields): boolean {
  return Object.entries(delta).some(
    ([name, value]) => name !== 'role' && (Array.isArray(value) ? value.length : value),
  );
}

function gatherDelta(got: Gathered, delta: Fields): void {
  const parts = asList(delta.content).map((part) => asText(asFields(part).text));
  got.text += asText(delta.content) + parts.join('');
  got.refusal += asText(delta.refusal);
  for (const fragment of asList(delta.tool_calls)) gatherCall(got.calls, fragment, got.mended);
  if (delta.function_call) gatherCall(got.calls, { function: delta.function_call }, got.mended);
  for (const [name, value] of Object.entries(delta)) {
    if (value !== null && OPAQUE_FIELD.test(name)) got.opaque[name] = extend(got.opaque[name], value);
  }
}

function extend(known: unknown, more: unknown): unknown {
  if (typeof more === 'string') return asText(known) + more;
  if (isFields(more)) return { ...asFields(known), ...more };
  if (!Array.isArray(more)) return more;
  const details: unknown[] = Array.isArray(known) ? known : [];
  for (const detail of more) appendDetail(details, detail);
  return details;
}

/** OpenRouter streams one reasoning block as many entries, and its signature covers their joined text. */
function appendDetail(details: unknown[], detail: unknown): void {
  const last = asFields(details.at(-1));
  const next = asFields(detail);
  const field = ['text', 'summary'].find((name) => next.type === `reasoning.${name}`);
  if (field && last.type === next.type && last.index === next.index && !last.signature) {
    details[details.length - 1] = { ...last, ...next, [field]: asText(last[field]) + asText(next[field]) };
  } else {
    details.push(detail);
  }
}

function toDraft({ text, refusal, finish, usage, billedUsd, calls, opaque, mended }: Gathered): Draft {
  const stop = refusal ? 'refusal' : (STOPS.find(([pattern]) => pattern.test(finish))?.[1] ?? 'error');
  const answer = dropThinking(text);
  const extras = calls.map((call) => call.extras);
  const repairs = {
    no_finish_reason: !finish,
    [`unknown_stop_reason:${finish.replace(/\W/g, '').slice(0, 40)}`]: stop === 'error',
    finish_reason_contradicted: calls.length ? finish === 'stop' : finish === 'tool_calls',
    reasoning_in_text: answer !== text,
  };
  return {
    kind: 'draft',
    text: answer || refusal,
    calls,
    stop,
    // A reply that says something took at least one token.
    usage: usage?.output === 0 && (text || calls.length) ? undefined : usage,
    opaque: [opaque, ...extras].some((part) => Object.keys(part).length)
      ? { message: opaque, calls: extras }
      : undefined,
    seal: findSeal([opaque, extras]),
    billedUsd,
    repairs: [...mended, ...Object.entries(repairs).flatMap(([repair, made]) => (made ? [repair] : []))],
  };
}

/** Gateways pass each maker's signature on under a name of their own. A plain `signature` is Claude's. */
function findSeal(reasoning: unknown): Seal | undefined {
  const text = JSON.stringify(reasoning);
  const isSigned = /"signature":"[^"]/.test(text);
  if (!isSigned && !/"(thought_signatures?|encrypted_content|reasoning\.encrypted|redacted_thinking)"/.test(text))
    return undefined;
  const isClaude =
    /"format":"anthropic|"redacted_thinking"/.test(text) || (isSigned && !/"format":"(google|openai|xai)/.test(text));
  return isClaude ? 'prefix' : 'turn';
}

/** Reasoning that a server left in the text must not become a report, nor have calls recovered from it. */
function dropThinking(text: string): string {
  const end = text.indexOf('</think>');
  // Some chat templates open the block in the prompt, so that only its end is in the reply.
  const before = text.slice(0, Math.max(0, end));
  const openedEarlier = (end === 0 || before.endsWith('\n')) && findTags(before) < 0 && !before.includes('```');
  if (!text.trimStart().startsWith('<think>') && !openedEarlier) return text;
  return end < 0 ? '' : text.slice(end + '</think>'.length).trimStart();
}
