/** Judged work that only the operator can let through waits in the inbox. */
import * as z from 'zod';
import type { ChangeServices } from '../change/services.ts';
import { clip } from '../core/clip.ts';
import type { HoldReason } from '../core/events/evidence.ts';
import type { Halt } from '../core/halt.ts';
import { pause } from '../core/halt.ts';
import { sha256 } from '../core/hash.ts';
import { isAboutTests, quoteRemoval } from '../core/holds.ts';
import { listRefused } from '../core/kept.ts';
import { newCode } from '../core/reference.ts';
import type { Rejected } from '../core/results/gate.ts';
import { keys } from '../core/steps.ts';
import { sameEntry } from '../workspace/tree.ts';
import { LOGGED_EVIDENCE_CHARACTERS } from './briefs.ts';
import { nameSome } from './evidence-briefs.ts';
import type { Proof } from './proof.ts';
import { listHolds } from './proof.ts';
import { changesBetween, describeChanges } from './work-diff.ts';

export const MOST_NAMES = 50;

const SUMMARIES: Record<HoldReason, string> = {
  changed_tests: 'it changes or removes existing tests, and the originals no longer pass',
  unrun_tests: 'it removes lines from tests that no check runs',
  nothing_mended:
    'the orchestrator named failing tests as unrelated, and no test or probe went from failing to passing',
  removed_code: 'it removes code, and no test needs that removal',
};

const KEEP_ORIGINALS = 'Meet the goal with the original tests as they were.';
const REMEDIES: Record<HoldReason, string> = {
  changed_tests: KEEP_ORIGINALS,
  unrun_tests: KEEP_ORIGINALS,
  nothing_mended:
    'Make those of these tests pass that the goal concerns, or add a test that fails without your change.',
  removed_code: 'Put that code back, and keep the rest of your change.',
};

/** Nothing if the work may land. Until the goal changes, an answer holds for the same change to the tests, and the same removals. */
export async function askOperator(services: ChangeServices, proof: Proof): Promise<Rejected | Halt | undefined> {
  const reasons = listHolds(proof);
  if (reasons.length === 0) return rejectRefused(services, proof);
  const { record } = services;
  const { terms, work } = proof.weighing;
  const { split, overruled, unrun } = proof.tests;
  const { removals } = proof;
  const { phase } = terms.grant;
  const diff = await describeChanges(services, split.originals, work.tree);
  const subject = reasons.includes('nothing_mended')
    ? work.tree
    : await changesBetween(services.objects, split.originals, work.tree);
  const since = record.state.kept.get(phase)?.since;
  const key = keys.hold(
    since ? keys.visit(phase, since.visit) : terms.scope,
    sha256(JSON.stringify([reasons, overruled, unrun, subject, ...removals])),
  );
  const file = `${work.proofs}/held-${work.label}.txt`;
  const excused = terms.excuses.map(({ id }) => id);
  const ref = await record.once(key, z.string(), async (step) => {
    const ref = `HW-${newCode()}`;
    step.emit({
      kind: 'work_held',
      phase,
      ref,
      step: key,
      tree: work.tree,
      reasons,
      paths: split.changedTests.map(({ path }) => path).slice(0, MOST_NAMES),
      tests: overruled.slice(0, MOST_NAMES),
      excused: excused.slice(0, MOST_NAMES),
      removals: removals.length > 0 ? removals : undefined,
      proof: file,
      proof_sha256: await record.saveArtifact(file, diff),
    });
    return ref;
  });
  const answer = record.state.inbox.heldWork.get(ref)?.answer;
  if (answer?.approved) return undefined;
  const why = reasons.map((reason) => SUMMARIES[reason]).join(', and ');
  const idle = reasons.includes('nothing_mended') ? excused : [];
  const names = nameSome([...overruled, ...unrun, ...idle, ...removals.map(quoteRemoval)]);
  if (!answer) {
    return pause('work_held', {
      status: 'needs_approval',
      summary: `the work is done and judged, but ${why}`,
      evidence: clip(`${names}\n\n${diff}`, LOGGED_EVIDENCE_CHARACTERS),
      proof: diff ? file : undefined,
      advice: { kind: 'review_held', ref },
    });
  }
  return {
    kind: 'rejected',
    source: 'gate',
    summary: `the operator refused the work, because ${why}`,
    evidence: [answer.note, names, ...new Set(reasons.map((reason) => REMEDIES[reason]))].filter(Boolean).join('\n\n'),
    reasons: ['gate_fail'],
    tree: work.tree,
  };
}

/** A refused change to a test stays refused, even once the originals pass again. */
async function rejectRefused({ record, objects }: ChangeServices, proof: Proof): Promise<Rejected | undefined> {
  const { terms, work } = proof.weighing;
  const { phase } = terms.grant;
  const changed = proof.tests.split.changedTests.filter(({ lostLines, unprotected }) => lostLines && !unprotected);
  if (changed.length === 0) return undefined;
  const find = async (): Promise<string[]> => {
    const tree = await objects.loadTree(work.tree);
    const paths = new Set<string>();
    for (const held of listRefused(record.state, phase, record.state.kept.get(phase)?.since.seq)) {
      if (!held.reasons.some(isAboutTests)) continue;
      const refused = await objects.loadTree(held.tree);
      for (const { path } of changed) if (sameEntry(tree.get(path), refused.get(path))) paths.add(path);
    }
    return [...paths];
  };
  const paths = await record.once(keys.refusedEdits(terms.scope, work.tree), z.array(z.string()), find);
  if (paths.length === 0) return undefined;
  return {
    kind: 'rejected',
    source: 'gate',
    summary: 'the work still holds changes to tests that the operator refused',
    evidence: `${nameSome(paths)}\n\n${KEEP_ORIGINALS}`,
    reasons: ['gate_fail'],
    tree: work.tree,
  };
}
