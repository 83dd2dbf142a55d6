/** Joins a verifier's finding with the exam's results, and keeps the exam out of what a worker is told. */

import type { ChangeServices } from '../change/services.ts';
import type { Halt } from '../core/halt.ts';
import { EARLIER_CLAIM, type Exam } from '../core/results/exam.ts';
import type { Met, Rejected } from '../core/results/gate.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import type { Verdict, Withdrawal } from '../core/verdict.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { concealer } from '../policy/verdicts/conceal.ts';
import { findBlocking } from '../policy/verdicts/marking.ts';
import { judgeVerdict } from '../policy/verdicts/verdict.ts';
import type { Sitting } from './exam-briefs.ts';
import { renderExamProof } from './exam-briefs.ts';

interface Marking extends Sitting {
  readonly key: StepKey;
  readonly grant: Grant;
  readonly attempt: number;
  readonly tree: string;
  /** Relative to the run's folder. */
  readonly proof: string;
  /** The task and the changes, which the worker knows already. */
  readonly work: string;
}

/** The result's `evidence` may go to a worker or an orchestrator. Its `verdict` and `withdrawn` are the operator's. */
export async function markExam(
  services: ChangeServices,
  marking: Marking,
  finding: Met | Rejected | Halt,
): Promise<Met | Rejected | Halt> {
  const { exam, results, tree, proof } = marking;
  const paths = Array.from((await services.objects.loadTree(tree)).entries(), ([path]) => path);
  const conceal = concealer(exam, results, [marking.work, ...paths].join('\n'));
  if (finding.kind === 'halt') return { ...finding, evidence: finding.evidence && conceal(finding.evidence) };
  const { verdict } = finding;
  const withdrawn = joinWithdrawals(marking.withdrawn, verdict);
  await recordMarks(services, { ...marking, withdrawn });
  const blocking = findBlocking(exam, results, withdrawn);
  const failures = describeBlocking(exam, blocking, conceal);
  const account = verdict
    ? judgeVerdict(concealVerdict(verdict, conceal), exam.claims.length).reasons
    : conceal(finding.evidence);
  const evidence = [...failures, account].filter(Boolean).join('\n');
  // Without a verdict nobody has ruled on the probes, so they refute nothing yet.
  if (blocking.length === 0 || !verdict || verdict.form === 'unreadable') return { ...finding, evidence, withdrawn };
  const claims = [...new Set(blocking.map((number) => exam.probes[number - 1]?.claim))].filter(
    (claim) => claim !== EARLIER_CLAIM,
  );
  const where =
    claims.length > 0 ? `claim${claims.length > 1 ? 's' : ''} ${claims.join(', ')}` : 'what an earlier run delivered';
  return {
    kind: 'rejected',
    source: 'verifier',
    summary: `the work fails the exam on ${where}`,
    // A list of met claims would only contradict the probes.
    evidence: finding.kind === 'met' ? failures.join('\n') : evidence,
    reasons: ['gate_fail'],
    verdict,
    withdrawn,
    blocking,
    proof,
    tree,
  };
}

function joinWithdrawals(earlier: readonly Withdrawal[], verdict: Verdict | undefined): Withdrawal[] {
  const all = [...earlier, ...((verdict?.form === 'claims' && verdict.withdrawn) || [])];
  return all.filter(({ probe }, at) => all.findIndex((other) => other.probe === probe) === at);
}

function describeBlocking(exam: Exam, blocking: readonly number[], conceal: (text: string) => string): string[] {
  const failed = exam.probes.filter((_, at) => blocking.includes(at + 1));
  const guarded = new Set(failed.flatMap(({ guards }) => guards ?? []));
  const unmet = exam.claims.flatMap((claim, at) => {
    const own = failed.filter((probe) => probe.claim === at + 1);
    if (own.length === 0) return [];
    const regressed = own.some(({ passedBefore }) => passedBefore) ? ', on a case that the old code got right' : '';
    return [`Claim ${at + 1} fails a hidden test${regressed}: ${conceal(claim)}`];
  });
  const broken = [...guarded].map(
    (claim) => `The work breaks what an earlier run delivered, as a hidden test shows: ${conceal(claim)}`,
  );
  return [...unmet, ...broken];
}

/** Field by field, so that the numbers and statuses around them stay readable. */
function concealVerdict(verdict: Verdict, conceal: (text: string) => string): Verdict {
  if (verdict.form !== 'claims') return { ...verdict, reasons: conceal(verdict.reasons) };
  return {
    form: 'claims',
    claims: verdict.claims.map((each) => ({ ...each, claim: conceal(each.claim), evidence: conceal(each.evidence) })),
    regressions: verdict.regressions?.map((each) => ({ what: conceal(each.what), evidence: conceal(each.evidence) })),
  };
}

async function recordMarks({ record }: ChangeServices, marking: Marking): Promise<void> {
  const { exam, results, withdrawn, grant, attempt, tree, proof } = marking;
  const key = keys.examMarked(marking.key);
  if (record.state.steps.has(key)) return;
  const proof_sha256 = await record.saveArtifact(proof, renderExamProof(marking));
  const probes = exam.probes.map(({ claim, basis, passedBefore }, at) => ({
    claim,
    basis,
    passed_before: passedBefore,
    passed: results.some(({ probe, passed }) => probe === at + 1 && passed),
  }));
  const { phase, packet } = grant;
  await record.emitOnce(key, {
    kind: 'exam_marked',
    phase,
    packet,
    attempt,
    tree,
    probes,
    withdrawn,
    proof,
    proof_sha256,
  });
}
