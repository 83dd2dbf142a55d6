/** Gets a plan from the orchestrator, and holds it for the operator when the phase asks for that. */

import { forkWorkdir, rulesAt } from '../../change/workdir.ts';
import { type Halt, halt, isHalt, pause } from '../../core/halt.ts';
import { canonicalJson } from '../../core/hash.ts';
import type { Packet } from '../../core/plan.ts';
import { listPlans } from '../../core/plans.ts';
import { orHalt } from '../../core/results/common.ts';
import type { PassedPacket, Plan, ProposedPlan, Setback, Standing } from '../../core/results/delegation.ts';
import { planSchema } from '../../core/results/delegation.ts';
import type { StepKey } from '../../core/steps.ts';
import { keys } from '../../core/steps.ts';
import type { Delegation, Phase } from '../../core/workflow.ts';
import { nameSome } from '../../gate/evidence-briefs.ts';
import { describeCommits, describeMap } from '../../gate/map.ts';
import { roleNamed, stoppedByModel } from '../../gate/roles.ts';
import { listFailureIds } from '../../gate/rows.ts';
import { inOrder } from '../../graph/packets.ts';
import type { Grant } from '../../policy/authority/grant.ts';
import { grantFor } from '../../policy/authority/grant.ts';
import { routeFor } from '../../policy/models/routing.ts';
import type { Naming } from '../../policy/tests/compare.ts';
import { nameFailures } from '../../policy/tests/compare.ts';
import type { Recorder } from '../../store/recorder.ts';
import { runAgent } from '../../workers/loop/loop.ts';
import { type Prepared, prepareEvidence } from '../evidence.ts';
import type { Run } from '../run.ts';
import type { Visit } from '../visit.ts';
import { findAnswer, plannerGrant } from './answer.ts';
import { planningBrief } from './briefs.ts';
import { checkPlan } from './check-plan.ts';
import { assignDrafts, previewDrafts } from './drafts.ts';
import { decidePaths, findFutileOffer } from './offers.ts';
import { toPiece } from './packet.ts';
import { proposeWholeGoal } from './unplanned.ts';

/** One visit of a delegated phase. */
export interface Delegating {
  readonly phase: Phase;
  readonly delegation: Delegation;
  readonly visit: Visit;
  readonly task: string;
  /** Names the merged work in the log. */
  readonly namespace: string;
  /** The workspace as the visit found it. */
  readonly base: string;
}

export function makePlan(run: Run, job: Delegating, standing: Standing): Promise<Plan | Halt> {
  const { phase, visit, task } = job;
  const { next: number, kept, tree } = standing;
  return run.record.once(keys.plan(visit.key, number), orHalt(planSchema), async (step) => {
    const proposed = standing.inherited ?? (await propose(run, job, standing, step.key));
    if (isHalt(proposed)) return proposed;
    const { packets, unrelated } = proposed;
    const last = standing.inherited ? undefined : run.record.state.progress.get(phase.name)?.at(-1);
    for (const event of decidePaths(phase.name, number, packets, last)) step.emit(event);
    const futile = findFutileOffer(run.record.state, phase.name, packets, standing);
    if (futile) return futile;
    const assigned = await assignDrafts(run, phase, number, proposed);
    const isNeeded = (id: string): boolean =>
      packets.some(({ needs }) => needs.includes(id)) && !packets.some((packet) => packet.id === id);
    const reports = kept.map(({ packet: { id }, report }) => ({ id, report }));
    step.emit({
      kind: 'plan_submitted',
      phase: phase.name,
      plan: number,
      packets,
      unrelated,
      kept: [...new Set(reports.map(({ id }) => id))],
    });
    for (const event of assigned) step.emit(event);
    const goal = task.includes(run.goal) ? task : `${run.goal}\n\n${task}`;
    const earlier = reports.filter(({ id }) => isNeeded(id));
    return {
      kind: 'plan',
      ...proposed,
      number,
      goal,
      base: tree,
      earlier,
      proofs: `${visit.proofs}/plan-${number}`,
    } as const;
  });
}

async function propose(run: Run, job: Delegating, standing: Standing, plan: StepKey): Promise<ProposedPlan | Halt> {
  return job.delegation.plans ? askOrchestrator(run, job, standing, plan) : proposeWholeGoal(run, job.phase, standing);
}

