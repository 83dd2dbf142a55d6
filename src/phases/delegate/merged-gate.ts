/** The operator's gate on all the passed packets together. */

import type { Halt } from '../../core/halt.ts';
import { pause } from '../../core/halt.ts';
import type { PassedPacket } from '../../core/results/delegation.ts';
import type { Accepted, Passed, Rejected } from '../../core/results/gate.ts';
import { keys } from '../../core/steps.ts';
import type { Judgment, Terms } from '../../gate/judge.ts';
import { assuranceOf, judge, recordVerdict } from '../../gate/judge.ts';
import type { Candidate } from '../../gate/landing.ts';
import { mergeAndLand } from '../../gate/landing.ts';
import { describeConflicts } from '../../gate/merge.ts';
import { routeFor } from '../../policy/models/routing.ts';
import { verdictStands } from '../last-word.ts';
import type { Run } from '../run.ts';
import { joinReports } from './briefs.ts';
import { noteLeftOut } from './drafts.ts';
import { toPiece } from './packet.ts';
import type { Delegating } from './planning.ts';
import { withoutRefused } from './refused.ts';

export async function gateMerged(
  run: Run,
  job: Delegating,
  terms: Terms,
  plan: number,
  kept: readonly PassedPacket[],
): Promise<Passed | Rejected | Halt> {
  const { phase, visit } = job;
  const report = joinReports(kept.map(toPiece));
  const landing = await mergeAndLand(run, {
    key: keys.plan(visit.key, plan),
    target: run.workdir,
    phases: [phase.name],
    contributions: kept.map((each) => ({ ...toPiece(each), agent: terms.grant.agent })),
    judge: (candidate) => judgeMerged(run, job, terms, { ...candidate, plan, report, known: kept.at(-1)?.whole }),
    stands: (judgment) => verdictStands(run, phase, terms, judgment),
  });
  if (landing.kind === 'conflict') {
    return pause('merge_conflict', {
      summary: 'your edits or lanes conflict with the finished work, so nothing has landed',
      evidence: describeConflicts(landing.conflicts),
      advice: { kind: 'move_edits', phase: phase.name },
    });
  }
  if (landing.kind !== 'landed') return landing;
  const { judgment } = landing;
  await noteLeftOut(run, phase, visit.key, judgment.tree);
  const steps = await withoutRefused(run, { phase: phase.name, base: job.base, steps: landing.steps });
  const parts = kept.map((each, at) => ({
    id: each.packet.id,
    task: each.packet.task,
    report: describeChange(each),
    tree: steps[at] ?? judgment.tree,
  }));
  return { kind: 'passed', report, assurance: assuranceOf(terms, judgment, plan), parts };
}

/** A retry's report tends to tell only of its repair, so then the packet's own words stand for the change. */
function describeChange({ packet: { task, acceptance }, report, assurance }: PassedPacket): string {
  if ((assurance?.attempts ?? 1) === 1) return report;
  return [task.trim(), acceptance.map((item) => `- ${item.trim()}`).join('\n')].join('\n\n');
}

/** `known` is the pass that a plan's only packet has already won under these terms. */
async function judgeMerged(
  run: Run,
  { phase, visit, base }: Delegating,
  terms: Terms,
  { key, pass, current, tree, plan, report, known }: Candidate & { plan: number; report: string; known?: Accepted },
): Promise<Judgment | Halt> {
  const { workdir } = run;
  const submission = {
    key,
    scope: visit.key,
    attempt: plan,
    purpose: 'merged',
    proofs: pass > 1 ? `${visit.proofs}/after-edit-${pass - 1}` : visit.proofs,
    label: `attempt${plan}`,
    subject: { kind: 'tree', tree, origin: workdir.origin },
    // In a folder, what the operator has edited since the start is no part of the work.
    base: workdir.kind === 'folder' ? current : base,
    report,
  } as const;
  const judgment = pass === 1 && known?.tree === tree ? known : await judge(run, terms, submission);
  if (judgment.kind === 'halt') return judgment;
  const route = routeFor(run.project.models, phase.taskClass);
  await recordVerdict(run.record, terms.grant, { key, attempt: plan, route }, judgment);
  return judgment;
}
