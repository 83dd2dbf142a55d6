import fs from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import type { Loan, Machine } from '../core/loan.ts';
import type { TestResult } from '../core/results/tests.ts';
import { cached } from './dependencies.ts';
import { type Ecosystem, locate } from './ecosystem.ts';
import { dropSecrets, pick, readAssignments } from './settings.ts';
import { isFile, type Parsed, readText, type Suite } from './suite.ts';

const eventSchema = z.object({
  Action: z.string(),
  Package: z.string().optional(),
  ImportPath: z.string().optional(),
  Test: z.string().optional(),
  Output: z.string().default(''),
  FailedBuild: z.string().optional(),
});
const CHOICES =
  /^(GO(ROOT|FLAGS|TOOLCHAIN|EXPERIMENT|DEBUG|PROXY|PRIVATE|NOPROXY|NOSUMDB|SUMDB)|CGO_(ENABLED|\w+FLAGS))$/;
const STATUSES = new Map<string, TestResult['status']>([
  ['pass', 'passed'],
  ['fail', 'failed'],
  ['skip', 'skipped'],
]);

function findSuites(folder: string): Suite[] {
  const configFiles = ['go.mod', 'go.work'].filter((name) => isFile(folder, name));
  if (configFiles.length === 0) return [];
  // `./...` stops at the edge of a module, even in a workspace.
  const used = readText(folder, 'go.work').matchAll(/^\s*(?:use\s+)?"?(\.(?:\/[\w./-]*)?)"?\s*(?:\/\/.*)?$/gm);
  const patterns = [...used].map(([, module = '']) => `${module.replace(/\/$/, '')}/...`);
  const command = `go test ${patterns.join(' ') || './...'}`;
  return [
    { command, runner: 'go', configFiles, call: patterns.length > 1 ? /^go test work$/ : /^go test \.\/\.\.\.$/ },
  ];
}

/** Reads what `go test -json` prints. A test's `file` is its package's import path, since go names no file. */
export function parseGo(output: string): Parsed {
  const tests: TestResult[] = [];
  const faults: string[] = [];
  const printed = new Map<string, string>();
  const running = new Map<string, string>();
  for (const line of output.split('\n')) {
    const { Action, Package = '', ImportPath, Test, Output, FailedBuild } = parseLine(line);
    const id = Test === undefined ? Package : `${Package} > ${Test}`;
    const source = ImportPath === undefined ? id : `build ${ImportPath}`;
    if (!Output.startsWith('=== ')) printed.set(source, (printed.get(source) ?? '') + Output);
    if (Action === 'run') running.set(id, Package);
    const status = STATUSES.get(Action);
    if (!status) continue;
    const message = status === 'failed' ? printed.get(id) : undefined;
    if (Test !== undefined) {
      if (!running.delete(id) && !Test.startsWith('Benchmark')) faults.push(`go reported ${id} twice, or never ran it`);
      // A parent that printed nothing of its own only repeats the failure of its subtests.
      const repeats =
        /^\s*--- FAIL.*\n$/.test(message ?? '') &&
        tests.some((test) => test.status === 'failed' && test.id.startsWith(`${id}/`));
      if (!repeats) tests.push({ id, file: Package, status, message });
      continue;
    }
    for (const [cut, file] of running) {
      if (file !== Package || cut.includes(' > Benchmark')) continue;
      running.delete(cut);
      tests.push({ id: cut, file, status: 'failed', message: `It never finished.\n${printed.get(cut) ?? ''}` });
    }
    const own = tests.filter(({ file }) => file === Package);
    if (status !== 'failed' || own.some((test) => test.status === 'failed')) continue;
    const built = printed.get(FailedBuild === undefined ? '' : `build ${FailedBuild}`) ?? '';
    tests.push({ id, file: Package, status: own.length > 0 ? 'failed' : 'unloaded', message: built + (message ?? '') });
  }
  return { tests, faults };
}

/** Before go 1.24, the compiler's words and the failure of a build come as plain lines. */
function parseLine(line: string): z.infer<typeof eventSchema> {
  try {
    return eventSchema.parse(JSON.parse(line));
  } catch {
    const Package = /^FAIL\s+(\S+) \[\w+ failed\]$/.exec(line)?.[1];
    return { Action: Package ? 'fail' : 'output', Package, Output: line && `${line}\n` };
  }
}

function lend(machine: Machine): Loan[] {
  const usual = process.platform === 'darwin' ? 'Library/Application Support' : '.config';
  const saved = readAssignments(
    '/',
    locate(machine, 'GOENV', join(locate(machine, 'XDG_CONFIG_HOME', usual), 'go/env')),
  );
  const env = { ...saved, ...dropSecrets(pick(machine.env, /^C?GO/)) };
  const path = resolve(machine.home, env.GOPATH?.split(':')[0] || 'go');
  // A toolchain that go.mod asks for lies among the modules, and is checked against the record in `sumdb`.
  const [modules, sums] = [resolve(path, env.GOMODCACHE || 'pkg/mod'), join(path, 'pkg/sumdb')];
  const chosen = dropSecrets(pick(env, CHOICES));
  const variables = {
    ...chosen,
    GOMODCACHE: fs.existsSync(modules) ? modules : undefined,
    GOCACHE: machine.buildCache && join(machine.buildCache, 'go'),
    // The cache also keeps test results, and does not know of every file that a test reads.
    GOFLAGS: `${chosen.GOFLAGS ?? ''} -count=1`.trim(),
    GOPROXY: machine.offline ? 'off' : chosen.GOPROXY,
  };
  return [{ caches: [modules, sums], homeLinks: { 'go/pkg/sumdb': sums }, variables }];
}

export const go: Ecosystem = {
  manifests: ['go.mod'],
  findSuites,
  shims: ['go'],
  parsers: { go: parseGo },
  packages: cached(
    /^go\.(mod|sum)$/,
    /^.*\sv\d\S*/gm,
    'test ! -f go.mod || ! command -v go >/dev/null || go list -deps -test ./... >/dev/null',
  ),
  lend,
};
