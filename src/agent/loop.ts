/** One conversation: ask, dispatch each call, and repeat until a named stop. Replaying it rebuilds its history. */

import type { Halt, LoopStop } from '../core/halt.ts';
import type { Exchange, Route, ToolReply, Turn } from '../core/model.ts';
import type { Packet } from '../core/plan.ts';
import type { Role } from '../core/project.ts';
import type { Verdict } from '../core/verdict.ts';
import { type Answer, ask } from '../egress/ask.ts';
import { actorOf, type Grant } from '../policy/grant.ts';
import { readReportVerdict } from '../policy/verdict.ts';
import { offeredTools } from '../tools/admit.ts';
import type { Desk } from '../tools/desk.ts';
import { dispatch, type Session } from '../tools/dispatch.ts';
import type { Control, Sighting } from '../tools/tool.ts';
import type { Run } from './run.ts';
import { noteFor, type Stall, watchForStalls } from './stalls.ts';
import { finishingTool, systemPrompt } from './system-prompt.ts';

export interface Assignment {
  readonly key: string;
  readonly role: Role;
  readonly grant: Grant;
  readonly desk: Desk;
  readonly task: string;
  readonly taskClass: string | undefined;
  readonly route: Route;
  readonly attempt: number;
  readonly maxSteps: number;
  /** For a verifier: how many criteria it must answer, and the text in its task that others wrote. */
  readonly claimsWanted?: number;
  readonly quotable?: readonly string[];
  readonly checkPlan?: Session['checkPlan'];
}

export type Ending = { readonly kind: 'ending' } & (
  | {
      readonly stop: 'complete';
      readonly report: string;
      readonly verdict?: Verdict;
      readonly packets?: readonly Packet[];
    }
  | { readonly stop: 'declined'; readonly reason: string; readonly counter: string }
  | Stall
);

interface Progress {
  readonly history: Exchange[];
  readonly sightings: Map<string, Sighting>;
  consented: boolean;
  steps: number;
  answer?: Answer;
}

export function runAgent(run: Run, assignment: Assignment): Promise<Ending | Halt> {
  const { key, grant, route } = assignment;
  return run.record.once(key, async (step) => {
    const progress: Progress = { history: [], sightings: new Map(), consented: false, steps: 0 };
    const ending = await converse(run, assignment, progress);
    const [primary] = run.project.models.tiers[route.tier] ?? [];
    const { alt = 0, model = primary?.modelId ?? '', provider = primary?.provider ?? '' } = progress.answer ?? {};
    const { agent, phase } = grant;
    step.emit({ kind: 'loop_finished', ...actorOf(grant), stop: ending.stop, steps: progress.steps });
    step.emit({ kind: 'routing_trace', agent, phase, ...route, alt, model, provider, outcome: ending.stop });
    return ending;
  });
}

async function converse(run: Run, assignment: Assignment, progress: Progress): Promise<Ending | Halt> {
  const { key, role, grant, route, taskClass, attempt, maxSteps } = assignment;
  // Recorded, so that a resumed conversation goes on from the very words that its turns answered.
  const opening = await run.record.once(`${key}/opening`, (step) => {
    step.emit({
      kind: 'role_start',
      agent: role.name,
      role_kind: role.kind,
      phase: grant.phase,
      packet: grant.packet,
      attempt,
      route,
    });
    return { system: systemPrompt(role, grant), task: assignment.task };
  });
  const tools = offeredTools(run.tools, grant).map(({ name, description, parameters }) => ({
    name,
    description,
    parameters,
  }));
  const stalls = watchForStalls();
  while (progress.steps < maxSteps) {
    const step = progress.steps + 1;
    const answer = await ask(run.egress, {
      key: `${key}/turn-${step}`,
      prompt: { ...opening, tools, history: progress.history },
      caller: { ...actorOf(grant), attempt, step },
      taskClass,
      route,
      earlier: progress.answer,
    });
    if (answer.kind === 'halt') return answer;
    Object.assign(progress, { answer, steps: step });
    const { turn } = answer;
    const idle = stalls.afterTurn(turn);
    if (idle) return { kind: 'ending', ...idle };
    const replies = await answerCalls(run, assignment, progress, turn, stalls.afterCall);
    if (!Array.isArray(replies)) return replies;
    progress.history.push({ turn, replies, note: noteFor(turn, finishingTool(grant), maxSteps - step) });
  }
  return { kind: 'ending', stop: 'max_steps', detail: `it used all ${maxSteps} steps without finishing` };
}

async function answerCalls(
  run: Run,
  assignment: Assignment,
  progress: Progress,
  turn: Turn,
  afterCall: (tool: string, reply: ToolReply) => Stall | undefined,
): Promise<ToolReply[] | Ending | Halt> {
  if (turn.stop !== 'tool_use')
    return turn.calls.map(() => ({ ok: false, content: 'Not run: the reply was cut short.' }));
  const { key, grant, desk, claimsWanted, checkPlan } = assignment;
  const { steps: step, sightings } = progress;
  const replies: ToolReply[] = [];
  for (const [at, call] of turn.calls.entries()) {
    const session = { grant, desk, step, sightings, claimsWanted, checkPlan, consented: progress.consented };
    const result = await dispatch(run, session, `${key}/turn-${step}/call-${at + 1}`, call);
    if (result.kind === 'halt') return result;
    const { ok, content, control, sighting } = result;
    if (sighting) sightings.set(sighting.path, sighting);
    if (control?.kind === 'accept') progress.consented = true;
    else if (control)
      return endWith(control, assignment, [...progress.history.flatMap((each) => each.replies), ...replies]);
    const stuck = afterCall(call.name, result);
    if (stuck) return { kind: 'ending', ...stuck };
    replies.push({ ok, content });
  }
  return replies;
}

function endWith(
  control: Exclude<Control, { kind: 'accept' }>,
  { role, quotable = [] }: Assignment,
  seen: readonly ToolReply[],
): Ending & { stop: LoopStop } {
  if (control.kind === 'decline')
    return { kind: 'ending', stop: 'declined', reason: control.reason, counter: control.counter };
  if (control.kind === 'verdict') return { kind: 'ending', stop: 'complete', report: '', verdict: control.verdict };
  if (control.kind === 'plan') return { kind: 'ending', stop: 'complete', report: '', packets: control.packets };
  const { report } = control;
  const others = [...quotable, ...seen.map((reply) => reply.content)];
  const verdict = role.kind === 'verifier' ? readReportVerdict(report, others) : undefined;
  return { kind: 'ending', stop: 'complete', report, verdict };
}
