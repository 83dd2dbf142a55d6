/** The operator's checks on the old code: before any work, and again with only the new tests added. */

import * as z from 'zod';
import type { Halt } from '../../core/halt.ts';
import { isHalt } from '../../core/halt.ts';
import { haltSchema, orHalt } from '../../core/results/common.ts';
import type { StepKey } from '../../core/steps.ts';
import { keys } from '../../core/steps.ts';
import type { Phase } from '../../core/workflow.ts';
import { checkCopy } from '../../gate/checks.ts';
import { rejectFailed } from '../../gate/judge.ts';
import { changesBetween } from '../../gate/work-diff.ts';
import { isTestFile } from '../../policy/tests/files.ts';
import { revertPaths } from '../../workspace/tree.ts';
import type { Run } from '../run.ts';
import { checksOf } from '../terms.ts';
import type { Visit } from '../visit.ts';
import type { Delegating } from './planning.ts';

const baselineSchema = z.object({ failure: z.string().optional() });

/** Gives the failure, if the checks fail. A missing runner halts here, before anything is spent. */
export function runBaseline(run: Run, phase: Phase, visit: Visit, base: string): Promise<{ failure?: string } | Halt> {
  const key = keys.baseline(visit.key);
  return run.record.once(key, orHalt(baselineSchema), async (step) => {
    if (!phase.delegation?.baseline || phase.gate.checks.length === 0) return {};
    const naming = { key, attempt: 0, purpose: 'baseline', proofs: visit.proofs, label: 'baseline' } as const;
    const checks = await checkCopy(
      run,
      { ...checksOf(run, phase), ...naming },
      { tree: base, origin: run.workdir.origin },
    );
    if (isHalt(checks)) return checks;
    const failed = checks.filter((check) => !check.passed).map(({ name }) => name);
    step.emit({ kind: 'baseline', phase: phase.name, passed: failed.length === 0, failed });
    return { failure: rejectFailed(checks, base)?.evidence };
  });
}

/** A new test that passes on the old code proves nothing about the change. This informs, and never decides. */
export function tryNewTests(run: Run, job: Delegating, key: StepKey, tree: string): Promise<Halt | undefined> {
  const { phase, delegation, visit, base, failingBaseline } = job;
  const { objects } = run;
  return run.record.once(key, haltSchema.optional(), async (step) => {
    if (!delegation.baseline || phase.gate.checks.length === 0) return undefined;
    const changes = await changesBetween(objects, base, tree);
    const files = changes
      .filter(({ path, after }) => after?.kind === 'file' && isTestFile(path))
      .map(({ path }) => path);
    if (files.length === 0) return undefined;
    const old = await objects.loadTree(base);
    const mixed = revertPaths(await objects.loadTree(tree), old, files);
    await objects.saveTree(mixed, old);
    const label = `new-tests-${mixed.hash.slice(0, 8)}`;
    const naming = { key, attempt: 0, purpose: 'new_tests', proofs: visit.proofs, label } as const;
    const checks = await checkCopy(
      run,
      { ...checksOf(run, phase), ...naming },
      { tree: mixed.hash, origin: run.workdir.origin },
    );
    if (isHalt(checks)) return checks;
    const whenFailing = failingBaseline ? 'unclear' : 'fail';
    step.emit({
      kind: 'new_tests',
      phase: phase.name,
      files,
      on_base: checks.every(({ passed }) => passed) ? 'pass' : whenFailing,
    });
    return undefined;
  });
}
