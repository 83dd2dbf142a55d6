/**
 * A delegated phase: plan, run the packets as jobs of their own, gate the merged tree, and replan on a setback.
 * Each round of its job replays the plans so far from the log, and goes on from the first that has not ended.
 */

import type { Halt, Stop } from '../../core/halt.ts';
import { isHalt } from '../../core/halt.ts';
import type { Packet } from '../../core/plan.ts';
import { orHalt } from '../../core/results/common.ts';
import type { PassedPacket, Plan, Setback, Standing } from '../../core/results/delegation.ts';
import { passedPacketSchema } from '../../core/results/delegation.ts';
import type { Passed } from '../../core/results/gate.ts';
import type { RunState } from '../../core/state.ts';
import type { StepKey } from '../../core/steps.ts';
import { keys } from '../../core/steps.ts';
import type { Delegation, Phase } from '../../core/workflow.ts';
import { chooseLeaders } from '../../gate/best-of/leaders.ts';
import { describeBaseline } from '../../gate/evidence-briefs.ts';
import { describeConflicts } from '../../gate/merge.ts';
import type { RunJob } from '../../graph/jobs.ts';
import { packetJobs } from '../../graph/jobs.ts';
import { inOrder } from '../../graph/packets.ts';
import type { JobOutcome } from '../../graph/scheduler.ts';
import type { Recorder } from '../../store/recorder.ts';
import { admitPhase } from '../admit-phase.ts';
import { prepareEvidence, wholeTerms } from '../evidence.ts';
import { takeLeftEdits } from '../left-edits.ts';
import type { Run } from '../run.ts';
import { renderTask } from '../task-text.ts';
import { checksOf } from '../terms.ts';
import type { Visit } from '../visit.ts';
import { currentVisit, hasPassed, startVisit, visitEnded } from '../visit.ts';
import { startWork } from '../workdir.ts';
import { answerFirst } from './answer.ts';
import { inherit } from './inherit.ts';
import { gateMerged } from './merged-gate.ts';
import { isWholeWork, mergePackets } from './packet.ts';
import type { Delegating } from './planning.ts';
import { makePlan, reviewPlan } from './planning.ts';
import type { Allowance, PlanEnd } from './replan.ts';
import { decideReplan, failureSignature } from './replan.ts';
import { adviseUnplanned } from './unplanned.ts';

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
  if (round === 0) await takeLeftEdits(run, phase);
  const visit = round === 0 ? await startVisit(run, phase) : currentVisit(run, phase);
  const refusal = round === 0 ? await admitPhase(run, phase) : undefined;
  const result = refusal ?? (await delegate(run, phase, delegation, visit));
  if (result.kind === 'split') return result;
  await run.record.emit(visitEnded(run, phase, visit.number, result));
  return { kind: result.kind === 'passed' ? 'passed' : 'halted' };
}

async function delegate(run: Run, phase: Phase, delegation: Delegation, visit: Visit): Promise<Passed | Halt | Split> {
  const { record } = run;
  const { namespace, base } = await startWork(record, phase, visit, async () => ({
    namespace: keys.packetsMerged(visit.key),
    base: (await run.workdir.look()).hash,
  }));
  const prepared = (await answerFirst(run, phase, visit, base)) ?? (await prepareEvidence(run, phase));
  if (isHalt(prepared)) return prepared;
  const untested = prepared && (await chooseLeaders(run, prepared.terms));
  if (untested) return untested;
  const job = { phase, delegation, visit, task: renderTask(run, phase), namespace, base };
  const { maxReplans } = delegation;
  const failure = prepared && describeBaseline(prepared.baseline);
  const baselineFailure = failure && failureSignature(failure);
  let standing = await inherit(run, job);
  let allowance: Allowance = { replans: maxReplans };
  for (;;) {
    const number = standing.next;
    const ended = await followPlan(run, job, standing);
    if (ended.kind !== 'ended') return ended;
    standing = { ...ended.standing, next: number + 1, inherited: undefined };
    const decision = decideReplan(allowance, ended.end, {
      maxReplans,
      plans: number,
      setback: standing.setback,
      baselineFailure,
    });
    allowance = decision.allowance;
    // Once the operator has had a say, the same offer may get another answer.
    if (decision.rest || ended.end.kind === 'rejected') standing = { ...standing, declined: undefined };
    const restKey = keys.rest(keys.plan(visit.key, number));
    if (decision.rest && !record.state.steps.has(restKey)) {
      await record.emitOnce(restKey);
      return delegation.plans ? decision.rest : adviseUnplanned(decision.rest, prepared);
    }
  }
}

interface Ended {
  readonly kind: 'ended';
  readonly end: PlanEnd;
  readonly standing: Standing;
}

