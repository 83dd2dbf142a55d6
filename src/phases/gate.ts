/** The gate: offer the task, judge the work, and retry up the ladder with the failure in hand. */
import { type Ending, runAgent } from '../agent/loop.ts';
import type { Run } from '../agent/run.ts';
import { clip } from '../core/clip.ts';
import type { Assurance } from '../core/events.ts';
import { type Halt, halt } from '../core/halt.ts';
import type { Route } from '../core/model.ts';
import type { Part } from '../core/plan.ts';
import type { Role } from '../core/project.ts';
import type { Grant } from '../policy/grant.ts';
import { climb, firstRung, routeFor } from '../policy/routing.ts';
import { forkDesk } from '../tools/desk.ts';
import { reofferBrief, retryBrief } from './briefs.ts';
import { judgeWork, LOGGED_EVIDENCE_CHARACTERS, recordVerdict, type Work } from './judge.ts';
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

export async function runGate(run: Run, gated: GatedTask): Promise<Passed | Halt> {
  const { phase } = gated;
  let rung = firstRung(routeFor(run.project.models, phase.taskClass));
  let task = gated.task;
  let reoffered = false;
  let failedChecks: Judgment | undefined;
  for (let attempt = 1; ; attempt++) {
    const key = `${gated.key}/attempt-${attempt}`;
    const ending = await offer(run, gated, { key, attempt, task, route: rung.route });
    if (ending.kind === 'halt') return cutShort(run, gated.grant, { key, attempt, route: rung.route }, ending);
    if (ending.stop === 'model_error') return stoppedByModel(ending);
    const judgment = judgeEnding(ending) ?? (await judgeWork(run, gated, { key, attempt, report: reportOf(ending) }));
    if (judgment.kind === 'halt') return cutShort(run, gated.grant, { key, attempt, route: rung.route }, judgment);
    await recordVerdict(run, gated.grant, { key, attempt, route: rung.route }, judgment);
    if (judgment.passed) {
      const { verdict, tree = gated.base } = judgment;
      const assurance = { checks: phase.gate.checks.length, verdict: verdict?.form, attempts: attempt, tree };
      return { kind: 'passed', report: reportOf(ending), assurance, submitted: judgment.submitted };
    }
    if (judgment.source === 'checks') failedChecks = judgment;
    else if (judgment.source === 'verifier') failedChecks = undefined;
    // An attempt that never reached the checks must not hide what they last said.
    const failure = judgment.source === 'gate' && failedChecks ? withEarlier(judgment, failedChecks) : judgment;
    const last = attempt >= phase.gate.maxAttempts;
    if (ending.stop === 'declined') {
      // A decline is disagreement, not incapacity, so it never moves the route.
      if (last || reoffered || !ending.counter.trim()) return exhausted(ending, judgment, attempt);
      reoffered = true;
      task = reofferBrief(task, judgment.evidence);
      continue;
    }
    if (last) return exhausted(ending, failure, attempt);
    if (judgment.reason !== undefined && judgment.reason !== 'refusal') rung = climb(run.project.models, rung);
    task = retryBrief(gated.task, failure);
  }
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
  const { role, grant, desk, phase } = gated;
  const assignment = {
    key: `${key}/worker`,
    role,
    grant,
    taskClass: phase.taskClass,
    maxSteps: phase.maxSteps,
    ...terms,
  };
  if (role.kind !== 'verifier') return runAgent(run, { ...assignment, desk });
  const base = await run.record.once(`${key}/copy`, async () => (await desk.look()).hash);
  const copy = forkDesk(run, { namespace: assignment.key, base, origin: desk.origin });
  return runAgent(run, { ...assignment, desk: copy }).finally(copy.close);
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
  const reasons = { refusal: 'refusal', stuck: 'tool_contract', no_action: 'tool_contract' } as const;
  return {
    ...failed,
    source: 'gate',
    summary: `the worker did not finish (${ending.stop})`,
    evidence: `The worker stopped: ${ending.detail}`,
    reason: ending.stop in reasons ? reasons[ending.stop as keyof typeof reasons] : 'gate_fail',
  };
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
    return halt('declined', { ...details, summary, remedy: 'Revise the task, or accept the objection' });
  }
  const after = `${summary} after ${attempts} attempt${attempts === 1 ? '' : 's'}`;
  if (ending.stop === 'complete')
    return halt('gate_failed', { ...details, summary: after, remedy: 'Fix the task or its criteria' });
  return halt(ending.stop, { ...details, summary: after, remedy: remedyFor(ending) });
}
