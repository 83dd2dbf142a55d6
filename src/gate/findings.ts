/** What the rows of a gate have shown. */

import type { CheckResult } from '../core/results/gate.ts';
import type { Comparison } from '../policy/tests/compare.ts';
import type { Split } from './variants.ts';

export interface Compared {
  readonly kind: 'compared';
  readonly checks: readonly (Comparison & { readonly result: CheckResult })[];
  /** Tests that failed here, fail at times on the old code too, and then passed here. */
  readonly flaky: readonly string[];
}

export interface TestEvidence {
  readonly kind: 'tested';
  readonly split: Split;
  readonly branch: Compared;
  readonly flaky: readonly string[];
  /** Old tests, and checks without a known runner, that went from failing to passing. */
  readonly mended: readonly string[];
  readonly mendedChecks: readonly string[];
  /** New or changed tests that fail on the old code. */
  readonly needed: readonly string[];
  /** Original tests that fail or are gone because the work changed what judges it. A check stands for its tests. */
  readonly overruled: readonly string[];
  /** Test files that lose lines and that no check runs. */
  readonly unrun: readonly string[];
}
