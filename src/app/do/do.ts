/** `harnessie do`: from a goal to a verified branch, in a repository that needs no setup. */

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { somePaths } from '../../change/recover.ts';
import type { ModelChoice } from '../../config/models/user-models.ts';
import { chooseVendors, type ResolvedModels, resolveModels } from '../../config/models/user-models.ts';
import type { RunEvent } from '../../core/events.ts';
import { OperatorError } from '../../core/problem.ts';
import { newRunId } from '../../core/reference.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import { canPlanGoal } from '../../policy/models/tool-calls.ts';
import { readsAsQuestion } from '../../policy/questions.ts';
import { launchRun, type Start } from '../../run/launch.ts';
import type { GoalSettings, RunOutcome, Supervision } from '../../run/options.ts';
import { mergeVariables, recallVariables } from '../../run/variables.ts';
import { objectsOf } from '../../run/wire.ts';
import { runPlaces } from '../../store/places.ts';
import { currentBranch } from '../../workspace/git/branches.ts';
import type { LeftBehind } from '../../workspace/git/import.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { findRepository } from '../../workspace/git/repository.ts';
import { describeLeftBehind, takeCheckout } from '../checkout.ts';
import { chooseAttempts } from './agents.ts';
import { detectInBase, readInstalledFor, requireNoTests } from './base.ts';
import { takeOver } from './follow-up.ts';
import { findPrivate, holdingStart, requireChecks, requireGoal, setUp, sortUncommitted } from './setup.ts';
import { type Earlier, findSource, type Source } from './source.ts';
import { resolveReadable } from './tools.ts';

