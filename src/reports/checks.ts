/** A gate runs the checks on several trees, and on most of them a failure is no fault of the work. */

import type { TestCounts } from '../core/events/evidence.ts';
import type { CheckPurpose, LoggedEvent } from '../core/events.ts';
import { grouped } from './wording.ts';

const PLACES: Partial<Record<CheckPurpose, string>> = {
  baseline: 'before any work',
  originals: 'with the original tests',
  new_tests: 'with the new tests on the old code',
  blind_spot: 'with a changed file broken on purpose',
  repeat: 'again, to see whether a test is flaky',
};

/** `passes` and `fails` only inform. `excused` is a failure in work that the gate accepted. */
export type CheckStatus = 'passed' | 'failed' | 'excused' | 'passes' | 'fails' | 'fails_as_hoped';

/** Nothing for a check of the work itself. */
export function placeOfCheck({ purpose, attempt }: LoggedEvent<'check'>): string | undefined {
  if (purpose === 'repeat' && attempt === 0) return `on the old code ${PLACES.repeat}`;
  return purpose && PLACES[purpose];
}

export function statusOfCheck({ purpose, passed }: LoggedEvent<'check'>, isAccepted = false): CheckStatus {
  if (purpose === 'new_tests' || purpose === 'blind_spot') return passed ? 'passes' : 'fails_as_hoped';
  if (purpose === 'baseline' || purpose === 'repeat') return passed ? 'passes' : 'fails';
  if (passed === true) return 'passed';
  if (!isAccepted) return 'failed';
  return purpose === 'originals' ? 'fails' : 'excused';
}

export function describeCounts({ passed, failed, skipped }: TestCounts): string {
  const others = Object.entries({ failed, skipped }).filter(([, count]) => count > 0);
  return [`${grouped(passed)} passed`, ...others.map(([name, count]) => `${grouped(count)} ${name}`)].join(', ');
}
