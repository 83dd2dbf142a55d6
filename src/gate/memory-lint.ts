/** `verify.memory_lint`: a check that the harness makes itself, since no command can see memory. */

import type { CheckResult } from '../core/results/gate.ts';
import { checkResultSchema } from '../core/results/gate.ts';
import { keys } from '../core/steps.ts';
import { firstLines } from '../memory/digest.ts';
import { lintArea } from '../memory/lint.ts';
import { areasFor } from '../memory/memory.ts';
import type { AgentServices } from '../workers/services.ts';
import type { CheckRun } from './checks.ts';
import { logCheck } from './checks.ts';

const NAME = 'memory-lint';
const MAX_PROBLEMS = 100;

export function lintMemory(
  { memory, record }: Pick<AgentServices, 'memory' | 'record'>,
  run: CheckRun,
  tree: string,
): Promise<CheckResult> {
  return record.once(keys.memoryLint(run.key), checkResultSchema, async (step) => {
    const problems = memory ? areasFor(memory, run.grant).flatMap(lintArea) : ['This run has no memory.'];
    const passed = problems.length === 0;
    const findings = passed ? 'The index matches the facts, and each is stamped.' : firstLines(problems, MAX_PROBLEMS);
    // One of the operator's own checks may have the same name, and keeps its proof.
    const prefix = run.checks.some(({ name }) => name === NAME) ? 'built-in' : 'check';
    const result: CheckResult = {
      kind: 'checked',
      name: NAME,
      command: `(built in) ${NAME}`,
      passed,
      exitCode: passed ? 0 : 1,
      output: record.boundary.sieve.sift(findings).text,
      proof: `${run.proofs}/${prefix}-${NAME}-${run.label}.txt`,
      before: tree,
      after: tree,
    };
    await logCheck(record, step, run, result);
    return result;
  });
}
