/** Runs probes, each in a copy of its own. What they must print never enters the sandbox. */

import { openCopy } from '../change/copy.ts';
import type { ChangeServices } from '../change/services.ts';
import { clip } from '../core/clip.ts';
import { dropColour } from '../core/colour.ts';
import { type Halt, isHalt } from '../core/halt.ts';
import type { Refusal } from '../core/refusal.ts';
import { orHalt } from '../core/results/common.ts';
import type { DraftProbe, Exam, ProbeResult, ProbeRun } from '../core/results/exam.ts';
import { probeRunSchema } from '../core/results/exam.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { admitCommand } from '../policy/authority/shell-allowlist.ts';
import { normaliseOutput } from '../policy/verdicts/marking.ts';
import type { Step } from '../store/recorder.ts';
import { withhold } from '../tools/withhold.ts';

const MAX_ERROR_BYTES = 4000;
const SIFTED_CHARACTERS = 200_000;
const KEPT_OUTPUT_CHARACTERS = 8000;
const NOT_RUN = 126;

export interface ProbeSite {
  readonly tree: string;
  readonly origin: string;
  /** The checks' grant. A model wrote the probes, so its shell policy binds them, and they never get its network. */
  readonly grant: Grant;
}

export async function runProbes(
  services: ChangeServices,
  { key, exam, ...site }: ProbeSite & { readonly key: StepKey; readonly exam: Exam },
): Promise<ProbeResult[] | Halt> {
  const { phase, packet } = site.grant;
  const results: ProbeResult[] = [];
  for (const [at, probe] of exam.probes.entries()) {
    const result = await services.record.once(keys.probe(key, at + 1), orHalt(probeRunSchema), async (step) => {
      const ran = await runProbe(services, step, site, probe);
      if (isHalt(ran)) return ran;
      const run = ran.kind === 'refusal' ? notRun(ran) : ran;
      step.emit({ kind: 'probe_run', phase, packet, probe: at + 1, passed: run.passed, tree: site.tree });
      return run;
    });
    if (isHalt(result)) return result;
    results.push({ ...result, probe: at + 1 });
  }
  return results;
}

/** A refusal says why it could not be started. */
export async function runProbe(
  services: ChangeServices,
  step: Step,
  { tree, origin, grant: checkGrant }: ProbeSite,
  { command, expect, files = {} }: DraftProbe,
): Promise<ProbeRun | Refusal | Halt> {
  const grant = { ...checkGrant, network: false };
  const admitted = grant.shell === 'any' ? undefined : admitCommand(grant.shell, command);
  if (admitted?.kind === 'refusal') return admitted;
  const copy = await openCopy(services, { key: step.key, tree, origin, grant });
  if (isHalt(copy)) return copy;
  try {
    const refusal = await copy.put(files);
    if (refusal) return refusal;
    const ran = await copy.run(step, {
      name: 'probe',
      run: admitted ? { argv: admitted.argv } : { shell: command },
      timeoutSeconds: services.project.tools.commandTimeoutSeconds,
      maxOutputBytes: MAX_ERROR_BYTES,
    });
    if (isHalt(ran)) return ran;
    const { exitCode, timedOut } = ran;
    const printed = normaliseOutput(ran.stdout);
    const output = withhold({ services, grant, step, name: 'probe' }, clip(printed, SIFTED_CHARACTERS));
    const errors = withhold({ services, grant, step, name: 'probe' }, ran.output.replace(dropColour(ran.stdout), ''));
    const passed = !timedOut && printed === normaliseOutput(expect);
    const kept = { output: clip(output.text, KEPT_OUTPUT_CHARACTERS), errors: errors.text };
    return output.halt ?? errors.halt ?? { kind: 'probed', passed, exitCode, timedOut, ...kept };
  } finally {
    await copy.close();
  }
}

function notRun({ detail }: Refusal): ProbeRun {
  return { kind: 'probed', passed: false, exitCode: NOT_RUN, timedOut: false, output: '', errors: detail };
}
