/** The gate: offer a task to a worker, judge what comes back, and retry with the failure in hand. */

import * as z from 'zod';
import type { Assurance } from '../core/events/fields.ts';
import type { Halt } from '../core/halt.ts';
import type { FailureReason } from '../core/project.ts';
import type { Ending, Stall } from '../core/results/conversation.ts';
import type { Accepted, Passed, Rejected } from '../core/results/gate.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { routeFor } from '../policy/models/routing.ts';
import type { Recorder } from '../store/recorder.ts';
import type { AgentServices } from '../workers/services.ts';
import type { Offer } from '../workers/worker.ts';
import { workerFor } from '../workers/worker.ts';
import type { Judgment, Submission, Terms } from './judge.ts';
import { assuranceOf, judge, recordVerdict } from './judge.ts';
import { weighOutsideWork } from './outside-work.ts';
import { toPlainTask } from './plain-task.ts';
import type { Attempt, Attempted, Retrying } from './retry.ts';
import { retry } from './retry.ts';
import { stoppedByModel } from './roles.ts';
import { weighVerdict } from './verifier.ts';

export interface GatedTask extends Retrying, Pick<Offer, 'role' | 'workdir' | 'maxSteps' | 'outside'> {
  readonly terms: Terms;
  /** `task` without the rules of the gate, for a worker that calls no tools. */
  readonly goal: string;
  /** Whether the checks run in the workdir itself, or in a throw-away copy of it. */
  readonly checksIn: 'workdir' | 'copy';
  /** The tree that the verifier's diff starts from. */
  readonly base: string;
  /** The folder for its proofs, relative to the run's. */
  readonly proofs: string;
  readonly scope?: StepKey;
  /** The workdir already holds work, which is judged before a worker is asked. */
  readonly submitted?: { readonly report: string };
  /** The first attempt has been made already, and ended so. */
  readonly firstEnding?: Ending;
}

export type GatePass = Passed & { readonly assurance: Assurance; readonly judgment: Accepted };

export async function runGate(services: AgentServices, gated: GatedTask): Promise<GatePass | Halt> {
  const first = await judgeSubmitted(services, gated);
  if (first && first.kind !== 'rejected') return first;
  const ended = await retry(services, gated, (attempt) => makeAttempt(services, gated, attempt), first);
  if (ended.kind === 'halt') return ended;
  const { report, judgment, attempts } = ended;
  return { kind: 'passed', report, assurance: assuranceOf(gated.terms, judgment, attempts), judgment };
}

export function firstAttempt({ project }: AgentServices, { key, task, taskClass, policy }: GatedTask): Attempt {
  return { key: keys.attempt(key, 1), attempt: 1, task, route: routeFor(project.models, taskClass, policy) };
}

/** Nothing if no work was submitted. */
export async function judgeSubmitted(
  services: AgentServices,
  gated: GatedTask,
): Promise<GatePass | Rejected | Halt | undefined> {
  const { submitted, grant, terms } = gated;
  if (!submitted) return undefined;
  const attempt = firstAttempt(services, gated);
  const judgment = await judgeAttempt(services, gated, attempt, submitted.report);
  if (judgment.kind === 'halt') return cutShort(services.record, grant, attempt, judgment);
  await recordVerdict(services.record, grant, attempt, judgment);
  if (judgment.kind === 'rejected') return judgment;
  return { kind: 'passed', report: submitted.report, assurance: assuranceOf(terms, judgment, 1), judgment };
}

export function offerAttempt(services: AgentServices, gated: GatedTask, attempt: Attempt): Promise<Ending | Halt> {
  const { role, grant, workdir, taskClass, maxSteps, outside } = gated;
  const key = keys.conversation(attempt.key, 'worker');
  const inPlainText: Offer['inPlainText'] = () => toPlainTask(services, gated, attempt.failure);
  const offer = { ...attempt, key, role, grant, workdir, taskClass, maxSteps, outside, inPlainText };
  return workerFor(services, role)(offer);
}

async function makeAttempt(services: AgentServices, gated: GatedTask, attempt: Attempt): Promise<Attempted | Halt> {
  const { grant } = gated;
  const given = attempt.attempt === 1 ? gated.firstEnding : undefined;
  const ending = given ?? (await offerAttempt(services, gated, attempt));
  if (ending.kind === 'halt') return cutShort(services.record, grant, attempt, ending);
  if (ending.stop === 'model_error') return stoppedByModel(ending);
  const report = reportOf(ending);
  const judgment = rejectEnding(ending) ?? (await judgeAttempt(services, gated, attempt, report));
  if (judgment.kind === 'halt') return cutShort(services.record, grant, attempt, judgment);
  const weighed = await weighOutsideWork(services.record, grant, attempt, { ending, judgment });
  await recordVerdict(services.record, grant, attempt, weighed.judgment);
  return { kind: 'attempted', report, ...weighed };
}

export function submissionOf(
  { base, proofs, scope }: GatedTask,
  { key, attempt }: Attempt,
): Omit<Submission, 'subject'> {
  return { key, attempt, purpose: 'work', proofs, label: `attempt${attempt}`, base, scope };
}

async function judgeAttempt(
  services: AgentServices,
  gated: GatedTask,
  attempt: Attempt,
  report: string,
): Promise<Judgment | Halt> {
  const { terms, checksIn, workdir } = gated;
  const { key } = attempt;
  const submission = { ...submissionOf(gated, attempt), report };
  if (checksIn === 'workdir') return judge(services, terms, { ...submission, subject: { kind: 'workdir', workdir } });
  const tree = await services.record.once(keys.tree(key), z.string(), async () => (await workdir.look()).hash);
  await workdir.lend();
  return judge(services, terms, { ...submission, subject: { kind: 'tree', tree, origin: workdir.origin } });
}

/** An attempt that gave no work to judge. */
function rejectEnding(ending: Ending): Rejected | undefined {
  if (ending.stop === 'complete') {
    const own = ending.verdict && ending.verdict.form !== 'unreadable' ? weighVerdict(ending.verdict) : undefined;
    return own?.kind === 'rejected' ? own : undefined;
  }
  if (ending.stop === 'declined') {
    const counter = ending.counter.trim() && `\nCounter-proposal: ${ending.counter}`;
    const evidence = `${ending.reason}${counter}`;
    return { kind: 'rejected', source: 'consent', summary: 'the worker declined the task', evidence, reasons: [] };
  }
  return {
    kind: 'rejected',
    source: 'gate',
    summary: `the worker did not finish (${ending.stop})`,
    evidence: `The worker stopped: ${ending.detail}`,
    reasons: reasonsFor(ending),
  };
}

/** Whatever is not a provider's refusal is a failed gate too. */
function reasonsFor({ stop, badArguments }: Stall): FailureReason[] {
  if (stop === 'refusal') return ['refusal'];
  if (stop === 'max_steps') return ['gate_fail'];
  return badArguments ? ['schema_fail', 'tool_contract', 'gate_fail'] : ['tool_contract', 'gate_fail'];
}

function reportOf(ending: Ending): string {
  if (ending.stop !== 'complete') return '';
  return ending.report || (ending.verdict ? weighVerdict(ending.verdict).evidence : '');
}

/** A final halt inside an attempt, such as a breach, ends the gate with no retry. */
async function cutShort(record: Recorder, grant: Grant, attempt: Attempt, cause: Halt): Promise<Halt> {
  const rejection = { kind: 'rejected', source: 'gate', summary: cause.summary, evidence: '', reasons: [] } as const;
  if (cause.final) await recordVerdict(record, grant, { ...attempt, terminal: true }, rejection);
  return cause;
}
