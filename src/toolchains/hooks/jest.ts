/** Reads the results that Jest's command line gets from its core. */
import type { HookedTest } from './protocol.ts';
import { begin, describeError, detach, readLines } from './report.ts';

interface Assertion {
  readonly ancestorTitles: string[];
  readonly title: string;
  readonly status: string;
  readonly failing?: boolean;
  readonly failureMessages: string[];
}

interface FileResult {
  readonly testFilePath: string;
  readonly testResults: Assertion[];
  readonly testExecError?: unknown;
  readonly failureMessage?: string;
}

interface Outcome {
  readonly results: { readonly testResults: FileResult[]; readonly wasInterrupted: boolean };
  readonly globalConfig: { readonly collectCoverage: boolean; readonly coverageThreshold?: object };
}

type Arguments = Record<string, unknown> & { readonly _?: unknown[] };

export interface JestCore {
  runCLI(argv: Arguments, projects: unknown): Promise<Outcome>;
}

const STATUSES: Record<string, HookedTest['status']> = { passed: 'passed', failed: 'failed', todo: 'expected_failure' };

export function hookJest(core: JestCore): JestCore {
  async function runCLI(argv: Arguments, projects: unknown): Promise<Outcome> {
    const report = argv.listTests || argv.showConfig || argv.clearCache ? undefined : begin('jest');
    if (!report) return core.runCLI(argv, projects);
    detach();
    // Jest exits by itself when it finds no tests or a bad configuration, and its exit code then says so.
    report.settle = (): void => {
      report.complete ||= Boolean(process.exitCode) || argv.passWithNoTests === true;
    };
    const outcome = await core.runCLI({ ...narrow(argv), bail: 0 }, projects);
    const { results, globalConfig } = outcome;
    report.settle = undefined;
    report.tests = results.testResults.flatMap(listTests);
    report.complete = !results.wasInterrupted;
    report.hides = globalConfig.collectCoverage && Object.keys(globalConfig.coverageThreshold ?? {}).length > 0;
    return outcome;
  }
  return { ...core, runCLI };
}

function narrow(argv: Arguments): Arguments {
  const only = readLines('only');
  if (!only || argv._?.length || argv.testPathPattern || argv.testPathPatterns) return argv;
  const patterns = only.map((file) => `${file.replace(/[^\w/]/g, '\\$&')}$`);
  return { ...argv, _: patterns, passWithNoTests: true, coverageThreshold: '{}' };
}

function listTests({ testFilePath: file, testResults, testExecError, failureMessage }: FileResult): HookedTest[] {
  const tests = testResults.map(({ ancestorTitles, title, status, failing, failureMessages }): HookedTest => {
    const message = failureMessages.map((stack) => describeError({ stack })).join('\n') || undefined;
    const known = failing && status === 'passed' ? 'expected_failure' : STATUSES[status];
    return { file, names: [...ancestorTitles, title], status: known ?? 'skipped', message };
  });
  if (!testExecError) return tests;
  const message = describeError(failureMessage ? { stack: failureMessage } : testExecError);
  return [...tests, { file, names: [], status: tests.length > 0 ? 'failed' : 'unloaded', message }];
}
