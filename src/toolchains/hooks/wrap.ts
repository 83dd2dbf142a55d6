/** Stands in for `go test` and `cargo test`, so that what they print is kept by a process that their tests are not in. */
import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import { begin, detach } from './report.ts';

interface Wrapped {
  readonly args: string[];
  /** What the user would have seen of a line. */
  show(line: string): string;
  /** The output shows a failed test or build. */
  readonly failure: RegExp;
}

function wrapGo(given: string[]): Wrapped {
  const has = (flag: string): boolean => given.some((arg) => new RegExp(`^--?${flag}(=true)?$`).test(arg));
  const held = new Map<string, string>();
  function show(line: string): string {
    if (has('json') || !line.startsWith('{"')) return `${line}\n`;
    const { Action, Package, Test, Output = '' } = JSON.parse(line) as Record<string, string | undefined>;
    if (has('v')) return Output;
    const key = `${Package} ${Test}`;
    if (Test === undefined) return Output === 'PASS\n' ? '' : Output;
    if (!Output.startsWith('=== ')) held.set(key, (held.get(key) ?? '') + Output);
    return Action === 'fail' ? (held.get(key) ?? '') : '';
  }
  const args = given.filter((arg) => !/^--?failfast(=true)?$/.test(arg));
  // `-C` must stay the first flag.
  const after = args.indexOf('test') + 1;
  const at = args[after] === '-C' ? after + 2 : after + Number(args[after]?.startsWith('-C=') ?? false);
  return { args: args.toSpliced(at, 0, '-json'), show, failure: /"Action":"fail"|^FAIL\s.*failed\]$/m };
}

function wrapCargo(given: string[]): Wrapped {
  // Quiet output names no test.
  const args = given.filter((arg) => !['-q', '--quiet', '--no-fail-fast'].includes(arg));
  const at = args.findIndex((arg) => arg === 'test' || arg === 't') + 1;
  const failure = /^test result: FAILED|^error: could not compile/m;
  return { args: args.toSpliced(at, 0, '--no-fail-fast'), show: (line) => `${line}\n`, failure };
}

const [, , runner = '', ...given] = process.argv;
const report = begin(runner);
detach();
const { args, show, failure } = (runner === 'go' ? wrapGo : wrapCargo)(given);
// Cargo names each test program on standard error, and its tests on standard output.
const child = report
  ? spawn('/bin/sh', ['-c', 'exec "$@" 2>&1', 'sh', runner, ...args], { stdio: ['inherit', 'pipe', 'inherit'] })
  : spawn(runner, given, { stdio: 'inherit' });
let output = '';
if (child.stdout) {
  createInterface({ input: child.stdout }).on('line', (line) => {
    output += `${line}\n`;
    process.stdout.write(show(line));
  });
}
child.on('close', (code, signal) => {
  if (report) Object.assign(report, { output, complete: signal === null, explains: failure.test(output) });
  process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 1);
});
