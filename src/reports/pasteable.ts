/** Makes the commands in a view work from the folder where they will be pasted. */

import { quote } from 'shlex';
import type { RunView } from './view.ts';

interface Place {
  readonly root: string;
  pasteable(advice: string): string;
}

type Advising = Pick<RunView, 'next' | 'warnings' | 'delivery'> & { readonly halt: { readonly remedy: string } | null };

export function withPasteable<T extends Advising>(view: T, { root, pasteable }: Place): T {
  const { next, halt, warnings, delivery } = view;
  const git = root === process.cwd() ? 'git ' : `git -C ${quote(root)} `;
  const commands = delivery?.commands.map(({ label, command }) => ({
    label,
    command: pasteable(command).replace(/^git /, () => git),
  }));
  return {
    ...view,
    next: next && pasteable(next),
    halt: halt && { ...halt, remedy: pasteable(halt.remedy) },
    warnings: warnings.map((warning) => ({ ...warning, next: warning.next && pasteable(warning.next) })),
    delivery: delivery && { ...delivery, commands },
  };
}
