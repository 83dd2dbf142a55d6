/** Holds one run of a check against the same check on the old code, test by test. */

import type { CheckResult } from '../../core/results/gate.ts';
import type { TestResult } from '../../core/results/tests.ts';
import { isFailure } from '../../core/test-status.ts';

export type CheckFacts = Pick<CheckResult, 'passed' | 'report' | 'voided'>;

/** What is wrong with a run as a whole. */
export type Fault =
  /** Test code or runner configuration was written to while it ran. */
  | 'void'
  /** Its report cannot be believed. */
  | 'unbelievable'
  /** The command failed, and not merely for its failing tests. */
  | 'failed'
  /** An excused failure may have kept later steps from running. */
  | 'hidden';

export interface Comparison {
  readonly fault?: Fault;
  /** They fail, and did not before. */
  readonly broke: TestResult[];
  /** They failed before and still do, or they are new and fail. */
  readonly failing: TestResult[];
  /** Tests of the old code that are gone, newly skipped or newly expected to fail. */
  readonly lost: TestResult[];
  /** They went from failing to passing. */
  readonly mended: TestResult[];
  /** New ones that pass, and new ones that do not run. */
  readonly added: TestResult[];
  readonly skipped: TestResult[];
  readonly excused: TestResult[];
}

export function listTests(checks: readonly CheckFacts[]): TestResult[] {
  return checks.flatMap(({ report }) => report?.tests ?? []);
}

/** `excused` holds the ids of failures that may stay. */
export function compareCheck(old: CheckFacts | undefined, now: CheckFacts, excused: ReadonlySet<string>): Comparison {
  const before = new Map(old?.report?.tests.map((test) => [test.id, test]));
  const tests = now.report?.tests ?? [];
  const unloaded = [...before.values()].filter(({ status }) => status === 'unloaded');
  const found: Comparison = { broke: [], failing: [], lost: [], mended: [], added: [], skipped: [], excused: [] };
  for (const test of tests) {
    const kind = sort(before.get(test.id), test, excused, unloaded);
    if (kind) found[kind].push(test);
  }
  const reported = new Set(tests.map(({ id }) => id));
  for (const test of before.values()) {
    // A file that failed to load is mended only by named tests that pass.
    const isAnswered =
      test.status === 'unloaded' && [...found.mended, ...found.failing].some((each) => liesIn(each, test));
    if (!reported.has(test.id) && !isAnswered) found.lost.push(test);
  }
  return { ...found, fault: findFault(now, found) };
}

function sort(
  was: TestResult | undefined,
  test: TestResult,
  excused: ReadonlySet<string>,
  unloaded: readonly TestResult[],
): Exclude<keyof Comparison, 'fault'> | undefined {
  if (isFailure(test)) {
    if (excused.has(test.id)) return 'excused';
    return was && !isFailure(was) ? 'broke' : 'failing';
  }
  if (test.status !== 'passed') {
    if (!was) return 'skipped';
    return was.status === test.status ? undefined : 'lost';
  }
  if (!was) return unloaded.some((file) => liesIn(test, file)) ? 'mended' : 'added';
  if (was.status === 'unloaded') return 'lost';
  return was.status === 'failed' || was.status === 'expected_failure' ? 'mended' : undefined;
}

/** A compiler's failure may name a whole package, or nothing. */
export function liesIn({ id, file }: TestResult, unloaded: TestResult): boolean {
  if (unloaded.file === undefined || file === undefined) return true;
  return file === unloaded.file || file.startsWith(`${unloaded.file}/`) || id.startsWith(`${unloaded.id} `);
}

function findFault({ passed, report, voided = [] }: CheckFacts, { broke, failing }: Comparison): Fault | undefined {
  if (voided.length > 0) return 'void';
  if (!report) return passed ? undefined : 'failed';
  if (report.faults.length > 0) return 'unbelievable';
  if (report.rest === 'failed') return 'failed';
  return report.rest === 'hidden' && broke.length + failing.length === 0 ? 'hidden' : undefined;
}

/** Whether anything fails that must pass. What is lost is weighed apart, since a changed test may explain it. */
export function hasFailures({ fault, broke, failing }: Comparison): boolean {
  return fault !== undefined || broke.length + failing.length > 0;
}

/** A test's name without its file and suites. */
export function ownName(id: string): string {
  return id.split(/ > |::/).at(-1) ?? id;
}

export type Naming =
  { readonly kind: 'named'; readonly ids: string[] } | { readonly kind: 'unclear'; readonly fault: string };

/** Finds the failure that each name stands for. Any part of an id will do, if it fits only one. */
export function nameFailures(names: readonly string[], failures: readonly string[]): Naming {
  const ids = new Set<string>();
  for (const given of names) {
    const name = given.trim();
    const exact = failures.filter((id) => id === name || ownName(id) === name);
    const holding = failures.filter((id) => name !== '' && id.toLowerCase().includes(name.toLowerCase()));
    const [id, ...others] = new Set(exact.length > 0 ? exact : holding);
    if (id !== undefined && others.length === 0) {
      ids.add(id);
      continue;
    }
    const some = (list: readonly string[]): string =>
      list
        .slice(0, 10)
        .map((each) => JSON.stringify(each))
        .join(', ');
    if (id !== undefined)
      return { kind: 'unclear', fault: `${JSON.stringify(given)} fits several tests: ${some([id, ...others])}` };
    const known = failures.length > 0 ? `These failed: ${some(failures)}` : 'None failed';
    return { kind: 'unclear', fault: `${JSON.stringify(given)} names no test that failed before the work. ${known}` };
  }
  return { kind: 'named', ids: [...ids] };
}
