import type { Command } from 'commander';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { toned } from '../terminal.ts';
import { counted, showPath } from '../wording.ts';

export function addClean(program: Command): void {
  const command = program
    .command('clean')
    .description('free the staged copies, forks and snapshots that no run needs')
    .option('--dry-run', 'say what would be removed, and remove nothing');
  answerWith(command, tidy);
}

async function tidy(context: Context, _: [], options: { dryRun?: true }): Promise<Answer> {
  const { clean } = await import('../../app/clean.ts');
  const dryRun = options.dryRun === true;
  const { staged, forks, objects, notes } = await clean(context.root, { dryRun });
  const data = { status: 'ok', dry_run: dryRun, staged, forks, objects: objects.length, notes };
  const amounts = [
    counted(staged.length, 'staged folder'),
    counted(forks.length, 'fork'),
    counted(objects.length, 'snapshot file'),
  ];
  const isEmpty = staged.length + forks.length + objects.length === 0;
  const lines = [
    isEmpty ? 'Nothing to remove.' : `${dryRun ? 'Would remove' : '✓ Removed'} ${amounts.join(', ')}.`,
    ...[...staged, ...forks].map((folder) => `  ${showPath(folder)}`),
    ...notes.map((note) => toned('warn', `! ${note}`)),
  ];
  return { exit: 0, data, lines };
}
