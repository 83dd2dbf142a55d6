/** `harnessie do`: from a goal to a verified branch, in a repository that needs no setup. */

import { resolve } from 'node:path';
import { somePaths } from '../../change/recover.ts';
import type { ModelChoice } from '../../config/models/user-models.ts';
import { type ResolvedModels, resolveModels } from '../../config/models/user-models.ts';
import type { RunEvent } from '../../core/events.ts';
import { OperatorError } from '../../core/problem.ts';
import { newRunId } from '../../core/reference.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import type { Network } from '../../core/workflow.ts';
import { launchRun, type Start } from '../../run/launch.ts';
import type { RunOutcome, Supervision } from '../../run/options.ts';
import { objectsOf } from '../../run/wire.ts';
import type { LeftBehind } from '../../workspace/git/import.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { findRepository } from '../../workspace/git/repository.ts';
import { describeLeftBehind, takeCheckout } from '../checkout.ts';
import { detectInBase, requireNoTests } from './base.ts';
import { holdingStart, requireChecks, requireGoal, setUp, sortUncommitted } from './setup.ts';
import { resolveReadable } from './tools.ts';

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
