/** A gate runs the checks on several trees, and on most of them a failure is no fault of the work. */

import { stripVTControlCharacters } from 'node:util';
import type { TestCounts } from '../core/events/evidence.ts';
import type { CheckPurpose, LoggedEvent } from '../core/events.ts';
import { isBlindSpotProbe } from '../core/steps.ts';
import { grouped } from './wording.ts';

const PLACES: Partial<Record<CheckPurpose, string>> = {
  baseline: 'before any work',
  originals: 'with the original tests',
  new_tests: 'with the new tests on the old code',
  blind_spot: 'with a changed file broken on purpose',
  put_back: 'with removed code put back',
  repeat: 'again, to see whether a test is flaky',
};

/** How test runners open their account of a failure. Those that head its details come before those that only list it. */
const FAILURES = [
  /^\s*not ok\b(?!.*# (TODO|SKIP))/i,
  /^(_{3,} .+ _{3,}|(FAIL|ERROR): .+|---- .+ stdout ----|\s*--- FAIL: .+|\s*● (?!Console).+|\s*\d+ failing|✖ failing tests:|Failures:)$/,
  /^\s*(FAIL(ED)?\b|[✖✗×] |\(fail\) |\[ +FAILED +\])|<<< (FAILURE|ERROR)!|\*\*\*Failed| FAILED$/,
];
const PREVIEW_LINES = { before: 2, failure: 24, end: 8 };

/** `passes` and `fails` only inform. `excused` is a failure in work that the gate accepted. */
export type CheckStatus = 'passed' | 'failed' | 'excused' | 'passes' | 'fails' | 'fails_as_hoped';

/** Nothing for a check of the work itself. */
export function placeOfCheck({ purpose, attempt }: LoggedEvent<'check'>): string | undefined {
  if (purpose === 'repeat' && attempt === 0) return `on the old code ${PLACES.repeat}`;
  return purpose && PLACES[purpose];
}

export function statusOfCheck({ purpose, passed }: LoggedEvent<'check'>, isAccepted = false): CheckStatus {
  if (purpose === 'new_tests' || purpose === 'blind_spot') return passed ? 'passes' : 'fails_as_hoped';
  if (purpose === 'baseline' || purpose === 'repeat' || purpose === 'put_back') return passed ? 'passes' : 'fails';
  if (passed === true) return 'passed';
  if (!isAccepted) return 'failed';
  return purpose === 'originals' ? 'fails' : 'excused';
}

export const namePass = (passed: boolean): string => (passed ? 'passed' : 'failed');

export function isOnBrokenCode({ key }: LoggedEvent<'probe_run'>): boolean {
  return isBlindSpotProbe(key ?? '');
}

export function describeProbe(event: LoggedEvent<'probe_run'>): string {
  const { probe, passed } = event;
  if (!isOnBrokenCode(event)) return `probe ${probe} ${namePass(passed)}`;
  return `probe ${probe} ${PLACES.blind_spot}: ${passed ? 'passes' : 'fails as hoped'}`;
}

export function describeCounts({ passed, failed, skipped }: TestCounts): string {
  const others = Object.entries({ failed, skipped }).filter(([, count]) => count > 0);
  return [`${grouped(passed)} passed`, ...others.map(([name, count]) => `${grouped(count)} ${name}`)].join(', ');
}

/** The first failing test of a long output, and the last lines, where a runner sums up. */
export function previewFailure(output: string): string | undefined {
  const { before, failure, end } = PREVIEW_LINES;
  const lines = stripVTControlCharacters(output).trimEnd().split(/\r?\n/);
  const found = FAILURES.map((mark) => lines.findIndex((line) => mark.test(line.slice(0, 1000)))).find((at) => at >= 0);
  if (found === undefined || lines.length <= before + failure + end) return undefined;
  const start = Math.max(0, found - before);
  const rest = lines.slice(found + failure);
  const ending = rest.length > end ? ['…', ...rest.slice(-end)] : rest;
  return [start > 0 ? '…' : [], lines.slice(start, found + failure), ending].flat().join('\n');
}
