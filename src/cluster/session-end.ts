/** Ends a session: lands what the workers did in the real workspace, with the operator's edits meanwhile. */

import { clip } from '../core/clip.ts';
import type { LoggedEvent } from '../core/events.ts';
import type { Halt } from '../core/halt.ts';
import { isHalt, pause } from '../core/halt.ts';
import { haltSchema } from '../core/results/common.ts';
import { keys } from '../core/steps.ts';
import type { Tree } from '../core/tree.ts';
import type { Phase } from '../core/workflow.ts';
import { LOGGED_EVIDENCE_CHARACTERS } from '../gate/briefs.ts';
import type { Judgment } from '../gate/judge.ts';
import { judge } from '../gate/judge.ts';
import type { Candidate, Contribution, Landing } from '../gate/landing.ts';
import { mergeAndLand } from '../gate/landing.ts';
import type { Conflict } from '../gate/merge.ts';
import type { SessionResult } from '../graph/session.ts';
import { wholeTerms } from '../phases/evidence.ts';
import type { Run } from '../phases/run.ts';
import { checksOf } from '../phases/terms.ts';
import { currentVisit } from '../phases/visit.ts';
import { standaloneGrant } from '../policy/authority/grant.ts';
import type { Objects } from '../workspace/workspace.ts';
import { claimsMade } from './job-run.ts';
import { gatherMembers } from './members.ts';
import { replayMemory } from './memory.ts';
import { sparingIgnored } from './upload.ts';

type Started = LoggedEvent<'cluster_started'>;

export async function endSession(
  run: Run,
  objects: Objects,
  status: SessionResult['status'],
): Promise<Halt | undefined> {
  const { record, workdir, ledger } = run;
  if (!record.state.cluster) return undefined;
  const { started } = record.state.cluster;
  const { session } = started;
  return record.once(keys.sessionEnd(keys.session(session)), haltSchema.optional(), async (step) => {
    await gatherMembers(run, objects, started);
    const refusal = workdir.kind === 'folder' ? await landWork(run, objects, started, status === 'passed') : undefined;
    if (refusal) return refusal;
    ledger?.claim(claimsMade(record));
    if (run.memory) await replayMemory(record, run.memory);
    step.emit({ kind: 'cluster_ended', session, cancelled: status === 'cancelled' });
    return undefined;
  });
}

async function landWork(run: Run, objects: Objects, started: Started, passed: boolean): Promise<Halt | undefined> {
  const { record, workdir } = run;
  const { session, namespace, base } = started;
  const work = record.state.trees.get(namespace) ?? base;
  if (work === base) return undefined;
  const [from, theirs] = [await objects.loadTree(base), await objects.loadTree(work)];
  const key = keys.sessionLanding(keys.session(session), record.head().seq);
  const landTree = async (tree: Tree): Promise<Landing<Contribution>> => {
    // The result holds the files that no agent may read, so it is stored on this machine only.
    await run.objects.saveTree(tree, from);
    return mergeAndLand(run, {
      key,
      target: workdir,
      phases: [],
      contributions: [{ id: 'The work', needs: [], agent: '', namespace, base, tree: tree.hash }],
      judge: (candidate) => judgeMerged(run, candidate, passed && candidate.current !== started.workspace),
    });
  };
  let landing = await landTree(theirs);
  if (landing.kind === 'conflict')
    landing = await landTree(await sparingIgnored(run, from, theirs, listPaths(landing.conflicts)));
  return landing.kind === 'landed' ? undefined : describeRefusal(landing);
}

/**
 * The workers' verdicts stand for a workspace that is as it was. A run that has halted claims nothing, and its next gate
 * will judge the edits. Otherwise the last gate judges the merged result again.
 */
async function judgeMerged(run: Run, { key, current, tree }: Candidate, isUnjudged: boolean): Promise<Judgment | Halt> {
  const isGated = ({ gate, parallel, merge }: Phase): boolean =>
    (parallel === undefined || merge) && (gate.checks.length > 0 || gate.verifier !== undefined);
  const phase = isUnjudged ? run.workflow.phases.findLast(isGated) : undefined;
  const nobody = { name: '', kind: 'worker', prompt: '' } as const;
  const terms = phase
    ? await wholeTerms(run, phase, checksOf(run, phase).grant)
    : { checks: [], grant: standaloneGrant(run.project.tools, nobody, '(landing)'), lintsMemory: false };
  if (isHalt(terms)) return terms;
  return judge(run, terms, {
    key,
    attempt: 0,
    purpose: 'merged',
    proofs: phase ? currentVisit(run, phase).proofs : 'proofs',
    label: `merged-${tree.slice(0, 12)}`,
    subject: { kind: 'tree', tree, origin: run.workdir.origin },
    base: phase && current,
  });
}

function listPaths(conflicts: readonly Conflict[]): string[] {
  return conflicts.flatMap(({ paths }) => paths);
}

function describeRefusal(landing: Exclude<Landing<Contribution>, { kind: 'landed' }>): Halt {
  if (landing.kind === 'halt') return { ...landing, final: false };
  const advice = { kind: 'move_edits' } as const;
  if (landing.kind === 'conflict') {
    const summary = 'your edits to the workspace conflict with what the workers did, so their work has not come back';
    return pause('merge_conflict', {
      summary,
      evidence: listPaths(landing.conflicts).slice(0, 100).join('\n'),
      advice,
    });
  }
  return pause('merge_conflict', {
    summary: `the workers' work passed, but together with your edits to the workspace ${landing.summary}, so it has not come back`,
    evidence: clip(landing.evidence, LOGGED_EVIDENCE_CHARACTERS),
    proof: landing.proof,
    advice,
  });
}
