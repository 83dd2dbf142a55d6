/** Judged work that only the operator can let through waits in the inbox. */
import * as z from 'zod';
import type { ChangeServices } from '../change/services.ts';
import { clip } from '../core/clip.ts';
import type { HoldReason } from '../core/events/evidence.ts';
import type { Halt } from '../core/halt.ts';
import { pause } from '../core/halt.ts';
import { sha256 } from '../core/hash.ts';
import { newCode } from '../core/reference.ts';
import type { Rejected } from '../core/results/gate.ts';
import { keys } from '../core/steps.ts';
import { LOGGED_EVIDENCE_CHARACTERS } from './briefs.ts';
import { nameSome } from './evidence-briefs.ts';
import type { Proof } from './proof.ts';
import { listHolds } from './proof.ts';
import { changesBetween, describeChanges } from './work-diff.ts';

const MOST_NAMES = 50;

const SUMMARIES: Record<HoldReason, string> = {
  changed_tests: 'it changes or removes existing tests, and the originals no longer pass',
  unrun_tests: 'it removes lines from tests that no check runs',
  nothing_mended:
    'the orchestrator named failing tests as unrelated, and no test or probe went from failing to passing',
};

const KEEP_ORIGINALS = 'Meet the goal with the original tests as they were.';
const REMEDIES: Record<HoldReason, string> = {
  changed_tests: KEEP_ORIGINALS,
  unrun_tests: KEEP_ORIGINALS,
  nothing_mended:
    'Make those of these tests pass that the goal concerns, or add a test that fails without your change.',
};

/** Nothing if the work may land. An answer holds for the same change to the tests, whatever else is edited later. */
export async function askOperator(services: ChangeServices, proof: Proof): Promise<Rejected | Halt | undefined> {
  const reasons = listHolds(proof);
  if (reasons.length === 0) return undefined;
  const { record } = services;
  const { terms, work } = proof.weighing;
  const { split, overruled, unrun } = proof.tests;
  const { phase } = terms.grant;
  const diff = await describeChanges(services, split.originals, work.tree);
  const subject = reasons.includes('nothing_mended')
    ? work.tree
    : await changesBetween(services.objects, split.originals, work.tree);
  const key = keys.hold(terms.scope, sha256(JSON.stringify([reasons, overruled, unrun, subject])));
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
      proof: file,
      proof_sha256: await record.saveArtifact(file, diff),
    });
    return ref;
  });
  const answer = record.state.inbox.heldWork.get(ref)?.answer;
  if (answer?.approved) return undefined;
  const why = reasons.map((reason) => SUMMARIES[reason]).join(', and ');
  const names = nameSome([...overruled, ...unrun, ...(reasons.includes('nothing_mended') ? excused : [])]);
  if (!answer) {
    return pause('work_held', {
      status: 'needs_approval',
      summary: `the work is done and judged, but ${why}`,
      evidence: clip(`${names}\n\n${diff}`, LOGGED_EVIDENCE_CHARACTERS),
      proof: file,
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
