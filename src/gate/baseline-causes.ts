/**
 * Finds out whether a baseline fails for want of something that the operator's own terminal has. A wrong answer would
 * refuse honest work, so a file or a variable counts only once the checks have been seen to fare better with it.
 */
import fs from 'node:fs';
import { basename, join } from 'node:path';
import { quote } from 'shlex';
import * as z from 'zod';
import { openCopy } from '../change/copy.ts';
import type { ChangeServices } from '../change/services.ts';
import { copyPaths } from '../change/setup-output.ts';
import { clip } from '../core/clip.ts';
import { type Halt, halt, isHalt } from '../core/halt.ts';
import { orHalt } from '../core/results/common.ts';
import type { CheckResult } from '../core/results/gate.ts';
import { keys } from '../core/steps.ts';
import { isFailure } from '../core/test-status.ts';
import { copyGrant } from '../policy/authority/grant.ts';
import { isEnvironmentFile } from '../policy/secrets/variables.ts';
import { findLocalPorts, findUnreached, listMissingLines, namesPath } from '../policy/tests/symptoms.ts';
import type { Step } from '../store/recorder.ts';
import { listOutsidePaths } from './outside-paths.ts';
import type { Baseline, EvidenceTerms } from './rows.ts';
import { runTests } from './test-results.ts';
import { findUninstalled, readRootFile } from './uninstalled.ts';

/** Each costs a run of the checks. */
const MAX_SUSPECTS = 6;
const TAIL_LINES = 40;
/** The sandbox has its own, or they cannot be passed. */
const NOT_PASSED =
  /^(?:PATH|HOME|TMPDIR|PWD|OLDPWD|TERM|LANG|SHELL|SHLVL|NO_COLOR|NODE_OPTIONS|PYTHONPATH|HARNESSIE_\w+)$/;
const BUILT = /(?:^|\/)(?:dist|build|lib|out)$/;
const BUILD = 'npm run build';

interface Failure {
  readonly result: CheckResult;
  /** The failing tests that nobody has excused. */
  readonly ids: readonly string[];
  /** What it said of those, and of any other step that failed. */
  readonly text: string;
}

interface Suspect {
  readonly flag: '--include-ignored' | '--env' | '--setup' | '--allow-read';
  readonly value: string;
}

export async function findBaselineCause(
  services: ChangeServices,
  terms: EvidenceTerms,
  { results }: Baseline,
): Promise<Halt | undefined> {
  const excused = new Set(terms.excuses.map(({ id }) => id));
  const failures = results.flatMap((result) => describeFailure(result, excused) ?? []);
  if (failures.length === 0) return undefined;
  const key = keys.baselineCause(terms.scope);
  const cause = await services.record.once(key, orHalt(z.null()), async (step) => {
    for (const failure of failures) {
      const found =
        (await findUninstalled(services, terms, failure.text)) ??
        findRefusal(terms, failure) ??
        (await findWithheld(services, terms, step, failure));
      if (!found) continue;
      const { name, proof } = failure.result;
      return halt('environment', {
        summary: `before any work, check "${name}" fails because ${found.cause}`,
        evidence: clip(failure.text, 2000),
        proof,
        advice: { kind: 'supply', flags: found.flags },
      });
    }
    return null;
  });
  return cause ?? undefined;
}

function describeFailure(result: CheckResult, excused: ReadonlySet<string>): Failure | undefined {
  const { passed, report, output } = result;
  const tests = report?.tests.filter((test) => isFailure(test) && !excused.has(test.id)) ?? [];
  if (passed || (report && tests.length === 0 && report.rest !== 'failed')) return undefined;
  // What passing tests print is no cause, and a file that did not load says why only in the output.
  const needsOutput =
    !report || report.rest === 'failed' || tests.some(({ status, message }) => !message || status === 'unloaded');
  const lines = output.trimEnd().split('\n');
  const shown = tests.length > 0 ? lines : lines.slice(-TAIL_LINES);
  const text = [...tests.map(({ message = '' }) => message), ...(needsOutput ? shown : [])].join('\n');
  return { result, ids: tests.map(({ id }) => id), text };
}

type Cause = { readonly cause: string; readonly flags: string[] };

/** The network is never given unasked, so this cannot be tried. */
function findRefusal({ grant: { network } }: EvidenceTerms, { text }: Failure): Cause | undefined {
  if (network === true) return undefined;
  const port = findLocalPorts(text).find(isServedHere);
  if (port !== undefined) {
    return {
      cause: `it needs this machine's port ${port}, and the sandbox has a loopback of its own`,
      flags: ['--allow-network'],
    };
  }
  const unreached = findUnreached(text);
  if (!unreached) return undefined;
  const { host } = unreached;
  if (host === undefined)
    return { cause: 'it needs the network, which the sandbox denies', flags: ['--allow-network'] };
  // `doctor` prints these for `do --save`, whose hosts replace those that were saved.
  const flags = [...new Set([...(network || []), host])].flatMap((each) => ['--allow-host', each]);
  // A program that takes no notice of the proxy fails with its host on the list too.
  const isListed = network !== false && network.includes(host);
  return { cause: `it needs ${host}, which the sandbox keeps it from`, flags: isListed ? ['--allow-network'] : flags };
}

