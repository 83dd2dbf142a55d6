/** Weighs work by what its tests show: on the branch, with the original tests, and with the new tests on the old code. */

import type { ChangeServices } from '../change/services.ts';
import type { CheckPurpose } from '../core/events.ts';
import type { Halt } from '../core/halt.ts';
import { isHalt } from '../core/halt.ts';
import type { CheckResult, Rejected } from '../core/results/gate.ts';
import type { TestResult } from '../core/results/tests.ts';
import { isFailure } from '../core/test-status.ts';
import { compareCheck, hasFailures, liesIn, listTests } from '../policy/tests/compare.ts';
import { listSilenced, ruleOnOriginals } from '../policy/tests/originals.ts';
import { rejectRow } from './evidence-briefs.ts';
import type { Compared, TestEvidence } from './findings.ts';
import { listWithoutOwn } from './own-tests.ts';
import type { Baseline, EvidenceTerms, Row } from './rows.ts';
import { commandsOf, listFailureIds, runRow } from './rows.ts';
import type { Split } from './variants.ts';
import { breakFile, listJudging, splitChange } from './variants.ts';

/** How often the old code is tried again to show that a test is flaky, and the new code for that test to pass once. */
const REPEATS = 2;
/** Each costs a run of the checks. Files past these are taken as not run. */
const MOST_BROKEN_FILES = 4;

export interface Weighing {
  readonly services: ChangeServices;
  readonly terms: EvidenceTerms;
  readonly baseline: Baseline;
  readonly work: Pick<Row, 'tree' | 'purpose' | 'attempt' | 'proofs' | 'label'>;
}

/** Work that would be held is weighed again without the tests of earlier runs, so that only the operator's can hold it. */
export async function weighTests(weighing: Weighing): Promise<TestEvidence | Rejected | Halt> {
  const { services, terms, baseline, work } = weighing;
  const strict = await weighAgainstOld(weighing);
  if (strict.kind !== 'tested' || countHeld(strict) === 0) return strict;
  const changed = strict.split.changedTests.map(({ path }) => path);
  let evidence = strict;
  for (const [at, old] of (
    await listWithoutOwn(services.objects, terms.old, terms.ownTests ?? [], changed)
  ).entries()) {
    if (countHeld(evidence) === 0) break;
    const again = { ...weighing, terms: { ...terms, old }, work: { ...work, label: `${work.label}-yours${at + 1}` } };
    const results = await runRow(services, terms, baseline, variant(again, old, 'originals', '-before'));
    if (isHalt(results)) return results;
    const lenient = await weighAgainstOld({ ...again, baseline: { ...baseline, results } });
    if (isHalt(lenient)) return lenient;
    if (lenient.kind === 'tested' && countHeld(lenient) < countHeld(evidence))
      evidence = { ...strict, overruled: lenient.overruled, unrun: lenient.unrun };
  }
  return evidence;
}

function countHeld({ overruled, unrun }: TestEvidence): number {
  return overruled.length + unrun.length;
}

async function weighAgainstOld(weighing: Weighing): Promise<TestEvidence | Rejected | Halt> {
  const { services, terms, baseline, work } = weighing;
  const branch = await compareRow(weighing, work);
  if (isHalt(branch)) return branch;
  if (branch.checks.some(hasFailures)) return rejectRow(branch, work.tree, 'branch');
  const commands = commandsOf(terms.checks);
  const split = await splitChange(services.objects, {
    base: terms.old,
    work: work.tree,
    commands,
    unprotected: terms.unprotected,
  });
  const originals = (await hasOriginals(weighing, split))
    ? await compareRow(weighing, variant(weighing, split.originals, 'originals'))
    : branch;
  if (isHalt(originals)) return originals;
  const ruling = ruleOnOriginals({
    baseline: baseline.results,
    branch: branch.checks,
    originals: originals.checks,
    changed: split.changedTests,
    added: { tests: split.addedTests, settings: split.addedSettings },
  });
  if (ruling.kind === 'failed') return rejectRow(ruling.row === 'branch' ? branch : originals, work.tree, ruling.row);
  const needs = await tryNewTests(weighing, split, branch);
  if (isHalt(needs)) return needs;
  const unrun = await findUnrun(weighing, split, originals);
  if (isHalt(unrun)) return unrun;
  const flaky = [...new Set([...branch.flaky, ...originals.flaky])];
  const mended = originals.checks.flatMap((check) => check.mended.map(({ id }) => id));
  const mendedChecks = originals.checks
    .filter((check, at) => !hasFailures(check) && failedAsAWhole(baseline.results[at]))
    .map(({ result }) => result.command);
  return {
    kind: 'tested',
    split,
    branch,
    flaky,
    mended: [...new Set(mended)],
    mendedChecks: [...new Set([...mendedChecks, ...needs.checks])],
    needed: needs.tests,
    overruled: [...new Set([...ruling.overruled, ...needs.silenced])],
    unrun,
  };
}

