/** `harnessie do`: from a goal to a verified branch, in a repository that needs no setup. */

import fs from 'node:fs';
import { resolve } from 'node:path';
import { somePaths } from '../../change/recover.ts';
import type { ModelChoice } from '../../config/models/user-models.ts';
import { type ResolvedModels, resolveModels } from '../../config/models/user-models.ts';
import type { RunEvent } from '../../core/events.ts';
import type { Halt } from '../../core/halt.ts';
import { OperatorError } from '../../core/problem.ts';
import { newRunId } from '../../core/reference.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import type { Network } from '../../core/workflow.ts';
import type { Run } from '../../phases/run.ts';
import { namePaths } from '../../reports/wording.ts';
import { builtinProject } from '../../run/builtin-project.ts';
import { readGuidance } from '../../run/guidance.ts';
import { launchRun, type Start } from '../../run/launch.ts';
import type { ResumeOptions, RunOutcome, Supervision } from '../../run/options.ts';
import type { Setup } from '../../run/setup.ts';
import { objectsOf } from '../../run/wire.ts';
import { runPlaces } from '../../store/places.ts';
import type { Recorder } from '../../store/recorder.ts';
import { holdCommit, letCommitGo } from '../../workspace/git/branch.ts';
import { findCommit } from '../../workspace/git/git.ts';
import type { Imported, LeftBehind } from '../../workspace/git/import.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { findRepository } from '../../workspace/git/repository.ts';
import {
  describeLeftBehind,
  findUnreadable,
  lendEnvironmentFiles,
  listTracked,
  readCommittedRules,
  takeCheckout,
} from '../checkout.ts';
import { detectInBase, listIdleLifts, requireNoTests } from './base.ts';
import { deliverBranch } from './branch.ts';
import { resolveReadable, withReadable, withToolSettings } from './tools.ts';
import { buildWorkflow, DO_PHASE } from './workflow.ts';

export interface DoChoices {
  readonly goal: string;
  readonly models: ModelChoice;
  /** Absent means the repository's own test command. */
  readonly checks?: readonly string[];
  readonly reviewPlan?: boolean;
  readonly allowNetwork?: Network;
  /** Paths outside the repository that commands may read. */
  readonly allowRead?: readonly string[];
  readonly unprotect?: readonly string[];
  readonly allowFailing?: readonly string[];
  /** Whether a verifier sets a hidden exam before the work. Default true. */
  readonly exam?: boolean;
  readonly includeIgnored?: readonly string[];
  readonly uncommitted?: 'include' | 'ignore';
  /** How many packets run at once. */
  readonly maxParallel?: number;
  /** The path of a tools.yaml. */
  readonly tools?: string;
  /** For the preview: where these choices came from. */
  readonly notes?: readonly string[];
}

export interface Prepared extends Pick<Start, 'id' | 'setup' | 'opening'> {
  readonly launch: DoLaunch;
}

export async function doGoal(supervision: Supervision, folder: string, choices: DoChoices): Promise<RunOutcome> {
  requireGoal(choices.goal);
  requireChecks(choices.checks);
  if (choices.tools !== undefined && supervision.cluster?.choice.address !== undefined) {
    throw new OperatorError('usage', 'Workers on other machines would not keep to --tools, so it needs a local run.');
  }
  if (choices.allowRead?.length && supervision.cluster?.choice.address !== undefined) {
    throw new OperatorError('usage', '--allow-read names folders of this machine, so it needs a local run.');
  }
  const repository = await requireRepository(folder);
  const models = { ...choices.models, file: choices.models.file && resolve(choices.models.file) };
  const resolved = resolveModels(models, supervision.env, { outside: repository.root });
  const start = await prepareGoal(repository, newRunId(), { ...choices, models }, resolved);
  return holdingStart(repository.home, start.id, start.launch, () => launchRun(supervision, start));
}

