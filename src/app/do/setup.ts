/** What starting and resuming a run of `harnessie do` have in common. */

import fs from 'node:fs';
import { somePaths } from '../../change/recover.ts';
import type { ResolvedModels } from '../../config/models/user-models.ts';
import type { Halt } from '../../core/halt.ts';
import { isFinished } from '../../core/halt.ts';
import { OperatorError } from '../../core/problem.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import type { Run } from '../../phases/run.ts';
import { namePaths } from '../../reports/wording.ts';
import { builtinProject } from '../../run/builtin-project.ts';
import { readGuidance } from '../../run/guidance.ts';
import type { RunOutcome } from '../../run/options.ts';
import type { Setup } from '../../run/setup.ts';
import { objectsOf } from '../../run/wire.ts';
import { runPlaces } from '../../store/places.ts';
import { holdCommit, letCommitGo } from '../../workspace/git/branch.ts';
import { findCommit } from '../../workspace/git/git.ts';
import type { Imported } from '../../workspace/git/import.ts';
import type { Objects } from '../../workspace/workspace.ts';
import { findUnreadable, lendEnvironmentFiles, listTracked, readCommittedRules } from '../checkout.ts';
import { listIdleLifts } from './base.ts';
import { deliverBranch } from './branch.ts';
import { withReadable, withToolSettings } from './tools.ts';
import { buildWorkflow, DO_PHASE } from './workflow.ts';

export function requireGoal(goal: string): void {
  if (goal.trim() === '') throw new OperatorError('do.no_goal', 'The goal is empty.', { next: 'harnessie do "GOAL"' });
}

export function requireChecks(checks: readonly string[] | undefined): void {
  if (checks?.some((command) => command.trim() === ''))
    throw new OperatorError('usage', 'A --check is empty, so it cannot fail.');
}

/** Until the branch holds the starting commit, a ref of the run's own does, so that no `git gc` can take it. */
export async function holdingStart(
  home: string,
  id: string,
  { root, imported }: DoLaunch,
  work: () => Promise<RunOutcome>,
): Promise<RunOutcome> {
  if (await findCommit(root, imported.head)) await holdCommit(root, id, imported.head);
  let finished = false;
  try {
    const outcome = await work();
    finished = isFinished(outcome.status);
    return outcome;
  } finally {
    if (finished || !fs.existsSync(runPlaces(home, id).log)) await letCommitGo(root, id);
  }
}

export async function setUp(home: string, launch: DoLaunch, { models, warnings }: ResolvedModels): Promise<Setup> {
  const { root, imported } = launch;
  const objects = objectsOf(home);
  const base = await objects.loadTree(imported.base);
  const { unreadable, environmentFiles, secrets } = await findPrivate(objects, root, imported);
  const guidance = launch.followUp?.guidance ?? (await readGuidance(objects, base, unreadable));
  const setup: Setup = {
    home,
    project: builtinProject(home, models, { guidance, litter: imported.litter }),
    workspaceRoot: root,
    mode: {
      kind: 'checkout',
      base: imported.base,
      commit: imported.head,
      git: { folder: root, imported, installedFor: launch.installedFor },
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

export async function findPrivate(
  objects: Objects,
  root: string,
  imported: Imported,
): ReturnType<typeof lendEnvironmentFiles> {
  const tracked = [...(await listTracked(root, imported.head)), ...imported.carried.map(({ path }) => path)];
  const unreadable = findUnreadable(root, { tracked, rules: await readCommittedRules(root, imported.head) });
  return lendEnvironmentFiles(objects, await objects.loadTree(imported.base), {
    included: imported.included,
    tracked,
    unreadable,
  });
}

export function sortUncommitted({ uncommitted, carried }: Imported): { carried: string[]; ignored: string[] } {
  const taken = new Set(carried.map(({ path }) => path));
  return { carried: [...taken], ignored: uncommitted.filter((path) => !taken.has(path)) };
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
