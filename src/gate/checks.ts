/** A gate's deterministic checks: real commands, confined and judged like the worker's own. */

import { operateCommand } from '../change/operate.ts';
import type { Operation } from '../change/operation.ts';
import type { ChangeServices } from '../change/services.ts';
import { describeUndone } from '../change/settle.ts';
import type { Workdir } from '../change/workdir.ts';
import { forkWorkdir } from '../change/workdir.ts';
import { clip } from '../core/clip.ts';
import type { CheckPurpose } from '../core/events.ts';
import { type Halt, halt, pause } from '../core/halt.ts';
import { orHalt } from '../core/results/common.ts';
import type { CheckResult } from '../core/results/gate.ts';
import { checkResultSchema } from '../core/results/gate.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import type { Check } from '../core/workflow.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { copyGrant } from '../policy/authority/grant.ts';
import { admitCommand } from '../policy/authority/shell-allowlist.ts';
import { findMissingRunner } from '../policy/tests/missing-runner.ts';
import type { Command } from '../sandbox/sandbox.ts';
import type { Recorder, Step } from '../store/recorder.ts';
import { refusalEvent } from '../tools/context.ts';
import { withhold } from '../tools/withhold.ts';
import { describeChanges } from './work-diff.ts';

const MAX_OUTPUT_BYTES = 50_000;

export interface CheckRun {
  readonly key: StepKey;
  readonly checks: readonly Check[];
  readonly grant: Grant;
  readonly attempt: number;
  readonly purpose: CheckPurpose;
  /** The folder for its proofs, relative to the run's, and what ends the name of each. */
  readonly proofs: string;
  readonly label: string;
  /** The tree that the work started from. */
  readonly base?: string;
  /** Hears each result, also when a later check halts. */
  onCheck?(result: CheckResult): void;
}

/** Runs the checks in a throw-away copy of a tree. */
export function checkCopy(
  services: ChangeServices,
  run: CheckRun,
  { tree, origin }: { tree: string; origin: string },
): Promise<CheckResult[] | Halt> {
  const copy = forkWorkdir(services, { namespace: keys.checks(run.key), base: tree, origin });
  return runChecks(services, { ...run, grant: copyGrant(run.grant) }, copy).finally(copy.close);
}

/** All of them in order, even after one has failed. */
export async function runChecks(
  services: ChangeServices,
  run: CheckRun,
  workdir: Workdir,
): Promise<CheckResult[] | Halt> {
  const results: CheckResult[] = [];
  for (const check of run.checks) {
    const key = keys.check(run.key, check.name);
    const result = await services.record.once(key, orHalt(checkResultSchema), (step) =>
      runCheck({ services, grant: run.grant, workdir, step, name: `check:${check.name}`, isCheck: true }, run, check),
    );
    if (result.kind === 'halt') return result;
    run.onCheck?.(result);
    results.push(result);
  }
  return results;
}

async function runCheck(operation: Operation, run: CheckRun, check: Check): Promise<CheckResult | Halt> {
  const { services, grant, step } = operation;
  const timeoutSeconds = services.project.tools.checkTimeoutSeconds;
  const command = { run: commandOf(grant, check.command), timeoutSeconds, maxOutputBytes: MAX_OUTPUT_BYTES };
  const finished = await operateCommand(operation, command);
  if (finished.kind === 'halt') return finished;
  const { exitCode, timedOut, settlement } = finished;
  const {
    before,
    after,
    refusals: [undone],
  } = settlement;
  if (undone) step.emit(refusalEvent(grant, operation.name, undone));
  const notes = [timedOut && `The check was stopped after ${timeoutSeconds} seconds.`, describeUndone(settlement)];
  const remarks = notes.filter(Boolean).map((note) => `\n[${note}]`);
  const { text: output, halt: secret } = withhold(operation, finished.output + remarks.join(''));
  const passed = exitCode === 0 && !timedOut && !undone;
  const proof = `${run.proofs}/check-${check.name}-${run.label}.txt`;
  const result = { kind: 'checked', ...check, passed, exitCode, output, proof, before, after } as const;
  await logCheck(services.record, step, run, result);
  if (secret) return secret;
  if (settlement.halt) return { ...settlement.halt, proof };
  return (await findEnvironmentFault(services, run, result)) ?? result;
}

export async function logCheck(
  record: Recorder,
  step: Step,
  { grant, attempt, purpose }: CheckRun,
  result: CheckResult,
): Promise<void> {
  const { name, command, passed, exitCode: exit_code, output, proof, before: tree } = result;
  const proof_sha256 = await record.saveArtifact(
    proof,
    `$ ${command}\npassed=${passed ? 'True' : 'False'}\n\n${output}`,
  );
  const { phase, packet } = grant;
  step.emit({
    kind: 'check',
    phase,
    packet,
    name,
    purpose,
    passed,
    attempt,
    command,
    exit_code,
    tree,
    proof,
    proof_sha256,
  });
}

/** A program that is missing is the work's fault only if the work brought in its name. */
async function findEnvironmentFault(
  services: ChangeServices,
  { grant, base }: CheckRun,
  result: CheckResult,
): Promise<Halt | undefined> {
  const { name, output, proof, before } = result;
  if (result.passed || !findMissingRunner(result, '')) return undefined;
  const added = (await describeChanges(services, base ?? before, before)).replace(/^(?!\+).*/gm, '');
  const missing = findMissingRunner(result, added);
  if (!missing) return undefined;
  // A packet's checks are the orchestrator's choice, and it can choose others.
  return (grant.packet === undefined ? pause : halt)('environment', {
    summary: `check "${name}" needs ${missing}, which the sandbox cannot find: a fault of the environment, not of the work`,
    evidence: clip(output, 2000),
    proof,
    advice: { kind: 'install', program: missing },
  });
}

/** The operator's checks get a real shell. A packet's were written by a model, so they get the worker's. */
function commandOf({ packet, shell }: Grant, command: string): Command['run'] {
  if (packet === undefined || shell === 'any') return { shell: command };
  const admitted = admitCommand(shell, command);
  return { argv: admitted.kind === 'refusal' ? ['false'] : admitted.argv };
}
