/** A gate's deterministic checks: real commands, confined and judged like the worker's own. */

import { type Copy, openCopy } from '../change/copy.ts';
import { operateCommand } from '../change/operate.ts';
import type { Operation } from '../change/operation.ts';
import type { ChangeServices } from '../change/services.ts';
import { describeUndone } from '../change/settle.ts';
import type { Workdir } from '../change/workdir.ts';
import { clip } from '../core/clip.ts';
import type { CheckPurpose } from '../core/events.ts';
import { type Halt, halt, isHalt, pause } from '../core/halt.ts';
import { orHalt } from '../core/results/common.ts';
import type { CheckResult } from '../core/results/gate.ts';
import { checkResultSchema } from '../core/results/gate.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import { isFailure } from '../core/test-status.ts';
import type { Entry } from '../core/tree.ts';
import type { Check } from '../core/workflow.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { copyGrant } from '../policy/authority/grant.ts';
import { admitCommand } from '../policy/authority/shell-allowlist.ts';
import { findMissingRunner } from '../policy/tests/missing-runner.ts';
import type { Command } from '../sandbox/sandbox.ts';
import type { Recorder, Step } from '../store/recorder.ts';
import { refusalEvent } from '../tools/context.ts';
import { withhold } from '../tools/withhold.ts';
import { lookAt } from '../workspace/disk.ts';
import { makeLitterTest } from '../workspace/litter.ts';
import { parentsOf, sortEntries } from '../workspace/tree.ts';
import { countTests, describeVoided, runTests, type Tested } from './test-results.ts';
import { findUninstalled } from './uninstalled.ts';
import { describeChanges } from './work-diff.ts';

export { describeFailures } from './test-results.ts';

const MAX_OUTPUT_BYTES = 50_000;

/** The files that judge the work. */
export interface Judging {
  /** Any write to these voids a check, even one that is put back. */
  readonly code: readonly string[];
  /** These void it only when their content changes. */
  readonly data: readonly string[];
  /** Whether a new file would configure a runner. */
  isConfig(path: string): boolean;
}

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
  /** In a copy: the folder that its tree came from. */
  readonly origin?: string;
  /** In a copy: whether each test's result is read from the runners, or by default only the exit code. */
  readonly reads?: 'tests' | 'exit_code';
  readonly judging?: Judging;
  /** The test files to run, where the runner lets itself be narrowed. */
  readonly only?: readonly string[];
  /** In a copy: whether each result names the files that were rewritten, which takes a look at every one. */
  readonly namesRewrites?: boolean;
  /** Hears each result, also when a later check halts. */
  onCheck?(result: CheckResult): void;
}

/** Runs the checks in one throw-away copy of a tree, where they may write. */
export async function checkCopy(
  services: ChangeServices,
  given: CheckRun,
  { tree, origin }: { tree: string; origin: string },
): Promise<CheckResult[] | Halt> {
  if (given.checks.length === 0) return [];
  const run = { ...given, origin, grant: copyGrant(given.grant) };
  const seeds = run.purpose === 'baseline' && run.grant.packet === undefined;
  const copy = await openCopy(services, { key: keys.checks(run.key), tree, origin, grant: run.grant, seeds });
  if (isHalt(copy)) return copy;
  let ranHere = 0;
  return runEach(services, run, async (checker, check) => {
    // A resume has a fresh copy, without what the checks that are on record built for this one.
    for (const earlier of run.checks.slice(ranHere, run.checks.indexOf(check))) {
      const rebuilt = await copy.run(checker.step, { ...commandOf(checker, earlier), name: `check:${earlier.name}` });
      if (isHalt(rebuilt)) return rebuilt;
    }
    ranHere = run.checks.indexOf(check) + 1;
    return runInCopy(checker, run, check, { copy, tree });
  }).finally(copy.close);
}

