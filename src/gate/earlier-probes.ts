/** Guards what earlier runs delivered, with the probes that they passed. */

import type { ChangeServices } from '../change/services.ts';
import { type Halt, isHalt } from '../core/halt.ts';
import { canonicalJson, sha256 } from '../core/hash.ts';
import { orHalt } from '../core/results/common.ts';
import { type Exam, examSchema, type Probe } from '../core/results/exam.ts';
import { keys } from '../core/steps.ts';
import { runProbe } from './probes.ts';
import type { Examined } from './proof.ts';
import type { EvidenceTerms } from './rows.ts';

interface Parts {
  readonly own: Examined;
  /** Stands in where the run has no exam of its own. */
  readonly blank: Pick<Exam, 'goal' | 'claims'>;
  readonly probes?: readonly Probe[];
}

/** One that fails on the starting tree is left out, because the operator has changed that behaviour since. */
export async function addEarlierProbes(
  services: ChangeServices,
  { scope, old: tree, origin, grant }: EvidenceTerms,
  { own, blank, probes = [] }: Parts,
): Promise<Examined | Halt> {
  if (probes.length === 0) return own;
  const exam: Exam = typeof own === 'string' ? { kind: 'exam', ...blank, probes: [], dropped: [] } : own;
  const key = keys.guardedExam(scope, sha256(canonicalJson(exam)));
  const whole = await services.record.once(key, orHalt(examSchema), async (step) => {
    const old = await services.objects.loadTree(tree);
    const kept: Probe[] = [];
    for (const probe of probes) {
      if (Object.keys(probe.files ?? {}).some((path) => old.get(path))) continue;
      const ran = await runProbe(services, step, { tree, origin, grant }, probe);
      if (isHalt(ran)) return ran;
      if (ran.kind === 'probed' && ran.passed) kept.push({ ...probe, passedBefore: true });
    }
    step.emit({
      kind: 'probes_inherited',
      phase: grant.phase,
      offered: probes.length,
      kept: kept.length,
      has_exam: typeof own !== 'string',
    });
    return { ...exam, probes: [...exam.probes, ...kept] };
  });
  return isHalt(whole) || whole.probes.length > 0 ? whole : own;
}
