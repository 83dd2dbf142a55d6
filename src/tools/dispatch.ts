/**
 * Every tool call goes through `dispatch`, and its order is the guarantee: the recorded result if there is one;
 * admit the call and have it approved; run it, with each change settled on the diff; pass its result through the
 * boundary and the quarantine; record the result and its events in one append. A call that asked the operator a
 * question then pauses its conversation until they reply.
 */

import type { Workdir } from '../change/workdir.ts';
import { clip } from '../core/clip.ts';
import { dropColour } from '../core/colour.ts';
import type { RunEvent } from '../core/events.ts';
import { type Halt, pause } from '../core/halt.ts';
import type { ToolCall, ToolReply } from '../core/model.ts';
import type { SubmittedPlan } from '../core/plan.ts';
import { type Refusal, refuse, renderRefusal } from '../core/refusal.ts';
import type { Control, Dispatched } from '../core/results/conversation.ts';
import { dispatchedSchema } from '../core/results/conversation.ts';
import type { StepKey } from '../core/steps.ts';
import { actorOf, type Grant } from '../policy/authority/grant.ts';
import { quarantine } from '../policy/injection/quarantine.ts';
import { secretMetElsewhere } from '../policy/secrets/halt.ts';
import { admitCall } from './admit.ts';
import { approve } from './approve.ts';
import { contextFor, type Lent, refusalEvent } from './context.ts';
import type { ToolContext, ToolOutput } from './tool.ts';
import type { CallOperation, Toolbox } from './toolbox.ts';
import { showArguments, withhold, withRealValues } from './withhold.ts';

/** Above what any built-in tool returns, since each clips in its own way first. */
const MAX_RESULT_CHARACTERS = 110_000;
const LOGGED_RESULT_CHARACTERS = 300;
const LOGGED_TEXT_CHARACTERS = 2000;

/** One conversation, as dispatch sees it. The loop folds each result back into it. */
export interface ConversationState extends Omit<Lent, 'checkPlan'> {
  /** What is wrong with a plan, in a phase that takes one. */
  checkPlan?(plan: SubmittedPlan, flagged: boolean): Promise<string[]>;
  readonly grant: Grant;
  readonly workdir: Workdir;
  readonly step: number;
  readonly consented: boolean;
  /** It has read something that the quarantine flagged. */
  readonly flagged: boolean;
}

export async function dispatch(
  services: Toolbox,
  conversation: ConversationState,
  key: StepKey,
  call: ToolCall,
): Promise<Dispatched | Halt> {
  const result = await dispatchOnce(services, conversation, key, call);
  const question = services.record.state.inbox.questions.get(key);
  if (result.kind === 'halt' || !question || question.answered) return result;
  return pause('question', {
    summary: 'the orchestrator has a question for you',
    evidence: question.asked.question,
    advice: { kind: 'answer_question' },
  });
}

function dispatchOnce(
  services: Toolbox,
  conversation: ConversationState,
  key: StepKey,
  call: ToolCall,
): Promise<Dispatched | Halt> {
  return services.record.once(key, dispatchedSchema, async (step): Promise<Dispatched | Halt> => {
    services.signal.throwIfAborted();
    if (services.record.state.containment.secretMet) return secretMetElsewhere();
    const { grant, workdir } = conversation;
    const operation = { services, grant, workdir, step, name: call.name };
    const halts: Halt[] = [];
    const result = await run(operation, conversation, call, halts);
    const ok = result.kind === 'output';
    // First, since a colour code inside a secret or an instruction would hide it from the scans.
    const { text, halt } = withhold(operation, dropColour(ok ? result.content : result.detail));
    const refusal = ok ? undefined : { ...result, detail: text };
    if (refusal) step.emit(refusalEvent(grant, call.name, refusal));
    const { text: content, flags } = quarantine(
      `tool:${call.name.slice(0, 80)}`,
      clip(refusal ? renderRefusal(refusal) : text, MAX_RESULT_CHARACTERS),
    );
    if (flags.length > 0) step.emit({ kind: 'injection_flag', ...actorOf(grant), tool: call.name.slice(0, 80), flags });
    const { control, sighting } = ok ? result : {};
    step.emit(controlEvent(operation, conversation, control) ?? resultEvent(operation, call, { ok, content }));
    const flagged = flags.length > 0 || undefined;
    return halt ?? halts[0] ?? { kind: 'dispatched', ok, content, error: refusal?.error, control, sighting, flagged };
  });
}

async function run(
  operation: CallOperation,
  conversation: ConversationState,
  call: ToolCall,
  halts: Halt[],
): Promise<ToolOutput | Refusal> {
  const { services, grant, step } = operation;
  const tool = admitCall(services.tools, grant, conversation.consented, call);
  if ('kind' in tool) return tool;
  if (services.record.state.doubtful.get(step.key)?.decision === 'skip') {
    return refuse(
      'tool_exception',
      'This call was interrupted and was not run again. It may have partly taken effect.',
    );
  }
  const real = withRealValues(operation, call);
  const bound = (await approve(operation, tool, real, conversation.flagged)) ?? tool.bind(real.args);
  if (bound.kind === 'refusal') return bound;
  const { checkPlan, flagged } = conversation;
  const checkOwnPlan: ToolContext['checkPlan'] = checkPlan && ((plan) => checkPlan(plan, flagged));
  return bound.run(contextFor(operation, { ...conversation, checkPlan: checkOwnPlan }, halts));
}

function controlEvent(
  { services, grant }: CallOperation,
  { step }: ConversationState,
  control: Control | undefined,
): RunEvent | undefined {
  const actor = { ...actorOf(grant), step };
  const logged = (text: string): string => clip(services.record.boundary.sieve.sift(text).text, LOGGED_TEXT_CHARACTERS);
  switch (control?.kind) {
    case 'accept':
      return { kind: 'consent_granted', ...actor, note: logged(control.note) };
    case 'decline':
      return { kind: 'consent_declined', ...actor, reason: logged(control.reason), counter: logged(control.counter) };
    case 'complete':
      return { kind: 'task_complete', ...actor };
    default:
      return undefined;
  }
}

function resultEvent({ services, grant }: CallOperation, call: ToolCall, { ok, content }: ToolReply): RunEvent {
  const tool = services.tools.get(call.name);
  return {
    kind: 'tool_result',
    ...actorOf(grant),
    tool: call.name.slice(0, 80),
    provenance: tool ? (tool.provenance ?? 'builtin') : 'unknown',
    ok,
    arguments: clip(showArguments(services.record, call), LOGGED_TEXT_CHARACTERS),
    content: clip(content, LOGGED_RESULT_CHARACTERS),
  };
}
