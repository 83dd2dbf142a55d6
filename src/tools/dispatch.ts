/**
 * Every tool call goes through `dispatch`, and its order is the guarantee: the recorded result if there is one;
 * admit the call; run it, with each change settled on the diff; record the result and its events in one append.
 */
import { clip } from '../core/clip.ts';
import type { RunEvent } from '../core/events.ts';
import type { Halt } from '../core/halt.ts';
import type { ToolCall, ToolReply } from '../core/model.ts';
import { type Refusal, refuse, renderRefusal } from '../core/refusal.ts';
import { actorOf, type Grant } from '../policy/grant.ts';
import { admitCall } from './admit.ts';
import { contextFor, refusalEvent } from './context.ts';
import type { Desk } from './desk.ts';
import type { Operation } from './operate.ts';
import type { Control, Sighting, ToolContext, ToolOutput } from './tool.ts';
import type { Toolbox } from './toolbox.ts';

/** Above what any built-in tool returns, since each clips in its own way first. */
const MAX_RESULT_CHARACTERS = 110_000;
const LOGGED_RESULT_CHARACTERS = 300;
const LOGGED_TEXT_CHARACTERS = 2000;

/** One conversation, as dispatch sees it. The loop folds each result back into it. */
export interface Session {
  readonly grant: Grant;
  readonly desk: Desk;
  readonly step: number;
  readonly consented: boolean;
  readonly sightings: ReadonlyMap<string, Sighting>;
  readonly claimsWanted?: number;
  readonly checkPlan?: ToolContext['checkPlan'];
}

export interface Dispatched extends ToolReply {
  readonly kind: 'dispatched';
  readonly control?: Control;
  readonly sighting?: Sighting;
}

export function dispatch(toolbox: Toolbox, session: Session, key: string, call: ToolCall): Promise<Dispatched | Halt> {
  return toolbox.record.once(key, async (step) => {
    toolbox.signal.throwIfAborted();
    const halts: Halt[] = [];
    const result = await run(
      { toolbox, grant: session.grant, desk: session.desk, step, name: call.name },
      session,
      call,
      halts,
    );
    const ok = result.kind === 'output';
    const content = clip(ok ? result.content : renderRefusal(result), MAX_RESULT_CHARACTERS);
    if (!ok) step.emit(refusalEvent(session.grant, call.name, result));
    const control = ok ? result.control : undefined;
    step.emit(controlEvent(session, control) ?? resultEvent(toolbox, session, call, { ok, content }));
    return halts[0] ?? { kind: 'dispatched', ok, content, control, sighting: ok ? result.sighting : undefined };
  });
}

async function run(
  operation: Operation,
  session: Session,
  call: ToolCall,
  halts: Halt[],
): Promise<ToolOutput | Refusal> {
  const { toolbox, grant, step } = operation;
  const tool = admitCall(toolbox.tools, grant, session.consented, call);
  if ('kind' in tool) return tool;
  const bound = tool.bind(call.args);
  if (bound.kind === 'refusal') return bound;
  if (toolbox.record.state.doubtful.get(step.key)?.decision === 'skip') {
    return refuse(
      'tool_exception',
      'This call was interrupted and was not run again. It may have partly taken effect.',
    );
  }
  return bound.run(contextFor(operation, session, halts));
}

function controlEvent({ grant, step }: Session, control: Control | undefined): RunEvent | undefined {
  const actor = { ...actorOf(grant), step };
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

function resultEvent({ tools }: Toolbox, { grant }: Session, call: ToolCall, { ok, content }: ToolReply): RunEvent {
  return {
    kind: 'tool_result',
    ...actorOf(grant),
    tool: call.name.slice(0, 80),
    provenance: tools.has(call.name) ? 'builtin' : 'unknown',
    ok,
    arguments: loggedArguments(call),
    content: clip(content, LOGGED_RESULT_CHARACTERS),
  };
}

function loggedArguments({ args }: ToolCall): string {
  return logged(JSON.stringify(args));
}

function logged(text: string): string {
  return clip(text, LOGGED_TEXT_CHARACTERS);
}
