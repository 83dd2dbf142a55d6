/** Gets a plan from the orchestrator, and holds it for the operator when the phase asks for that. */

import { forkWorkdir, rulesAt } from '../../change/workdir.ts';
import { type Halt, halt, pause } from '../../core/halt.ts';
import { canonicalJson } from '../../core/hash.ts';
import type { Packet } from '../../core/plan.ts';
import type { Delegation, Phase } from '../../core/workflow.ts';
import { roleNamed, stoppedByModel } from '../../gate/roles.ts';
import { inOrder } from '../../graph/packets.ts';
import { grantFor } from '../../policy/authority/grant.ts';
import { routeFor } from '../../policy/models/routing.ts';
import { runAgent } from '../../workers/loop/loop.ts';
import type { Run } from '../../workers/run.ts';
import type { Visit } from '../visit.ts';
import { planningBrief, type Setback } from './briefs.ts';
import { checkPlan } from './check-plan.ts';
import type { PassedPacket, Plan } from './packet.ts';

/** One visit of a delegated phase. */
export interface Delegating {
  readonly phase: Phase;
  readonly delegation: Delegation;
  readonly visit: Visit;
  readonly task: string;
  /** The workspace as the visit found it. */
  readonly base: string;
  readonly failingBaseline?: string;
}

/** What earlier plans of the visit came to. */
export interface Standing {
  readonly kept: readonly PassedPacket[];
  /** `base` with the kept packets. */
  readonly tree: string;
  readonly setback?: Setback;
  /** The packets of the last plan that were not kept. */
  readonly unfinished?: readonly Packet[];
}

export function planKeyOf({ visit }: Delegating, number: number): string {
  return `${visit.key}/plan-${number}`;
}

export function makePlan(
  run: Run,
  job: Delegating,
  number: number,
  { kept, tree, setback, unfinished }: Standing,
): Promise<Plan | Halt> {
  const { phase, delegation, visit, task } = job;
  const key = planKeyOf(job, number);
  return run.record.once(key, async (step) => {
    const role = roleNamed(run, phase.agent);
    const grant = grantFor(run, role, phase);
    const workdir = forkWorkdir(run, {
      namespace: `${key}/orchestrator`,
      base: tree,
      origin: run.workdir.origin,
      claims: run.workdir.claims,
    });
    const grants = delegation.workers.map((name) => grantFor(run, roleNamed(run, name), phase));
    const passed = new Set(kept.map(({ packet }) => packet.id));
    const protects = grant.protect.map(({ pattern }) => pattern);
    const ending = await runAgent(run, {
      key: `${key}/orchestrator`,
      role,
      grant,
      workdir,
      task: planningBrief({ ...job, protects, kept, setback, unfinished }),
      taskClass: phase.taskClass,
      route: routeFor(run.project.models, phase.taskClass),
      attempt: number,
      maxSteps: phase.maxSteps,
      async checkPlan(packets, flagged): Promise<string[]> {
        const workspace = await workdir.open();
        return checkPlan(packets, {
          maxPackets: delegation.maxPackets,
          grants,
          rules: rulesAt(run, workdir, workspace),
          isFolder: (path) => workspace.tree.get(path)?.kind === 'folder',
          passed,
          flagged,
        });
      },
    }).finally(workdir.close);
    if (ending.kind === 'halt') return ending;
    if (ending.stop !== 'complete' && ending.stop !== 'declined') return stoppedByModel(ending);
    if (ending.stop === 'declined' || !ending.packets) {
      const evidence = [setback?.evidence, ending.stop === 'complete' && ending.report].filter(Boolean).join('\n\n');
      return halt('no_plan', {
        summary: 'the orchestrator ended without a plan',
        evidence,
        remedy: 'Read its reason, and reword the goal if need be',
      });
    }
    const packets = stillToDo(ending.packets, kept);
    const earlier = kept
      .filter(
        ({ packet }) =>
          packets.some(({ needs }) => needs.includes(packet.id)) && !packets.some(({ id }) => id === packet.id),
      )
      .map(({ packet: { id }, report }) => ({ packet: { id }, report }));
    step.emit({ kind: 'plan_submitted', phase: phase.name, plan: number, packets, kept: [...passed] });
    const goal = task.includes(run.goal) ? task : `${run.goal}\n\n${task}`;
    return { kind: 'plan', number, goal, base: tree, packets, earlier, proofs: `${visit.proofs}/plan-${number}` };
  });
}

/** A passed packet that is submitted again unchanged is not paid for twice, unless it follows one that is to be done. */
function stillToDo(packets: readonly Packet[], kept: readonly PassedPacket[]): Packet[] {
  const done = new Set(kept.map(({ packet }) => canonicalJson(packet)));
  const open = new Set<string>();
  for (const packet of inOrder(packets))
    if (!done.has(canonicalJson(packet)) || packet.needs.some((need) => open.has(need))) open.add(packet.id);
  return packets.filter(({ id }) => open.has(id));
}

/** Nothing when the plan may run; the operator's words when it was rejected. */
export async function reviewPlan(run: Run, job: Delegating, plan: Plan): Promise<Setback | Halt | undefined> {
  if (!job.delegation.reviewPlan || plan.packets.length === 0) return undefined;
  const key = planKeyOf(job, plan.number);
  const phase = job.phase.name;
  await run.record.once(`${key}/held`, (step) => step.emit({ kind: 'plan_held', phase, plan: plan.number, step: key }));
  const answer = run.record.state.plans.get(key)?.answer;
  if (answer?.kind === 'plan_approved') return undefined;
  if (answer)
    return {
      summary: 'The operator rejected it',
      evidence: `${answer.feedback}\n\nThe rejected plan:\n${outline(plan.packets)}`,
    };
  return pause('plan_review', {
    status: 'needs_approval',
    summary: `plan ${plan.number} waits for your review, and no packet has started`,
    evidence: outline(plan.packets),
    proof: await savePlan(run, plan),
    remedy: 'To send it back, use reject-plan. To let it run',
    next: `harnessie approve-plan {run} ${phase}`,
  });
}

function outline(packets: readonly Packet[]): string {
  return packets
    .map(({ id, task, writes, needs }) => {
      const after = needs.length > 0 ? `; after ${needs.join(', ')}` : '';
      return `${id}: ${task.trim().split('\n', 1)[0]?.slice(0, 160)} (writes ${writes.join(', ') || 'nothing'}${after})`;
    })
    .join('\n');
}

async function savePlan({ record }: Run, { packets, proofs }: Plan): Promise<string> {
  const file = `${proofs}/plan.json`;
  await record.saveArtifact(file, `${JSON.stringify(packets, null, 2)}\n`);
  return file;
}
