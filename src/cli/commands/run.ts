import type { Command } from 'commander';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { addRunFlags, type RunFlags } from './run-flags.ts';

export function addRun(program: Command): void {
  const command = program
    .command('run')
    .description('run a workflow')
    .argument('<workflow>', 'its file, relative to the root')
    .option('--goal <text>', 'what you want done; it replaces {goal} in each task', '');
  answerWith(addRunFlags(command), run);
}

async function run(
  context: Context,
  [workflow]: [string],
  { goal, ...flags }: RunFlags & { goal: string },
): Promise<Answer> {
  const { supervise } = await import('../supervise.ts');
  const { runWorkflow } = await import('../../app/project/run.ts');
  return supervise(context, flags, (supervision) =>
    runWorkflow({ ...supervision, root: context.root, workflow, goal }),
  );
}
