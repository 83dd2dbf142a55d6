import { createReadStream } from 'node:fs';
import { isatty } from 'node:tty';
import { type Command, Option } from 'commander';
import type { DoChoices } from '../../app/do/do.ts';
import type { DoRequest } from '../../app/do/request.ts';
import type { ModelChoice } from '../../config/models/user-models.ts';
import { OperatorError } from '../../core/problem.ts';
import { LIVE_PROVIDERS } from '../../core/providers.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { printAside } from '../terminal.ts';
import type { GoalFlags } from './goal-flags.ts';
import { addAttemptFlags, addCheckFlags, addEvidenceFlags, addModelLimits, toSettings } from './goal-flags.ts';
import { addRunFlags, type RunFlags, type SupplyFlags } from './run-flags.ts';
import { noToolCallsOption } from './tool-calls-flag.ts';

export type RepositoryFlags = SupplyFlags &
  Omit<ModelChoice, 'file'> &
  GoalFlags &
  Pick<DoChoices, 'uncommitted' | 'tools'> & { readonly models?: string };

type Flags = RunFlags &
  RepositoryFlags &
  Pick<DoChoices, 'plan' | 'reviewPlan' | 'maxParallel' | 'from' | 'runId'> & {
    readonly goalFile?: string;
    readonly save?: true;
    readonly forget?: true;
  };

export function addDo(program: Command): void {
  const command = program
    .command('do')
    .description('turn a goal into a verified branch of the git repository that you are in')
    .argument('[goal]', 'what you want done, in quotes, or - to read it from standard input')
    .option('--goal-file <file>', 'read the goal from this file')
    .option('--from <run_id|ref>', 'follow up a finished run on its branch, or start from any commit')
    // The viewer names the runs that it starts, so that it can follow them.
    .addOption(new Option('--run-id <id>').hideHelp());
  addAttemptFlags(addEvidenceFlags(addRepositoryFlags(command)))
    .option('--no-plan', 'ask no orchestrator: hand the goal to one worker, behind the same gate')
    .option('--review-plan', 'halt at each plan until approve-plan')
    .option(
      '--save',
      'keep --check, --setup, --env, --include-ignored and what commands may reach, for this repository',
    )
    .option('--forget', 'drop the flags that were saved');
  answerWith(addRunFlags(addModelLimits(command)), carry);
}

/** The flags that `doctor` shares. */
export function addRepositoryFlags(command: Command): Command {
  addCheckFlags(command)
    .addOption(
      new Option(
        '--uncommitted <action>',
        'build on your uncommitted changes (the default), or start from HEAD',
      ).choices(['include', 'ignore']),
    )
    .option('--tools <file>', 'a tools.yaml: MCP servers, time limits, and folders that commands may read');
  return addOneModelFlags(command).addOption(noToolCallsOption());
}

/** `ui` has these too. */
export function addOneModelFlags(command: Command): Command {
  return command
    .option('--model <name>', 'one model for every role')
    .option('--base-url <url>', "the address of that model's server")
    .option('--provider <name>', `the protocol that it speaks: ${LIVE_PROVIDERS.join(', ')}`)
    .option('--api-key-env <name>', 'the variable that holds its key; without this an address gets none');
}

/** What was not given stays undefined, so that a saved flag can take its place. */
export async function toRequest(flags: RepositoryFlags): Promise<DoRequest> {
  const { takeVariables } = await import('../variables.ts');
  const { models: file, model, baseUrl, provider, apiKeyEnv, maxUsd, maxTokens } = flags;
  const { uncommitted, tools, setup } = flags;
  const toolCalls = flags.toolCalls === false ? false : undefined;
  return {
    models: { file, model, baseUrl, provider, apiKeyEnv, toolCalls, maxUsd, maxTokens },
    ...toSettings(flags),
    variables: takeVariables(flags.env),
    uncommitted,
    tools,
    setup,
  };
}

async function takeGoal(argument: string | undefined, file: string | undefined): Promise<string | undefined> {
  if (argument !== undefined && file !== undefined)
    throw new OperatorError('usage', 'There are two goals. Give either the argument or --goal-file.');
  const { readGoal } = await import('../../app/do/goal-text.ts');
  if ((file ?? argument) !== '-')
    return file === undefined ? argument : readGoal(createReadStream(file), JSON.stringify(file));
  if (isatty(0)) printAside(['Type the goal, then press Ctrl-D on a line of its own.']);
  return readGoal(process.stdin, 'standard input');
}

async function carry(context: Context, [argument]: [string?], flags: Flags): Promise<Answer> {
  // Before the run listens for Ctrl-C, which must end a wait for input.
  const goal = await takeGoal(argument, flags.goalFile);
  const { supervise } = await import('../supervise.ts');
  const { doGoal } = await import('../../app/do/do.ts');
  const { completeRequest } = await import('../../app/do/request.ts');
  const { from, plan, reviewPlan, maxParallel, runId } = flags;
  const complete = async (): ReturnType<typeof completeRequest> => {
    const given = { ...(await toRequest(flags)), goal, from, plan, reviewPlan, maxParallel, runId };
    return completeRequest(context.root, process.env, given, flags);
  };
  if (goal === undefined && (flags.save || flags.forget)) {
    const { notes } = await complete();
    return { exit: 0, data: { status: flags.save ? 'saved' : 'forgotten' }, lines: [...notes] };
  }
  const answer = await supervise(context, flags, async (supervision) => {
    const { request, notes } = await complete();
    const { variables, setup } = request;
    return doGoal({ ...supervision, variables, setup }, context.root, { ...request, goal: request.goal ?? '', notes });
  });
  const data = { branch: null, ...answer.data };
  return { ...answer, data };
}