/** Runs the checks in a workspace, where what they change is judged like the worker's own changes. */
export function runChecks(services: ChangeServices, run: CheckRun, workdir: Workdir): Promise<CheckResult[] | Halt> {
  const { setup } = services.supplies ?? {};
  // A worker machine has run it already. Here its output lands in the workspace, as any check's does.
  const prepares = setup && !setup.done && run.checks.length > 0 && run.grant.packet === undefined;
  const checks = prepares ? [{ name: 'set-up', command: setup.command }, ...run.checks] : run.checks;
  return runEach(services, { ...run, checks }, (checker, check) =>
    runInPlace({ ...checker, workdir, isCheck: true }, run, check),
  );
}

type Checker = Omit<Operation, 'workdir'>;

/** All of them in order, even after one has failed. */
async function runEach(
  services: ChangeServices,
  run: CheckRun,
  runOne: (checker: Checker, check: Check) => Promise<CheckResult | Halt>,
): Promise<CheckResult[] | Halt> {
  const results: CheckResult[] = [];
  for (const check of run.checks) {
    const result = await services.record.once(keys.check(run.key, check.name), orHalt(checkResultSchema), (step) =>
      runOne({ services, grant: run.grant, step, name: `check:${check.name}` }, check),
    );
    if (result.kind === 'halt') return result;
    run.onCheck?.(result);
    results.push(result);
  }
  return results;
}

async function runInPlace(operation: Operation, run: CheckRun, check: Check): Promise<CheckResult | Halt> {
  const finished = await operateCommand(operation, commandOf(operation, check));
  if (finished.kind === 'halt') return finished;
  const { before, after, refusals, halt: stop } = finished.settlement;
  const [undone] = refusals;
  if (undone) operation.step.emit(refusalEvent(operation.grant, operation.name, undone));
  const objections = undone ? [describeUndone(finished.settlement) ?? ''] : [];
  return conclude(operation, run, check, { ...finished, before, after, objections, stop });
}

async function runInCopy(
  checker: Checker,
  run: CheckRun,
  check: Check,
  { copy, tree }: { copy: Copy; tree: string },
): Promise<CheckResult | Halt> {
  const command = { ...commandOf(checker, check), name: checker.name };
  const entries = sortEntries(await checker.services.objects.loadTree(tree));
  const files = entries.filter(([, { kind }]) => kind === 'file').map(([path]) => path);
  const ran: Tested | Halt =
    run.reads === 'tests'
      ? await runTests(checker, { copy, files, command, only: run.only })
      : await copy.run(checker.step, command);
  if (ran.kind === 'halt') return ran;
  const spoilt = [...(run.judging ? findVoided(copy, run.judging) : []), ...findProtected(checker, copy, entries)];
  const voided = [...new Set(spoilt)].sort();
  const objections = (ran.report?.faults ?? []).map((fault) => `The test results cannot be believed: ${fault}.`);
  if (voided.length > 0) objections.push(describeVoided(voided));
  return conclude(checker, run, check, {
    ...ran,
    rewrote: run.namesRewrites ? copy.changed(files).map((path) => withhold(checker, path).text) : undefined,
    before: tree,
    after: tree,
    objections,
    voided: voided.length > 0 ? voided.map((path) => withhold(checker, path).text) : undefined,
  });
}

function findVoided(copy: Copy, { code, data, isConfig }: Judging): string[] {
  return [...copy.written(code), ...copy.changed(data), ...copy.created().filter(isConfig)];
}

/** Nothing in a copy is fenced, so a write to what the phase protects is found afterwards. Caches do not count. */
function findProtected(
  { services, grant }: Checker,
  copy: Copy,
  entries: readonly (readonly [string, Entry])[],
): string[] {
  if (grant.protect.length === 0) return [];
  const isProtected = (path: string): boolean => grant.protect.some((glob) => glob.matches(path));
  const isLitter = makeLitterTest(copy.root, services.project.tools.litter);
  const isAdded = (path: string): boolean => {
    const isLink = lookAt(`${copy.root}/${path}`)?.isSymbolicLink();
    const supplies = isProtected(path) || (isLink && grant.protect.some((glob) => glob.leadsThrough(path)));
    return supplies === true && ![...parentsOf(path), path].some(isLitter);
  };
  const existing = entries.filter(([path, { kind }]) => kind !== 'folder' && isProtected(path)).map(([path]) => path);
  return [...copy.written(existing), ...copy.created().filter(isAdded)];
}

