/** What a test runner reported of one check. */
import * as z from 'zod';
import { texts } from './common.ts';

export const testResultSchema = z.object({
  /** Unique in its check, and the same in every run of the same test, such as `test/add.test.js > adds`. */
  id: z.string(),
  /** Relative to the workspace, where the runner says. */
  file: z.string().optional(),
  /** `unloaded` stands for a whole file or package that failed to load or compile, and so reported no test. */
  status: z.enum(['passed', 'failed', 'skipped', 'expected_failure', 'unloaded']),
  /** Why it failed, clipped. */
  message: z.string().optional(),
});
export type TestResult = z.infer<typeof testResultSchema>;

export const testReportSchema = z.object({
  runners: texts,
  tests: z.array(testResultSchema).readonly(),
  /** How the check fared apart from its failing tests. It is `hidden` when they may have kept later steps from running. */
  rest: z.enum(['passed', 'failed', 'hidden']),
  /** Why the report cannot be believed, such as results that disagree with the runner's exit code. */
  faults: texts,
});
export type TestReport = z.infer<typeof testReportSchema>;