/** Reads the kernel's table, and connects to nothing. */
function isServedHere(port: number): boolean {
  const listening = new RegExp(`:${port.toString(16).padStart(4, '0')} 0+:0000 0A `, 'i');
  const tables = ['/proc/net/tcp', '/proc/net/tcp6'].filter((table) => fs.existsSync(table));
  return tables.some((table) => listening.test(fs.readFileSync(table, 'utf8')));
}

async function findWithheld(
  services: ChangeServices,
  terms: EvidenceTerms,
  step: Step,
  failure: Failure,
): Promise<Cause | undefined> {
  let needed = (await listSuspects(services, terms, failure)).slice(0, MAX_SUSPECTS);
  const helps = (suspects: readonly Suspect[]): Promise<boolean> => tryWith(services, terms, step, failure, suspects);
  if (needed.length === 0 || !(await helps(needed))) return undefined;
  // The last try may be with nothing, which tells a flaky test from a cause.
  for (const suspect of needed) {
    const others = needed.filter((each) => each !== suspect);
    if (await helps(others)) needed = others;
  }
  if (needed.length === 0) return undefined;
  const words = {
    '--include-ignored': (path: string): string => `${path}, which git ignores`,
    '--env': (name: string): string => `the variable ${name}`,
    '--allow-read': (path: string): string => `${path}, which the sandbox does not show`,
    '--setup': (command: string): string => `what ${quote(command)} makes`,
  };
  const wants = needed.map(({ flag, value }) => words[flag](value)).join(' and ');
  return {
    cause: `it lacks ${wants}. It fared better with that`,
    flags: needed.flatMap(({ flag, value }) => [flag, value]),
  };
}

async function listSuspects(
  services: ChangeServices,
  terms: EvidenceTerms,
  { result, text }: Failure,
): Promise<Suspect[]> {
  const { checkout, unreadable, supplies } = services;
  const missing = listMissingLines(`${text}\n${result.output}`);
  const paths = (checkout?.git?.imported.leftOut ?? []).filter((path) => {
    if (!fs.existsSync(join(terms.origin, path))) return false;
    // A loader of environment files says nothing when its file is missing.
    return isEnvironmentFile(path) || (!unreadable.matches(path, false) && namesPath(missing, path));
  });
  // A build from the checkout would go on standing for the old code.
  const isBuilt = paths.some((path) => BUILT.test(path));
  const builds = isBuilt && !supplies?.setup && /"build"\s*:/.test(await readRootFile(services, terms, 'package.json'));
  const words = new Set(`${result.command}\n${text}`.match(/\b[A-Z][A-Z\d_]{2,}\b/g));
  const names = [...words].filter(
    (name) => supplies?.host?.[name] && !NOT_PASSED.test(name) && !(name in supplies.variables),
  );
  const outside = checkout && supplies?.host ? listOutsidePaths(terms.origin, `${text}\n${result.output}`) : [];
  const isNamed = (path: string): number => Number(missing.includes(basename(path)));
  return [
    ...(builds ? [{ flag: '--setup', value: BUILD } as const] : []),
    ...names.map((value) => ({ flag: '--env', value }) as const),
    ...outside.map((value) => ({ flag: '--allow-read', value }) as const),
    ...paths
      .filter((path) => !(builds && BUILT.test(path)))
      .sort((a, b) => isNamed(b) - isNamed(a))
      .map((value) => ({ flag: '--include-ignored', value }) as const),
  ];
}

/** Whether the check fares better. The operator has granted none of this, so it has no network and no output is kept. */
async function tryWith(
  services: ChangeServices,
  { old: tree, origin, grant: given, checks }: EvidenceTerms,
  step: Step,
  { result, ids }: Failure,
  suspects: readonly Suspect[],
): Promise<boolean> {
  const valuesOf = (flag: Suspect['flag']): string[] =>
    suspects.filter((each) => each.flag === flag).map(({ value }) => value);
  const grant = { ...copyGrant(given), network: false };
  const copy = await openCopy(services, { key: step.key, tree, origin, grant });
  if (isHalt(copy)) return false;
  try {
    const variables = Object.fromEntries(
      valuesOf('--env').map((name) => [name, services.supplies?.host?.[name] ?? '']),
    );
    const limits = {
      name: 'diagnosis',
      timeoutSeconds: services.project.tools.checkTimeoutSeconds,
      maxOutputBytes: 1000,
    };
    // A set-up that this fills the copy with must not see what is only on trial.
    await copy.run(step, { ...limits, run: { shell: ':' } });
    copyPaths(origin, copy.root, valuesOf('--include-ignored'));
    const trial = { ...limits, variables, readOnly: valuesOf('--allow-read') };
    const earlier = checks.slice(
      0,
      checks.findIndex(({ name }) => name === result.name),
    );
    for (const shell of [...valuesOf('--setup'), ...earlier.map(({ command }) => command)])
      await copy.run(step, { ...trial, run: { shell } });
    const command = { ...trial, run: { shell: result.command } };
    const ran = await runTests({ services, grant, step, name: limits.name }, { copy, files: [], command });
    if (isHalt(ran)) return false;
    const tests = ran.report?.tests ?? [];
    if (ran.exitCode === 0 && !tests.some(isFailure)) return true;
    const before = new Map(result.report?.tests.map(({ id, status }) => [id, status]));
    const loads = (id: string): boolean =>
      before.get(id) === 'unloaded' && tests.length > 0 && !tests.some((test) => test.id === id);
    return ids.some((id) => loads(id) || tests.some((test) => test.id === id && test.status === 'passed'));
  } finally {
    await copy.close();
  }
}