export function requireChecks(checks: DoChoices['checks']): void {
  if (checks?.some((command) => command.trim() === ''))
    throw new OperatorError('usage', 'A --check is empty, so it cannot fail.');
}

export async function requireRepository(folder: string): Promise<Repository> {
  const repository = await findRepository(folder);
  if (repository) return repository;
  const message = `${folder} is not in a git repository, so there is nowhere to make a branch.`;
  throw new OperatorError('git.no_repository', message, { next: 'git init && git add -A && git commit -m "Start"' });
}

/** Takes the checkout, and finds its checks. `doctor` does the same in a home of its own. */
export async function prepareGoal(
  repository: Repository,
  id: string,
  choices: DoChoices,
  resolved: ResolvedModels,
): Promise<Prepared> {
  const { root, home } = repository;
  const { goal, models, reviewPlan = false, allowNetwork = false, unprotect = [], notes = [] } = choices;
  const { uncommitted = 'include', includeIgnored = [], allowFailing = [], exam = true } = choices;
  const tools = choices.tools === undefined ? undefined : resolve(choices.tools);
  const allowRead = resolveReadable(root, choices.allowRead);
  const objects = objectsOf(home);
  const { imported, behind } = await takeCheckout(root, objects, {
    repository,
    trusted: 'HEAD',
    uncommitted,
    includeIgnored,
  });
  const checks = choices.checks ?? detectInBase(objects, await objects.loadTree(imported.base), root);
  if (!choices.checks && checks.length === 0) requireNoTests(await objects.loadTree(imported.base));
  const launch: DoLaunch = {
    kind: 'do',
    workflow: 'do',
    goal,
    root,
    imported,
    checks,
    reviewPlan,
    allowNetwork,
    allowRead,
    unprotect,
    allowFailing,
    exam,
    models,
    modelSource: resolved.source,
    tools,
    maxParallel: choices.maxParallel,
    uncommitted,
  };
  const setup = await setUp(home, launch, resolved);
  const cautions = [...notes, ...(setup.cautions ?? []), ...describeLeftBehind(behind)];
  return { id, launch, setup: { ...setup, cautions }, opening: [describeOpening(launch, behind)] };
}

/** Until the branch holds the starting commit, a ref of the run's own does, so that no `git gc` can take it. */
async function holdingStart(
  home: string,
  id: string,
  { root, imported }: DoLaunch,
  work: () => Promise<RunOutcome>,
): Promise<RunOutcome> {
  if (await findCommit(root, imported.head)) await holdCommit(root, id, imported.head);
  let passed = false;
  try {
    const outcome = await work();
    passed = outcome.status === 'passed';
    return outcome;
  } finally {
    if (passed || !fs.existsSync(runPlaces(home, id).log)) await letCommitGo(root, id);
  }
}

export async function resumeGoal(options: ResumeOptions, record: Recorder, earlier: DoLaunch): Promise<RunOutcome> {
  const { root: home, runId: id, goal = earlier.goal, env } = options;
  const refuse = (code: string, message: string, next: string): OperatorError =>
    new OperatorError(code, message, { next });
  requireGoal(goal);
  if (options.workflow !== undefined) {
    throw refuse('usage', `Run ${id} was started by do, so it takes no workflow.`, `harnessie resume ${id}`);
  }
  if (goal !== earlier.goal && record.state.phases.get(DO_PHASE)?.status === 'passed') {
    throw refuse(
      'do.finished',
      `Run ${id} has already made its result, so another goal needs another run.`,
      'harnessie do "GOAL"',
    );
  }
  if (!fs.existsSync(earlier.root) || (await findRepository(earlier.root))?.home !== home) {
    throw refuse(
      'do.moved',
      `The checkout of run ${id} is no longer at ${earlier.root}. Put it back to resume.`,
      `harnessie diff ${id}`,
    );
  }
  const { maxUsd = earlier.models.maxUsd, maxTokens = earlier.models.maxTokens } = options;
  const models = {
    ...(options.models === undefined ? earlier.models : { file: resolve(options.models) }),
    maxUsd,
    maxTokens,
  };
  const resolved = resolveModels(models, env, { outside: earlier.root });
  if (options.models === undefined && resolved.source !== earlier.modelSource) {
    const message = `Run ${id} took its models from ${earlier.modelSource}, and would now take them from ${resolved.source}. Restore the first, or choose.`;
    throw refuse('models.changed', message, `harnessie resume ${id} --models FILE`);
  }
  const { maxParallel = earlier.maxParallel, allowHost: installHosts = earlier.installHosts } = options;
  const launch = { ...earlier, goal, models, modelSource: resolved.source, maxParallel, installHosts };
  const setup = await setUp(home, launch, resolved);
  return holdingStart(home, id, launch, () => launchRun(options, { id, launch, setup, record }));
}

