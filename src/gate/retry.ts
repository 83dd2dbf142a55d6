/** The gate: offer the task, judge the work, and retry up the ladder with the failure in hand. */

import { forkWorkdir } from '../change/workdir.ts';
import { clip } from '../core/clip.ts';
import type { Assurance } from '../core/events.ts';
import { type Halt, halt, isHalt } from '../core/halt.ts';
import type { Route } from '../core/model.ts';
import type { Part } from '../core/plan.ts';
import type { FailureReason, Role } from '../core/project.ts';
import type { Ending, Stall } from '../core/results/conversation.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { firstRung, routeFor } from '../policy/models/routing.ts';
import { runAgent } from '../workers/loop/loop.ts';
import type { Run } from '../workers/run.ts';
import { reofferBrief, retryBrief, smallerBrief } from './briefs.ts';
import { judgeWork, LOGGED_EVIDENCE_CHARACTERS, recordVerdict, type Work } from './judge.ts';
import { nextRung, policyOf } from './ladder.ts';
import { remedyFor, stoppedByModel } from './roles.ts';
import { type Judgment, weighVerdict } from './verifier.ts';

export interface GatedTask extends Work {
  readonly key: string;
  readonly role: Role;
}

export interface Passed {
  readonly kind: 'passed';
  readonly report: string;
  readonly assurance?: Assurance;
  /** The tree as the worker left it, before the checks ran. */
  readonly submitted?: string;
  readonly parts?: readonly Part[];
}

type Judged = { readonly kind: 'judged'; readonly ending: Ending; readonly judgment: Judgment };

export async function runGate(run: Run, gated: GatedTask): Promise<Passed | Halt> {
  const { phase, grant } = gated;
  const policy = policyOf(run, phase);
  let rung = firstRung(routeFor(run.project.models, phase.taskClass, policy));
  let task = gated.task;
  let reoffered = false;
  let failedChecks: Judgment | undefined;
  for (let attempt = 1; ; attempt++) {
    const judged = await makeAttempt(run, gated, { attempt, task, route: rung.route });
    if (judged.kind === 'halt') return judged;
    const { ending, judgment } = judged;
    if (judgment.passed) return passed(gated, judged, attempt);
    const last = attempt >= phase.gate.maxAttempts;
    if (ending.stop === 'declined') {
      // A decline is disagreement, not incapacity, so it never moves the route.
      if (last || reoffered || !ending.counter.trim()) return exhausted(ending, judgment, attempt);
      reoffered = true;
      task = reofferBrief(task, judgment.evidence);
      continue;
    }
    if (judgment.source !== 'gate') failedChecks = judgment.source === 'checks' ? judgment : undefined;
    // An attempt that never reached the checks must not hide what they last said.
    const failure = judgment.source === 'gate' && failedChecks ? withEarlier(judgment, failedChecks) : judgment;
    const key = attemptKey(gated, attempt);
    const next = await nextRung(run, { key, grant, policy, rung, reasons: judgment.reasons ?? [], last });
    task = retryBrief(gated.task, failure);
    if (next === 'exhausted') {
      // A smaller task is no answer to a provider's refusal, or to a verifier that gave no verdict.
      if (policy?.onExhaust !== 'reduce_scope' || !judgment.reasons?.includes('gate_fail'))
        return exhausted(ending, failure, attempt);
      return reduceScope(run, gated, { attempt: attempt + 1, task: smallerBrief(task), route: rung.route });
    }
    if (isHalt(next)) return next;
    rung = next;
  }
}

function attemptKey({ key }: GatedTask, attempt: number): string {
  return `${key}/attempt-${attempt}`;
}

type Offer = Omit<Attempt, 'key'> & { readonly task: string };

async function makeAttempt(run: Run, gated: GatedTask, { task, ...terms }: Offer): Promise<Judged | Halt> {
  const attempt = { ...terms, key: attemptKey(gated, terms.attempt) };
  const ending = await offer(run, gated, { ...attempt, task });
  if (ending.kind === 'halt') return cutShort(run, gated.grant, attempt, ending);
  if (ending.stop === 'model_error') return stoppedByModel(ending);
  const judgment = judgeEnding(ending) ?? (await judgeWork(run, gated, { ...attempt, report: reportOf(ending) }));
  if (judgment.kind === 'halt') return cutShort(run, gated.grant, attempt, judgment);
  await recordVerdict(run, gated.grant, attempt, judgment);
  return { kind: 'judged', ending, judgment };
}

function passed({ phase, base }: GatedTask, { ending, judgment }: Judged, attempts: number): Passed {
  const { verdict, tree = base, submitted } = judgment;
  const assurance = {
    checks: phase.gate.checks.length + Number(phase.gate.memoryLint),
    verdict: verdict?.form,
    attempts,
    tree,
  };
  return { kind: 'passed', report: reportOf(ending), assurance, submitted };
}

