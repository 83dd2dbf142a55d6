import type { Command } from 'commander';
import { counted } from '../../reports/wording.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { describeProblem } from '../failure.ts';
import { toned } from '../terminal.ts';

export function addValidate(program: Command): void {
  const command = program
    .command('validate')
    .description("check the project's configuration and workflows")
    .argument('[paths...]', 'files to check in place of workflows/*.yaml')
    .option('--kind <kind>', "check exactly one path against this kind's schema, and nothing else");
  answerWith(command, validate);
}

async function validate({ root, json }: Context, [paths]: [string[]], { kind }: { kind?: string }): Promise<Answer> {
  const { validateProject } = await import('../../app/project/validate.ts');
  const { ok, files, problems } = validateProject({ root, paths, kind });
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  const warnings = problems.length > errors ? `, ${counted(problems.length - errors, 'warning')}` : '';
  const data = { status: ok ? 'valid' : 'invalid', files, problems };
  const verdict = ok
    ? toned('good', `✓ valid: ${counted(files.length, 'file')}${warnings}`)
    : toned('bad', `✗ invalid: ${counted(errors, 'error')}${warnings}`);
  return { exit: ok ? 0 : 2, data, lines: [verdict], aside: json ? [] : problems.map(describeProblem) };
}
