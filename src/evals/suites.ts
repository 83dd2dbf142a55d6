/** Plays eval suites against a scripted model, each scenario in a fresh temporary folder. */
import { join, resolve } from 'node:path';
import { displayPath, listSourceNames } from '../config/documents/source-file.ts';
import type { LoggedEvent } from '../core/events.ts';
import { packagePath } from '../core/package-path.ts';
import { errorMessage, OperatorError, type Problem } from '../core/problem.ts';
import type { Supervision } from '../run/options.ts';
import type { Finding } from './findings.ts';
import { type Fixture, withFixture } from './fixture.ts';
import { playLoop, playOwnership } from './loop-kinds.ts';
import { playParallel } from './parallel-kind.ts';
import { playAudit, playHygiene, playVerdict } from './plain-kinds.ts';
import { playPlugin } from './plugin-kind.ts';
import type { Scenario, ScenarioKind } from './scenario-schemas.ts';
import { loadSuite } from './suite-file.ts';
import { playTriage } from './triage-kind.ts';
import * as workflows from './workflow-kinds.ts';

const RUN_IDS: Partial<Record<ScenarioKind, string>> = {
  blast_radius: 'radius-eval',
  inward_manifest: 'integrity-eval',
  maiden_voyage: 'maiden-eval',
};

interface SuiteOptions extends Pick<Supervision, 'env' | 'signal'> {
  readonly root: string;
  /** Relative to the root. */
  readonly suite?: string;
  /** An event's line in the timeline of `audit`, if it has one. */
  describeEvent(event: LoggedEvent): string | undefined;
}

export interface Score {
  readonly suite: string;
  readonly id: string;
  readonly passed: boolean;
  /** Both are keyed by the expectation's name without `expect_`. */
  readonly expected: object;
  readonly observed: object;
}

/** `shipped` says that the project has no suite, so the package's were played. */
export async function scoreSuites(options: SuiteOptions): Promise<{ scores: Score[]; shipped: boolean }> {
  const { root, suite } = options;
  const own = suite === undefined ? listSuites(join(root, 'evals')) : [resolve(root, suite)];
  const scores: Score[] = [];
  for (const path of own.length > 0 ? own : listSuites(packagePath('evals'))) {
    for (const scenario of loadSuite(path, root)) {
      const findings =
        scenario.kind === 'faulty' ? unplayable(scenario.problems.map(locate)) : await tryScenario(options, scenario);
      scores.push({
        suite: displayPath(path, root),
        id: scenario.id,
        passed: findings.length > 0 && findings.every(({ holds }) => holds),
        expected: Object.fromEntries(findings.map(({ name, expected }) => [name, expected])),
        observed: Object.fromEntries(findings.map(({ name, observed }) => [name, observed])),
      });
    }
  }
  return { scores, shipped: own.length === 0 };
}

function listSuites(folder: string): string[] {
  return listSourceNames(folder)
    .filter((name) => /\.ya?ml$/i.test(name))
    .map((name) => join(folder, name));
}

function locate({ file, line, message }: Problem): string {
  return `${file}:${line}: ${message}`;
}

function unplayable(problems: readonly string[]): Finding[] {
  return [{ name: 'problems', expected: [], observed: problems, holds: false }];
}

async function tryScenario(options: SuiteOptions, scenario: Scenario): Promise<Finding[]> {
  try {
    return await withFixture(options, RUN_IDS[scenario.kind] ?? 'evalrun', (fixture) =>
      play(options, fixture, scenario),
    );
  } catch (error) {
    const problems =
      error instanceof OperatorError ? error.problems.filter(({ severity }) => severity === 'error') : [];
    // The fixture's files are gone, so their names and lines would not help.
    return unplayable(
      problems.length > 0 ? problems.map(({ path, message }) => `${path}: ${message}`) : [errorMessage(error)],
    );
  } finally {
    options.signal?.throwIfAborted();
  }
}

async function play({ root, describeEvent }: SuiteOptions, fixture: Fixture, scenario: Scenario): Promise<Finding[]> {
  switch (scenario.kind) {
    case 'verdict':
      return playVerdict(scenario);
    case 'audit':
      return playAudit(fixture, scenario, describeEvent);
    case 'repo_hygiene':
      return playHygiene(root, scenario);
    case 'loop':
      return playLoop(fixture, scenario);
    case 'ownership':
      return playOwnership(fixture, scenario);
    case 'plugin':
      return playPlugin(fixture, scenario);
    case 'triage':
      return playTriage(fixture, scenario);
    case 'parallel':
      return playParallel(fixture, scenario);
    case 'workflow':
      return workflows.playWorkflow(fixture, scenario);
    case 'resume':
      return workflows.playResume(fixture, scenario);
    case 'adversarial':
      return workflows.playAdversarial(fixture, scenario);
    case 'blast_radius':
      return workflows.playBlastRadius(fixture, scenario);
    case 'inward_manifest':
      return workflows.playInwardManifest(fixture, scenario);
    case 'maiden_voyage':
      return workflows.playMaidenVoyage(fixture, scenario);
    case 'canary_leak':
      return workflows.playCanaryLeak(fixture, scenario);
  }
}
