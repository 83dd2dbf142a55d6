/** One conversation: ask, dispatch each call, and repeat until a named stop. Replaying it rebuilds its history. */

import { dropColour } from '../../core/colour.ts';
import type { Halt, LoopStop } from '../../core/halt.ts';
import { mapStrings } from '../../core/map-strings.ts';
import type { Exchange, Route, ToolReply, Turn } from '../../core/model.ts';
import { orHalt } from '../../core/results/common.ts';
import type { Answer, Control, Ending, Sighting } from '../../core/results/conversation.ts';
import { type Dispatched, endingSchema, type Stall } from '../../core/results/conversation.ts';
import { keys } from '../../core/steps.ts';
import { actorOf } from '../../policy/authority/grant.ts';
import { escapeOperatorTag, ownWords } from '../../policy/injection/operator-tag.ts';
import { confine, containedPolicy } from '../../policy/models/containment.ts';
import { readReportVerdict } from '../../policy/verdicts/verdict.ts';
import { type ConversationState, dispatch } from '../../tools/dispatch.ts';
import { specifyTools } from '../../tools/offer.ts';
import type { AgentServices } from '../services.ts';
import type { Assignment } from './assignment.ts';
import { openGuide, pathsNamedIn } from './guidance.ts';
import { type Hearing, openHearing } from './hearing.ts';
import { openConversation } from './opening.ts';
import { noteFor, watchForStalls } from './stalls.ts';
import { finishingTool } from './system-prompt.ts';
import { openWindow } from './window.ts';

/** Not more than the same failures that make a conversation stuck. */
const EXAM_TRIES = 3;
const NOT_FINAL = 'Not taken as final: the operator has sent a message. Act on it, then make this call again.';

export interface Progress {
  readonly history: Exchange[];
  readonly sightings: Map<string, Sighting>;
  readonly hearing: Hearing;
  consented: boolean;
  flagged: boolean;
  steps: number;
  refusedExams: number;
  answer?: Answer;
  /** For an outside agent: the endpoint that its gateway led to. */
  gateway?: Pick<Answer, 'alt' | 'model' | 'provider'>;
}

/** With no tier to move contained work to, the route stays as it is and `ask` refuses it. */
export function confinedRoute({ project }: AgentServices, { grant, route }: Assignment): Route {
  if (grant.contained === undefined) return route;
  return confine(project.models, containedPolicy(project.cascade, grant.contained), route) ?? route;
}

export function runAgent(services: AgentServices, given: Assignment, talk = converse): Promise<Ending | Halt> {
  const { key, grant } = given;
  const { models } = services.project;
  const route = confinedRoute(services, given);
  return services.record.once(key, orHalt(endingSchema), async (step) => {
    if (grant.contained !== undefined && route.tier !== given.route.tier) {
      const moved = { ...actorOf(grant), policy: grant.contained, from: given.route.tier, tier: route.tier };
      await services.record.emitOnce(keys.reroute(key), { kind: 'containment_reroute', ...moved });
    }
    const progress: Progress = {
      history: [],
      sightings: new Map(),
      hearing: openHearing(services.record, key, grant),
      consented: false,
      flagged: false,
      steps: 0,
      refusedExams: 0,
    };
    const ending = await talk(services, { ...given, route }, progress);
    const [primary] = models.tiers[route.tier] ?? [];
    const answered = progress.answer ?? progress.gateway;
    const { alt = 0, model = primary?.modelId ?? '', provider = primary?.provider ?? '' } = answered ?? {};
    const { agent, phase } = grant;
    step.emit({ kind: 'loop_finished', ...actorOf(grant), stop: ending.stop, steps: progress.steps });
    step.emit({ kind: 'routing_trace', agent, phase, ...route, alt, model, provider, outcome: ending.stop });
    const baseUrl = models.tiers[route.tier]?.[alt]?.baseUrl ?? '';
    const heard = progress.hearing.heard.at(-1)?.seq;
    return ending.kind === 'halt' ? ending : { heard, ...ending, answeredBy: { model, provider, baseUrl } };
  });
}

