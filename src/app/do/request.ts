/** Puts together what `do` was asked: its flags, over those of an earlier run or those that were saved. */

import { OperatorError } from '../../core/problem.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import { launchSchema } from '../../core/results/launch.ts';
import { keys } from '../../core/steps.ts';
import type { Supervision } from '../../run/options.ts';
import { withRecord } from '../../run/record.ts';
import { requireSetup } from '../../run/supplies.ts';
import { recallVariables } from '../../run/variables.ts';
import { type DoChoices, requireRepository } from './do.ts';
import { describeSaved, forget, loadSaved, overlay, type Savable, save } from './saved.ts';
import { requireChecks } from './setup.ts';
import { nameSource } from './source.ts';
import { resolveReadable } from './tools.ts';

export interface DoRequest extends Omit<DoChoices, 'goal'>, Pick<Savable, 'variables' | 'setup'> {
  readonly goal?: string;
}

interface Sources {
  /** The id of a run to take the goal and flags from. */
  readonly again?: string;
  readonly save?: boolean;
  readonly forget?: boolean;
}

interface Completed {
  readonly request: DoRequest;
  readonly notes: readonly string[];
  /** Adds what the earlier run had of these. */
  adapt(supervision: Supervision): Supervision;
}

export async function completeRequest(
  folder: string,
  env: NodeJS.ProcessEnv,
  given: DoRequest,
  sources: Sources,
): Promise<Completed> {
  requireChecks(given.checks);
  requireSetup(given.setup);
  const repository = await requireRepository(folder);
  const { root, home } = repository;
  resolveReadable(root, given.allowRead);
  const dropped = sources.forget ? forget(root, env) : [];
  const launch = sources.again === undefined ? undefined : await recallLaunch(home, sources.again, env);
  // A follow-up has the settings of its run, which took the saved ones where it was given no other.
  const isFollowUp = given.from !== undefined && (await nameSource(repository, given.from)).kind === 'run';
  const saved = launch || isFollowUp ? {} : loadSaved(root, env);
  const request = launch ? repeat(home, sources.again ?? '', launch, given) : overlay(saved, given);
  return {
    request,
    notes: [...dropped, ...(sources.save ? save(root, env, request) : describeSaved(saved))],
    adapt(supervision: Supervision): Supervision {
      const {
        cluster,
        approvalPolicy = launch?.approvalPolicy,
        plugins = launch?.plugins?.map(({ name }) => name),
      } = supervision;
      const chosen = Object.entries(cluster?.choice ?? {}).filter(([, value]) => value !== undefined);
      const choice = { ...launch?.cluster, ...Object.fromEntries(chosen) };
      const { variables, setup } = request;
      return { ...supervision, variables, setup, approvalPolicy, plugins, cluster: cluster && { ...cluster, choice } };
    },
  };
}

async function recallLaunch(home: string, runId: string, env: NodeJS.ProcessEnv): Promise<DoLaunch> {
  const launch = await withRecord({ root: home, runId, env }, (record) => record.recall(keys.launch(), launchSchema));
  if (launch?.kind === 'do') return launch;
  throw new OperatorError('usage', `Run ${runId} was not started by do.`, { next: 'harnessie runs' });
}

function repeat(home: string, id: string, launch: DoLaunch, given: DoRequest): DoRequest {
  const {
    goal,
    checks,
    reviewPlan,
    allowNetwork,
    unprotect,
    allowFailing,
    exam,
    uncommitted,
    maxParallel,
    tools,
    setup,
  } = launch;
  const earlier = {
    goal,
    checks,
    reviewPlan,
    allowNetwork,
    unprotect,
    allowFailing,
    exam,
    uncommitted,
    maxParallel,
    tools,
    setup,
  };
  const variables = recallVariables(home, id, launch.variables);
  const { maxUsd = launch.models.maxUsd, maxTokens = launch.models.maxTokens, ...source } = given.models;
  const isChosen = Object.values(source).some((value) => value !== undefined);
  const models = { ...(isChosen ? source : launch.models), maxUsd, maxTokens };
  return overlay(
    { ...earlier, variables, includeIgnored: launch.imported.included, allowRead: launch.allowRead },
    { ...given, models },
  );
}
