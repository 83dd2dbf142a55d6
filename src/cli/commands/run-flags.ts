/** The flags that `run`, `resume` and `do` share. */

import type { Command } from 'commander';
import { addClusterFlags, type ClusterFlags } from './cluster.ts';
import { collect } from './flag-values.ts';

export interface RunFlags extends ClusterFlags {
  readonly approvalPolicy?: string;
  readonly approveInteractive?: true;
  readonly plugin?: readonly string[];
}

export function addRunFlags(command: Command): Command {
  return addClusterFlags(command)
    .option('--approval-policy <file>', 'allow and deny rules for calls that need approval')
    .option('--approve-interactive', 'ask on the terminal when no rule decides')
    .option('--plugin <name>', 'admit an installed plugin; repeatable', collect);
}
