/** With a base, the work is judged by evidence: each test and probe is held against the old code. */

import { type Halt, isHalt } from '../../core/halt.ts';
import { quoteRemoval } from '../../core/holds.ts';
import type { CheckResult } from '../../core/results/gate.ts';
import { keys } from '../../core/steps.ts';
import { type Weighing, weighTests } from '../../gate/evidence.ts';
import type { TestEvidence } from '../../gate/findings.ts';
import { type Judgment, judge, type Submission, type Terms } from '../../gate/judge.ts';
import { describeShown, type Examined, examine, gatherProof, type Proof } from '../../gate/proof.ts';
import { findUnneededRemovals } from '../../gate/put-back.ts';
import type { Baseline, EvidenceTerms, Row } from '../../gate/rows.ts';
import { commandsOf, excuseFailures, listFailureIds, runBaseline, runRow } from '../../gate/rows.ts';
import { type Split, splitChange } from '../../gate/variants.ts';
import { classCallsTools } from '../../policy/models/tool-calls.ts';
import { compareCheck, hasFailures } from '../../policy/tests/compare.ts';
import type { AgentServices } from '../../workers/services.ts';
import { type BaseEvidence, NO_EVIDENCE, type ShownBy } from './evidence.ts';
import type { VerifyRequest } from './inputs.ts';
import { type Review, type Reviewing, reviewChange } from './review.ts';

const NO_BASELINE: Baseline = { kind: 'baseline', results: [], touched: [], rewritten: [] };
const UNCOMPARED =
  'The checks could not run on the old code, so nothing shows that its tests are all still there and unweakened. ' +
  'Read the changes to tests and their settings with that in mind.';

/** How the gate ended, and what it ran on the way. */
export interface Tried {
  readonly judgment: Judgment | Review | Halt;
  readonly checked: readonly (CheckResult | Halt)[];
  readonly onBase?: readonly (CheckResult | Halt)[];
  /** The exam's, where the criteria list none. */
  readonly claims?: readonly string[];
  readonly shown?: readonly ShownBy[];
  readonly evidence?: BaseEvidence;
}

export interface Comparing {
  readonly services: AgentServices;
  readonly terms: Terms;
  readonly submission: Submission;
  readonly request: VerifyRequest;
  readonly old: string;
  readonly tree: string;
  readonly origin: string;
  /** There are no claims, and the change is reviewed for regressions. */
  readonly review?: Pick<Reviewing, 'messages'>;
}

export async function judgeAgainstBase(comparing: Comparing): Promise<Tried> {
  const { services, terms, submission, request, old, origin } = comparing;
  const plain: EvidenceTerms = {
    scope: keys.verification(),
    old,
    origin,
    checks: terms.checks,
    grant: terms.grant,
    proofs: submission.proofs,
    excuses: [],
    unprotected: request.unprotect ?? [],
  };
  const baseline = await runBaseline(services, plain);
  const { checkout } = services;
  if (!isHalt(baseline) || baseline.advice.kind !== 'allow_install' || !checkout)
    return judgeFrom(comparing, plain, baseline);
  // The installed dependencies are taken for the base's own, so the old code and its tests run with the work's.
  const lending = { ...services, checkout: { ...checkout, base: old } };
  const tried = await judgeFrom({ ...comparing, services: lending }, plain, await runBaseline(lending, plain));
  return { ...tried, evidence: tried.evidence && { ...tried.evidence, lent_dependencies: true } };
}

async function judgeFrom(comparing: Comparing, plain: EvidenceTerms, baseline: Baseline | Halt): Promise<Tried> {
  const { services, terms, request } = comparing;
  if (isHalt(baseline)) {
    const lacksProgram = baseline.advice.kind === 'install' && !comparing.review;
    const tried = lacksProgram ? await judgeAlone(comparing, plain, baseline) : { judgment: baseline, checked: [] };
    return { ...tried, onBase: terms.checks.map(() => baseline) };
  }
  // What fails on the base is no regression.
  const excuses = comparing.review
    ? listFailureIds(baseline).map((id) => ({ id, by: 'operator' as const }))
    : excuseFailures(baseline, request.allowFailing ?? []);
  if (isHalt(excuses)) return { judgment: excuses, checked: [], onBase: baseline.results };
  const weighing = { services, terms: { ...plain, excuses }, baseline, work: rowOf(comparing) };
  return { ...(await judgeWhole(comparing, weighing)), onBase: baseline.results };
}

function rowOf({ tree, submission: { purpose, attempt, proofs, label } }: Comparing): Row {
  return { tree, purpose, attempt, proofs, label };
}

/** No row runs twice, so the judge finds these on record. A halt ends the list. */
async function runBranch(
  { services, terms, baseline }: Omit<Weighing, 'work'>,
  work: Row,
): Promise<{ results: CheckResult[]; stop?: Halt }> {
  const results: CheckResult[] = [];
  const row: Row = { ...work, namesRewrites: true, onCheck: (result) => results.push(result) };
  const ended = await runRow(services, terms, baseline, row);
  return isHalt(ended) ? { results, stop: ended } : { results: ended };
}