/** A packet is only a part, so what failed before may still fail. The merged result must answer for that. */
export async function weighPart(weighing: Weighing, own: NonNullable<Row['own']>): Promise<Compared | Rejected | Halt> {
  const { services, terms, baseline, work } = weighing;
  const isOperators = commandsOf(own.checks).join('\0') === commandsOf(terms.checks).join('\0');
  const results = await runRow(services, terms, baseline, isOperators ? work : { ...work, own });
  if (isHalt(results)) return results;
  const failedBefore = new Set(listFailureIds(baseline));
  // No gate follows a group's merged result, so no test may be gone from it.
  const before = isOperators && work.purpose === 'merged' ? baseline.results : [];
  const checks = results.map((result, at) => {
    const comparison = compareCheck(before[at], result, failedBefore);
    return { ...comparison, fault: comparison.fault === 'hidden' ? undefined : comparison.fault, result };
  });
  const compared = { kind: 'compared', checks, flaky: [] } as const;
  const isClean = checks.every((check) => !hasFailures(check) && check.lost.length === 0);
  return isClean ? compared : rejectRow(compared, work.tree, 'branch');
}

/** Whether a check notices when the changed source is broken. */
export async function noticesBreakage(
  weighing: Weighing,
  broken: string,
  { branch }: TestEvidence,
): Promise<boolean | Halt> {
  return notices(
    weighing,
    variant(weighing, broken, 'blind_spot'),
    branch.checks.map(({ result }) => result),
  );
}

/** Whether the checks do as well on the work with its `number`th removal put back. */
export async function passesAlike(
  weighing: Weighing,
  restored: string,
  number: number,
  { branch }: TestEvidence,
): Promise<boolean | Halt> {
  const { services, terms, baseline } = weighing;
  const results = await runRow(services, terms, baseline, variant(weighing, restored, 'put_back', `-${number}`));
  if (isHalt(results)) return results;
  return branch.checks.every(({ result: before }, at) => {
    const result = results[at] as CheckResult;
    const { broke, lost } = compareCheck(before, result, new Set());
    return broke.length + lost.length === 0 && (result.passed || !before.passed);
  });
}

function variant({ work }: Weighing, tree: string, purpose: CheckPurpose, suffix = ''): Row {
  return { ...work, tree, purpose, label: `${work.label}-${purpose.replace('_', '-')}${suffix}` };
}

function failedAsAWhole(result: CheckResult | undefined): boolean {
  return result !== undefined && !result.passed && (result.report?.rest ?? 'failed') === 'failed';
}

/** A project's first tests have no originals. */
async function hasOriginals({ services, terms, baseline }: Weighing, { changedTests }: Split): Promise<boolean> {
  if (changedTests.length > 0 || listTests(baseline.results).length > 0) return true;
  return (await listJudging(services.objects, terms.old, commandsOf(terms.checks))).code.length > 0;
}

async function compareRow(weighing: Weighing, row: Row): Promise<Compared | Halt> {
  const { services, terms, baseline } = weighing;
  const results = await runRow(services, terms, baseline, row);
  if (isHalt(results)) return results;
  const compare = (flaky: readonly string[]): Compared => {
    const excused = new Set([...terms.excuses.map(({ id }) => id), ...flaky]);
    const checks = results.map((result, at) => ({ ...compareCheck(baseline.results[at], result, excused), result }));
    return { kind: 'compared', checks, flaky };
  };
  const plain = compare([]);
  const broke = plain.checks.flatMap((check) => check.broke.map(({ id }) => id));
  if (broke.length === 0 || compare(broke).checks.some(hasFailures)) return plain;
  const old = { ...row, tree: terms.old, attempt: 0, proofs: terms.proofs, label: 'baseline' };
  const failsAtTimes = await showsOnRepeat(weighing, old, broke, 'failed');
  const passesOnce = failsAtTimes === true ? await showsOnRepeat(weighing, row, broke, 'passed') : failsAtTimes;
  if (isHalt(passesOnce)) return passesOnce;
  return passesOnce ? compare(broke) : plain;
}

