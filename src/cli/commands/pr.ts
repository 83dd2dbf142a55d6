import type { Command } from 'commander';
import type { PullRequestChoices } from '../../app/do/pull-request.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { block, toned } from '../terminal.ts';

export function addPr(program: Command): void {
  const command = program
    .command('pr')
    .description("push a run's branch, and open or update its draft pull request with gh")
    .argument('<run_id>')
    .option('--base <branch>', 'default: the branch that the run started from')
    .option('--remote <name>', 'where to push; default: your push remote, or origin')
    .option('--include-local', 'also publish your own unpushed or uncommitted work that the branch holds')
    .option('--dry-run', 'print the text, and push nothing');
  answerWith(command, pr);
}

async function pr(context: Context, [name]: [string], choices: PullRequestChoices): Promise<Answer> {
  const { sendPullRequest } = await import('../../app/do/pull-request.ts');
  const { runId, ...sent } = await sendPullRequest(context.root, name, choices, process.env);
  const { status, url, remote, branch, base, title, body } = sent;
  const notes = sent.notes.map((note) => toned('warn', `! ${note}`));
  const lines = {
    previewed: [
      toned('strong', title),
      ...block(body, ''),
      '',
      `Nothing was pushed. ${branch} would go to ${remote}, for ${base}.`,
    ],
    opened: [
      toned('good', `✓ Pushed ${branch} to ${remote}, and opened a draft pull request into ${base}:`),
      `  ${url}`,
    ],
    updated: [toned('good', `✓ Pushed ${branch} to ${remote}, and updated its pull request:`), `  ${url}`],
  };
  return { exit: 0, data: { run_id: runId, ...sent }, lines: [...notes, ...lines[status]] };
}