/** The tests come before the exam, so that work which fails them costs no tokens. */
async function judgeWhole(
  { services, terms, submission, request, review }: Comparing,
  weighing: Weighing,
): Promise<Tried> {
  const { results, stop } = await runBranch(weighing, weighing.work);
  if (stop) return { judgment: stop, checked: [...results, stop] };
  const tests = await weighTests(weighing);
  const weighed = await describeTests(weighing, results, tests.kind === 'tested' ? tests : undefined);
  if (tests.kind !== 'tested') return { ...weighed, judgment: tests };
  // Only a verifier that calls tools can set an exam, or rule on a review.
  const verifier = classCallsTools(services.project.models, 'verify') ? terms.verifier : undefined;
  if (review) {
    const setsExam = request.exam !== false;
    const judgment = await reviewChange({
      services,
      weighing,
      submission,
      verifier,
      setsExam,
      messages: review.messages,
    });
    return {
      ...weighed,
      judgment,
      evidence: isHalt(judgment) ? weighed.evidence : { ...weighed.evidence, ...describeReview(judgment) },
    };
  }
  const exam = verifier && request.exam !== false ? await examine(services, weighing.terms, verifier) : 'off';
  if (isHalt(exam)) return { ...weighed, judgment: exam };
  const whole = { extent: 'whole', terms: weighing.terms, exam, asksOperator: false } as const;
  const judgment = await judge(services, { ...terms, checks: [], evidence: whole }, submission);
  if (isHalt(judgment)) return { ...weighed, judgment };
  const set = typeof exam === 'string' ? undefined : exam;
  const proof = await gatherProof(weighing, submission.key, set);
  if (proof.kind !== 'proof') return { ...weighed, judgment: proof };
  const removals = await findUnneededRemovals(proof, terms.verifier, submission.key, judgment);
  if (isHalt(removals)) return { ...weighed, judgment: removals };
  const claims = set?.claims ?? terms.verifier?.claims ?? [];
  const answered = judgment.verdict?.form === 'claims' ? judgment.verdict.claims.map(({ claim }) => claim) : [];
  const shown = describeShown(proof, judgment, claims.length > 0 ? claims : answered, exam);
  return {
    judgment,
    claims,
    checked: weighed.checked,
    shown: shown.claims.map(({ tests, checks, probes, guards }) => ({ tests, checks, probes, guards })),
    evidence: {
      ...weighed.evidence,
      covered: proof.isCovered,
      exam: shown.exam,
      probes: describeProbes(proof, exam),
      withdrawn: shown.withdrawn,
      removals: removals.map(quoteRemoval),
      unreported: shown.unreported.paths,
      unguarded: shown.unguarded.paths,
    },
  };
}

function describeReview({ proof, exam, withdrawn }: Review): Partial<BaseEvidence> {
  return {
    covered: proof.isCovered,
    exam: typeof exam === 'string' ? exam : 'set',
    probes: describeProbes(proof, exam),
    withdrawn,
  };
}

async function describeTests(
  weighing: Weighing,
  results: readonly CheckResult[],
  tests: TestEvidence | undefined,
): Promise<{ checked: CheckResult[]; evidence: BaseEvidence }> {
  const { terms, baseline } = weighing;
  const excused = new Set(terms.excuses.map(({ id }) => id));
  const checks =
    tests?.branch.checks ??
    results.map((result, at) => ({ ...compareCheck(baseline.results[at], result, excused), result }));
  const idsOf = (kind: 'lost' | 'skipped' | 'excused'): string[] => [
    ...new Set(checks.flatMap((check) => check[kind].map(({ id }) => id))),
  ];
  return {
    checked: checks.map((check) => ({ ...check.result, passed: !hasFailures(check) })),
    evidence: {
      ...NO_EVIDENCE,
      mended: tests?.mended ?? [],
      needed: tests?.needed ?? [],
      overruled: tests?.overruled ?? [],
      unrun: tests?.unrun ?? [],
      flaky: tests?.flaky ?? [],
      vanished: idsOf('lost'),
      skipped: idsOf('skipped'),
      excused: idsOf('excused').filter((id) => excused.has(id)),
      ...listChanged(tests?.split ?? (await splitOf(weighing))),
      exit_code_only: commandsOf(results.filter(({ report }) => !report)),
    },
  };
}

function splitOf({ services, terms, work }: Omit<Weighing, 'baseline'>): Promise<Split> {
  const { old: base, checks, unprotected } = terms;
  return splitChange(services.objects, { base, work: work.tree, commands: commandsOf(checks), unprotected });
}

function listChanged({ changedTests }: Split): Pick<BaseEvidence, 'changed' | 'approved'> {
  return {
    changed: changedTests.filter(({ unprotected }) => !unprotected).map(({ path }) => path),
    approved: changedTests.filter(({ unprotected }) => unprotected).map(({ path }) => path),
  };
}

function describeProbes({ probes: results }: Proof, exam: Examined): BaseEvidence['probes'] {
  if (typeof exam === 'string') return [];
  return exam.probes.map(({ claim, basis, command, passedBefore }, at) => ({
    probe: at + 1,
    claim,
    basis,
    command,
    passed_before: passedBefore,
    passed: results[at]?.passed === true,
  }));
}

/** The base's checks need a program that is missing. The work's own tests are still read one by one, and none is excused. */
async function judgeAlone(comparing: Comparing, plain: EvidenceTerms, cause: Halt): Promise<Tried> {
  const { services, terms, submission } = comparing;
  const alone = { ...plain, checks: [] };
  const work = rowOf(comparing);
  const { results, stop } = await runBranch({ services, terms: alone, baseline: NO_BASELINE }, { ...work, own: terms });
  if (stop) return { judgment: stop, checked: [...results, stop] };
  const verifier = terms.verifier && { ...terms.verifier, task: `${terms.verifier.task}\n\n${UNCOMPARED}` };
  return {
    judgment: await judge(services, { ...terms, verifier, evidence: { extent: 'part', terms: alone } }, submission),
    checked: results,
    evidence: {
      ...NO_EVIDENCE,
      ...listChanged(await splitOf({ services, terms: plain, work })),
      uncompared: cause.summary,
      exit_code_only: commandsOf(results.filter(({ report }) => !report)),
    },
  };
}
