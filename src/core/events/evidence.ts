/** Events of a gate that judges by evidence. Tests are named by their ids, and long lists are cut. */

import type { Withdrawal } from '../verdict.ts';
import type { SomePaths } from './repository.ts';

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

/** A failure of the old code that may stay, and who said so before any work. */
export interface Excuse {
  readonly id: string;
  readonly by: 'operator' | 'orchestrator';
}

export interface ShownClaim {
  claim: string;
  /** The tests, the checks without a known runner, and the probes (from 1) that went from failing to passing. */
  tests: readonly string[];
  checks: readonly string[];
  probes: readonly number[];
  /** The probes that pass before and after, where there are any. They show behaviour that should stay. */
  guards?: readonly number[];
}

/** Why judged work waits for the operator. */
export type HoldReason =
  /** The original tests fail, or are gone, because the work changed what judges it. */
  | 'changed_tests'
  /** It removes lines from tests that no check runs. */
  | 'unrun_tests'
  /** The orchestrator excused failures, and nothing went from failing to passing. */
  | 'nothing_mended'
  /** It removes source code, the checks pass as well with that put back, and the verifier only said yes. */
  | 'removed_code';

/** Source code that is gone with nothing in its place. */
export interface RemovedCode {
  readonly path: string;
  /** In the old file. */
  readonly line: number;
  /** What stays between its brackets is shown as `…`. */
  readonly code: string;
  /** The old lines that held it. */
  readonly was: string;
}

export interface EvidenceEvents {
  /** What stands behind a tree that the checks and the verifier passed. A claim that nothing shows rests on the verifier. */
  evidence_shown: {
    phase: string;
    tree: string;
    claims: readonly ShownClaim[];
    /** No check or probe runs the changed code. */
    unverified: boolean;
    exam: 'set' | 'missing' | 'off';
    withdrawn: readonly Withdrawal[];
    before: TestCounts;
    after: TestCounts;
    /** Old tests that failed and now pass, and new or changed ones that fail on the old code. */
    mended: SomePaths;
    needed: SomePaths;
    /** New tests that also pass on the old code, that are skipped, and new test files that no check reported. */
    idle: SomePaths;
    skipped: SomePaths;
    unreported: SomePaths;
    flaky: readonly string[];
    /** The excused tests that still fail. */
    excused: readonly Excuse[];
    /** The commands for which only the exit code is known. */
    exit_code_only: readonly string[];
    changed_tests: SomePaths;
    /** Test files that the checks rewrite on the old code too, so that a write to them voids nothing. */
    unguarded: SomePaths;
    holds: readonly HoldReason[];
    /** With the hold `removed_code`. */
    removals?: readonly RemovedCode[];
  };
  /** `step` names the hold. `proof` holds the diff of the tests. */
  work_held: {
    phase: string;
    ref: string;
    step: string;
    tree: string;
    reasons: readonly HoldReason[];
    paths: readonly string[];
    /** The original tests that fail or are gone. */
    tests: readonly string[];
    excused: readonly string[];
    removals?: readonly RemovedCode[];
    proof: string;
    proof_sha256: string;
  };
  work_answered: { phase: string; ref: string; step: string; approved: boolean; note?: string };
}
