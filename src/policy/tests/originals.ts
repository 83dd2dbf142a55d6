/** Whether the original tests allow the work, or would if the operator let it change them. */

import type { CheckResult } from '../../core/results/gate.ts';
import type { TestResult } from '../../core/results/tests.ts';
import type { CheckFacts, Comparison } from './compare.ts';
import { hasFailures, listTests } from './compare.ts';

type Checked = Comparison & { readonly result: Pick<CheckResult, 'command' | 'output' | 'report'> };

interface Rows {
  readonly baseline: readonly CheckFacts[];
  /** Nothing fails in it, though tests may be gone. */
  readonly branch: readonly Checked[];
  readonly originals: readonly Checked[];
  /** The existing tests and settings that the work changed. */
  readonly changed: readonly { readonly path: string; readonly unprotected: boolean }[];
  /** The new files of test code, and those of settings. */
  readonly added: { readonly tests: readonly string[]; readonly settings: readonly string[] };
}

const COVERAGE_SHORTFALL = /coverage.*(?:threshold|not met|not meet|not reached|failure)/i;

export type Ruling =
  | { readonly kind: 'failed'; readonly row: 'branch' | 'originals' }
  /** `overruled` names what fails or is gone only because the work changed what judges it. */
  | { readonly kind: 'allowed'; readonly overruled: string[] };

export function ruleOnOriginals({ baseline, branch, originals, changed, added }: Rows): Ruling {
  const paths = new Set(changed.map(({ path }) => path));
  const lifted = new Set(changed.filter(({ unprotected }) => unprotected).map(({ path }) => path));
  const isApproved = ({ file }: TestResult): boolean =>
    file === undefined ? lifted.size === paths.size && lifted.size > 0 : lifted.has(file);
  const listLost = (row: readonly Checked[]): TestResult[] =>
    row.flatMap(({ lost }) => lost).filter((test) => !isApproved(test));
  const lostOriginally = new Set(listLost(originals).map(({ id }) => id));
  // A test that is gone even from its own untouched file was silenced by the source.
  const isExplained = ({ id, file }: TestResult): boolean =>
    paths.size > 0 && (file === undefined || paths.has(file) || !lostOriginally.has(id) || lifted.size > 0);
  if (!listLost(branch).every(isExplained)) return { kind: 'failed', row: 'branch' };

  const overruled = new Set([...listLost(branch).map(({ id }) => id), ...lostOriginally]);
  if (lostOriginally.size > 0 && paths.size === 0) return { kind: 'failed', row: 'originals' };
  const reported = new Set(branch.flatMap(({ result }) => result.report?.tests.map(({ file }) => file) ?? []));
  const differsOnlyInCases =
    added.settings.length === 0 && [...paths, ...added.tests].every((path) => reported.has(path));
  for (const [at, check] of originals.entries()) {
    if (!hasFailures(check)) continue;
    // The old tests cannot cover new code. The branch has met the threshold, under the same settings.
    const lacksCoverage = fallsShortOfCoverage(check);
    if (lacksCoverage && differsOnlyInCases) continue;
    const old = baseline[at];
    // Such a check may name a test that the work was to write.
    const neverRan = old !== undefined && !old.passed && listTests([old]).length === 0;
    const isExcusable =
      check.fault !== 'void' && (paths.size > lifted.size || neverRan || (lacksCoverage && added.tests.length > 0));
    if (!isExcusable) return { kind: 'failed', row: 'originals' };
    const ids = [...check.broke, ...check.failing].map(({ id }) => id);
    for (const name of ids.length > 0 ? ids : [check.result.command]) overruled.add(name);
  }
  return { kind: 'allowed', overruled: [...overruled] };
}

/** Every test is as it should be, and the command fails all the same. */
function fallsShortOfCoverage({ fault, broke, failing, lost, result }: Checked): boolean {
  const isSound = result.report !== undefined && broke.length + failing.length + lost.length === 0;
  return fault === 'failed' && isSound && COVERAGE_SHORTFALL.test(result.output);
}

/** Old tests that the work's own test files still run on the old code, so that only its source can have stopped them. */
export function listSilenced(branch: readonly Comparison[], onOldCode: readonly CheckFacts[]): string[] {
  const ran = listTests(onOldCode).filter(({ status }) => status === 'passed' || status === 'failed');
  const ids = new Set(ran.map(({ id }) => id));
  return branch.flatMap(({ lost }) => lost.map(({ id }) => id)).filter((id) => ids.has(id));
}
