/** The operator's gate on all the passed packets together. */

import type { Halt } from '../../core/halt.ts';
import { pause } from '../../core/halt.ts';
import type { PassedPacket } from '../../core/results/delegation.ts';
import type { Passed, Rejected } from '../../core/results/gate.ts';
import { rejectionSchema } from '../../core/results/gate.ts';
import { keys } from '../../core/steps.ts';
import type { Judgment, Terms } from '../../gate/judge.ts';
import { assuranceOf, judge, recordVerdict } from '../../gate/judge.ts';
import type { Candidate } from '../../gate/landing.ts';
import { mergeAndLand } from '../../gate/landing.ts';
import { describeConflicts } from '../../gate/merge.ts';
import { isRefuted } from '../../gate/verifier.ts';
import { routeFor } from '../../policy/models/routing.ts';
import type { Run } from '../run.ts';
import { checksOf, termsOf } from '../terms.ts';
import { tryNewTests } from './baseline.ts';
import { joinReports } from './briefs.ts';
import { toPiece } from './packet.ts';
import type { Delegating } from './planning.ts';

const GOAL_CLAIM = 'The task above is done, all of it, and nothing unrelated was changed.';

export async function gateMerged(
  run: Run,
  job: Delegating,
  plan: number,
  kept: readonly PassedPacket[],
): Promise<Passed | Rejected | Halt> {
  const { phase, visit } = job;
  const terms = mergedTerms(run, job);
  const report = joinReports(kept.map(toPiece));
  const landing = await mergeAndLand(run, {
    key: keys.plan(visit.key, plan),
    target: run.workdir,
    phases: [phase.name],
    contributions: kept.map((each) => ({ ...toPiece(each), agent: terms.grant.agent })),
    judge: (candidate) => judgeMerged(run, job, terms, { ...candidate, plan, report }),
  });
  if (landing.kind === 'conflict') {
    return pause('merge_conflict', {
      summary: 'your edits or lanes conflict with the finished work, so nothing has landed',
      evidence: describeConflicts(landing.conflicts),
      advice: { kind: 'move_edits', phase: phase.name },
    });
  }
  if (landing.kind !== 'landed') return landing;
  const { judgment, steps } = landing;
  const parts = kept.map(({ packet: { id, task }, report }, at) => ({
    id,
    task,
    report,
    tree: steps[at] ?? judgment.tree,
  }));
  return { kind: 'passed', report, assurance: assuranceOf(terms, judgment, plan), parts };
}

function mergedTerms(run: Run, { phase, task }: Delegating): Terms {
  const terms = termsOf(run, phase, checksOf(run, phase).grant, task);
  const { verifier } = terms;
  return verifier?.claims.length === 0 ? { ...terms, verifier: { ...verifier, claims: [GOAL_CLAIM] } } : terms;
}

async function judgeMerged(
  run: Run,
  job: Delegating,
  terms: Terms,
  { key, pass, current, tree, plan, report }: Candidate & { plan: number; report: string },
): Promise<Judgment | Halt> {
  const { record, workdir } = run;
  const { phase, visit } = job;
  // Asking again about the very tree that was found wanting could only win a pass by chance.
  const unmet = keys.unmet(visit.key, tree);
  const judgment =
    (await record.recall(unmet, rejectionSchema)) ??
    (await judge(run, terms, {
      key,
      attempt: plan,
      purpose: 'merged',
      proofs: pass > 1 ? `${visit.proofs}/after-edit-${pass - 1}` : visit.proofs,
      label: `attempt${plan}`,
      subject: { kind: 'tree', tree, origin: workdir.origin },
      // In a folder, what the operator has edited since the start is no part of the work.
      base: workdir.kind === 'folder' ? current : job.base,
      report,
    }));
  if (judgment.kind === 'halt') return judgment;
  if (judgment.kind === 'rejected' && isRefuted(judgment, terms.verifier?.claims ?? []))
    await record.once(unmet, rejectionSchema, () => judgment);
  await recordVerdict(
    record,
    terms.grant,
    { key, attempt: plan, route: routeFor(run.project.models, phase.taskClass) },
    judgment,
  );
  if (judgment.kind === 'rejected') return judgment;
  return (await tryNewTests(run, job, keys.newTests(key), tree)) ?? judgment;
}
