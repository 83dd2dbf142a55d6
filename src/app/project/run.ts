/** Starting and resuming a project's workflow. */

import { OperatorError } from '../../core/problem.ts';
import { newRunId } from '../../core/reference.ts';
import type { Launch } from '../../core/results/launch.ts';
import { launchSchema } from '../../core/results/launch.ts';
import { keys } from '../../core/steps.ts';
import { launchRun } from '../../run/launch.ts';
import type { GoalSettings, ResumeOptions, RunOptions, RunOutcome } from '../../run/options.ts';
import { withRecord } from '../../run/record.ts';
import { listSupplyChanges, revise } from '../../run/revision.ts';
import type { Setup } from '../../run/setup.ts';
import { leaseWorkspace } from '../../run/wire.ts';
import { requireProject, requireWorkflow } from './validate.ts';

const IN_A_PROJECT: Record<keyof GoalSettings, readonly [flags: string, instead: string]> = {
  checks: ['--check or --no-checks', 'Set verify.checks in the workflow'],
  allowNetwork: ['--allow-host or --allow-network', 'Set allow_hosts or allow_network in the workflow'],
  allowRead: ['--allow-read', 'Set read_only_paths in config/tools.yaml'],
  includeIgnored: ['--include-ignored', 'Put the file in workspace/'],
  unprotect: ['--unprotect', 'Set verify.unprotect in the workflow'],
  allowFailing: ['--allow-failing', 'Set verify.allow_failing in the workflow'],
  exam: ['--no-exam', 'Set verify.exam in the workflow'],
  agents: ['--agent, --agent-command or --no-agents', 'Set outside_agent on the phase'],
  bestOf: ['--best-of', 'Set best_of on a delegated phase'],
};

export async function runWorkflow(options: RunOptions): Promise<RunOutcome> {
  const setup = await setUpProject(options.root, options.workflow);
  const launch: Launch = {
    kind: 'workflow',
    workflow: setup.workflow.path,
    goal: options.goal,
    scripted: options.scripted,
  };
  return launchRun(options, { id: newRunId(), launch, setup });
}

export function resumeRun(options: ResumeOptions): Promise<RunOutcome> {
  const { runId: id, interrupted } = options;
  return withRecord({ ...options, attaching: true }, async (record) => {
    const launched = await record.recall(keys.launch(), launchSchema);
    const earlier = launched ?? record.state.start;
    const workflow = options.workflow ?? earlier?.workflow;
    if (workflow === undefined) {
      throw new OperatorError('run.never_started', `Run ${id} ended before it recorded its workflow. Start a new run.`);
    }
    const scripted = launched?.kind === 'workflow' ? launched.scripted : undefined;
    if (scripted && !options.scripted) {
      const message =
        `Run ${id} started on a scripted model, and without it the project's own models would be called and billed. ` +
        "Pass the script as `models` to the library's resume.";
      throw new OperatorError('run.scripted', message, { next: `harnessie report ${id}` });
    }
    const decisions = interrupted
      ? [...record.state.doubtful.keys()].map(
          (step) => ({ kind: 'operator_action', action: interrupted, step }) as const,
        )
      : [];
    if (launched?.kind === 'do')
      return (await import('../do/resume.ts')).resumeGoal(options, record, launched, decisions);
    if ((options.models ?? options.maxUsd ?? options.maxTokens) !== undefined) {
      const message = "--models, --max-usd and --max-tokens are for runs of do. Set a project's in config/models.yaml.";
      throw new OperatorError('usage', message, { next: `harnessie resume ${id}` });
    }
    if (options.toolCalls === false) {
      const message = '--no-tool-calls is for runs of do. Set supports_tools: false on the tier in config/models.yaml.';
      throw new OperatorError('usage', message, { next: `harnessie resume ${id}` });
    }
    refuseGoalSettings(options);
    if (options.maxParallel !== undefined) {
      const message = "--max-parallel is for runs of do. Set max_parallel in the project's workflow.";
      throw new OperatorError('usage', message, { next: `harnessie resume ${id}` });
    }
    const { revision, events = [] } = launched
      ? revise(id, record, launched, listSupplyChanges(options, launched))
      : {};
    const setup = await setUpProject(options.root, workflow);
    const goal = options.goal ?? earlier?.goal ?? '';
    const launch: Launch = { kind: 'workflow', workflow: setup.workflow.path, goal, scripted, revision };
    return launchRun(options, { id, launch, setup, record, opening: [...decisions, ...events] });
  });
}

function refuseGoalSettings({ runId, settings = {} }: ResumeOptions): void {
  const [, [flags, instead] = []] =
    Object.entries(IN_A_PROJECT).find(([name]) => settings[name as keyof GoalSettings] !== undefined) ?? [];
  if (flags === undefined) return;
  const message = `${flags} is for runs of do, and run ${runId} is of a workflow. ${instead}, then resume.`;
  throw new OperatorError('usage', message, { next: `harnessie resume ${runId}` });
}

export async function setUpProject(root: string, path: string): Promise<Setup> {
  const { project, warnings } = requireProject(root);
  const { workflow, warnings: more } = requireWorkflow(project, path);
  const { root: workspaceRoot, release } = await leaseWorkspace(project.root);
  return {
    home: project.root,
    project,
    workflow,
    workspaceRoot,
    mode: { kind: 'project' },
    warnings: [...warnings, ...more],
    release,
  };
}
