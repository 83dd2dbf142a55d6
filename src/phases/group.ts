import { clip } from '../core/clip.ts';
import type { RunEvent } from '../core/events.ts';
import { type Halt, halt, isHalt } from '../core/halt.ts';
import type { Rejected } from '../core/results/gate.ts';
import { keys } from '../core/steps.ts';
import type { Phase } from '../core/workflow.ts';
import { LOGGED_EVIDENCE_CHARACTERS } from '../gate/briefs.ts';
import type { Judgment } from '../gate/judge.ts';
import { judge } from '../gate/judge.ts';
import type { Contribution } from '../gate/landing.ts';
import { mergeAndLand } from '../gate/landing.ts';
import { phaseJob, type RunJob } from '../graph/jobs.ts';
import type { JobOutcome } from '../graph/scheduler.ts';
import { findOverlaps } from '../policy/authority/writes.ts';
import { partTerms } from './evidence.ts';
import { graftMembers } from './member-folders.ts';
import type { Run } from './run.ts';
import { checksOf } from './terms.ts';
import { currentVisit, hasPassed, startVisit, visitEnded } from './visit.ts';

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
  const passed = pending.length === 0 && (await landMembers(run, group, members));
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
    advice: { kind: 'separate_writes', workflow: run.workflow.path },
  });
  for (const phase of pending)
    await run.record.emit(visitEnded(run, phase, (await startVisit(run, phase)).number, refusal));
  return true;
}

interface Member extends Contribution {
  readonly phase: Phase;
  readonly passes: number;
}

/** Members that passed in a fork and have not landed. One that was redone after a conflict builds on the others. */
export function awaitingLanding(run: Run, members: readonly Phase[]): Member[] {
  const { phases, authority } = run.record.state;
  return members
    .flatMap((phase) => {
      const { work, passes = 0 } = phases.get(phase.name) ?? {};
      const waits = phase.merge && hasPassed(run, phase) && !authority.landed.has(phase.name);
      if (!waits || !work?.tree) return [];
      return [
        {
          id: phase.name,
          needs: [],
          agent: phase.agent,
          namespace: work.namespace,
          base: work.base,
          tree: work.tree,
          phase,
          passes,
        },
      ];
    })
    .sort((a, b) => a.passes - b.passes);
}

/** Only one member halts on a failed check, so that it has the others' work to build on. */
async function landMembers(run: Run, group: string, members: readonly Phase[]): Promise<boolean> {
  const finished = awaitingLanding(run, members);
  const [last, ...others] = finished.toReversed();
  if (!last) return true;
  let judged = last;
  const landing = await mergeAndLand(run, {
    key: keys.groupLanding(
      group,
      members.map(({ name }) => run.record.state.phases.get(name)?.endedAt ?? 0),
    ),
    target: run.workdir,
    phases: finished.map(({ id }) => id),
    contributions: finished,
    async judge({ tree }): Promise<Judgment | Halt> {
      judged = last;
      let judgment = await judgeMerged(run, judged, tree);
      for (const member of others) {
        if (judgment.kind !== 'accepted') break;
        judged = member;
        judgment = await judgeMerged(run, judged, tree);
      }
      return judgment;
    },
  });
  if (landing.kind === 'landed') return true;
  const ended = ({ phase }: Member, cause: Halt): RunEvent =>
    visitEnded(run, phase, currentVisit(run, phase).number, cause);
  if (landing.kind === 'conflict')
    await run.record.emit(...landing.conflicts.map(({ piece, paths }) => ended(piece, conflictHalt(paths))));
  else await run.record.emit(ended(judged, landing.kind === 'halt' ? landing : failsTogether(landing)));
  return false;
}

/** A member's checks need not run again on the very tree that it passed with. */
async function judgeMerged(run: Run, { phase, tree: own }: Member, tree: string): Promise<Judgment | Halt> {
  const { key, proofs } = currentVisit(run, phase);
  const terms = await partTerms(run, phase, checksOf(run, phase));
  if (isHalt(terms)) return terms;
  // Only what still failed when the member passed may fail on the merged result.
  const evidence = terms.evidence && { ...terms.evidence, terms: { ...terms.evidence.terms, old: own } };
  return judge(run, tree === own ? { ...terms, checks: [] } : { ...terms, evidence }, {
    key: keys.memberMerged(key, tree),
    attempt: 0,
    purpose: 'merged',
    proofs,
    label: `merged-${tree.slice(0, 12)}`,
    subject: { kind: 'tree', tree, origin: run.workdir.origin },
  });
}

function failsTogether({ summary, evidence, proof }: Rejected): Halt {
  return halt('merge_conflict', {
    summary: `it passed alone, but on the merged result ${summary}, so nothing was merged`,
    evidence: clip(evidence, LOGGED_EVIDENCE_CHARACTERS),
    proof,
    advice: { kind: 'redo_phase' },
  });
}

function conflictHalt(paths: readonly string[]): Halt {
  return halt('merge_conflict', {
    summary: 'its changes conflict with those of another phase, or with your own edits or lanes, so nothing was merged',
    evidence: paths.slice(0, 100).join('\n'),
    advice: { kind: 'redo_phase' },
  });
}