async function askOrchestrator(
  run: Run,
  job: Delegating,
  standing: Standing,
  plan: StepKey,
): Promise<ProposedPlan | Halt> {
  const { phase, delegation } = job;
  const { kept, setback, unfinished } = standing;
  const evidence = await prepareEvidence(run, phase);
  if (isHalt(evidence)) return evidence;
  const isFirst = listPlans(run.record.state.progress, phase.name).every(({ rejected }) => rejected);
  const nameUnrelated = (names: readonly string[]): Naming => {
    const naming = nameFailures(names, evidence ? listFailureIds(evidence.baseline) : []);
    const isKnown = (id: string): boolean => evidence?.terms.excuses.some((excuse) => excuse.id === id) === true;
    if (naming.kind === 'unclear' || isFirst) return naming;
    return naming.ids.every(isKnown)
      ? { kind: 'named', ids: [] }
      : { kind: 'unclear', fault: 'only the first plan can name any' };
  };
  const key = keys.conversation(plan, 'orchestrator');
  const role = roleNamed(run.project, phase.agent);
  const grant = plannerGrant(run, phase);
  const { origin, claims } = run.workdir;
  const drafts = await previewDrafts(run, phase, standing.tree);
  const workdir = forkWorkdir(run, { namespace: key, base: drafts.tree, origin, claims });
  const protects = grant.protect.map(({ pattern }) => pattern);
  const ending = await runAgent(run, {
    key,
    role,
    grant,
    workdir,
    task: planningBrief({
      ...job,
      evidence,
      isFirst,
      protects,
      kept: kept.map(toPiece),
      setback,
      unfinished,
      drafts: drafts.told,
      map: await describeMap(run, drafts.tree, job.task),
      commits: await describeCommits(run),
    }),
    unusedFields: { submit_packets: listUnusedFields(job, isFirst ? evidence : undefined) },
    taskClass: phase.taskClass,
    route: routeFor(run.project.models, phase.taskClass),
    attempt: standing.next,
    maxSteps: phase.maxSteps,
    async checkPlan({ packets, unrelated }, flagged): Promise<string[]> {
      const naming = nameUnrelated(unrelated);
      if (naming.kind === 'unclear') return [`unrelated_failures: ${naming.fault}.`];
      const workspace = await workdir.open();
      return checkPlan(packets, {
        maxPackets: delegation.maxPackets,
        grants: listWorkerGrants(run, job),
        rules: rulesAt(run, workdir, workspace),
        isFolder: (path) => workspace.tree.get(path)?.kind === 'folder',
        passed: new Set(kept.map(({ packet }) => packet.id)),
        flagged,
      });
    },
  }).finally(workdir.close);
  if (ending.kind === 'halt') return ending;
  if (ending.stop !== 'complete' && ending.stop !== 'declined') return stoppedByModel(ending);
  const answer = findAnswer(ending);
  if (answer) return answer;
  if (ending.stop === 'complete' && ending.packets) {
    const naming = nameUnrelated(ending.unrelated ?? []);
    const unrelated = naming.kind === 'named' ? naming.ids : [];
    return { packets: stillToDo(ending.packets, kept), unrelated, approved: false, begun: [] };
  }
  const reasons = [setback?.evidence, ending.stop === 'complete' && ending.report].filter(Boolean).join('\n\n');
  return halt('no_plan', {
    summary: 'the orchestrator ended without a plan',
    evidence: reasons,
    advice: { kind: 'reword_goal' },
  });
}

function listUnusedFields({ delegation, phase }: Delegating, evidence: Prepared | undefined): string[] {
  return [
    delegation.workers.length === 1 && 'agent',
    phase.denyTools.includes('run_shell') && 'checks',
    !(evidence && listFailureIds(evidence.baseline).length > 0) && 'unrelated_failures',
  ].filter((field) => field !== false);
}

export function listWorkerGrants(run: Run, { phase, delegation }: Delegating): Grant[] {
  return delegation.workers.map((name) => grantFor(run, roleNamed(run.project, name), phase));
}

/** A passed packet that is submitted again unchanged is not paid for twice, unless it follows one that is to be done. */
function stillToDo(packets: readonly Packet[], kept: readonly PassedPacket[]): Packet[] {
  const done = new Set(kept.filter((each) => !each.forEarlierGoal).map(({ packet }) => canonicalJson(packet)));
  const open = new Set<string>();
  for (const packet of inOrder(packets))
    if (!done.has(canonicalJson(packet)) || packet.needs.some((need) => open.has(need))) open.add(packet.id);
  return packets.filter(({ id }) => open.has(id));
}

/** Nothing when the plan may run; the operator's words when it was rejected. */
export async function reviewPlan(record: Recorder, job: Delegating, plan: Plan): Promise<Setback | Halt | undefined> {
  if (!job.delegation.reviewPlan || plan.approved || plan.packets.length === 0) return undefined;
  const key = keys.plan(job.visit.key, plan.number);
  const phase = job.phase.name;
  await record.emitOnce(keys.planHeld(key), { kind: 'plan_held', phase, plan: plan.number, step: key });
  const answer = record.state.plans.get(key)?.answer;
  if (answer?.kind === 'plan_approved') return undefined;
  if (answer)
    return {
      summary: 'The operator rejected it',
      evidence: `${answer.feedback}\n\nThe rejected plan:\n${outline(plan)}`,
    };
  return pause('plan_review', {
    status: 'needs_approval',
    summary: `plan ${plan.number} waits for your review, and ${plan.number > 1 ? 'none of its packets' : 'no packet'} has started`,
    evidence: outline(plan),
    proof: await savePlan(record, plan),
    advice: { kind: 'review_plan' },
  });
}

function outline({ packets, unrelated }: Plan): string {
  const lines = packets.map(({ id, task, writes, needs }) => {
    const after = needs.length > 0 ? `; after ${needs.join(', ')}` : '';
    return `${id}: ${task.trim().split('\n', 1)[0]?.slice(0, 160)} (writes ${writes.join(', ') || 'nothing'}${after})`;
  });
  if (unrelated.length > 0) lines.push(`These tests fail, and it lets them go on failing:\n${nameSome(unrelated)}`);
  return lines.join('\n');
}

async function savePlan(record: Recorder, { packets, proofs }: Plan): Promise<string> {
  const file = `${proofs}/plan.json`;
  await record.saveArtifact(file, `${JSON.stringify(packets, null, 2)}\n`);
  return file;
}
