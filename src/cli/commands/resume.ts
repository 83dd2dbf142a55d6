import type { Command } from 'commander';
import type { ResumeOptions } from '../../run/options.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import {
  addAttemptFlags,
  addCheckFlags,
  addEvidenceFlags,
  addModelLimits,
  type GoalFlags,
  toSettings,
} from './goal-flags.ts';
import { addRunFlags, type RunFlags } from './run-flags.ts';
import { noToolCallsOption } from './tool-calls-flag.ts';

export function addResume(program: Command): void {
  const command = program
    .command('resume')
    .description('continue a run that halted or was interrupted')
    .argument('<run_id>')
    .argument('[workflow]', 'replaces the workflow that the run recorded')
    .option('--goal <text>', 'replaces the goal that the run recorded')
    .addOption(
      program
        .createOption('--interrupted <action>', 'what to do with an interrupted call whose outcome is unknown')
        .choices(['rerun', 'skip']),
    );
  addModelLimits(addAttemptFlags(addEvidenceFlags(addCheckFlags(command.optionsGroup('For a run of do:'))))).addOption(
    noToolCallsOption(),
  );
  answerWith(addRunFlags(command.optionsGroup('Options:')), resume);
}

async function resume(
  context: Context,
  [runId, workflow]: [string, string?],
  options: RunFlags &
    GoalFlags &
    Pick<ResumeOptions, 'goal' | 'interrupted' | 'models' | 'toolCalls' | 'maxUsd' | 'maxTokens' | 'maxParallel'>,
): Promise<Answer> {
  const { supervise } = await import('../supervise.ts');
  const { findRunHome } = await import('../../run/homes.ts');
  const { resumeRun } = await import('../../app/project/run.ts');
  const root = findRunHome(context.root, runId);
  return supervise(context, options, (supervision) =>
    resumeRun({ ...options, ...supervision, root, runId, workflow, settings: toSettings(options) }),
  );
}
