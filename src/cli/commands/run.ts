import type { Command } from 'commander';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';

export function addRun(program: Command): void {
  const command = program
    .command('run')
    .description('run a workflow')
    .argument('<workflow>', 'its file, relative to the root')
    .option('--goal <text>', 'what you want done; it replaces {goal} in each task', '');
  answerWith(command, run);
}

async function run(context: Context, [workflow]: [string], { goal }: { goal: string }): Promise<Answer> {
  const { supervise } = await import('../supervise.ts');
  const { runWorkflow } = await import('../../app/run.ts');
  return supervise(context, (supervision) => runWorkflow({ ...supervision, root: context.root, workflow, goal }));
}
