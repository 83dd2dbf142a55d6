import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';

export function addInit(program: Command): void {
  const command = program
    .command('init')
    .description('write a working project')
    .argument('[path]', 'its folder', '.')
    .option('--force', 'replace files that exist')
    .option('--no-verify', 'skip the readiness check');
  answerWith(command, init);
}

async function init(context: Context, [path]: [string], options: { force?: true; verify: boolean }): Promise<Answer> {
  const { initProject } = await import('../../app/init.ts');
  const root = resolve(context.root, path);
  const { written, kept, notes, next } = initProject({ root, force: options.force });
  const data = { status: 'written', root, written, kept, notes, next };
  return { exit: 0, data, lines: [...written.map((file) => `wrote ${file}`), ...notes, `Next: ${next}`] };
}
