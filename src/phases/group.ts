/** A parallel group: refuse overlapping writes, run the members as jobs of their own, then merge if asked to. */

import { land } from '../change/land.ts';
import { forkWorkdir, ledgerAt } from '../change/workdir.ts';
import { clip } from '../core/clip.ts';
import { type Halt, halt, pause } from '../core/halt.ts';
import type { Change, Tree } from '../core/tree.ts';
import type { Phase } from '../core/workflow.ts';
import { failedChecks, LOGGED_EVIDENCE_CHARACTERS, runChecks } from '../gate/judge.ts';
import { roleNamed } from '../gate/roles.ts';
import { phaseJob, type RunJob } from '../graph/jobs.ts';
import type { JobOutcome } from '../graph/scheduler.ts';
import { grantFor } from '../policy/authority/grant.ts';
import { decideWrite } from '../policy/authority/ownership.ts';
import { findOverlaps } from '../policy/authority/writes.ts';
import type { Run } from '../workers/run.ts';
import { mergeTrees } from '../workspace/merge.ts';
import { diffTrees } from '../workspace/tree.ts';
import { graftMembers } from './member-folders.ts';
import { currentVisit, hasPassed, startVisit, visitEnded } from './visit.ts';

const MAX_MERGES = 3;
const REDO = 'To do this phase again on top of the others';

export async function runGroup(run: Run, members: readonly Phase[], round: number): Promise<JobOutcome<RunJob>> {
  const group = members[0]?.parallel ?? '';
  const phases = members.map(({ name }) => name);
  const pending = members.filter((phase) => !hasPassed(run, phase));
  if (round === 0 && pending.length > 0) {
    if (await refuseOverlap(run, group, members, pending)) return { kind: 'halted' };
    await run.workdir.look();
    await run.record.emit({ kind: 'parallel_group_start', group, phases });
    return { kind: 'split', jobs: pending.map(({ name }) => phaseJob(name)) };
  }
  if (round > 0 && run.workdir.kind === 'fork') await graftMembers(run, members);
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
): Promise<{ current: Tree; tree: Tree; conflicts: Map<Finished, string[]> }> {
  const { objects } = run;
  const conflicts = new Map<Finished, string[]>();
  const current = await run.workdir.look();
  let tree = current;
  for (const member of awaitingLanding(run, members)) {
    const [base, work] = [await objects.loadTree(member.base), await objects.loadTree(member.tree)];
    const taken = findTakenBack(run, member.phase.agent, diffTrees(base, work));
    const merge =
      taken.length > 0 ? { kind: 'taken' as const, paths: taken } : await mergeTrees(objects, base, tree, work);
    if (merge.kind === 'merged') tree = merge.tree;
    else conflicts.set(member, merge.paths);
  }
  await objects.saveTree(tree, current);
  return { current, tree, conflicts };
}

/** The files that the operator has put in their own lane since a member changed them. */
export function findTakenBack(run: Run, agent: string, changes: readonly Change[]): string[] {
  const ledger = ledgerAt(run, run.workdir);
  return changes
    .filter(({ before, after }) => [before, after].some((entry) => entry?.kind === 'file' || entry?.kind === 'link'))
    .map(({ path }) => path)
    .filter((path) => decideWrite(ledger, agent, path).source === 'operator_lane');
}

/** All of a group lands, or none of it. */
async function landMembers(run: Run, members: readonly Phase[], merges = 1): Promise<boolean> {
  const finished = awaitingLanding(run, members);
  const refuse = async (halts: [Finished, Halt][]): Promise<false> => {
    await run.record.emit(...halts.map(([{ phase, visit }, cause]) => visitEnded(run, phase, visit, cause)));
    return false;
  };
  const last = finished.at(-1);
  if (!last) return true;
  if (merges > MAX_MERGES) return refuse([[last, keepsChanging()]]);
  const { current, tree, conflicts } = await mergeMembers(run, members);
  if (conflicts.size > 0) return refuse([...conflicts].map(([member, paths]) => [member, conflictHalt(paths)]));
  // Only one halts at a time, so that it has the others' work to build on.
  for (const member of finished.toReversed()) {
    const failure = await checkMerged(run, member, tree.hash);
    if (failure) return refuse([[member, failure]]);
  }
  if ((await run.workdir.look()).hash !== current.hash) return landMembers(run, members, merges + 1);
  const phases = finished.map(({ phase }) => phase.name);
  const key = `(${members[0]?.parallel})/land-${members.map(({ name }) => run.record.state.phases.get(name)?.endedAt).join('-')}`;
  await run.record.once(key, (step) =>
    land(run, run.workdir, step, { phases, tree, namespaces: finished.map((each) => each.namespace) }),
  );
  return true;
}

/** Parts that pass alone can fail together. Nothing of this copy is kept, so it is neither fenced nor metered. */
async function checkMerged(run: Run, { phase, tree: own }: Finished, tree: string): Promise<Halt | undefined> {
  if (tree === own) return undefined;
  const visit = currentVisit(run, phase);
  const label = `merged-${tree.slice(0, 12)}`;
  const key = `${visit.key}/${label}`;
  const workdir = forkWorkdir(run, { namespace: key, base: tree, origin: run.workdir.origin });
  const grant = { ...grantFor(run, roleNamed(run, phase.agent), phase), writes: [], limits: {} };
  const work = { phase, grant, workdir, task: '', base: own, proofs: visit.proofs };
  const checks = await runChecks(run, work, { key, attempt: 0 }, label).finally(workdir.close);
  if ('kind' in checks) return checks;
  const failure = failedChecks(checks, tree);
  return (
    failure &&
    halt('merge_conflict', {
      summary: `it passed alone, but on the merged result ${failure.summary}, so nothing was merged`,
      evidence: clip(failure.evidence, LOGGED_EVIDENCE_CHARACTERS),
      proof: failure.proof,
      remedy: REDO,
    })
  );
}

export function keepsChanging(): Halt {
  return pause('merge_conflict', {
    summary: 'the workspace changed each time that the merged result was judged, so nothing has landed',
    remedy: 'Stop whatever else is writing to the workspace',
  });
}

function conflictHalt(paths: readonly string[]): Halt {
  return halt('merge_conflict', {
    summary: 'its changes conflict with those of another phase, or with your own edits or lanes, so nothing was merged',
    evidence: paths.slice(0, 100).join('\n'),
    remedy: REDO,
  });
}
