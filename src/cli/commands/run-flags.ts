/** The flags that `run`, `resume` and `do` share. */

import type { Command } from 'commander';
import type { ClusterChoice } from '../../core/results/launch.ts';
import { DEFAULT_CLUSTER } from '../../run/cluster.ts';
import { collect, parseCount } from './flag-values.ts';

export interface SupplyFlags {
  readonly env?: readonly string[];
  readonly setup?: string;
}

export interface RunFlags extends Partial<Omit<ClusterChoice, 'address' | 'setup'>>, SupplyFlags {
  readonly temporal?: string;
  readonly approvalPolicy?: string;
  readonly approveInteractive?: true;
  readonly plugin?: readonly string[];
}

export function addRunFlags(command: Command): Command {
  return addClusterFlags(addSupplyFlags(command))
    .option('--approval-policy <file>', 'allow and deny rules for calls that need approval')
    .option('--approve-interactive', 'ask on the terminal when no rule decides')
    .option('--plugin <name>', 'admit an installed plugin; repeatable', collect);
}

/** `verify` and `doctor` have these too. */
export function addSupplyFlags(command: Command): Command {
  return command
    .option('--env <name[=value]>', 'pass this variable to commands; repeatable', collect)
    .option('--setup <command>', 'prepares each tree for its checks: an install, a build or generated code');
}

function addClusterFlags(command: Command): Command {
  return command
    .optionsGroup('On many machines:')
    .option('--temporal <address>', 'run the jobs on workers, and keep the run at HARNESSIE_POSTGRES_URL')
    .option('--namespace <name>', "Temporal's namespace (default: TEMPORAL_NAMESPACE, or default)")
    .option('--task-queue <name>', `the queue that workers serve (default: ${DEFAULT_CLUSTER.taskQueue})`)
    .option('--contained-queue <name>', 'the only queue that contained jobs go to')
    .option(
      '--lease-seconds <count>',
      `how long a silent worker keeps its job (default: ${DEFAULT_CLUSTER.leaseSeconds})`,
      parseCount(2),
    )
    .optionsGroup('Options:');
}
