/** The operator's checks on the old code: before any work, and again with only the new tests added. */

import { forkWorkdir } from '../../change/workdir.ts';
import type { Halt } from '../../core/halt.ts';
import type { Phase } from '../../core/workflow.ts';
import type { CheckResult } from '../../gate/checks.ts';
import { failedChecks, runChecks } from '../../gate/judge.ts';
import { roleNamed } from '../../gate/roles.ts';
import { changesBetween } from '../../gate/work-diff.ts';
import { type Grant, grantFor } from '../../policy/authority/grant.ts';
import { isTestFile } from '../../policy/tests/files.ts';
import type { Run } from '../../workers/run.ts';
import { revertPaths } from '../../workspace/tree.ts';
import type { Visit } from '../visit.ts';
import type { Delegating } from './planning.ts';

/** What differs between two runs of one failure: durations, clock times, addresses, process ids and temporary paths. */
const NOISE =
  /\b\d+(?:\.\d+)?\s?(?:[mµn]?s|secs?|seconds?)\b|duration_ms:? [\d.]+|\d\d:\d\d:\d\d[\d.]*|\d{4}-\d\d-\d\dT[\w.:-]+|0x[0-9a-f]{6,}|\(node:\d+\)|\/tmp\/\S+/gi;

export function failureSignature(evidence: string): string {
  return evidence.replace(NOISE, '~');
}

/** The operator's checks run as the phase's first worker would run them. */
export function checkingGrant(run: Run, phase: Phase): Grant {
  return grantFor(run, roleNamed(run, phase.delegation?.workers[0] ?? ''), phase);
}

/** Nothing of such a run is kept, so it is not metered. */
function checkCopy(
  run: Run,
  phase: Phase,
  { key, proofs }: Visit,
  label: string,
  base: string,
): Promise<CheckResult[] | Halt> {
  const workdir = forkWorkdir(run, { namespace: `${key}/${label}`, base, origin: run.workdir.origin });
  const work = { phase, grant: { ...checkingGrant(run, phase), limits: {} }, workdir, task: '', base, proofs };
  return runChecks(run, work, { key: `${key}/${label}`, attempt: 0 }, label).finally(workdir.close);
}

/** Gives the failure, if the checks fail. A missing runner halts here, before anything is spent. */
export function runBaseline(run: Run, phase: Phase, visit: Visit, base: string): Promise<{ failure?: string } | Halt> {
  return run.record.once(`${visit.key}/baseline`, async (step) => {
    if (!phase.delegation?.baseline || phase.gate.checks.length === 0) return {};
    const checks = await checkCopy(run, phase, visit, 'baseline', base);
    if ('kind' in checks) return checks;
    const failed = checks.filter((check) => !check.passed).map(({ name }) => name);
    step.emit({ kind: 'baseline', phase: phase.name, passed: failed.length === 0, failed });
    return { failure: failedChecks(checks, base)?.evidence };
  });
}

/** A new test that passes on the old code proves nothing about the change. This informs, and never decides. */
export function tryNewTests(run: Run, job: Delegating, key: string, tree: string): Promise<Halt | undefined> {
  const { phase, delegation, visit, base, failingBaseline } = job;
  return run.record.once(key, async (step) => {
    if (!delegation.baseline || phase.gate.checks.length === 0) return undefined;
    const changes = await changesBetween(run, base, tree);
    const files = changes
      .filter(({ path, after }) => after?.kind === 'file' && isTestFile(path))
      .map(({ path }) => path);
    if (files.length === 0) return undefined;
    const { objects } = run;
    const old = await objects.loadTree(base);
    const mixed = revertPaths(await objects.loadTree(tree), old, files);
    await objects.saveTree(mixed, old);
    const checks = await checkCopy(run, phase, visit, `new-tests-${mixed.hash.slice(0, 8)}`, mixed.hash);
    if ('kind' in checks) return checks;
    const failed = checks.some((check) => !check.passed);
    step.emit({
      kind: 'new_tests',
      phase: phase.name,
      files,
      on_base: !failed ? 'pass' : failingBaseline ? 'unclear' : 'fail',
    });
    return undefined;
  });
}
