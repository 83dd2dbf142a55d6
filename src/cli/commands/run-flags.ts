/** The flags that `run`, `resume` and `do` share. */

import type { Command } from 'commander';

export interface RunFlags {
  readonly approvalPolicy?: string;
  readonly approveInteractive?: true;
  readonly plugin?: readonly string[];
}

export function addRunFlags(command: Command): Command {
  return command
    .option('--approval-policy <file>', 'allow and deny rules for calls that need approval')
    .option('--approve-interactive', 'ask on the terminal when no rule decides')
    .option('--plugin <name>', 'admit an installed plugin; repeatable', (name: string, names: string[] = []) => [
      ...names,
      name,
    ]);
}
