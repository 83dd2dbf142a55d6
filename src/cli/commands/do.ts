import { createReadStream } from 'node:fs';
import { isatty } from 'node:tty';
import { type Command, Option } from 'commander';
import type { DoChoices } from '../../app/do/do.ts';
import type { DoRequest } from '../../app/do/request.ts';
import type { ModelChoice } from '../../config/models/user-models.ts';
import { OperatorError } from '../../core/problem.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { printAside } from '../terminal.ts';
import { collect, parseCount, parseDollars, parseTokens } from './flag-values.ts';
import { allowHostOption } from './network-flags.ts';
import { addRunFlags, type RunFlags, type SupplyFlags } from './run-flags.ts';

export type RepositoryFlags = SupplyFlags &
  Omit<ModelChoice, 'file'> &
  Pick<DoChoices, 'allowNetwork' | 'allowRead' | 'includeIgnored' | 'uncommitted' | 'tools'> & {
    readonly models?: string;
    readonly check?: string[];
    readonly checks?: boolean;
    readonly allowHost?: string[];
  };

type Flags = RunFlags &
  RepositoryFlags &
  Pick<DoChoices, 'reviewPlan' | 'unprotect' | 'allowFailing' | 'exam' | 'maxParallel' | 'from'> & {
    readonly goalFile?: string;
    readonly again?: string;
    readonly save?: true;
    readonly forget?: true;
  };

export function addDo(program: Command): void {
  const command = program
    .command('do')
    .description('turn a goal into a verified branch of the git repository that you are in')
    .argument('[goal]', 'what you want done, in quotes, or - to read it from standard input')
    .option('--goal-file <file>', 'read the goal from this file')
    .option('--from <run_id|ref>', 'follow up a finished run on its branch, or start from any commit');
  addRepositoryFlags(command)
    .option('--review-plan', 'halt at each plan until approve-plan')
    .option('--unprotect <path>', 'approve beforehand a change to this test or runner setting; repeatable', collect)
    .option('--allow-failing <name>', 'a test that fails now and may go on failing; repeatable', collect)
    .option('--no-exam', 'set no hidden exam before the work')
    .option('--again <run_id>', 'start anew with the goal and flags of that run, and any that you add')
    .option(
      '--save',
      'keep --check, --setup, --env, --include-ignored and what commands may reach, for this repository',
    )
    .option('--forget', 'drop the flags that were saved');
  answerWith(addRunFlags(addModelLimits(command)), carry);
}

/** The flags that `doctor` shares. */
export function addRepositoryFlags(command: Command): Command {
  return command
    .option('--check <command>', 'must pass on the result; repeatable (default: your test command)', collect)
    .addOption(new Option('--no-checks', 'run no test command, so that only a model judges').conflicts('check'))
    .option('--allow-network', "give workers' commands and the checks the network")
    .addOption(allowHostOption("workers' commands and the checks"))
    .option('--allow-read <path>', 'let commands read this path outside the repository; repeatable', collect)
    .option('--include-ignored <path>', 'take this path along although git ignores it; repeatable', collect)
    .addOption(
      new Option(
        '--uncommitted <action>',
        'build on your uncommitted changes (the default), or start from HEAD',
      ).choices(['include', 'ignore']),
    )
    .option('--tools <file>', 'a tools.yaml: MCP servers, time limits, and folders that commands may read')
    .option('--model <name>', 'one model for every role')
    .option('--base-url <url>', "the address of that model's server")
    .option('--provider <name>', 'the protocol that it speaks: openai-compat or anthropic')
    .option('--api-key-env <name>', 'the variable that holds its key; without this an address gets none');
}

/** The flags that `resume` can change for a run of `do`. */
export function addModelLimits(command: Command): Command {
  return command
    .option('--models <file>', 'a models.yaml')
    .option('--max-usd <dollars>', 'the ceiling of the whole run, resumes included', parseDollars)
    .option('--max-tokens <count>', 'the same, in tokens', parseTokens)
    .option('--max-parallel <count>', 'how many packets run at once (default: 4)', parseCount());
}

/** What was not given stays undefined, so that a saved flag can take its place. */
export async function toRequest(flags: RepositoryFlags): Promise<DoRequest> {
  const { takeVariables } = await import('../variables.ts');
  const { models: file, model, baseUrl, provider, apiKeyEnv, maxUsd, maxTokens } = flags;
  const { allowRead, includeIgnored, uncommitted, tools, setup } = flags;
  return {
    models: { file, model, baseUrl, provider, apiKeyEnv, maxUsd, maxTokens },
    checks: flags.checks === false ? [] : flags.check,
    allowNetwork: flags.allowHost ?? flags.allowNetwork,
    variables: takeVariables(flags.env),
    allowRead,
    includeIgnored,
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
  const { from, reviewPlan, unprotect, allowFailing, maxParallel } = flags;
  const exam = flags.exam === false ? false : undefined;
  const complete = async (): ReturnType<typeof completeRequest> => {
    const given = { ...(await toRequest(flags)), goal, from, reviewPlan, unprotect, allowFailing, maxParallel, exam };
    return completeRequest(context.root, process.env, given, flags);
  };
  if (goal === undefined && flags.again === undefined && (flags.save || flags.forget)) {
    const { notes } = await complete();
    return { exit: 0, data: { status: flags.save ? 'saved' : 'forgotten' }, lines: [...notes] };
  }
  const answer = await supervise(context, flags, async (supervision) => {
    const { request, notes, adapt } = await complete();
    return doGoal(adapt(supervision), context.root, { ...request, goal: request.goal ?? '', notes });
  });
  const data = { branch: null, ...answer.data };
  return { ...answer, data };
}
