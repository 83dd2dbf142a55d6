/** Gathers all that the tests and probes show of a whole piece of work, and says afterwards exactly what that was. */

import { NAMED_PATHS, somePaths } from '../change/recover.ts';
import type { HoldReason, RemovedCode, ShownClaim } from '../core/events/evidence.ts';
import type { RunEvent } from '../core/events.ts';
import type { Halt } from '../core/halt.ts';
import { isHalt } from '../core/halt.ts';
import type { Exam, ProbeResult } from '../core/results/exam.ts';
import type { Finding, Rejected } from '../core/results/gate.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import { listTests, ownName } from '../policy/tests/compare.ts';
import { hasTestName } from '../policy/tests/files.ts';
import type { AgentServices } from '../workers/services.ts';
import type { Weighing } from './evidence.ts';
import { noticesBreakage, weighTests } from './evidence.ts';
import { setExam } from './exam.ts';
import type { TestEvidence } from './findings.ts';
import { runProbes } from './probes.ts';
import type { EvidenceTerms } from './rows.ts';
import { commandsOf } from './rows.ts';
import { countTests } from './test-results.ts';
import type { VerifierTerms } from './verifier.ts';

export interface Proof {
  readonly kind: 'proof';
  readonly weighing: Weighing;
  readonly tests: TestEvidence;
  readonly probes: readonly ProbeResult[];
  /** The probes that went from failing to passing, counted from 1. */
  readonly mendedProbes: readonly number[];
  /** Whether a test, a check or a probe went from failing to passing. */
  readonly showsChange: boolean;
  /** Whether any check or probe runs the changed code at all. */
  readonly isCovered: boolean;
  /** The removals that no check needs. They are sought only after a verdict in plain text. */
  readonly removals: readonly RemovedCode[];
}

export async function gatherProof(
  weighing: Weighing,
  key: StepKey,
  exam: Exam | undefined,
): Promise<Proof | Rejected | Halt> {
  const tests = await weighTests(weighing);
  if (tests.kind !== 'tested') return tests;
  const probes = exam ? await probe(weighing, key, exam, weighing.work.tree) : [];
  if (isHalt(probes)) return probes;
  const mendedProbes = probes
    .filter(({ probe, passed }) => passed && !exam?.probes[probe - 1]?.passedBefore)
    .map(({ probe }) => probe);
  const showsChange = [tests.mended, tests.mendedChecks, tests.needed, mendedProbes].some((found) => found.length > 0);
  const isCovered = showsChange || (await findCoverage(weighing, tests, { key, exam, probes }));
  return isHalt(isCovered)
    ? isCovered
    : { kind: 'proof', weighing, tests, probes, mendedProbes, showsChange, isCovered, removals: [] };
}

function probe({ services, terms }: Weighing, key: StepKey, exam: Exam, tree: string): Promise<ProbeResult[] | Halt> {
  return runProbes(services, { key, exam, tree, origin: terms.origin, grant: terms.grant });
}

async function findCoverage(
  weighing: Weighing,
  tests: TestEvidence,
  { key, exam, probes }: { key: StepKey; exam: Exam | undefined; probes: readonly ProbeResult[] },
): Promise<boolean | Halt> {
  const { broken, changedTests } = tests.split;
  const { checks } = tests.branch;
  // Only tests or prose changed.
  if (broken === undefined)
    return (
      checks.some(({ added }) => added.length > 0) || (checks.length > 0 && changedTests.length > tests.unrun.length)
    );
  // Only deletions or manifests did, which every check meets.
  if (broken === weighing.work.tree) return checks.length > 0;
  const noticed = await noticesBreakage(weighing, broken, tests);
  if (noticed !== false || !exam || !probes.some(({ passed }) => passed)) return noticed;
  const again = await probe(weighing, keys.blindSpot(key), exam, broken);
  return isHalt(again) ? again : again.some(({ passed }, at) => !passed && probes[at]?.passed);
}

export function listHolds({ weighing, tests, showsChange, removals }: Proof): HoldReason[] {
  const holds: HoldReason[] = [];
  if (tests.overruled.length > 0) holds.push('changed_tests');
  if (tests.unrun.length > 0) holds.push('unrun_tests');
  if (!showsChange && weighing.terms.excuses.some(({ by }) => by === 'orchestrator')) holds.push('nothing_mended');
  if (removals.length > 0) holds.push('removed_code');
  return holds;
}

