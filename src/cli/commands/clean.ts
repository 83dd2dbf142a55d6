import type { Command } from 'commander';
import { counted, namePaths } from '../../reports/wording.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { type Line, toned } from '../terminal.ts';
import { showPath } from '../wording.ts';

export function addClean(program: Command): void {
  const command = program
    .command('clean')
    .description('free the staged copies, snapshots and files in Postgres that no run needs')
    .argument('[run_id]', "remove only this run's files from Postgres, even if it has not passed")
    .option('--dry-run', 'say what would be removed, and remove nothing');
  answerWith(command, tidy);
}

async function tidy(context: Context, [runId]: [string?], options: { dryRun?: true }): Promise<Answer> {
  const { clean, cleanRun } = await import('../../app/clean.ts');
  const dryRun = options.dryRun === true;
  const settings = { dryRun, env: process.env };
  const cleaning = runId === undefined ? clean(context.root, settings) : cleanRun(context.root, runId, settings);
  const { staged, forks, objects, refs, postgres, notes } = await cleaning;
  const data = {
    status: 'ok',
    run_id: runId ?? null,
    dry_run: dryRun,
    staged,
    forks,
    objects: objects.length,
    refs,
    postgres,
    notes,
  };
  const verb = dryRun ? 'Would remove' : '✓ Removed';
  const amounts = [
    counted(staged.length, 'staged folder'),
    counted(forks.length, 'fork'),
    counted(objects.length, 'snapshot file'),
  ];
  const lines: Line[] = [];
  if (staged.length + forks.length + objects.length > 0)
    lines.push(`${verb} ${amounts.join(', ')}.`, ...[...staged, ...forks].map((folder) => `  ${showPath(folder)}`));
  if (refs.length > 0) lines.push(`${verb} ${counted(refs.length, 'git ref')} of deleted runs.`);
  if (postgres.runs.length > 0) {
    const amount = `${counted(postgres.files, 'file')} (${counted(postgres.bytes, 'byte')})`;
    lines.push(
      `${verb} ${amount} from Postgres, for ${namePaths({ paths: postgres.runs })}.`,
      '  This folder keeps a copy. Files that other runs share stay in Postgres, as do logs and step results.',
    );
  }
  if (lines.length === 0) lines.push('Nothing to remove.');
  return { exit: 0, data, lines: [...lines, ...notes.map((note) => toned('warn', `! ${note}`))] };
}
