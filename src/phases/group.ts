/** A parallel group: refuse overlapping writes, run the members as jobs of their own, then merge if asked to. */
import type { Run } from '../agent/run.ts';
import { type Halt, halt } from '../core/halt.ts';
import type { Change, Tree } from '../core/tree.ts';
import type { Phase } from '../core/workflow.ts';
import { phaseJob, type RunJob } from '../graph/jobs.ts';
import type { JobOutcome } from '../graph/scheduler.ts';
import { decideWrite } from '../policy/ownership.ts';
import { findOverlaps } from '../policy/writes.ts';
import { land } from '../tools/land.ts';
import { ledgerAt } from '../tools/rules.ts';
import { mergeTrees } from '../workspace/merge.ts';
import { diffTrees } from '../workspace/tree.ts';
import { hasPassed, startVisit, visitEnded } from './visit.ts';

export async function runGroup(run: Run, members: readonly Phase[], round: number): Promise<JobOutcome<RunJob>> {
  const group = members[0]?.parallel ?? '';
  const phases = members.map(({ name }) => name);
  const pending = members.filter((phase) => !hasPassed(run, phase));
  if (round === 0 && pending.length > 0) {
    if (await refuseOverlap(run, group, members, pending)) return { kind: 'halted' };
    await run.desk.look();
    await run.record.emit({ kind: 'parallel_group_start', group, phases });
    return { kind: 'split', jobs: pending.map(({ name }) => phaseJob(name)) };
  }
  const passed = pending.length === 0 && (await landMembers(run, members));
  if (round > 0) {
    const statuses = Object.fromEntries(phases.map((name) => [name, run.record.state.phases.get(name)?.status ?? '']));
    await run.record.emit({ kind: 'parallel_group_done', group, statuses });
  }
  return { kind: passed ? 'passed' : 'halted' };
}

async function refuseOverlap(
  run: Run,
  group: string,
  members: readonly Phase[],
  pending: readonly Phase[],
): Promise<boolean> {
  const conflicts = findOverlaps(members.map(({ name, writes = [] }) => ({ name, writes })));
  if (conflicts.length === 0) return false;
  const paths = [...new Set(conflicts.flatMap(({ left, right }) => [left, right]))];
  const phases = members.map(({ name }) => name);
  await run.record.emit({ kind: 'parallel_write_conflict', group, phases, paths, conflicts });
  const refusal = halt('write_conflict', {
    summary: `the phases of group "${group}" declare overlapping writes, so none was started`,
    evidence: conflicts
      .map((each) => `${each.left_phase}: ${each.left} overlaps ${each.right_phase}: ${each.right}`)
      .join('\n'),
    remedy: `Give each path to one phase in ${run.workflow.path}`,
  });
  for (const phase of pending)
    await run.record.emit(visitEnded(run, phase, (await startVisit(run, phase)).number, refusal));
  return true;
}

interface Finished {
  readonly phase: Phase;
  readonly namespace: string;
  readonly base: string;
  readonly tree: string;
  readonly visit: number;
  readonly passes: number;
}

/** Members that passed in a fork and have not landed. One that was redone after a conflict builds on the others. */
function awaitingLanding(run: Run, members: readonly Phase[]): Finished[] {
  const { phases, authority } = run.record.state;
  return members
    .flatMap((phase) => {
      const { work, visit = 0, passes = 0 } = phases.get(phase.name) ?? {};
      const waits = phase.merge && hasPassed(run, phase) && !authority.landed.has(phase.name);
      return waits && work?.tree ? [{ phase, ...work, tree: work.tree, visit, passes }] : [];
    })
    .sort((a, b) => a.passes - b.passes);
}

/** The workspace with as many of the members as merge cleanly, in order, and the rest with their conflicts. */
export async function mergeMembers(
  run: Run,
  members: readonly Phase[],
): Promise<{ tree: Tree; conflicts: Map<Finished, string[]> }> {
  const { objects } = run;
  const conflicts = new Map<Finished, string[]>();
  const current = await run.desk.look();
  let tree = current;
  for (const member of awaitingLanding(run, members)) {
    const [base, work] = [await objects.loadTree(member.base), await objects.loadTree(member.tree)];
    const taken = findTakenBack(run, member.phase, diffTrees(base, work));
    const merge =
      taken.length > 0 ? { kind: 'taken' as const, paths: taken } : await mergeTrees(objects, base, tree, work);
    if (merge.kind === 'merged') tree = merge.tree;
    else conflicts.set(member, merge.paths);
  }
  await objects.saveTree(tree, current);
  return { tree, conflicts };
}

/** The files that the operator has put in their own lane since a member changed them. */
function findTakenBack(run: Run, { agent }: Phase, changes: readonly Change[]): string[] {
  const ledger = ledgerAt(run, run.desk);
  return changes
    .filter(({ before, after }) => [before, after].some((entry) => entry?.kind === 'file' || entry?.kind === 'link'))
    .map(({ path }) => path)
    .filter((path) => decideWrite(ledger, agent, path).source === 'operator_lane');
}

/** All of a group lands, or none of it. */
async function landMembers(run: Run, members: readonly Phase[]): Promise<boolean> {
  const finished = awaitingLanding(run, members);
  if (finished.length === 0) return true;
  const { tree, conflicts } = await mergeMembers(run, members);
  if (conflicts.size > 0) {
    const ended = [...conflicts].map(([{ phase, visit }, paths]) => visitEnded(run, phase, visit, conflictHalt(paths)));
    await run.record.emit(...ended);
    return false;
  }
  const phases = finished.map(({ phase }) => phase.name);
  const key = `(${members[0]?.parallel})/land-${members.map(({ name }) => run.record.state.phases.get(name)?.endedAt).join('-')}`;
  await run.record.once(key, (step) =>
    land(run, run.desk, step, { phases, tree, namespaces: finished.map((each) => each.namespace) }),
  );
  return true;
}

function conflictHalt(paths: readonly string[]): Halt {
  return halt('merge_conflict', {
    summary: 'its changes conflict with those of another phase, or with your own edits or lanes, so nothing was merged',
    evidence: paths.slice(0, 100).join('\n'),
    remedy: 'To do this phase again on top of the others',
  });
}
