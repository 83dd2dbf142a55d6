/** `verify.memory_lint`: a check that the harness makes itself, since no command can see memory. */

import { firstLines } from '../memory/digest.ts';
import { lintArea } from '../memory/lint.ts';
import { areasFor } from '../memory/memory.ts';
import type { Run } from '../workers/run.ts';
import type { CheckJob, CheckResult } from './checks.ts';

export const MEMORY_LINT = 'memory-lint';
const MAX_PROBLEMS = 100;

export function lintMemory(
  { memory, record }: Run,
  { key, grant, attempt }: Pick<CheckJob, 'key' | 'grant' | 'attempt'>,
  proof: string,
  tree: string,
): Promise<CheckResult> {
  return record.once(`${key}/${MEMORY_LINT}`, async (step) => {
    const problems = memory ? areasFor(memory, grant).flatMap(lintArea) : ['This run has no memory.'];
    const passed = problems.length === 0;
    const findings = passed ? 'The index matches the facts, and each is stamped.' : firstLines(problems, MAX_PROBLEMS);
    const output = record.boundary.sieve.sift(findings).text;
    const check = { name: MEMORY_LINT, command: `(built in) ${MEMORY_LINT}`, passed, proof };
    const text = `$ ${check.command}\npassed=${passed ? 'True' : 'False'}\n\n${output}`;
    const proof_sha256 = await record.saveArtifact(proof, text);
    const exitCode = passed ? 0 : 1;
    step.emit({ kind: 'check', phase: grant.phase, ...check, attempt, exit_code: exitCode, tree, proof_sha256 });
    return { kind: 'checked', ...check, exitCode, output, before: tree, after: tree };
  });
}
