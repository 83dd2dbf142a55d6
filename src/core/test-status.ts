/** Apart from the schema, because the hooks that run inside a test runner use it too. */
import type { TestResult } from './results/tests.ts';

export function isFailure({ status }: Pick<TestResult, 'status'>): boolean {
  return status === 'failed' || status === 'unloaded';
}