async function converse(services: AgentServices, assignment: Assignment, progress: Progress): Promise<Ending | Halt> {
  const { key, grant, route, taskClass, attempt, maxSteps } = assignment;
  const guide = openGuide(services.project.guidance);
  const { flagged, ...opening } = await openConversation(services, assignment, guide.enter(grant.writes.flat()));
  progress.flagged = flagged;
  const tools = specifyTools(services, grant, assignment);
  const { hearing } = progress;
  const given = mapStrings({ ...opening, tools }, asPlainText);
  const task = [given.task, await hearing.before(1)].filter(Boolean).join('\n\n');
  // What a turn hears follows the exchange before it.
  const window = openWindow(services.egress, { ...given, task }, (leftOut) => hearing.recap(leftOut + 1));
  const stalls = watchForStalls();
  while (progress.steps < maxSteps) {
    const step = progress.steps + 1;
    const answer = await window.ask(
      {
        key: keys.turn(key, step),
        caller: { ...actorOf(grant), attempt, step },
        taskClass,
        route,
        contained: grant.contained !== undefined,
        policy: grant.contained ?? grant.cascade,
        earlier: progress.answer,
      },
      progress.history,
    );
    if (answer.kind === 'halt') return answer;
    Object.assign(progress, { answer, steps: step });
    const { turn } = answer;
    const idle = stalls.afterTurn(turn);
    if (idle) return { kind: 'ending', ...idle };
    const replies: ToolReply[] = [];
    const ending = await answerCalls(services, assignment, progress, { turn, replies }, stalls.afterCall);
    if (ending && ending.stop !== 'complete') return ending;
    const news = step < maxSteps ? await hearing.before(step + 1) : undefined;
    if (ending && !news) return ending;
    if (ending) replies.push({ ok: true, content: NOT_FINAL });
    const notes = [guide.enter(pathsNamedIn(turn.calls)), noteFor(turn, finishingTool(grant), maxSteps - step)];
    const note = [...notes.map((each) => each && asPlainText(each)), news].filter(Boolean).join('\n\n');
    progress.history.push({ turn, replies, note: note || undefined });
  }
  return { kind: 'ending', stop: 'max_steps', detail: `it used all ${maxSteps} steps without finishing` };
}

function asPlainText(text: string): string {
  return escapeOperatorTag(dropColour(text));
}

/** Adds a reply for each call, up to one that ends the conversation. */
async function answerCalls(
  services: AgentServices,
  assignment: Assignment,
  progress: Progress,
  { turn, replies }: { turn: Turn; replies: ToolReply[] },
  afterCall: (tool: string, reply: Dispatched) => Stall | undefined,
): Promise<Ending | Halt | undefined> {
  if (turn.stop !== 'tool_use') {
    replies.push(...turn.calls.map(() => ({ ok: false, content: 'Not run: the reply was cut short.' })));
    return undefined;
  }
  const { key, grant, workdir, claimsWanted, exam, checkPlan, tryExam, maxSteps } = assignment;
  const { steps: step, sightings } = progress;
  const said = progress.hearing.heard.map(({ text }) => ownWords(text));
  for (const [at, call] of turn.calls.entries()) {
    const isLastTry = progress.refusedExams + 1 >= EXAM_TRIES || step === maxSteps;
    const conversation: ConversationState = {
      grant,
      workdir,
      step,
      sightings,
      claimsWanted,
      exam,
      said,
      checkPlan,
      tryExam: tryExam && ((draft, callStep) => tryExam(draft, callStep, isLastTry)),
      consented: progress.consented,
      flagged: progress.flagged,
    };
    const result = await dispatch(services, conversation, keys.call(keys.turn(key, step), at + 1), call);
    if (result.kind === 'halt') return result;
    const { ok, content, control, sighting } = result;
    progress.flagged ||= result.flagged === true;
    if (result.error === 'exam_refused') progress.refusedExams++;
    if (sighting) sightings.set(sighting.path, sighting);
    if (control?.kind === 'accept') progress.consented = true;
    else if (control)
      return endWith(control, assignment, [...progress.history.flatMap((each) => each.replies), ...replies]);
    const stuck = afterCall(call.name, result);
    if (stuck) return { kind: 'ending', ...stuck };
    replies.push({ ok, content: escapeOperatorTag(content) });
  }
  return undefined;
}

function endWith(
  control: Exclude<Control, { kind: 'accept' }>,
  { role, quotable = [] }: Assignment,
  seen: readonly ToolReply[],
): Ending & { stop: LoopStop } {
  if (control.kind === 'decline')
    return { kind: 'ending', stop: 'declined', reason: control.reason, counter: control.counter };
  if (control.kind === 'verdict') return { kind: 'ending', stop: 'complete', report: '', verdict: control.verdict };
  if (control.kind === 'answer') return { kind: 'ending', stop: 'complete', report: '', answer: control.answer };
  if (control.kind === 'exam') return { kind: 'ending', stop: 'complete', report: '', exam: control.exam };
  if (control.kind === 'plan')
    return { kind: 'ending', stop: 'complete', report: '', packets: control.packets, unrelated: control.unrelated };
  const { report } = control;
  const others = [...quotable, ...seen.map((reply) => reply.content)];
  const verdict = role.kind === 'verifier' ? readReportVerdict(report, others) : undefined;
  return { kind: 'ending', stop: 'complete', report, verdict };
}