async function followPlan(run: Run, job: Delegating, before: Standing): Promise<Passed | Halt | Split | Ended> {
  const plan = await makePlan(run, job, before);
  if (plan.kind === 'halt') return stopAt(plan, before);
  const review = await reviewPlan(run.record, job, plan);
  if (isHalt(review)) return review;
  if (review) return { kind: 'ended', end: { kind: 'rejected' }, standing: { ...before, setback: review } };
  // The exam is set before any packet starts.
  const terms = await wholeTerms(run, job.phase, checksOf(run, job.phase).grant);
  if (isHalt(terms)) return stopAt(terms, before);
  const results = await gatherPackets(run.record, job, plan);
  if (results.kind !== 'gathered') return results;

  const key = keys.plan(job.visit.key, plan.number);
  const phase = job.phase.name;
  const { tree, merged, conflicts } = await mergePackets(run.objects, before.tree, results.passed);
  const parts = merged.map(({ piece, tree }) => ({ id: piece.id, tree }));
  await run.record.emitOnce(keys.packetsMerged(key), {
    kind: 'packets_merged',
    phase,
    namespace: job.namespace,
    tree,
    parts,
  });
  const kept = [...before.kept, ...merged.map(({ piece }) => piece)];
  const unfinished = plan.packets.filter(({ id }) => !parts.some((part) => part.id === id));
  const declined = results.declined.filter(({ asksPaths }) => asksPaths || tree === before.tree);
  const standing = { next: before.next, kept, tree, unfinished, declined };
  const setBack = async (setback: Setback, end: PlanEnd): Promise<Ended> => {
    await run.record.emitOnce(keys.setback(key), {
      kind: 'plan_setback',
      phase,
      plan: plan.number,
      summary: setback.summary,
    });
    return { kind: 'ended', end, standing: { ...standing, setback } };
  };
  if (results.unpassed) return setBack(results.unpassed.setback, results.unpassed.end);
  if (conflicts.length > 0)
    return setBack(
      { summary: 'Its packets do not merge', evidence: describeConflicts(conflicts) },
      { kind: 'setback' },
    );

  const gated = await gateMerged(run, job, terms, plan.number, kept);
  if (gated.kind === 'passed') return gated;
  const { summary, evidence = '', proof } = gated;
  if (gated.kind === 'halt') return stopAt(gated, { ...standing, setback: { summary, evidence, proof } });
  const failure = gated.source === 'checks' ? failureSignature(evidence) : undefined;
  return setBack(
    { summary: `Every packet passed, but on the merged result ${summary}`, evidence, proof },
    { kind: 'setback', failure },
  );
}

function stopAt(halt: Halt, standing: Standing): Halt | Ended {
  return keepsWork(halt) ? { kind: 'ended', end: { kind: 'stopped', halt }, standing } : halt;
}

/** Resume plans again within the visit, unless its record holds what must not be sent. */
function keepsWork({ final, stop }: Halt): boolean {
  return final && stop !== 'secret_egress';
}

interface Gathered {
  readonly kind: 'gathered';
  readonly passed: readonly PassedPacket[];
  readonly declined: readonly { readonly packet: Packet; readonly evidence: string; readonly asksPaths: boolean }[];
  readonly unpassed?: { readonly setback: Setback; readonly end: PlanEnd };
}

/** A split while any packet could still run in this process. Otherwise what they came to. */
async function gatherPackets(record: Recorder, job: Delegating, plan: Plan): Promise<Gathered | Halt | Split> {
  const planKey = keys.plan(job.visit.key, plan.number);
  const { name } = job.phase;
  const passed: PassedPacket[] = [];
  const halted = new Map<string, Halt>();
  const blocked = new Set<string>();
  for (const { id, needs } of inOrder(plan.packets)) {
    if (needs.some((need) => halted.has(need) || blocked.has(need))) {
      blocked.add(id);
      continue;
    }
    const key = keys.packet(planKey, id);
    const result = (await record.recall(key, orHalt(passedPacketSchema))) ?? findPause(record.state, name, id, key);
    if (!result) return { kind: 'split', jobs: packetJobs(name, planKey, plan.packets) };
    if (result.kind === 'passed') passed.push(result);
    else halted.set(id, result);
  }
  const failures = [...halted].map(([id, halt]) => ({ ...halt, summary: `packet ${id}: ${halt.summary}` }));
  // With no orchestrator, the next plan would be the same.
  const breaches = failures.filter(({ final, stop }) => final && !(job.delegation.plans && REPLANNABLE.has(stop)));
  const ending = breaches.find((each) => !keepsWork(each)) ?? failures.find(({ final }) => !final);
  if (ending) return ending;
  if (failures.length === 0) return { kind: 'gathered', passed, declined: [] };
  const progress = record.state.progress.get(name)?.findLast(({ number }) => number === plan.number);
  const declined = plan.packets.flatMap((packet) => {
    const { stop, evidence = '' } = halted.get(packet.id) ?? {};
    const asksPaths = progress?.begun.get(packet.id)?.requested !== undefined;
    return stop === 'declined' ? [{ packet, evidence, asksPaths }] : [];
  });
  const evidence = failures.map(({ summary, evidence = '' }) => `${summary}\n${evidence}`);
  if (blocked.size > 0) evidence.push(`Not started, because they need one of those: ${[...blocked].join(', ')}`);
  const setback = {
    summary: `Not passed: ${[...halted.keys()].join(', ')}`,
    evidence: evidence.join('\n\n'),
    proof: failures.at(-1)?.proof,
  };
  const [breach] = breaches;
  const failedGate = isWholeWork(job.phase, plan) ? failures.find(({ stop }) => stop === 'gate_failed') : undefined;
  const failure = failedGate?.evidence && failureSignature(failedGate.evidence);
  let end: PlanEnd = { kind: 'setback', failure };
  const toolless = failures.find(({ advice }) => advice.kind === 'use_tool_model');
  if (breach) end = { kind: 'stopped', halt: breach };
  else if (toolless) end = { kind: 'setback', failure, advice: toolless.advice };
  else if (declined.filter(({ asksPaths }) => asksPaths).length === halted.size) end = { kind: 'request' };
  return { kind: 'gathered', passed, declined, unpassed: { setback, end } };
}

/** A pause is not recorded as a result. One from before the phase last started is to be tried again. */
function findPause({ phases }: RunState, phase: string, packet: string, key: StepKey): Halt | undefined {
  const latest = phases.get(`${phase}/${packet}`);
  const isFresh = latest?.identity === key && (latest.endedAt ?? 0) > (phases.get(phase)?.startedAt ?? 0);
  return isFresh ? latest.halt : undefined;
}