function requireGoal(goal: string): void {
  if (goal.trim() === '') throw new OperatorError('do.no_goal', 'The goal is empty.', { next: 'harnessie do "GOAL"' });
}

async function setUp(home: string, launch: DoLaunch, { models, warnings }: ResolvedModels): Promise<Setup> {
  const { root, imported } = launch;
  const objects = objectsOf(home);
  const base = await objects.loadTree(imported.base);
  const tracked = [...(await listTracked(root, imported.head)), ...imported.carried.map(({ path }) => path)];
  const listed = findUnreadable(root, { tracked, rules: await readCommittedRules(root, imported.head) });
  const { unreadable, environmentFiles, secrets } = await lendEnvironmentFiles(objects, base, {
    included: imported.included,
    tracked,
    unreadable: listed,
  });
  const guidance = await readGuidance(objects, base, unreadable);
  const setup: Setup = {
    home,
    project: builtinProject(home, models, { guidance, litter: imported.litter }),
    workspaceRoot: root,
    mode: {
      kind: 'checkout',
      base: imported.base,
      commit: imported.head,
      git: { folder: root, imported },
      installHosts: launch.installHosts,
      unreadable,
      environmentFiles,
    },
    secrets,
    workflow: buildWorkflow(launch),
    warnings,
    cautions: [...listCautions(launch), ...listIdleLifts(base, launch)],
    async deliver(run: Run): Promise<Halt | undefined> {
      const judged = run.record.state.phases.get(DO_PHASE)?.assurance?.tree;
      if (!judged) throw new Error('the work passed without a judged tree');
      return deliverBranch(run, launch, judged);
    },
  };
  return withReadable(withToolSettings(setup, launch.tools), launch.allowRead);
}

function sortUncommitted({ uncommitted, carried }: Imported): { carried: string[]; ignored: string[] } {
  const taken = new Set(carried.map(({ path }) => path));
  return { carried: [...taken], ignored: uncommitted.filter((path) => !taken.has(path)) };
}

function describeOpening({ imported, checks, unprotect }: DoLaunch, behind: LeftBehind): RunEvent {
  const { carried, ignored } = sortUncommitted(imported);
  return {
    kind: 'repository_opened',
    commit: imported.head,
    checks,
    unprotected: unprotect,
    carried: somePaths(carried),
    left_out: somePaths([...ignored, ...behind.privateEdits, ...behind.untracked]),
  };
}

function listCautions({ imported, checks }: DoLaunch): string[] {
  const { carried, ignored } = sortUncommitted(imported);
  return [
    checks.length === 0 && 'No test command was found, so only a model will judge the work. Give one with --check.',
    carried.length > 0 &&
      `The work builds on your uncommitted changes to ${namePaths(somePaths(carried))}. To start from HEAD, pass --uncommitted ignore.`,
    ignored.length > 0 && `Your uncommitted changes to ${namePaths(somePaths(ignored))} are left out.`,
  ].filter((caution) => caution !== false);
}
