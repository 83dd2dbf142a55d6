/** Each test's result in a check: how it is read, and how a model is told of it. */

import { join } from 'node:path';
import type { Copy, CopyCommand, Ran } from '../change/copy.ts';
import type { Operation } from '../change/operation.ts';
import { clip } from '../core/clip.ts';
import type { Halt } from '../core/halt.ts';
import type { CheckResult } from '../core/results/gate.ts';
import type { TestReport, TestResult } from '../core/results/tests.ts';
import { isFailure } from '../core/test-status.ts';
import { nameFirst } from '../core/text.ts';
import { attachHooks, readUntrusted } from '../toolchains/attach.ts';
import { buildReport, numberRepeats } from '../toolchains/report.ts';
import { withhold } from '../tools/withhold.ts';

const MESSAGE_CHARACTERS = 2000;
const TAIL_CHARACTERS = 3000;
const FAILURES_IN_FULL = 10;
const FAILURES_NAMED = 50;

export type Tested = Ran & {
  readonly report?: TestReport;
  /** A test's name or message held a secret that ends the run. */
  readonly stop?: Halt;
};

interface TestRun {
  readonly copy: Copy;
  /** The files that it was filled with. */
  readonly files: readonly string[];
  readonly command: CopyCommand;
  readonly only?: readonly string[];
}

/** The report has passed the sieve, and the output has not. */
export async function runTests(
  checker: Omit<Operation, 'workdir'>,
  { copy, files, command, only }: TestRun,
): Promise<Tested | Halt> {
  const isXml = (path: string): boolean => /\.xml$/i.test(path);
  const readXml = (): [string, string][] =>
    [...copy.created().filter(isXml), ...copy.written(files.filter(isXml))].map((path) => [
      path,
      readUntrusted(join(copy.root, path)),
    ]);
  const earlier = new Map(readXml());
  const hooks = attachHooks(
    command.run,
    copy.scratch,
    only?.map((path) => join(copy.seenAt, path)),
  );
  const readOnly = [...(command.readOnly ?? []), ...hooks.command.readOnly];
  const ran = await copy.run(checker.step, { ...command, ...hooks.command, readOnly }).finally(hooks.close);
  if (ran.kind === 'halt') return ran;
  const { runs, faults } = hooks.collect();
  const found = buildReport({
    root: copy.seenAt,
    runs,
    // A runner that was stopped could not finish, and the time limit is the better account of that.
    faults: ran.timedOut ? [] : faults,
    exitCode: ran.exitCode || Number(ran.timedOut),
    stdout: ran.stdout,
    readXml: () => readXml().filter(([path, text]) => earlier.get(path) !== text),
  });
  // Maven and Gradle were told to go on after a failing test, and would otherwise have exited with 1.
  const wentOn = found?.rest === 'passed' && found.faults.length === 0 && found.tests.some(isFailure);
  const exitCode = runs.find(({ masked }) => masked)?.exitCode ?? (wentOn ? 1 : ran.exitCode);
  if (!found) return { ...ran, exitCode };
  let stop: Halt | undefined;
  const sift = (raw: string): string => {
    const { text, halt } = withhold(checker, raw);
    stop ??= halt;
    return text;
  };
  const tests = found.tests.map(({ id, file, status, message }) => ({
    id: sift(id),
    file: file && sift(file),
    status,
    message: message && clip(sift(message).trim(), MESSAGE_CHARACTERS),
  }));
  return { ...ran, exitCode, report: { ...found, tests: numberRepeats(tests), faults: found.faults.map(sift) }, stop };
}

export function countTests({ tests }: Pick<TestReport, 'tests'>): { passed: number; failed: number; skipped: number } {
  const passed = tests.filter(({ status }) => status === 'passed').length;
  const failed = tests.filter(isFailure).length;
  return { passed, failed, skipped: tests.length - passed - failed };
}

export function describeVoided(paths: readonly string[]): string {
  return `The run is void, because it wrote to files that judge the work: ${nameFirst(10, paths)}.`;
}

/** For a model: the failing tests, or those of them in `ids`, and the end of the output if something else failed. */
export function describeFailures(result: CheckResult, ids?: readonly string[]): string {
  const { command, exitCode, output, report, voided = [] } = result;
  const failures = report?.tests.filter((test) => isFailure(test) && (ids?.includes(test.id) ?? true)) ?? [];
  const parts = [`$ ${command} (exit ${exitCode})`, ...failures.slice(0, FAILURES_NAMED).map(describeTest)];
  if (failures.length > FAILURES_NAMED) parts.push(`${failures.length - FAILURES_NAMED} more tests fail.`);
  const isExplained =
    report?.rest === 'passed' && report.faults.length === 0 && failures.every(({ message }) => message);
  // The output ends with the faults and with what made it void.
  if (!result.passed && !isExplained) parts.push(report ? tailOf(output) : clip(output.trimEnd(), 2 * TAIL_CHARACTERS));
  else if (voided.length > 0) parts.push(describeVoided(voided));
  return parts.join('\n');
}

function describeTest({ id, status, message }: TestResult, at: number): string {
  const heading = `${status === 'unloaded' ? 'DID NOT LOAD' : 'FAILED'} ${id}`;
  return message && at < FAILURES_IN_FULL ? `${heading}\n${message.replace(/^(?=.)/gm, '  ')}` : heading;
}

function tailOf(output: string): string {
  const text = output.replace(/^\s*(ok \d|[✓✔]|PASS\b|--- PASS|test .* \.\.\. ok$).*\n/gm, '').trimEnd();
  const tail = text.length > TAIL_CHARACTERS ? text.slice(-TAIL_CHARACTERS).replace(/^.*\n/, '') : text;
  return `The output ends:\n${tail.toWellFormed()}`;
}
