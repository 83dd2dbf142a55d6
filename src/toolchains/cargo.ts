import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { stringify } from 'smol-toml';
import type { Loan, Machine } from '../core/loan.ts';
import type { TestResult } from '../core/results/tests.ts';
import { cached } from './dependencies.ts';
import { type Ecosystem, locate, passVariables } from './ecosystem.ts';
import { dropLogins, pick, readToml } from './settings.ts';
import { isFile, type Parsed, type Suite } from './suite.ts';

const PROGRAM = /^ +(?:Running (?:unittests )?(\S+) \(.*\/(\w+)-[0-9a-f]+\)|Doc-tests (\S+))$/;
const TEST = /^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (.*)$/;
const TOTALS = /^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored/m;

function findSuites(folder: string): Suite[] {
  if (!isFile(folder, 'Cargo.toml')) return [];
  // Where the top is a package too, Cargo would test that one alone.
  const { workspace, package: top } = readToml(folder, 'Cargo.toml');
  const { members = [], 'default-members': chosen } = Object(workspace);
  const command = top && members.length > 0 && !chosen ? 'cargo test --workspace' : 'cargo test';
  return [{ command, runner: 'cargo', configFiles: ['Cargo.toml'], call: /^cargo test$/ }];
}

/** Reads what `cargo test` prints, which has no stable form for machines. Each program's totals must bear out its lines. */
export function parseCargo(output: string): Parsed {
  const text = stripVTControlCharacters(output);
  const [build = '', ...programs] = text.split(/^(?= +(?:Running \S.*\)|Doc-tests \S+)$)/m);
  const parts = [build, ...programs].map(parseProgram);
  const tests = parts.flatMap((part) => part.tests);
  if (/^error: could not compile/m.test(build)) {
    tests.push({ id: 'cargo build', status: 'unloaded', message: build.slice(build.search(/^error/m)) });
  }
  return { tests, faults: parts.flatMap(({ faults }) => faults) };
}

function parseProgram(text: string): Parsed {
  const lines = text.split('\n');
  const [, source, crate, documented] = PROGRAM.exec(lines[0] ?? '') ?? [];
  const announced = /^running (\d+) tests?$/m.exec(text)?.[1];
  if (announced === undefined || !(crate ?? documented)) return { tests: [], faults: [] };
  const program = documented ? `${documented} doc-tests` : `${crate} ${source}`;
  // What failing tests printed comes after this, and may look like anything.
  const end = lines.indexOf('failures:');
  const failed = new Set(end < 0 ? [] : lines.slice(lines.lastIndexOf('failures:')).map((line) => line.trim()));
  const tests = (end < 0 ? lines : lines.slice(0, end)).flatMap((line): TestResult[] => {
    const [, name, outcome = ''] = TEST.exec(line) ?? [];
    if (name === undefined) return [];
    const id = `${program} > ${name.replace(/ ?\(line \d+\)$/, '')}`;
    if (outcome !== 'FAILED' && !failed.has(name))
      return [{ id, status: /^ignored\b/.test(outcome) ? 'skipped' : 'passed' }];
    const message = text.split(`---- ${name} stdout ----\n`)[1]?.split(/^(?:---- |failures:$)/m)[0];
    return [{ id, status: 'failed', message }];
  });
  const totals = TOTALS.exec(text.slice(text.lastIndexOf('\ntest result: ') + 1))?.slice(1);
  if (!totals) {
    const message = `It ended before it had reported its tests.\n${text.slice(-2000)}`;
    return { tests: [{ id: program, status: 'unloaded', message }], faults: [] };
  }
  const counted = ['passed', 'failed', 'skipped'].map((kind) => tests.filter(({ status }) => status === kind).length);
  const agrees = counted.join() === totals.join() && tests.length === Number(announced);
  return { tests, faults: agrees ? [] : [`the results that ${program} printed do not add up to its totals`] };
}

/** Its home folder holds tokens, so a command gets one of its own. A cache is filed under its registry's address. */
function lend(machine: Machine): Loan[] {
  const own = locate(machine, 'CARGO_HOME', '.cargo');
  const config = { ...readToml(own, 'config'), ...readToml(own, 'config.toml') };
  const registries = Object.entries(Object(config.registries)).map(([name, each]) => [
    name,
    pick(Object(each), /^index$/),
  ]);
  const kept = { ...pick(config, /^(source|alias|profile|resolver)$/), registries: Object.fromEntries(registries) };
  return [
    passVariables(machine, ['RUSTFLAGS', 'RUSTDOCFLAGS', 'RUST_MIN_STACK']),
    {
      readable: [join(own, 'bin')],
      caches: [join(own, 'registry'), join(own, 'git')],
      homeLinks: Object.fromEntries(['bin', 'registry', 'git'].map((part) => [`.cargo/${part}`, join(own, part)])),
      homeFiles: { '.cargo/config.toml': dropLogins(stringify(kept)) },
      variables: { CARGO_HOME: '~/.cargo', CARGO_NET_OFFLINE: machine.offline ? 'true' : undefined },
    },
  ];
}

export const cargo: Ecosystem = {
  manifests: ['Cargo.toml'],
  findSuites,
  shims: ['cargo'],
  parsers: { cargo: parseCargo },
  packages: cached(
    /^Cargo\.(toml|lock)$/,
    /^(?!\s*(#|(name|description|authors|license|readme|repository|keywords|categories)\b)).*=.*$/gm,
    'test ! -f Cargo.toml || ! command -v cargo >/dev/null || cargo tree --workspace >/dev/null',
  ),
  lend,
};
