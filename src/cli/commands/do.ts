import type { Command } from 'commander';
import type { DoChoices } from '../../app/do/do.ts';
import type { ModelChoice } from '../../config/models/user-models.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { collect, parseCount, parseDollars, parseTokens } from './flag-values.ts';
import { allowHostOption } from './network-flags.ts';
import { addRunFlags, type RunFlags } from './run-flags.ts';

type Flags = RunFlags &
  Omit<ModelChoice, 'file'> &
  Pick<
    DoChoices,
    | 'reviewPlan'
    | 'allowNetwork'
    | 'unprotect'
    | 'allowFailing'
    | 'exam'
    | 'includeIgnored'
    | 'uncommitted'
    | 'maxParallel'
  > & {
    readonly models?: string;
    readonly tools?: string;
    readonly check?: string[];
    readonly allowHost?: string[];
  };

export function addDo(program: Command): void {
  const command = program
    .command('do')
    .description('turn a goal into a verified branch of the git repository that you are in')
    .argument('<goal>', 'what you want done, in quotes')
    .option('--check <command>', 'must pass on the result; repeatable (default: your test command)', collect)
    .option('--review-plan', 'halt at each plan until approve-plan')
    .option('--allow-network', "give workers' commands the network, so that they can add dependencies")
    .addOption(allowHostOption("workers' commands and the checks"))
    .option('--unprotect <path>', 'approve beforehand a change to this test or runner setting; repeatable', collect)
    .option('--allow-failing <name>', 'a test that fails now and may go on failing; repeatable', collect)
    .option('--no-exam', 'set no hidden exam before the work')
    .option('--include-ignored <path>', 'give agents this path although git ignores it; repeatable', collect)
    .addOption(
      program
        .createOption('--uncommitted <action>', 'build on your uncommitted changes, or start from HEAD')
        .choices(['include', 'ignore'])
        .default('include'),
    )
    .option('--tools <file>', 'a tools.yaml: MCP servers, time limits, and folders that commands may read')
    .option('--model <name>', 'one model for every role')
    .option('--base-url <url>', "the address of that model's server")
    .option('--provider <name>', 'the protocol that it speaks: openai-compat or anthropic')
    .option('--api-key-env <name>', 'the variable that holds its key; without this an address gets none');
  answerWith(addRunFlags(addModelLimits(command)), carry);
}

/** The flags that `resume` can change for a run of `do`. */
export function addModelLimits(command: Command): Command {
  return command
    .option('--models <file>', 'a models.yaml')
    .option('--max-usd <dollars>', 'the ceiling of the whole run, resumes included', parseDollars)
    .option('--max-tokens <count>', 'the same, in tokens', parseTokens)
    .option('--max-parallel <count>', 'how many packets run at once (default: 4)', parseCount());
}

async function carry(context: Context, [goal]: [string], flags: Flags): Promise<Answer> {
  const { supervise } = await import('../supervise.ts');
  const { doGoal } = await import('../../app/do/do.ts');
  const { models: file, model, baseUrl, provider, apiKeyEnv, maxUsd, maxTokens } = flags;
  const { check: checks, reviewPlan, unprotect, includeIgnored, uncommitted } = flags;
  const allowNetwork = flags.allowHost ?? flags.allowNetwork;
  const models = { file, model, baseUrl, provider, apiKeyEnv, maxUsd, maxTokens };
  const choices = { goal, models, checks, reviewPlan, allowNetwork, unprotect, includeIgnored, uncommitted };
  const answer = await supervise(context, flags, (supervision) =>
    doGoal(supervision, context.root, {
      ...choices,
      allowFailing: flags.allowFailing,
      exam: flags.exam,
      tools: flags.tools,
      maxParallel: flags.maxParallel,
    }),
  );
  const data = { branch: null, ...answer.data };
  return { ...answer, data };
}
