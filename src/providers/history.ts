import type { Exchange, Prompt, ToolReply, ToolSpec } from '../core/model.ts';
import { type Fields, isFields } from './json.ts';
import { toPortable } from './tool-schema.ts';

/** A signature may name its call by id, and a server takes back any id that it gave. */
const OWN_ID = /^[!-~]+$/;
const NOT_RUN: ToolReply = { ok: false, content: 'This call did not run.' };

interface AnsweredCall extends ToolReply {
  readonly id: string;
  readonly name: string;
  readonly args: Fields;
}

/** One assistant message and what follows it. Without calls, `text` and `note` are both non-empty. */
export interface Round {
  readonly text: string;
  readonly calls: readonly AnsweredCall[];
  readonly note: string;
  /** Present only when this model made it. */
  readonly opaque?: unknown;
}

export interface Conversation {
  readonly system: string;
  readonly tools: readonly ToolSpec[];
  readonly task: string;
  readonly rounds: readonly Round[];
}

/** Each part of a prompt is prepared once, as every later request of its conversation holds it again. */
const preparedTools = new WeakMap<readonly ToolSpec[], readonly ToolSpec[]>();
const preparedRounds = new WeakMap<Exchange, { readonly origin: string; readonly round: Round }>();

/**
 * The history in a form that every server accepts: each call has a unique id, a valid name, object arguments and one
 * result; no text is blank or holds a lone surrogate. A round depends only on the rounds before it, so a longer
 * history starts with the same bytes and the server's prefix cache holds.
 */
export function buildConversation(prompt: Prompt, origin: string, validId: RegExp): Conversation {
  const taken = new Set<string>();
  const claimId = (wanted: string, isOwn: boolean): string => {
    const valid = isOwn ? OWN_ID : validId;
    let id = wanted;
    // Nine letters and digits is the strictest form that any server asks for.
    for (let n = taken.size; !valid.test(id) || taken.has(id); n += 1) id = `call${n.toString(36).padStart(5, '0')}`;
    taken.add(id);
    return id;
  };
  return {
    system: textOr(prompt.system, ''),
    tools: prepareTools(prompt.tools),
    task: textOr(prompt.task, '(no task was given)'),
    rounds: prompt.history.map((exchange) => prepareRound(exchange, origin, claimId)),
  };
}

function prepareTools(tools: readonly ToolSpec[]): readonly ToolSpec[] {
  const prepared = preparedTools.get(tools) ?? wellFormed(tools.map(toPortable));
  preparedTools.set(tools, prepared);
  return prepared;
}

/** Ids are claimed on every request, since they depend on which earlier rounds are sent. */
function prepareRound(exchange: Exchange, origin: string, claimId: (id: string, isOwn: boolean) => string): Round {
  let known = preparedRounds.get(exchange);
  if (known?.origin !== origin) {
    known = { origin, round: buildRound(exchange, origin) };
    preparedRounds.set(exchange, known);
  }
  const { round } = known;
  return {
    ...round,
    calls: round.calls.map((call) => ({ ...call, id: claimId(call.id, round.opaque !== undefined) })),
  };
}

function buildRound({ turn, replies, note }: Exchange, origin: string): Round {
  const calls = turn.calls.map((call, index): AnsweredCall => {
    const reply = replies[index] ?? NOT_RUN;
    return {
      id: call.id,
      name: call.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
      args: call.malformed ? {} : wellFormed(call.args),
      ok: reply.ok,
      content: textOr(reply.content, '(no output)'),
    };
  });
  return {
    text: textOr(turn.text, calls.length ? '' : '(no reply)'),
    calls,
    note: textOr(note ?? '', calls.length ? '' : 'Continue.'),
    opaque: turn.opaque?.origin === origin ? wellFormed(turn.opaque.data) : undefined,
  };
}

function textOr(text: string, fallback: string): string {
  // Servers also count the separators U+001C to U+001F and U+0085 as white space.
  return /[^\s\p{Cc}]/u.test(text) ? text.toWellFormed() : fallback;
}

function wellFormed<T>(value: T): T {
  if (typeof value === 'string') return value.toWellFormed() as T;
  if (Array.isArray(value)) return value.map(wellFormed) as T;
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => [name.toWellFormed(), wellFormed(field)]),
  ) as T;
}
