/** A Node process's side of the protocol. */

import fs from 'node:fs';
import { isFailure } from '../../core/test-status.ts';
import { CHANNEL, type HookedRun, type HookedTest, nextKey, sign } from './protocol.ts';

/** The hooked processes above this one. A runner that one of them started while it held the key is a test's own. */
const PARENTS = 'HARNESSIE_PARENTS';

// Taken now, because tests that share this process may replace them with mocks.
const { appendFileSync, writeFileSync, renameSync } = fs;
const { stringify } = JSON;

export const channel: string | undefined = process.env[CHANNEL];
const parents = (process.env[PARENTS] ?? '').split(' ');

export interface Report {
  tests: HookedTest[];
  output?: string;
  complete: boolean;
  hides?: boolean;
  /** Whether tests alone explain a failing exit code. By default they do when any has failed. */
  explains?: boolean;
  /** Called as the process ends. */
  settle?(): void;
}

export function joinParents(): void {
  process.env[PARENTS] = [...parents, process.pid].join(' ');
}

export function readLines(suffix: string): string[] | undefined {
  try {
    return fs.readFileSync(`${channel}.${suffix}`, 'utf8').split('\n').filter(Boolean);
  } catch {
    return undefined;
  }
}

/** Gives what this process starts the environment that it would have had without the hooks. */
export function detach(): void {
  const { env } = process;
  const without = (list: string | undefined): string | undefined =>
    list
      ?.split(':')
      .filter((entry) => !entry.startsWith(__dirname))
      .join(':');
  const restored = {
    PATH: without(env.PATH),
    PYTHONPATH: without(env.PYTHONPATH),
    NODE_OPTIONS: env.NODE_OPTIONS?.replaceAll(`--require "${__dirname}/preload.cjs"`, '').trim(),
    [CHANNEL]: undefined,
    [PARENTS]: undefined,
  };
  for (const [name, value] of Object.entries(restored)) {
    if (value) env[name] = value;
    else delete env[name];
  }
}

let hasBegun = false;

/** A process reports once, as it exits. There is no report for a runner that a test started. */
export function begin(runner: string): Report | undefined {
  if (hasBegun) return undefined;
  hasBegun = true;
  const key = takeKey();
  if (key === undefined) return undefined;
  const report: Report = { tests: [], complete: false };
  onExit((exitCode) => {
    report.settle?.();
    const { tests, output, complete, hides, explains = tests.some(isFailure) } = report;
    const masked = exitCode !== 0 && complete && explains;
    const line = stringify({ runner, tests, output, complete, hides, exitCode, masked } satisfies HookedRun);
    appendFileSync(`${channel}.log`, `${sign(key, line)} ${line}\n`);
    writeFileSync(`${channel}.held`, nextKey(key));
    renameSync(`${channel}.held`, `${channel}.key`);
    return masked ? 0 : exitCode;
  });
  return report;
}

function takeKey(): string | undefined {
  for (let misses = 0; misses < 20; Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50)) {
    try {
      renameSync(`${channel}.key`, `${channel}.held`);
      const key = readLines('held')?.[0];
      writeFileSync(`${channel}.held`, `pid ${process.pid}`);
      return key;
    } catch {
      const holder = /^pid (\d+)$/.exec(readLines('held')?.[0] ?? '')?.[1];
      if (holder && parents.includes(holder)) return undefined;
      misses = holder && isAlive(Number(holder)) ? 0 : misses + 1;
    }
  }
  return undefined;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Runs after every exit listener, since runners set their code in one, and gives the code to exit with. */
function onExit(finish: (exitCode: number) => number): void {
  const exiting = process as unknown as Record<'emit' | 'reallyExit', (...args: unknown[]) => unknown>;
  const { emit, reallyExit } = exiting;
  let final: number | undefined;
  exiting.emit = function (this: unknown, ...args: unknown[]): unknown {
    const heard = emit.apply(this, args);
    if (args[0] === 'exit' && this === process && Reflect.get(process, '_exiting')) {
      final ??= finish(Number(process.exitCode ?? args[1] ?? 0));
      process.exitCode = final;
    }
    return heard;
  };
  exiting.reallyExit = (code: unknown): unknown => {
    final ??= finish(Number(code ?? 0));
    return reallyExit.call(process, final);
  };
}

/** An error's words and the frames that lie in the project. */
export function describeError(error: unknown): string {
  const { message = '', stack = '' } = Object(error) as { message?: unknown; stack?: unknown };
  const text = String(stack).includes(String(message)) ? String(stack) : `${message}\n${stack}`;
  const lines = (text || String(error))
    .split('\n')
    .filter((line) => !/^\s+at .*(node:|node_modules|<anonymous>\))/.test(line));
  return lines.join('\n');
}
