import type { Failure, Reply, Seal, ToolCall, ToolSpec, Turn, Usage } from '../core/model.ts';
import { readArguments } from './arguments.ts';
import { fail, type WireFailure } from './failure.ts';
import { asText, type Fields } from './json.ts';
import type { SentCall } from './tagged-calls.ts';
import { recoverCalls } from './text-calls.ts';

const MAX_CALLS = 256;
/** A namespace before a tool's name, or a template's token after it. */
const AROUND_NAME = /^(?:functions?|tools?|default_api)[.:]|<\|.*/gs;

/** A complete reply in any protocol, before its stop reason and its calls are judged. */
export interface Draft {
  readonly kind: 'draft';
  readonly text: string;
  readonly calls: readonly SentCall[];
  /** The server's reason. `end_turn` stands for every ordinary ending, with or without calls. */
  readonly stop: Exclude<Turn['stop'], 'tool_use'>;
  readonly usage: Usage | undefined;
  readonly opaque: unknown;
  readonly seal?: Seal;
  readonly billedUsd?: number;
  readonly repairs: readonly string[];
}

/** What a server has refused, as sets of names. */
type Refusals<Refused> = { readonly [Kind in keyof Refused]: Set<string> };

interface Attempts<Refused> {
  readonly tools: readonly ToolSpec[];
  readonly cap: number;
  readonly origin: string;
  /** What this server has refused before. `build` and `mend` get a copy. */
  readonly learnt: Refused;
  build(refused: Refused): Fields;
  send(body: Fields): Promise<Draft | WireFailure>;
  /** Adds to `refused` and names the change, or returns undefined. It never makes one change twice. */
  mend(complaint: string, refused: Refused): string | undefined;
  effortOf(body: Fields): unknown;
  /** What to do about a request that could not be mended. */
  remedy?(failure: Failure, refused: Refused): string | undefined;
}

/**
 * Sends a request, and sends it again at once while the server only objects, for free, to something optional.
 * Only a change that worked is learnt: a wrong guess must not alter later requests.
 */
export async function obtainReply<Refused extends Refusals<Refused>>(
  attempts: Attempts<Refused>,
): Promise<Reply | Failure> {
  const { learnt } = attempts;
  const refused = structuredClone(learnt);
  const outcome = await sendMending(attempts, refused);
  if (outcome.kind === 'failure') {
    const remedy = attempts.remedy?.(outcome, refused);
    return remedy ? { ...outcome, remedy } : outcome;
  }
  for (const kind of Object.keys(learnt) as (keyof Refused)[]) for (const name of refused[kind]) learnt[kind].add(name);
  return outcome;
}

async function sendMending<Refused>(attempts: Attempts<Refused>, refused: Refused): Promise<Reply | Failure> {
  const repairs = new Set<string>();
  for (;;) {
    const body = attempts.build(refused);
    const outcome = await attempts.send(body);
    if (outcome.kind === 'draft') return judgeDraft(outcome, attempts, attempts.effortOf(body), repairs);
    const { status, garbled, ...failure } = outcome;
    // The same request would often fail the same way. As a turn without a call, it gets a reminder instead.
    if (garbled) {
      const turn: Turn = { text: '', calls: [], stop: 'end_turn' };
      return { kind: 'reply', turn, repairs: [...repairs, 'call_unreadable'] };
    }
    const repair =
      (status === 400 || status === 422) && failure.cause === 'rejected' && attempts.mend(failure.detail, refused);
    if (!repair) return failure;
    repairs.add(repair);
  }
}

function findTool(tools: readonly ToolSpec[], name: string): ToolSpec | undefined {
  return tools.find((tool) => tool.name === name);
}

function judgeDraft(
  draft: Draft,
  { tools, cap, origin }: Pick<Attempts<unknown>, 'tools' | 'cap' | 'origin'>,
  effort: unknown,
  repairs: Set<string>,
): Reply | Failure {
  for (const repair of draft.repairs) repairs.add(repair);
  // Some servers report a reply that the cap cut short as finished.
  const capped = draft.stop === 'end_turn' && draft.usage?.output === cap;
  if (capped) repairs.add('cut_at_cap');
  const finished = draft.stop === 'end_turn' && !capped;
  const recovered = finished && tools.length && !draft.calls.length ? recoverCalls(draft.text) : undefined;
  if (recovered) repairs.add('call_in_text');
  const { text, calls: sent } = recovered ?? draft;
  if (sent.length > MAX_CALLS) return fail('rejected', `the reply holds more than ${MAX_CALLS} tool calls`, 'all');
  const calls = sent.map(({ id, name: written, args: wire }): ToolCall => {
    const tool = findTool(tools, written) ?? findTool(tools, written.replace(AROUND_NAME, '').trim());
    const name = tool?.name ?? written;
    if (name !== written) repairs.add('name_trimmed');
    const args = readArguments(wire, tool?.parameters, repairs);
    return args ? { id, name, args } : { id, name, args: {}, malformed: true };
  });
  const ownStop = finished && calls.length ? 'tool_use' : draft.stop;
  const stop = capped ? 'max_tokens' : ownStop;
  return {
    kind: 'reply',
    turn: {
      text,
      calls,
      stop,
      ...(draft.opaque !== undefined && { opaque: { origin, data: draft.opaque, seal: draft.seal } }),
    },
    ...(draft.usage && { usage: draft.usage }),
    effort: asText(effort) || 'default',
    billedUsd: draft.billedUsd,
    repairs: [...repairs],
  };
}
