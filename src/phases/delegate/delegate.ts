/**
 * A delegated phase: plan, run the packets as jobs of their own, gate the merged tree, and replan on a setback.
 * Each round of its job replays the plans so far from the log, and goes on from the first that has not ended.
 */

import { clip } from '../../core/clip.ts';
import { type Halt, isHalt, pause, type Stop } from '../../core/halt.ts';
import type { Delegation, Phase } from '../../core/workflow.ts';
import { LOGGED_EVIDENCE_CHARACTERS } from '../../gate/judge.ts';
import type { Passed } from '../../gate/retry.ts';
import { packetJobs, type RunJob } from '../../graph/jobs.ts';
import { inOrder } from '../../graph/packets.ts';
import type { JobOutcome } from '../../graph/scheduler.ts';
import type { Run } from '../../workers/run.ts';
import { admitPhase } from '../admit-phase.ts';
import { renderTask } from '../task-text.ts';
import { currentVisit, hasPassed, startVisit, type Visit, visitEnded } from '../visit.ts';
import { startWork } from '../workdir.ts';
import { failureSignature, runBaseline } from './baseline.ts';
import type { Setback } from './briefs.ts';
import { describeConflicts, mergePackets } from './merge.ts';
import { gateAndLand } from './merged-gate.ts';
import { type PassedPacket, type Plan, packetKey } from './packet.ts';
import { type Delegating, makePlan, planKeyOf, reviewPlan, type Standing } from './planning.ts';

type Split = Extract<JobOutcome<RunJob>, { kind: 'split' }>;

/** Another plan might avoid these. Any other halt of a packet, such as a breach, waits for the operator. */
const REPLANNABLE = new Set<Stop>([
  'gate_failed',
  'declined',
  'max_steps',
  'stuck',
  'no_action',
  'refusal',
  'merge_conflict',
  'environment',
]);

export async function runDelegated(
  run: Run,
  phase: Phase,
  delegation: Delegation,
  round: number,
): Promise<JobOutcome<RunJob>> {
  if (hasPassed(run, phase)) return { kind: 'passed' };
  const visit = round === 0 ? await startVisit(run, phase) : currentVisit(run, phase);
  const refusal = round === 0 ? await admitPhase(run, phase) : undefined;
  const result = refusal ?? (await delegate(run, phase, delegation, visit));
  if (result.kind === 'split') return result;
  await run.record.emit(visitEnded(run, phase, visit.number, result));
  return { kind: result.kind === 'passed' ? 'passed' : 'halted' };
}

async function delegate(run: Run, phase: Phase, delegation: Delegation, visit: Visit): Promise<Passed | Halt | Split> {
  const base = await startWork(
    run,
    phase,
    visit.key,
    `${visit.key}/merged`,
    async () => (await run.workdir.look()).hash,
  );
  const baseline = await runBaseline(run, phase, visit, base);
  if (isHalt(baseline)) return baseline;
  const job = { phase, delegation, visit, task: renderTask(run, phase), base, failingBaseline: baseline.failure };
  let standing: Standing = { kept: [], tree: base };
  let replansLeft = delegation.maxReplans;
  let lastFailure: string | undefined;
  for (let number = 1; ; number++) {
    const ended = await followPlan(run, job, number, standing);
    if (ended.kind !== 'ended') return ended;
    standing = ended.standing;
    if (ended.rejected) continue;
    const repeated = ended.failure !== undefined && ended.failure === lastFailure;
    lastFailure = ended.failure;
    const rest =
      ended.halt ?? (repeated ? sameFailure(job, ended) : replansLeft-- > 0 ? undefined : outOfPlans(ended, number));
    if (!rest) continue;
    // The passed work stays: resume plans again from here, with a fresh allowance.
    const key = `${planKeyOf(job, number)}/rest`;
    if (!run.record.state.steps.has(key)) return run.record.put(key, true, []).then(() => ({ ...rest, final: false }));
    replansLeft = delegation.maxReplans;
  }
}

interface Ended {
  readonly kind: 'ended';
  readonly standing: Standing;
  /** By the operator, which uses up no replan. */
  readonly rejected?: boolean;
  /** How the operator's checks failed on the merged tree, without what differs from run to run. */
  readonly failure?: string;
  /** What stops the phase here, whatever replans are left. */
  readonly halt?: Halt;
}