/** One more attempt, at a smaller task. The gate is not lowered: what falls short of it is kept, and halts. */
async function reduceScope(run: Run, gated: GatedTask, smaller: Offer): Promise<Passed | Halt> {
  const judged = await makeAttempt(run, gated, smaller);
  if (judged.kind === 'halt') return judged;
  const { ending, judgment } = judged;
  if (ending.stop !== 'complete') return exhausted(ending, judgment, smaller.attempt);
  const { phase, packet } = gated.grant;
  const report = reportOf(ending);
  const left_out = clip(
    report
      .split(/left out:/i)
      .at(-1)
      ?.trim() ?? '',
    LOGGED_EVIDENCE_CHARACTERS,
  );
  // With no check and no verifier, nothing says that the part will do for the whole.
  const suffices = judgment.passed && judgment.source !== 'gate';
  await run.record.once(`${gated.key}/reduced`, (step) =>
    step.emit({ kind: 'scope_reduced', phase, packet, left_out, passed: suffices }),
  );
  if (suffices) return passed(gated, judged, smaller.attempt);
  return halt('gate_failed', {
    summary: `the ladder ran out, so the scope was reduced, and ${judgment.summary}`,
    evidence: clip(
      `${judgment.evidence}\n\nWhat was done and left out, in the worker's words:\n${report}`,
      LOGGED_EVIDENCE_CHARACTERS,
    ),
    proof: judgment.proof,
    remedy: 'Cut the task and its gate down to the part that was done, or give the ladder another tier',
  });
}

function withEarlier(judgment: Judgment, earlier: Judgment): Judgment {
  const evidence = `${judgment.evidence}\n\nBefore that, ${earlier.summary}:\n${earlier.evidence}`;
  return { ...judgment, evidence, proof: earlier.proof };
}

interface Attempt {
  readonly key: string;
  readonly attempt: number;
  readonly route: Route;
}

/** A verifier that is given a phase of its own still works on a copy. */
async function offer(
  run: Run,
  gated: GatedTask,
  { key, ...terms }: Attempt & { task: string },
): Promise<Ending | Halt> {
  const { role, grant, workdir, phase } = gated;
  const assignment = {
    key: `${key}/worker`,
    role,
    grant,
    taskClass: phase.taskClass,
    maxSteps: phase.maxSteps,
    ...terms,
  };
  if (role.kind !== 'verifier') return runAgent(run, { ...assignment, workdir });
  const base = await run.record.once(`${key}/copy`, async () => (await workdir.look()).hash);
  const copy = forkWorkdir(run, { namespace: assignment.key, base, origin: workdir.origin });
  return runAgent(run, { ...assignment, workdir: copy }).finally(copy.close);
}

/** The judgment of an attempt that gave no work to judge. */
function judgeEnding(ending: Ending): Judgment | undefined {
  const failed = { kind: 'judgment', passed: false } as const;
  if (ending.stop === 'complete') {
    const own = ending.verdict && ending.verdict.form !== 'unreadable' ? weighVerdict(ending.verdict) : undefined;
    return own && !own.passed ? own : undefined;
  }
  if (ending.stop === 'declined') {
    const counter = ending.counter.trim() && `\nCounter-proposal: ${ending.counter}`;
    return {
      ...failed,
      source: 'consent',
      summary: 'the worker declined the task',
      evidence: `${ending.reason}${counter}`,
    };
  }
  const summary = `the worker did not finish (${ending.stop})`;
  return {
    ...failed,
    source: 'gate',
    summary,
    evidence: `The worker stopped: ${ending.detail}`,
    reasons: reasonsFor(ending),
  };
}

/** Whatever is not a provider's refusal is a failed gate too, as in Harnessie 1.1. */
function reasonsFor({ stop, badArguments }: Stall): FailureReason[] {
  if (stop === 'refusal') return ['refusal'];
  if (stop === 'max_steps') return ['gate_fail'];
  return [...(badArguments ? (['schema_fail'] as const) : []), 'tool_contract', 'gate_fail'];
}

function reportOf(ending: Ending): string {
  if (ending.stop !== 'complete') return '';
  return ending.report || (ending.verdict ? weighVerdict(ending.verdict).evidence : '');
}

/** A final halt inside an attempt, such as a breach, ends the gate with no retry. */
async function cutShort(run: Run, grant: Grant, attempt: Attempt, cause: Halt): Promise<Halt> {
  const judgment = { kind: 'judgment', passed: false, source: 'gate', summary: cause.summary, evidence: '' } as const;
  if (cause.final) await recordVerdict(run, grant, { ...attempt, terminal: true }, judgment);
  return cause;
}

function exhausted(ending: Ending, { summary, evidence, proof }: Judgment, attempts: number): Halt {
  const details = { evidence: clip(evidence, LOGGED_EVIDENCE_CHARACTERS), proof };
  if (ending.stop === 'declined') {
    return halt('declined', {
      ...details,
      summary,
      remedy: 'Answer it (see `harnessie inbox {run}`), or revise the task',
    });
  }
  const after = `${summary} after ${attempts} attempt${attempts === 1 ? '' : 's'}`;
  if (ending.stop === 'complete')
    return halt('gate_failed', { ...details, summary: after, remedy: 'Fix the task or its criteria' });
  return halt(ending.stop, { ...details, summary: after, remedy: remedyFor(ending) });
}
