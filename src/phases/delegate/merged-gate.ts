/** Parts that pass alone can fail together, so the operator's gate judges the merged tree. Only then does it land. */

import { land } from '../../change/land.ts';
import { forkWorkdir } from '../../change/workdir.ts';
import { type Halt, pause } from '../../core/halt.ts';
import type { Part } from '../../core/plan.ts';
import { judgeWork, recordVerdict } from '../../gate/judge.ts';
import type { Passed } from '../../gate/retry.ts';
import type { Judgment } from '../../gate/verifier.ts';
import { changesBetween } from '../../gate/work-diff.ts';
import { routeFor } from '../../policy/models/routing.ts';
import { listCriteria } from '../../policy/verdicts/criteria.ts';
import { judgeVerdict } from '../../policy/verdicts/verdict.ts';
import type { Run } from '../../workers/run.ts';
import { findTakenBack, keepsChanging } from '../group.ts';
import { checkingGrant, tryNewTests } from './baseline.ts';
import { joinReports } from './briefs.ts';
import { describeConflicts, mergePackets, withoutByProducts } from './merge.ts';
import type { PassedPacket } from './packet.ts';
import { type Delegating, planKeyOf } from './planning.ts';

const MAX_PASSES = 3;
const GOAL_CLAIM = 'The task above is done, all of it, and nothing unrelated was changed.';

/** What the operator edits meanwhile is merged in and judged too: the workspace moves only from a state that was. */
export async function gateAndLand(
  run: Run,
  job: Delegating,
  plan: number,
  kept: readonly PassedPacket[],
): Promise<Passed | Judgment | Halt> {
  const { phase, task, visit } = job;
  const { record } = run;
  const grant = checkingGrant(run, phase);
  const report = joinReports(kept);
  const listed = listCriteria(phase.gate.criteria);
  let outdated = 0;
  for (let pass = 1; ; pass++) {
    if (outdated === MAX_PASSES) return keepsChanging();
    const key = `${planKeyOf(job, plan)}/gate-${pass}`;
    const candidate = await record.once(`${key}/merge`, async () => {
      const { hash: current } = await run.workdir.look();
      const { tree, merged, conflicts } = await mergePackets(run, current, kept);
      if (conflicts.length === 0)
        return { kind: 'merged', current, tree, trees: merged.map(([, after]) => after) } as const;
      return heldBack(job, describeConflicts(conflicts));
    });
    if (candidate.kind === 'halt') return candidate;
    const { current, tree: submitted } = candidate;
    const workdir = forkWorkdir(run, {
      namespace: key,
      base: submitted,
      origin: run.workdir.origin,
      meter: run.workdir.meter,
    });
    const proofs = `${visit.proofs}${pass > 1 ? `/after-edit-${pass - 1}` : ''}`;
    const work = {
      phase,
      grant,
      workdir,
      task,
      base: current,
      proofs,
      claims: listed.length > 0 ? listed : [GOAL_CLAIM],
    };
    // Asking again about the very tree that was found wanting could only win a pass by chance.
    const refusedKey = `${visit.key}/unmet-${submitted}`;
    const refused = await record.recall<Judgment>(refusedKey);
    const judgment = refused ?? (await judgeWork(run, work, { key, attempt: plan, report }).finally(workdir.close));
    if (judgment.kind === 'halt') return judgment;
    if (judgment.verdict && judgeVerdict(judgment.verdict, work.claims.length).outcome === 'unmet')
      await record.once(refusedKey, () => judgment);
    await recordVerdict(
      run,
      grant,
      { key, attempt: plan, route: routeFor(run.project.models, phase.taskClass) },
      judgment,
    );
    if (!judgment.passed) return judgment;
    const tree = await withoutByProducts(run, submitted, judgment.tree ?? submitted);
    const interrupted = await tryNewTests(run, job, `${key}/new-tests`, tree);
    if (interrupted) return interrupted;
    const parts: Part[] = kept.map(({ packet, report }, at) => ({
      id: packet.id,
      task: packet.task,
      report,
      tree: candidate.trees[at] ?? tree,
    }));
    if (tree !== submitted)
      parts.push({
        id: 'checks',
        task: 'Keep what the checks rewrote',
        report: 'Running the checks changed these files.',
        tree,
      });
    const landed = await record.once(`${key}/land`, async (step) => {
      if ((await run.workdir.look()).hash !== current) {
        outdated++;
        return false;
      }
      const taken = findTakenBack(run, grant.agent, await changesBetween(run, current, tree));
      if (taken.length > 0) return heldBack(job, `Now in your lane: ${taken.slice(0, 50).join(', ')}`);
      const namespaces = kept.map(({ namespace }) => namespace);
      await land(run, run.workdir, step, { phases: [phase.name], tree: await run.objects.loadTree(tree), namespaces });
      return true;
    });
    if (!landed) continue;
    if (landed !== true) return landed;
    const assurance = {
      checks: phase.gate.checks.length + Number(phase.gate.memoryLint),
      verdict: judgment.verdict?.form,
      attempts: plan,
      tree,
    };
    return { kind: 'passed', report, assurance, parts };
  }
}

function heldBack({ phase }: Delegating, evidence: string): Halt {
  return pause('merge_conflict', {
    summary: 'your edits or lanes conflict with the finished work, so nothing has landed',
    evidence,
    remedy: `Compare them with \`harnessie diff {run} ${phase.name}\`, and move yours aside`,
  });
}