export function describeShown(
  proof: Proof,
  finding: Finding,
  claims: readonly string[],
  exam: Examined,
): RunEvent<'evidence_shown'> {
  const { terms, baseline, work } = proof.weighing;
  const { split, branch, mended, needed, flaky } = proof.tests;
  const results = branch.checks.map(({ result }) => result);
  const idsOf = (kind: 'added' | 'skipped' | 'excused'): string[] => [
    ...new Set(branch.checks.flatMap((check) => check[kind].map(({ id }) => id))),
  ];
  const files = new Set(listTests(results).map(({ file }) => file));
  const namesFiles = results.length > 0 && results.every(({ report }) => report) && !files.has(undefined);
  const stillFailing = new Set(idsOf('excused'));
  const neededIds = new Set(needed);
  return {
    kind: 'evidence_shown',
    phase: terms.grant.phase,
    tree: work.tree,
    claims: claims.map((claim, at) => showClaim(proof, finding, { claim, at, isSole: claims.length === 1, exam })),
    unverified: !proof.isCovered,
    exam: typeof exam === 'string' ? exam : 'set',
    withdrawn: finding.withdrawn ?? [],
    before: countTests({ tests: listTests(baseline.results) }),
    after: countTests({ tests: listTests(results) }),
    mended: somePaths(mended),
    needed: somePaths(needed),
    idle: somePaths(split.source.length > 0 ? idsOf('added').filter((id) => !neededIds.has(id)) : []),
    skipped: somePaths(idsOf('skipped')),
    unreported: somePaths(namesFiles ? split.addedTests.filter((path) => hasTestName(path) && !files.has(path)) : []),
    flaky,
    excused: terms.excuses.filter(({ id }) => stillFailing.has(id)),
    exit_code_only: commandsOf(results.filter(({ report }) => !report)),
    changed_tests: somePaths(split.changedTests.filter(({ lostLines }) => lostLines).map(({ path }) => path)),
    unguarded: somePaths(baseline.rewritten),
    holds: listHolds(proof),
    removals: proof.removals.length > 0 ? proof.removals : undefined,
  };
}

/** The exam, or why there is none. */
export type Examined = Exam | 'missing' | 'off';

export async function examine(
  services: AgentServices,
  terms: EvidenceTerms,
  verifier: VerifierTerms & { readonly background?: string },
): Promise<Examined | Halt> {
  const { scope: key, checks, grant: checkGrant, old: tree, origin } = terms;
  const { task, criteria, claims } = verifier;
  const goal = claims.length > 0 ? task : [task, criteria].filter(Boolean).join('\n\n');
  return (await setExam(services, { ...verifier, key, goal, checks, checkGrant, tree, origin })) ?? 'missing';
}

/** Of several claims, a test shows those for which the verifier cites it. */
function showClaim(
  { tests, probes: results, mendedProbes }: Proof,
  { verdict, withdrawn = [] }: Finding,
  { claim, at, isSole, exam }: { claim: string; at: number; isSole: boolean; exam: Examined },
): ShownClaim {
  const cited = verdict?.form === 'claims' ? (verdict.claims[at]?.evidence ?? '') : '';
  const shows = (id: string): boolean => isSole || cites(cited, ownName(id));
  const probes = typeof exam === 'string' ? [] : exam.probes;
  const passing = results
    .filter(({ probe, passed }) => passed && probes[probe - 1]?.claim === at + 1)
    .map(({ probe }) => probe)
    .filter((probe) => !withdrawn.some((each) => each.probe === probe));
  const guards = passing.filter((probe) => probes[probe - 1]?.basis === 'old');
  return {
    claim,
    tests: [...tests.mended, ...tests.needed].filter(shows).slice(0, NAMED_PATHS),
    checks: tests.mendedChecks.filter(shows),
    probes: passing.filter((probe) => mendedProbes.includes(probe)),
    guards: guards.length > 0 ? guards : undefined,
  };
}

/** A short name may be an ordinary word of the sentence, so it counts only in quotes. */
function cites(text: string, name: string): boolean {
  return name.length >= 12 ? text.includes(name) : ['"', "'", '`'].some((mark) => text.includes(mark + name + mark));
}
