/** Continues a run of `harnessie do`. */

import fs from 'node:fs';
import { resolve } from 'node:path';
import { chooseVendors, type ModelChoice, resolveModels } from '../../config/models/user-models.ts';
import type { RunEvent } from '../../core/events.ts';
import { OperatorError } from '../../core/problem.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import { canPlanGoal } from '../../policy/models/tool-calls.ts';
import { launchRun } from '../../run/launch.ts';
import type { ResumeOptions, RunOutcome } from '../../run/options.ts';
import { hasChanges, listSupplyChanges, revise } from '../../run/revision.ts';
import { objectsOf } from '../../run/wire.ts';
import type { Recorder } from '../../store/recorder.ts';
import { findRepository } from '../../workspace/git/repository.ts';
import { chooseAttempts } from './agents.ts';
import { applySettings, dropUnclear, followBase, listChanges } from './new-settings.ts';
import { holdingStart, requireGoal, setUp } from './setup.ts';
import { DO_PHASE } from './workflow.ts';

export async function resumeGoal(
  options: ResumeOptions,
  record: Recorder,
  earlier: DoLaunch,
  decisions: readonly RunEvent[],
): Promise<RunOutcome> {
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
  const source: ModelChoice = options.models === undefined ? earlier.models : { file: resolve(options.models) };
  const toolCalls = options.toolCalls === false ? false : source.toolCalls;
  const kept = { ...source, toolCalls, maxUsd, maxTokens };
  const asBefore = resolveModels(kept, env, { outside: earlier.root });
  if (options.models === undefined && asBefore.source !== earlier.modelSource) {
    const message = `Run ${id} took its models from ${earlier.modelSource}, and would now take them from ${asBefore.source}. Restore the first, or choose.`;
    throw refuse('models.changed', message, `harnessie resume ${id} --models FILE`);
  }
  const { agents } = chooseAttempts(options.settings ?? {}, earlier);
  const models = chooseVendors(kept, env, agents);
  const resolved = models === kept ? asBefore : resolveModels(models, env, { outside: earlier.root });
  const { maxParallel = earlier.maxParallel } = options;
  const revised = await reviseGoal(options, record, earlier, earlier.plan && canPlanGoal(resolved.models));
  const launch = { ...revised.launch, goal, models, modelSource: resolved.source, maxParallel };
  const setup = await setUp(home, launch, resolved);
  const opening = [...decisions, ...revised.events];
  return holdingStart(home, id, launch, () => launchRun(options, { id, launch, setup, record, opening }));
}

async function reviseGoal(
  options: ResumeOptions,
  record: Recorder,
  earlier: DoLaunch,
  plan: boolean,
): Promise<{ launch: DoLaunch; events: readonly RunEvent[] }> {
  const { root: home, runId: id, settings = {}, variables = [] } = options;
  const objects = objectsOf(home);
  const applied = await applySettings(objects, earlier, settings);
  const supplied = listSupplyChanges(options, earlier);
  const changes = { ...listChanges(earlier, applied), ...supplied };
  if (record.state.phases.get(DO_PHASE)?.status === 'passed') {
    // A value that has merely moved on in the shell is no request to judge the work again.
    const env = supplied.env?.some((name) => variables.some((given) => given.name === name)) ? supplied.env : undefined;
    if (!hasChanges({ ...changes, env })) return { launch: earlier, events: [] };
    const message = `The work of run ${id} has already passed, so its settings cannot change. A follow-up can have others: harnessie do --from ${id} "GOAL"`;
    throw new OperatorError('do.finished', message, { next: `harnessie report ${id}` });
  }
  const launch = { ...dropUnclear(record, applied, changes), plan };
  const { revision, events } = revise(id, record, earlier, {
    ...listChanges(earlier, launch),
    ...supplied,
    plan: plan === earlier.plan ? undefined : plan,
    tool_calls: options.toolCalls === false && earlier.models.toolCalls !== false ? false : undefined,
  });
  const moved = await followBase(objects, record.state, earlier, launch);
  return { launch: { ...launch, revision }, events: [...events, ...moved] };
}
