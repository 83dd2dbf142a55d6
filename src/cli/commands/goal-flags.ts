/** The flags that `do` starts a run with, and that `resume` can change. */
import { type Command, Option } from 'commander';
import { MOST_ATTEMPTS, type OutsideAgent } from '../../core/outside-agent.ts';
import { PRESETS } from '../../presets/presets.ts';
import type { GoalSettings } from '../../run/options.ts';
import { collect, parseCount, parseDollars, parseTokens } from './flag-values.ts';
import { allowHostOption } from './network-flags.ts';

export interface GoalFlags extends Omit<GoalSettings, 'checks' | 'agents'> {
  /** Only false counts. */
  readonly agents?: boolean;
  readonly agent?: string[];
  readonly agentCommand?: string[];
  readonly check?: string[];
  readonly checks?: boolean;
  readonly allowHost?: string[];
}

/** `doctor` has these too. */
export function addCheckFlags(command: Command): Command {
  return command
    .option('--check <command>', 'must pass on the result; repeatable (default: your test command)', collect)
    .addOption(new Option('--no-checks', 'run no test command, so that only a model judges').conflicts('check'))
    .option('--allow-network', "give workers' commands and the checks the network")
    .addOption(allowHostOption("workers' commands and the checks"))
    .option('--allow-read <path>', 'let commands read this path outside the repository; repeatable', collect)
    .option('--include-ignored <path>', 'take this path along although git ignores it; repeatable', collect);
}

export function addEvidenceFlags(command: Command): Command {
  return command
    .option('--unprotect <path>', 'approve beforehand a change to this test or runner setting; repeatable', collect)
    .option('--allow-failing <name>', 'a test that fails now and may go on failing; repeatable', collect)
    .option('--no-exam', 'set no hidden exam before the work');
}

/** `doctor` has these too. */
export function addAgentFlags(command: Command): Command {
  const names = Object.keys(PRESETS);
  const agent = new Option('--agent <name>', 'let this installed coding agent do the work; repeatable').choices(names);
  // The choices serve help and completion. A wrong name gets its suggestion later, as the library's does.
  return command
    .addOption(agent.argParser(collect))
    .option(
      '--agent-command <command>',
      'the same for a program that reads its task from its input; repeatable',
      collect,
    );
}

export function addAttemptFlags(command: Command): Command {
  const noAgents = new Option('--no-agents', "drop the run's agents, and go back to Harnessie's own worker");
  return addAgentFlags(command)
    .addOption(noAgents.conflicts(['agent', 'agentCommand']))
    .option(
      '--best-of <count>',
      `make up to ${MOST_ATTEMPTS} attempts at once, and keep the best`,
      parseCount(1, MOST_ATTEMPTS),
    );
}

export function addModelLimits(command: Command): Command {
  return command
    .option('--models <file>', 'a models.yaml')
    .option('--max-usd <dollars>', 'the ceiling of the whole run, resumes included', parseDollars)
    .option('--max-tokens <count>', 'the same, in tokens', parseTokens)
    .option('--max-parallel <count>', 'how many packets run at once (default: 4)', parseCount());
}

/** What was not given stays undefined, so that a saved or an earlier value can take its place. */
export function toSettings(flags: GoalFlags): GoalSettings {
  const { allowRead, includeIgnored, unprotect, allowFailing, bestOf } = flags;
  const agents: OutsideAgent[] = [
    ...(flags.agent ?? []).map((name) => ({ kind: 'preset', name }) as const),
    ...(flags.agentCommand ?? []).map((command) => ({ kind: 'command', command }) as const),
  ];
  return {
    checks: flags.checks === false ? [] : flags.check,
    allowNetwork: flags.allowHost ?? flags.allowNetwork,
    allowRead,
    includeIgnored,
    unprotect,
    allowFailing,
    exam: flags.exam === false ? false : undefined,
    agents: agents.length > 0 || flags.agents === false ? agents : undefined,
    bestOf,
  };
}
