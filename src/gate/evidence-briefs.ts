/** What models are told of the tests: the rules before the work, the failures after it, and what the runs showed. */

import { clip } from '../core/clip.ts';
import type { CheckResult, Rejected } from '../core/results/gate.ts';
import { fence } from '../policy/injection/fence.ts';
import type { Fault } from '../policy/tests/compare.ts';
import { compareCheck, hasFailures } from '../policy/tests/compare.ts';
import { describeFailedChecks } from './briefs.ts';
import type { Compared, TestEvidence } from './findings.ts';
import type { Baseline, EvidenceTerms } from './rows.ts';
import { commandsOf } from './rows.ts';
import { countTests, describeFailures } from './test-results.ts';

const MOST_NAMES = 30;
const FAILURE_CHARACTERS = 12_000;

const FAULTS: Record<Fault, string> = {
  void: 'wrote to the tests while it ran, so it is void',
  unbelievable: 'gave results that cannot be believed',
  failed: 'fails',
  hidden: 'stops at a failure that was excused, so its later steps never ran',
};

const ORIGINALS =
  'Your own versions of the tests pass. These runs had your source with the original tests and settings, and without ' +
  'your new test files, so the source must do this by itself.';

export function nameSome(names: readonly string[]): string {
  const more = names.length > MOST_NAMES ? [`and ${names.length - MOST_NAMES} more`] : [];
  return [...names.slice(0, MOST_NAMES), ...more].map((name) => `- ${name}`).join('\n');
}

export function rejectRow({ checks }: Compared, tree: string, row: 'branch' | 'originals'): Rejected {
  const failing = checks.filter(hasFailures);
  const faulty = failing.length > 0 ? failing : checks.filter(({ lost }) => lost.length > 0);
  const clauses = faulty.map((check) => {
    const what = hasFailures(check) ? FAULTS[check.fault ?? 'failed'] : 'no longer runs every test that it ran';
    return `check "${check.result.name}" ${what}`;
  });
  const share = Math.floor(FAILURE_CHARACTERS / faulty.length);
  const accounts = faulty.map((check) => clip(describeFaulty(check), Math.max(share, 400)));
  return rejectChecks(
    faulty.map(({ result }) => result),
    tree,
    (row === 'originals' ? 'with the original tests, ' : '') + clauses.join(', and '),
    (row === 'originals' ? [ORIGINALS, ...accounts] : accounts).join('\n\n'),
  );
}

/** By exit code alone. */
export function rejectFailed(checks: readonly CheckResult[], tree: string): Rejected | undefined {
  const failed = checks.filter((check) => !check.passed);
  if (failed.length === 0) return undefined;
  const names = failed.map(({ name }) => `"${name}"`).join(', ');
  const summary = failed.length === 1 ? `check ${names} fails` : `checks ${names} fail`;
  return rejectChecks(failed, tree, summary, describeFailedChecks(failed));
}

function rejectChecks(failed: readonly CheckResult[], tree: string, summary: string, evidence: string): Rejected {
  const proof = failed.at(-1)?.proof;
  return { kind: 'rejected', source: 'checks', summary, evidence, reasons: ['gate_fail'], proof, tree };
}

function describeFaulty(check: Compared['checks'][number]): string {
  const { result, broke, failing, lost } = check;
  const lines = [
    describeFailures(
      result,
      [...broke, ...failing].map(({ id }) => id),
    ),
  ];
  const gone = lost.map(({ id }) => id);
  if (gone.length > 0)
    lines.push(
      `These must run and be reported as before, and are now missing, skipped or expected to fail:\n${nameSome(gone)}`,
    );
  return lines.join('\n');
}

/** How the old code fails, in the words in which a rejection would say it. */
export function describeBaseline({ results }: Baseline): string | undefined {
  const checks = results.map((result) => ({ ...compareCheck(undefined, result, new Set()), result }));
  return checks.some(hasFailures)
    ? rejectRow({ kind: 'compared', checks, flaky: [] }, '', 'branch').evidence
    : undefined;
}

/** The same for every agent that plans or does the work. */
export function describeRules({ checks, excuses, unprotected }: EvidenceTerms): string {
  if (checks.length === 0) return '';
  const rules = [
    `The finished work must pass these checks, on only what git would commit:\n${nameSome(commandsOf(checks))}`,
    'Tests may be added, in new or existing files. The original tests also run against the new source, and each must ' +
      'pass, those that fail now included. Change what an existing test expects only if the goal requires it: the ' +
      'work then waits for the operator.',
  ];
  if (unprotected.length > 0) rules.push(`The operator has already approved changes to:\n${nameSome(unprotected)}`);
  if (excuses.length > 0)
    rules.push(
      `These failures are unrelated, and may stay. Leave them alone:\n${fence('tests', nameSome(excuses.map(({ id }) => id)))}`,
    );
  return rules.join('\n\n');
}

/** A passed check in a few words, since its lines of output say nothing more. */
export function abridge({ result, excused }: Compared['checks'][number]): CheckResult {
  if (!result.report) return result;
  const { passed, skipped } = countTests(result.report);
  return {
    ...result,
    passed: true,
    output: `${passed} tests passed, ${skipped} were skipped, and ${excused.length} excused ones failed.`,
  };
}

export function describeFindings(terms: EvidenceTerms, tests: TestEvidence, isCovered: boolean): string {
  const lists: [string, readonly string[]][] = [
    ['These went from failing to passing', [...tests.mended, ...tests.mendedChecks]],
    ['These new or changed tests fail on the old code and pass now', tests.needed],
    [
      'These original tests fail or are gone because the work changed tests. Does the task require that?',
      tests.overruled,
    ],
    ['These test files lose lines, and no check runs them. Does the task require that?', tests.unrun],
    [
      'These failed before, were named as unrelated, and may still fail. Are they unrelated?',
      terms.excuses.map(({ id }) => id),
    ],
    ['These are flaky on the old code, and passed at least once on the new', tests.flaky],
  ];
  const parts = lists
    .filter(([, names]) => names.length > 0)
    .map(([heading, names]) => `${heading}\n${nameSome(names)}`);
  if (!isCovered)
    parts.push('No check or probe runs the changed code, so only what you run yourself can show that it works.');
  return parts.join('\n\n') || 'No test went from failing to passing.';
}