/** Whether each of these tests has `status` in at least one repeat of a row. */
async function showsOnRepeat(
  { services, terms, baseline }: Weighing,
  row: Row,
  ids: readonly string[],
  status: TestResult['status'],
): Promise<boolean | Halt> {
  const open = new Set(ids);
  for (let repeat = 1; repeat <= REPEATS && open.size > 0; repeat++) {
    const results = await runRow(services, terms, baseline, {
      ...row,
      repeat,
      purpose: 'repeat',
      label: `${row.label}-repeat${repeat}`,
    });
    if (isHalt(results)) return results;
    const believed = results.filter(({ voided = [], report }) => voided.length === 0 && report?.faults.length === 0);
    for (const test of listTests(believed)) if (test.status === status) open.delete(test.id);
  }
  return open.size === 0;
}

/** Which of the tests that pass on the branch need the change, and which old ones the change has silenced. */
async function tryNewTests(
  weighing: Weighing,
  split: Split,
  branch: Compared,
): Promise<{ tests: string[]; checks: string[]; silenced: string[] } | Halt> {
  const { services, terms, baseline } = weighing;
  const files = [...split.addedTests, ...split.changedTests.map(({ path }) => path)];
  if (split.source.length === 0 || files.length === 0) return { tests: [], checks: [], silenced: [] };
  const passing = listTests(branch.checks.map(({ result }) => result)).filter(({ status }) => status === 'passed');
  const reported = new Set(passing.map(({ file }) => file));
  const only = files.every((file) => reported.has(file)) ? files : undefined;
  const results = await runRow(services, terms, baseline, { ...variant(weighing, split.newTests, 'new_tests'), only });
  if (isHalt(results)) return results;
  const failures = listTests(results).filter(isFailure);
  const failedIds = new Set(failures.map(({ id }) => id));
  const unloaded = failures.filter(({ status }) => status === 'unloaded');
  const known = new Set(listTests(baseline.results).map(({ id }) => id));
  const failedBefore = new Set(listFailureIds(baseline));
  // An old test in a file that no longer loads says nothing about the change.
  const needs = (test: TestResult): boolean =>
    failedIds.has(test.id)
      ? !failedBefore.has(test.id)
      : !known.has(test.id) && unloaded.some((file) => liesIn(test, file));
  const checks = results.filter((result, at) => !result.report && !result.passed && baseline.results[at]?.passed);
  return {
    tests: [...new Set(passing.filter(needs).map(({ id }) => id))],
    checks: commandsOf(checks),
    silenced: listSilenced(branch.checks, results),
  };
}

/**
 * A file that no runner names may still be a helper or a fixture, which a check would miss if it were broken.
 * That is tried among the originals, because a check that fails on the old code cannot fare worse there.
 */
async function findUnrun(weighing: Weighing, split: Split, originals: Compared): Promise<string[] | Halt> {
  const { services, baseline } = weighing;
  const reference = originals.checks.map(({ result }) => result);
  const reported = new Set(listTests(baseline.results).map(({ file }) => file));
  const runsInline = baseline.results.some(({ report }) => report?.runners.includes('cargo'));
  const doubtful = split.changedTests.filter(
    ({ path, lostLines, unprotected }) => lostLines && !unprotected && !reported.has(path),
  );
  const unrun = doubtful
    .filter(({ path, kind }) => kind === 'inline' && !(runsInline && path.endsWith('.rs')))
    .map(({ path }) => path);
  for (const [at, { path }] of doubtful.filter(({ kind }) => kind === 'test').entries()) {
    const broken = variant(
      weighing,
      await breakFile(services.objects, split.originals, path),
      'blind_spot',
      `-${at + 1}`,
    );
    const isRun = at < MOST_BROKEN_FILES && (await notices(weighing, broken, reference));
    if (isHalt(isRun)) return isRun;
    if (!isRun) unrun.push(path);
  }
  return unrun;
}

/** Whether any check fares worse on a row than it did in `reference`. */
async function notices(
  { services, terms, baseline }: Weighing,
  row: Row,
  reference: readonly CheckResult[],
): Promise<boolean | Halt> {
  const results = await runRow(services, terms, baseline, row);
  if (isHalt(results)) return results;
  return results.some((result, at) => {
    const before = reference[at];
    if (!before?.report) return before?.passed === true && !result.passed;
    const { broke, lost } = compareCheck(before, result, new Set());
    return broke.length + lost.length > 0;
  });
}