interface Outcome extends Omit<CheckResult, keyof Check | 'kind' | 'passed' | 'proof'> {
  readonly timedOut: boolean;
  /** Sentences on why it fails, whatever its exit code. */
  readonly objections: readonly string[];
  readonly stop?: Halt;
}

async function conclude(checker: Checker, run: CheckRun, check: Check, outcome: Outcome): Promise<CheckResult | Halt> {
  const { services, step } = checker;
  const { exitCode, timedOut, objections, before, after, report, voided, rewrote, stop } = outcome;
  const stopped = `The check was stopped after ${services.project.tools.checkTimeoutSeconds} seconds.`;
  const notes = timedOut ? [stopped, ...objections] : objections;
  const { text: output, halt: secret } = withhold(
    checker,
    outcome.output + notes.map((note) => `\n[${note}]`).join(''),
  );
  const passed = exitCode === 0 && notes.length === 0 && !report?.tests.some(isFailure);
  const proof = `${run.proofs}/check-${check.name}-${run.label}.txt`;
  const result = {
    kind: 'checked',
    ...check,
    passed,
    exitCode,
    output,
    proof,
    before,
    after,
    report,
    voided,
    rewrote,
  } as const;
  await logCheck(services.record, step, run, result);
  if (secret) return secret;
  if (stop) return { ...stop, proof };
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
    tests: result.report && countTests(result.report),
    tree,
    proof,
    proof_sha256,
  });
}

/** A program that is missing is the work's fault only if the work brought in its name. */
async function findEnvironmentFault(
  services: ChangeServices,
  { grant, base, purpose, origin }: CheckRun,
  result: CheckResult,
): Promise<Halt | undefined> {
  const { name, output, proof, before } = result;
  if (result.passed || !findMissingRunner(result, '')) return undefined;
  const added = (await describeChanges(services, base ?? before, before)).replace(/^(?!\+).*/gm, '');
  const missing = findMissingRunner(result, added);
  if (!missing) return undefined;
  const isBaseline = purpose === 'baseline' && origin !== undefined;
  const uninstalled = isBaseline && (await findUninstalled(services, { old: before, origin }, output));
  if (uninstalled) {
    const summary = `before any work, check "${name}" fails because ${uninstalled.cause}`;
    return pause('environment', {
      summary,
      evidence: clip(output, 2000),
      proof,
      advice: { kind: 'supply', flags: uninstalled.flags },
    });
  }
  // A packet's checks are the orchestrator's choice, and it can choose others.
  return (grant.packet === undefined ? pause : halt)('environment', {
    summary: `check "${name}" needs ${missing}, which the sandbox cannot find: a fault of the environment, not of the work`,
    evidence: clip(output, 2000),
    proof,
    advice: { kind: 'install', program: missing },
  });
}

function commandOf({ services, grant }: Checker, { command }: Check): Command {
  const timeoutSeconds = services.project.tools.checkTimeoutSeconds;
  return { run: lineOf(grant, command), timeoutSeconds, maxOutputBytes: MAX_OUTPUT_BYTES };
}

/** The operator's checks get a real shell. A packet's were written by a model, so they get the worker's. */
function lineOf({ packet, shell }: Grant, command: string): Command['run'] {
  if (packet === undefined || shell === 'any') return { shell: command };
  const admitted = admitCommand(shell, command);
  return { argv: admitted.kind === 'refusal' ? ['false'] : admitted.argv };
}
