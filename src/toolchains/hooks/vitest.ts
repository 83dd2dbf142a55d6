/** Reads the tasks that Vitest holds for its reporters once a run has ended. */
import Module from 'node:module';
import { pathToFileURL } from 'node:url';
import type { HookedTest } from './protocol.ts';
import { begin, describeError, detach, type Report, readLines } from './report.ts';
import { exposeClass, HANDOVER } from './vitest-loader.ts';

interface Task {
  readonly name: string;
  readonly mode: string;
  readonly fails?: boolean;
  readonly tasks?: Task[];
  readonly result?: { readonly state: string; readonly errors?: unknown[] };
}

interface Config {
  bail?: number;
  passWithNoTests?: boolean;
  readonly dangerouslyIgnoreUnhandledErrors?: boolean;
  readonly coverage?: { readonly enabled?: boolean; readonly thresholds?: object };
}

interface Vitest {
  readonly config: Config;
  readonly projects: { readonly config: Config }[];
  readonly state: {
    getFiles(): (Task & { readonly filepath: string; readonly projectName?: string })[];
    getUnhandledErrors(): unknown[];
  };
  start(filters?: string[]): Promise<unknown>;
}

type Load = (url: string, context: unknown, next: (url: string, context: unknown) => object) => object;

export function hookVitest(): void {
  Reflect.set(globalThis, Symbol.for(HANDOVER), ({ prototype }: { prototype: Vitest }): void => {
    const report = begin('vitest');
    detach();
    if (report) watch(prototype, report);
  });
  const { registerHooks } = Module as { registerHooks?(hooks: { load: Load }): void };
  // Before Node 24, a hook in this thread breaks some CommonJS modules.
  if (registerHooks && Number.parseInt(process.versions.node, 10) > 24) {
    registerHooks({ load: (url, context, next) => exposeClass(url, next(url, context)) });
  } else Module.register(pathToFileURL(`${__dirname}/vitest-loader.mjs`));
}

function watch(prototype: Vitest, report: Report): void {
  const { start } = prototype;
  // Not every command of Vitest's runs tests.
  report.complete = true;
  prototype.start = async function (this: Vitest, filters?: string[]): Promise<unknown> {
    prototype.start = start;
    report.complete = false;
    const { coverage, dangerouslyIgnoreUnhandledErrors } = this.config;
    report.hides = Boolean(coverage?.enabled && coverage.thresholds);
    for (const { config } of [this, ...this.projects]) config.bail = 0;
    const only = filters?.length || report.hides ? undefined : readLines('only');
    if (only) this.config.passWithNoTests = true;
    try {
      return await start.call(this, only ?? filters);
    } finally {
      report.complete = true;
      report.tests = this.state
        .getFiles()
        .flatMap((file) => listTests(file, file.filepath, file.projectName ? [file.projectName] : [], true));
      if (!dangerouslyIgnoreUnhandledErrors && this.state.getUnhandledErrors().length > 0) report.explains = false;
    }
  };
}

function listTests(task: Task, file: string, names: string[], isFile = false): HookedTest[] {
  const message = task.result?.errors?.map(describeError).join('\n') || undefined;
  if (!task.tasks) {
    const status = statusOf(task);
    return [{ file, names, status, message: status === 'failed' ? (message ?? 'It never finished.') : undefined }];
  }
  const tests = task.tasks.flatMap((child) => listTests(child, file, [...names, child.name]));
  if (task.result?.state !== 'fail' || !message) return tests;
  if (isFile && tests.length === 0) return [{ file, names: [], status: 'unloaded', message }];
  return [...tests, { file, names, status: 'failed', message }];
}

function statusOf({ mode, fails, result }: Task): HookedTest['status'] {
  if (mode === 'todo') return 'expected_failure';
  if (result?.state === 'pass') return fails ? 'expected_failure' : 'passed';
  return result?.state !== 'fail' && (mode === 'skip' || result?.state === 'skip') ? 'skipped' : 'failed';
}
