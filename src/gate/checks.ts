/** A gate's deterministic checks: real commands, confined and judged like the worker's own. */

import { operateCommand } from '../change/operate.ts';
import { describeUndone } from '../change/settle.ts';
import type { Workdir } from '../change/workdir.ts';
import { clip } from '../core/clip.ts';
import { type Halt, halt, pause } from '../core/halt.ts';
import type { Check } from '../core/workflow.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { admitCommand } from '../policy/authority/shell-allowlist.ts';
import { findMissingRunner } from '../policy/tests/missing-runner.ts';
import type { Command } from '../sandbox/sandbox.ts';
import { refusalEvent } from '../tools/context.ts';
import { withhold } from '../tools/withhold.ts';
import type { Run } from '../workers/run.ts';

const MAX_OUTPUT_BYTES = 50_000;

export interface CheckJob {
  readonly key: string;
  readonly grant: Grant;
  readonly workdir: Workdir;
  readonly attempt: number;
  /** The proof's path for a check's name, relative to the run's folder. */
  proofFor(name: string): string;
  /** The text that the worker added, asked for only when a program is missing. */
  added(): Promise<string>;
}

export interface CheckResult extends Check {
  readonly kind: 'checked';
  readonly passed: boolean;
  readonly exitCode: number;
  readonly output: string;
  readonly proof: string;
  /** The trees that it started from and left. */
  readonly before: string;
  readonly after: string;
}

export function runCheck(run: Run, job: CheckJob, { name, command }: Check): Promise<CheckResult | Halt> {
  const { grant, workdir, attempt } = job;
  return run.record.once(`${job.key}/check-${name}`, async (step) => {
    const timeoutSeconds = run.project.tools.checkTimeoutSeconds;
    const operation = { services: run, grant, workdir, step, name: `check:${name}`, isCheck: true };
    const result = await operateCommand(operation, {
      run: commandOf(grant, command),
      timeoutSeconds,
      maxOutputBytes: MAX_OUTPUT_BYTES,
    });
    if (result.kind === 'halt') return result;
    const { exitCode, timedOut, settlement } = result;
    const [undone] = settlement.refusals;
    if (undone) step.emit(refusalEvent(grant, operation.name, undone));
    const notes = [timedOut && `The check was stopped after ${timeoutSeconds} seconds.`, describeUndone(settlement)];
    const remarks = notes.filter(Boolean).map((note) => `\n[${note}]`);
    const { text: output, halt: secret } = withhold(operation, result.output + remarks.join(''));
    const passed = exitCode === 0 && !timedOut && !undone;
    const proof = job.proofFor(name);
    const hash = await run.record.saveArtifact(proof, `$ ${command}\npassed=${passed ? 'True' : 'False'}\n\n${output}`);
    const { before, after } = settlement;
    const { phase, packet } = grant;
    step.emit({
      kind: 'check',
      phase,
      packet,
      name,
      passed,
      attempt,
      command,
      exit_code: exitCode,
      tree: before,
      proof,
      proof_sha256: hash,
    });
    if (secret) return secret;
    if (settlement.halt) return { ...settlement.halt, proof };
    const failure = { command, exitCode, output };
    const missing = !passed && findMissingRunner(failure, '') && findMissingRunner(failure, await job.added());
    if (missing) {
      // A packet's checks are the orchestrator's choice, and it can choose others.
      return (packet === undefined ? pause : halt)('environment', {
        summary: `check "${name}" needs ${missing}, which the sandbox cannot find: a fault of the environment, not of the work`,
        evidence: clip(output, 2000),
        proof,
        remedy: `Install ${missing}, or put it on PATH or under read_only_paths in config/tools.yaml`,
      });
    }
    return { kind: 'checked', name, command, passed, exitCode, output, proof, before, after };
  });
}

/** The operator's checks get a real shell. A packet's were written by a model, so they get the worker's. */
function commandOf({ packet, shell }: Grant, command: string): Command['run'] {
  if (packet === undefined || shell === 'any') return { shell: command };
  const admitted = admitCommand(shell, command);
  return { argv: admitted.kind === 'refusal' ? ['false'] : admitted.argv };
}