export interface DoChoices extends GoalSettings {
  readonly goal: string;
  /** For a caller that must know the run's id beforehand. It comes from `newRunId`. */
  readonly runId?: string;
  /** A finished run to follow up, or a commit to start from. */
  readonly from?: string;
  readonly models: ModelChoice;
  /** False hands the goal to one worker, and asks no orchestrator. */
  readonly plan?: boolean;
  readonly reviewPlan?: boolean;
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

export async function doGoal(supervision: Supervision, folder: string, given: DoChoices): Promise<RunOutcome> {
  requireGoal(given.goal);
  requireChecks(given.checks);
  if (given.plan === false && given.reviewPlan)
    throw new OperatorError('usage', 'With --no-plan there is no plan to review. Drop it, or drop --review-plan.');
  const repository = await requireRepository(folder);
  const { runId = newRunId() } = given;
  if (existsSync(runPlaces(repository.home, runId).folder))
    throw new OperatorError('usage', `There is already a run ${runId}.`, { next: `harnessie report ${runId}` });
  const source = await findSource(repository, given.from);
  if (source.commit !== undefined && given.uncommitted === 'include') {
    const message =
      'Uncommitted changes belong to your checkout, and --from starts elsewhere. Commit them there, or drop --uncommitted include.';
    throw new OperatorError('usage', message);
  }
  const { earlier } = source;
  const inherited = earlier ? inheritChoices(repository.root, earlier, given) : given;
  const choices = { ...inherited, ...chooseAttempts(given, earlier?.launch) };
  if (choices.tools !== undefined && supervision.cluster?.choice.address !== undefined) {
    throw new OperatorError('usage', 'Workers on other machines would not keep to --tools, so it needs a local run.');
  }
  if (choices.allowRead?.length && supervision.cluster?.choice.address !== undefined) {
    throw new OperatorError('usage', '--allow-read names folders of this machine, so it needs a local run.');
  }
  const file = choices.models.file && resolve(choices.models.file);
  const models = chooseVendors({ ...choices.models, file }, supervision.env, choices.agents);
  const resolved = resolveModels(models, supervision.env, { outside: repository.root });
  const start = await prepareGoal(repository, runId, { ...choices, models }, resolved, source);
  const supplied = earlier ? inheritSupervision(repository.home, earlier, supervision) : supervision;
  return holdingStart(repository.home, start.id, start.launch, () => launchRun(supplied, start));
}

/** How the project is built and checked, and by whom. What was allowed for one goal, such as `unprotect`, ends with it. */
function inheritChoices(root: string, { launch }: Earlier, given: DoChoices): DoChoices {
  // No flag could drop a path that is gone.
  const join = (earlier: readonly string[] = [], added: readonly string[] = []): string[] => [
    ...new Set([...earlier.filter((path) => existsSync(resolve(root, path))), ...added]),
  ];
  const wereDetected = launch.detected?.join('\0') === launch.checks.join('\0');
  return {
    ...given,
    models: inheritModels(launch.models, given.models),
    checks: given.checks ?? (wereDetected ? undefined : launch.checks),
    allowNetwork: given.allowNetwork ?? launch.allowNetwork,
    allowRead: join(launch.allowRead, given.allowRead),
    includeIgnored: join(launch.imported.included, given.includeIgnored),
    maxParallel: given.maxParallel ?? launch.maxParallel,
    tools: given.tools ?? launch.tools,
  };
}

export function inheritModels(earlier: ModelChoice, given: ModelChoice): ModelChoice {
  const { maxUsd = earlier.maxUsd, maxTokens = earlier.maxTokens, toolCalls = earlier.toolCalls, ...source } = given;
  const isChosen = Object.values(source).some((value) => value !== undefined);
  if (!isChosen) return { ...earlier, maxUsd, maxTokens, toolCalls };
  // A server of the operator's own has no price, so no ceiling in dollars could be kept there.
  return { ...given, maxTokens, maxUsd: given.baseUrl === undefined ? maxUsd : given.maxUsd };
}

function inheritSupervision(home: string, { run, launch }: Earlier, given: Supervision): Supervision {
  return {
    ...given,
    variables: mergeVariables(recallVariables(home, run.id, launch.variables), given.variables),
    setup: given.setup ?? launch.setup,
    approvalPolicy: given.approvalPolicy ?? launch.approvalPolicy,
    plugins: given.plugins ?? launch.plugins?.map(({ name }) => name),
  };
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
  { commit, ref, earlier, notes: origins }: Source = { notes: [] },
): Promise<Prepared> {
  const { root, home } = repository;
  const { goal, models, reviewPlan = false, allowNetwork = false, unprotect = [], notes = [] } = choices;
  const { uncommitted = 'include', includeIgnored = [], allowFailing = [], exam = true, plan = true } = choices;
  const tools = choices.tools === undefined ? undefined : resolve(choices.tools);
  const allowRead = resolveReadable(root, choices.allowRead);
  const objects = objectsOf(home);
  const { imported, behind } = await takeCheckout(root, objects, {
    repository,
    commit,
    trusted: commit ?? 'HEAD',
    uncommitted,
    includeIgnored,
  });
  const base = await objects.loadTree(imported.base);
  const checks = choices.checks ?? detectInBase(objects, base, root);
  const unrunTest = !choices.checks && checks.length === 0 ? requireNoTests(base, goal) : undefined;
  const followUp =
    earlier &&
    (await takeOver(objects, earlier, { root, base, checks, ...(await findPrivate(objects, root, imported)) }));
  const launch: DoLaunch = {
    kind: 'do',
    workflow: 'do',
    goal,
    root,
    imported,
    ref,
    startedOn: earlier && (earlier.branch || commit) ? earlier.launch.startedOn : (ref ?? (await currentBranch(root))),
    installedFor: commit && (await readInstalledFor(objects, root, imported)),
    followUp,
    checks,
    detected: choices.checks ? undefined : checks,
    unrunTest,
    plan: plan && canPlanGoal(resolved.models),
    reviewPlan,
    agents: choices.agents,
    bestOf: choices.bestOf,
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
  const cautions = [
    ...origins,
    ...notes,
    ...cautionUnplanned(launch),
    ...(setup.cautions ?? []),
    ...describeLeftBehind(behind),
  ];
  return { id, launch, setup: { ...setup, cautions }, opening: [describeOpening(launch, behind)] };
}

function cautionUnplanned({ plan, goal }: DoLaunch): string[] {
  const caution = 'Only an orchestrator answers questions, so without a plan this goal is taken to ask for a change.';
  return !plan && readsAsQuestion(goal) ? [caution] : [];
}

function describeOpening({ imported, ref, followUp, checks, unprotect }: DoLaunch, behind: LeftBehind): RunEvent {
  const { carried, ignored } = sortUncommitted(imported);
  return {
    kind: 'repository_opened',
    commit: imported.head,
    follows: followUp?.runs.at(-1)?.id,
    earlier_warnings: followUp?.warnings,
    ref,
    checks,
    unprotected: unprotect,
    carried: somePaths(carried),
    left_out: somePaths([...ignored, ...behind.privateEdits, ...behind.untracked]),
  };
}
