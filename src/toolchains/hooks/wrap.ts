/** Stands in for `go test`, `cargo test` and `ctest`, so that their results are kept by a process that no test is in. */
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { constants } from 'node:os';
import { createInterface } from 'node:readline';
import { begin, channel, detach } from './report.ts';

interface Wrapped {
  readonly args: string[];
  /** What the user would have seen of a line. */
  show(line: string): string;
  /** The output shows a failed test or build. */
  readonly failure: RegExp;
  /** Its results, where they are not what it printed. */
  read?(): string;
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
  return { args: args.toSpliced(at, 0, '-json', '-count=1'), show, failure: /"Action":"fail"|^FAIL\s.*failed\]$/m };
}

function wrapCargo(given: string[]): Wrapped {
  // Quiet output names no test.
  const args = given.filter((arg) => !['-q', '--quiet', '--no-fail-fast'].includes(arg));
  const at = args.findIndex((arg) => arg === 'test' || arg === 't') + 1;
  const failure = /^test result: FAILED|^error: could not compile/m;
  return { args: args.toSpliced(at, 0, '--no-fail-fast'), show: (line) => `${line}\n`, failure };
}

/** Before version 3.21 it writes no report. One that the command asks for itself is read from its file. */
function wrapCtest(given: string[]): Wrapped | undefined {
  const isPlain = !given.some((arg) => /^(--output-junit|--build-and-test|-S|--script)/.test(arg));
  if (!isPlain || !spawnSync(runner, ['--help']).stdout?.includes('--output-junit')) return undefined;
  const file = `${channel}.${process.pid}.xml`;
  return {
    args: ['--output-junit', file, ...given.filter((arg) => arg !== '--stop-on-failure')],
    show: (line) => `${line}\n`,
    failure: /^The following tests FAILED:/m,
    read: () => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : ''),
  };
}

const WRAPPERS: Record<string, (given: string[]) => Wrapped | undefined> = {
  go: wrapGo,
  cargo: wrapCargo,
  ctest: wrapCtest,
};

const [, , runner = '', ...given] = process.argv;
const wrapped = WRAPPERS[runner]?.(given);
const report = wrapped && begin(runner);
detach();
// Cargo names each test program on standard error, and its tests on standard output.
const child = report
  ? spawn('/bin/sh', ['-c', 'exec "$@" 2>&1', 'sh', runner, ...wrapped.args], { stdio: ['inherit', 'pipe', 'inherit'] })
  : spawn(runner, given, { stdio: 'inherit' });
let output = '';
if (wrapped && child.stdout) {
  createInterface({ input: child.stdout }).on('line', (line) => {
    output += `${line}\n`;
    process.stdout.write(wrapped.show(line));
  });
}
child.on('close', (code, signal) => {
  if (report)
    Object.assign(report, {
      output: wrapped.read?.() ?? output,
      complete: signal === null,
      explains: wrapped.failure.test(output),
    });
  process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 1);
});
