/**
 * How a runner's hook hands its results to the harness.
 *
 * A key lies in a file. A runner takes it away before it loads any test, appends one signed line to the log as it ends,
 * and leaves the next key, from which the last cannot be worked out. So no key is on disk while tests run, and a line
 * that was altered, added or dropped shows. Runners that start side by side take turns.
 */
import { createHmac } from 'node:crypto';
import type { TestResult } from '../../core/results/tests.ts';

/** Holds the path that `.key`, `.held`, `.log`, `.only` and `.ended` are added to. */
export const CHANNEL = 'HARNESSIE_REPORTS';

export interface HookedTest extends Pick<TestResult, 'status' | 'message'> {
  /** Absolute. */
  readonly file?: string;
  /** Its suites and its own name. It is empty for a whole file. */
  readonly names: readonly string[];
}

export interface HookedRun {
  readonly runner: string;
  readonly tests: readonly HookedTest[];
  /** What the runner printed, where the harness reads the results from that. */
  readonly output?: string;
  /** The runner came to the end of its tests. */
  readonly complete: boolean;
  /** Failing tests may have kept the runner from judging something else, such as coverage. */
  readonly hides?: boolean;
  /** The runner's own exit code, and whether the hook made it 0 so that later steps would run. */
  readonly exitCode: number;
  readonly masked: boolean;
}

export function sign(key: string, text: string): string {
  return createHmac('sha256', key).update(text).digest('hex');
}

export function nextKey(key: string): string {
  return sign(key, 'next');
}
