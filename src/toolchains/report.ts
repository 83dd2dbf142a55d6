/** Makes one report of all that a check's runners said. */

import { posix } from 'node:path';
import * as z from 'zod';
import { dropColour } from '../core/colour.ts';
import { type TestReport, type TestResult, testResultSchema } from '../core/results/tests.ts';
import { isFailure } from '../core/test-status.ts';
import { ECOSYSTEMS } from './ecosystems.ts';
import type { HookedRun, HookedTest } from './hooks/protocol.ts';
import { parseJunit } from './junit.ts';
import type { Parsed } from './suite.ts';
import { parseTap } from './tap.ts';

const PARSERS = new Map(ECOSYSTEMS.flatMap(({ parsers = {} }) => Object.entries(parsers)));

export const hookedRunSchema: z.ZodType<HookedRun> = z.object({
  runner: z.string(),
  tests: z.array(testResultSchema.omit({ id: true }).extend({ names: z.array(z.string()) })),
  output: z.string().optional(),
  complete: z.boolean(),
  hides: z.boolean().optional(),
  exitCode: z.int(),
  masked: z.boolean(),
});

export interface Evidence {
  /** The workspace, as the command saw it. */
  readonly root: string;
  readonly runs: readonly HookedRun[];
  readonly faults: readonly string[];
  /** Of the whole command, with its hooked runners exiting 0 for failing tests. */
  readonly exitCode: number;
  readonly stdout: string;
  /** The XML files that the command wrote. */
  readXml(): [path: string, text: string][];
}

interface Reading extends Parsed {
  readonly runner: string;
  /** Its failing tests may have kept something else from running. */
  readonly hides: boolean;
}

/** There is none where no test was named, so that the exit code decides. Ids are not yet unique: see `numberRepeats`. */
export function buildReport(evidence: Evidence): TestReport | undefined {
  const { root, runs, exitCode } = evidence;
  const hooked = [...runs.map((run) => readRun(run, root)), ...readReportFiles(evidence)];
  // Any test can print TAP or write XML, so they count only where no hook had anything to say.
  const isHooked = evidence.faults.length > 0 || hooked.some(({ tests, faults }) => tests.length + faults.length > 0);
  const readings = isHooked ? hooked : [...hooked, ...readUnhooked(evidence)];
  const faults = [...new Set([...evidence.faults, ...readings.flatMap((reading) => reading.faults)])];
  const relative = (text: string): string => text.replaceAll(`file://${root}/`, '').replaceAll(`${root}/`, '');
  const tests = readings
    .flatMap((reading) => reading.tests)
    .map((test) => ({ ...test, id: relative(test.id), message: test.message && relative(dropColour(test.message)) }));
  if (tests.length === 0 && faults.length === 0) return undefined;
  const runners = [...new Set(readings.map(({ runner }) => runner))];
  const hidden = readings.some((reading) => reading.hides && reading.tests.some(isFailure));
  if (hidden) return { runners, tests, rest: 'hidden', faults };
  return { runners, tests, rest: exitCode === 0 ? 'passed' : 'failed', faults };
}

function readRun(run: HookedRun, root: string): Reading {
  const { runner, exitCode, masked } = run;
  const named = run.tests.map((test) => nameTest(test, runner, root));
  const { tests, faults } = PARSERS.get(runner)?.(dropColour(run.output ?? '')) ?? { tests: named, faults: [] };
  if (!run.complete) faults.push(`${runner} ended before it had run all its tests`);
  if (exitCode === 0 && tests.some(({ status }) => status === 'failed'))
    faults.push(`${runner} exited with 0 although tests failed`);
  if (masked && !tests.some(isFailure)) faults.push(`${runner} exited with ${exitCode}, but named no test that failed`);
  return { runner, tests, faults, hides: run.hides === true || (exitCode !== 0 && !masked) };
}

function nameTest({ file: path, names, status, message }: HookedTest, runner: string, root: string): TestResult {
  const file = path && posix.relative(root, posix.resolve(root, path));
  const id = [file, ...names].filter(Boolean).join(runner === 'pytest' ? '::' : ' > ');
  return { id: id || runner, file, status, message };
}

function readReportFiles({ stdout, readXml }: Evidence): Reading[] {
  const files = readXml();
  return ECOSYSTEMS.flatMap(({ reports }) => {
    if (!reports) return [];
    const { runner, path, countFailures } = reports;
    const tests = files.flatMap(([name, text]) => (path.test(name) ? parseJunit(text) : []));
    const isShort = countFailures(dropColour(stdout)) > tests.filter(isFailure).length;
    const faults = isShort ? [`${runner} had failures that its report files do not name`] : [];
    return tests.length + faults.length > 0 ? { runner, tests, faults, hides: false } : [];
  });
}

function readUnhooked({ stdout, readXml, exitCode }: Evidence): Reading[] {
  const junit = { runner: 'JUnit', tests: readXml().flatMap(([, text]) => parseJunit(text)), faults: [] };
  return [{ runner: 'TAP', ...parseTap(dropColour(stdout)) }, junit]
    .filter(({ tests, faults }) => tests.length + faults.length > 0)
    .map(({ runner, tests, faults }: Parsed & { runner: string }) => {
      if (exitCode === 0 && tests.some(isFailure))
        faults.push(`the check exited with 0 although its ${runner} report has failures`);
      return { runner, tests, faults, hides: true };
    });
}

export function numberRepeats(tests: readonly TestResult[]): TestResult[] {
  const taken = new Set(tests.map(({ id }) => id));
  const last = new Map<string, number>();
  return tests.map((test) => {
    let count = (last.get(test.id) ?? 0) + 1;
    while (count > 1 && taken.has(`${test.id} #${count}`)) count++;
    last.set(test.id, count);
    return count === 1 ? test : { ...test, id: `${test.id} #${count}` };
  });
}
