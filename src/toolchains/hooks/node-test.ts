/** Listens to the stream from which node:test feeds its reporters, whichever those are. */

import fs from 'node:fs';
import { resolve } from 'node:path';
import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { isFailure } from '../../core/test-status.ts';
import type { HookedTest } from './protocol.ts';
import { begin, channel, describeError, detach, type Report, readLines } from './report.ts';

interface TestEvent {
  readonly name: string;
  readonly nesting: number;
  readonly file?: string;
  readonly message?: string;
  readonly skip?: unknown;
  readonly todo?: unknown;
  readonly expectFailure?: unknown;
  readonly details?: { readonly type?: string; readonly error?: { failureType?: string; cause?: unknown } };
}

type Listener = (type: string, event: TestEvent) => void;

export function hookNodeTest(): void {
  const isParent = process.execArgv.includes('--test');
  const inProcess = !isParent || process.execArgv.some((flag) => /^(--.*test-isolation=)?none$/.test(flag));
  const start = (): Listener | undefined => {
    const report = begin('node:test');
    if (inProcess) detach();
    return report && collect(report, inProcess);
  };
  let listen = isParent ? start() : undefined;
  let stream: unknown;
  const inherited = Object.getPrototypeOf(Readable.prototype) as Readable;
  const emit = function (this: Readable, type: string, ...args: unknown[]): boolean {
    if (typeof type === 'string' && type.startsWith('test:') && this.constructor.name === 'TestsStream') {
      if (stream === undefined) listen ??= start();
      stream ??= this;
      if (stream === this) listen?.(type, args[0] as TestEvent);
    }
    return inherited.emit.call(this, type, ...args);
  };
  Object.defineProperty(Readable.prototype, 'emit', { value: emit, writable: true, configurable: true });
}

/** In the process of one test file: notes that it came to its end, which a file that exits does not. */
export function hookTestFile(): void {
  const file = resolve(process.argv[1] ?? '');
  const { appendFileSync } = fs;
  const noteEnd = (): void => appendFileSync(`${channel}.ended`, `${file}\n`);
  detach();
  if (readLines('only')?.includes(file) === false) {
    noteEnd();
    process.exit(0);
  }
  process.once('beforeExit', noteEnd);
}

function collect(report: Report, inProcess: boolean): Listener {
  const cwd = process.cwd();
  const titles: string[] = [];
  const printed = new Map<string | undefined, string>();
  /** For each file, how many of the tests that it queued have not been reported. */
  const waiting = new Map<string | undefined, number>();
  let scriptFailed = false;
  const locate = (file: string): string => (file.startsWith('file:') ? fileURLToPath(file) : resolve(cwd, file));

  /** The runner reports a file as a test when the file named none, or failed outside its tests. */
  function judgeFile(file: string, passed: boolean): void {
    const source = fs.existsSync(file) && fs.statSync(file).isFile() ? fs.readFileSync(file, 'utf8') : 'node:test';
    const isScript = !/node:test|\b(test|it|describe)\(/.test(source);
    if (!passed && isScript) scriptFailed = true;
    else if (!passed) {
      const status = report.tests.some((test) => test.file === file) ? 'failed' : 'unloaded';
      report.tests.push({ file, names: [], status, message: printed.get(file) });
    } else if (!inProcess && !readLines('ended')?.includes(file) && !(isScript && source.includes('process.exit'))) {
      const isForced = process.execArgv.includes('--test-force-exit') && isScript;
      const message = 'Its process exited before it reported any test.';
      if (!isForced) report.tests.push({ file, names: [], status: 'unloaded', message });
    }
  }

  report.settle = (): void => {
    const ended = readLines('ended') ?? [];
    for (const [file, count] of waiting) {
      const isToldOf = report.tests.some((test) => test.file === file && test.names.length === 0);
      if (inProcess || count <= 0 || isToldOf || ended.includes(file ?? '')) continue;
      report.tests.push({ file, names: [], status: 'failed', message: 'Its process exited amid its tests.' });
    }
    report.explains = !scriptFailed && report.tests.some(isFailure);
  };
  return (type, event) => {
    const { name, nesting, details } = event;
    const file = event.file === undefined ? undefined : locate(event.file);
    if (type === 'test:plan' && nesting === 0) report.complete = true;
    if (type === 'test:start') titles.splice(nesting, titles.length, name);
    if (type === 'test:stderr') printed.set(file, (printed.get(file) ?? '') + event.message);
    const isFile = nesting === 0 && typeof name === 'string' && file === resolve(cwd, name);
    if (type === 'test:enqueue' && !isFile) waiting.set(file, (waiting.get(file) ?? 0) + 1);
    if (type !== 'test:pass' && type !== 'test:fail') return;
    const passed = type === 'test:pass';
    if (isFile) return judgeFile(file, passed);
    waiting.set(file, (waiting.get(file) ?? 0) - 1);
    const status = statusOf(event, passed);
    const error = details?.error;
    // A parent only repeats its children's failure, and a suite is no test unless it is itself skipped or broken.
    if (status === 'failed' && error?.failureType === 'subtestsFailed') return;
    if (status === 'passed' && details?.type === 'suite') return;
    const message = status === 'failed' ? describeError(error?.cause ?? error) : undefined;
    report.tests.push({ file, names: [...titles.slice(0, nesting), name], status, message });
  };
}

function statusOf({ skip, todo, expectFailure }: TestEvent, passed: boolean): HookedTest['status'] {
  if (todo !== undefined && todo !== false) return 'expected_failure';
  if (!passed) return 'failed';
  if (expectFailure) return 'expected_failure';
  return skip === undefined || skip === false ? 'passed' : 'skipped';
}