async function followPlan(
  run: Run,
  job: Delegating,
  number: number,
  standing: Standing,
): Promise<Passed | Halt | Split | Ended> {
  const plan = await makePlan(run, job, number, standing);
  if (plan.kind === 'halt') return keepsWork(plan) ? { kind: 'ended', standing, halt: plan } : plan;
  const review = await reviewPlan(run, job, plan);
  if (isHalt(review)) return review;
  if (review) return { kind: 'ended', standing: { ...standing, setback: review }, rejected: true };
  const results = await gatherPackets(run, job, plan);
  if (results.kind !== 'gathered') return results;
  const { tree, merged, conflicts } = await mergePackets(run, standing.tree, results.passed);
  const kept = [...standing.kept, ...merged.map(([packet]) => packet)];
  const key = planKeyOf(job, number);
  const phase = job.phase.name;
  await run.record.once(`${key}/merged`, (step) => {
    const parts = merged.map(([{ packet }, after]) => ({ id: packet.id, tree: after }));
    step.emit({ kind: 'packets_merged', phase, namespace: `${job.visit.key}/merged`, tree, parts });
  });
  const conflict =
    conflicts.length > 0 ? { summary: 'Its packets do not merge', evidence: describeConflicts(conflicts) } : undefined;
  let setback = results.setback ?? conflict;
  let failure: string | undefined;
  if (!setback) {
    const gated = await gateAndLand(run, job, number, kept);
    if (gated.kind === 'halt' && keepsWork(gated))
      return { kind: 'ended', standing: { kept, tree, setback: { evidence: '', ...gated } }, halt: gated };
    if (gated.kind !== 'judgment') return gated;
    setback = {
      summary: `Every packet passed, but on the merged result ${gated.summary}`,
      evidence: gated.evidence,
      proof: gated.proof,
    };
    failure = gated.source === 'checks' ? failureSignature(gated.evidence) : undefined;
  }
  const { summary } = setback;
  await run.record.once(`${key}/setback`, (step) => step.emit({ kind: 'plan_setback', phase, plan: number, summary }));
  const unfinished = plan.packets.filter(({ id }) => !merged.some(([{ packet }]) => packet.id === id));
  return { kind: 'ended', standing: { kept, tree, setback, unfinished }, failure, halt: results.halt };
}

/** A final halt would end the visit and its passed packets with it, so resume plans again instead. */
function keepsWork({ final, stop }: Halt): boolean {
  return final && stop !== 'secret_egress';
}

type Gathered = {
  readonly kind: 'gathered';
  readonly passed: readonly PassedPacket[];
  readonly setback?: Setback;
  readonly halt?: Halt;
};

/** A split while any packet could still run in this process. Otherwise what they came to. */
async function gatherPackets({ record }: Run, job: Delegating, plan: Plan): Promise<Gathered | Halt | Split> {
  const planKey = planKeyOf(job, plan.number);
  const { name } = job.phase;
  const passed: PassedPacket[] = [];
  const halted = new Map<string, Halt>();
  const blocked = new Set<string>();
  for (const { id, needs } of inOrder(plan.packets)) {
    if (needs.some((need) => halted.has(need) || blocked.has(need))) {
      blocked.add(id);
      continue;
    }
    const key = packetKey(planKey, id);
    const latest = record.state.phases.get(`${name}/${id}`);
    const pausedNow =
      latest?.identity === key && (latest.endedAt ?? 0) > (record.state.phases.get(name)?.startedAt ?? 0);
    const result = (await record.recall<PassedPacket | Halt>(key)) ?? (pausedNow ? latest.halt : undefined);
    if (!result) return { kind: 'split', jobs: packetJobs(name, planKey, plan.packets) };
    if (result.kind === 'passed') passed.push(result);
    else halted.set(id, result);
  }
  const failures = [...halted].map(([id, halt]) => ({ ...halt, summary: `packet ${id}: ${halt.summary}` }));
  const breaches = failures.filter(({ final, stop }) => final && !REPLANNABLE.has(stop));
  const ending = breaches.find((each) => !keepsWork(each)) ?? failures.find(({ final }) => !final);
  if (ending) return ending;
  if (failures.length === 0) return { kind: 'gathered', passed };
  const evidence = failures.map(({ summary, evidence = '' }) => `${summary}\n${evidence}`);
  if (blocked.size > 0) evidence.push(`Not started, because they need one of those: ${[...blocked].join(', ')}`);
  const setback = {
    summary: `Not passed: ${[...halted.keys()].join(', ')}`,
    evidence: evidence.join('\n\n'),
    proof: failures.at(-1)?.proof,
  };
  return { kind: 'gathered', passed, setback, halt: breaches[0] };
}

function evidenceOf({ standing: { setback } }: Ended): Pick<Halt, 'evidence' | 'proof'> {
  return {
    evidence: setback && clip(`${setback.summary}.\n${setback.evidence}`, LOGGED_EVIDENCE_CHARACTERS),
    proof: setback?.proof,
  };
}

function sameFailure({ failingBaseline }: Delegating, ended: Ended): Halt {
  const inherited = failingBaseline !== undefined && failureSignature(failingBaseline) === ended.failure;
  return pause('same_failure', {
    summary: `the merged result failed its checks in just the same way twice${inherited ? ', and the baseline failed that way before any work' : ''}`,
    ...evidenceOf(ended),
    remedy: inherited
      ? 'If that failure is not part of the goal, mend it or narrow the check, and start anew. To plan again'
      : 'To plan again, keeping the passed packets',
  });
}

function outOfPlans(ended: Ended, plans: number): Halt {
  const summary = `the work did not pass after ${plans} plan${plans === 1 ? '' : 's'}, so nothing has landed`;
  return pause('gate_failed', { summary, ...evidenceOf(ended), remedy: 'To plan again, keeping the passed packets' });
}
