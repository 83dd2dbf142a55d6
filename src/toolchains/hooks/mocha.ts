/** Listens to the events that Mocha sends its reporters. */
import type { EventEmitter } from 'node:events';
import type { HookedTest } from './protocol.ts';
import { begin, describeError, detach, type Report } from './report.ts';

interface Test {
  readonly file?: string;
  titlePath(): string[];
}

export interface Mocha {
  readonly suite: EventEmitter;
  bail(bail: boolean): void;
  loadFilesAsync(...args: unknown[]): Promise<void>;
  run(...args: unknown[]): EventEmitter;
}

export function hookMocha(prototype: Mocha): void {
  const { loadFilesAsync, run } = prototype;
  let first: { readonly mocha: Mocha; readonly report?: Report } | undefined;

  function reportOf(mocha: Mocha): Report | undefined {
    if (first) return first.mocha === mocha ? first.report : undefined;
    first = { mocha, report: begin('mocha') };
    detach();
    if (first.report) mocha.bail(false);
    return first.report;
  }

  prototype.loadFilesAsync = async function (this: Mocha, ...args: unknown[]): Promise<void> {
    const report = reportOf(this);
    let file: string | undefined;
    this.suite.on('pre-require', (_: unknown, loading: string) => {
      file = loading;
    });
    try {
      await loadFilesAsync.apply(this, args);
    } catch (error) {
      // Mocha then runs no test of any file.
      const tests = [{ file, names: [], status: 'unloaded', message: describeError(error) }];
      if (report) Object.assign(report, { tests, complete: true, hides: true });
      throw error;
    }
  };
  prototype.run = function (this: Mocha, ...args: unknown[]): EventEmitter {
    const report = reportOf(this);
    const runner = run.apply(this, args);
    if (!report) return runner;
    const note = (status: HookedTest['status']) => (test: Test, error?: unknown) => {
      const message = status === 'failed' ? describeError(error) : undefined;
      report.tests.push({ file: test.file, names: test.titlePath(), status, message });
    };
    runner.on('pass', note('passed')).on('fail', note('failed')).on('pending', note('skipped'));
    return runner.on('end', () => {
      report.complete = true;
    });
  };
}
