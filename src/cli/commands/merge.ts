import type { Command } from 'commander';
import { quote } from 'shlex';
import { counted, namePaths } from '../../reports/wording.ts';
import type { Merged, Refused } from '../../workspace/git/merge.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { type Line, toned } from '../terminal.ts';

const SHOWN_PATHS = 50;

const CAUSES: Readonly<Record<Refused['cause'], string>> = {
  commits: 'commits made since the run began conflict with the branch in these files',
  edits: 'your uncommitted edits conflict with the branch in these files',
  untracked: 'these files, which git does not track there, are in the way of the branch',
};

export function addMerge(program: Command): void {
  const command = program
    .command('merge')
    .description('merge the branch that a run of do made, and keep your uncommitted work')
    .argument('<run_id>');
  answerWith(command, merge);
}

async function merge(context: Context, [runId]: [string]): Promise<Answer> {
  const { mergeRun } = await import('../../app/do/merge.ts');
  const { branch, outcome } = await mergeRun(context.root, runId);
  if (outcome.kind !== 'refused') {
    const { kind, into = null, commit, written, kept } = outcome;
    const data = { status: 'merged', run_id: runId, branch, how: kind, into, commit, written, kept };
    return { exit: 0, data, lines: describeMerge(branch, outcome) };
  }
  const { cause, paths } = outcome;
  const next = context.pasteable(`harnessie merge ${runId}`);
  const byHand = `commit your changes and resolve the conflicts that git merge ${quote(branch)} marks`;
  const remedies = {
    commits: `To combine the two, ${byHand}.`,
    edits: `To combine the two, ${byHand}. Or undo those edits, then run: ${next}`,
    untracked: `Move them away, then run: ${next}`,
  };
  const lines = [
    toned('bad', `✗ Nothing was changed, because ${CAUSES[cause]}:`),
    ...paths.slice(0, SHOWN_PATHS).map((path) => `    ${path}`),
    ...(paths.length > SHOWN_PATHS ? [`    and ${paths.length - SHOWN_PATHS} more`] : []),
    `  ${remedies[cause]}`,
  ];
  const data = { status: 'conflict', run_id: runId, branch, cause, paths };
  return { exit: 1, data, lines };
}

function describeMerge(branch: string, { kind, into, commit, written, kept }: Merged): Line[] {
  const target = into ?? 'the detached HEAD';
  if (kind === 'already_merged') return [toned('good', `✓ ${branch} is already merged into ${target}.`)];
  const lines: Line[] = [
    toned('good', `✓ Merged ${branch} into ${target}, now at ${commit.slice(0, 12)}.`),
    `  ${counted(written.length, 'file')} changed in your checkout.`,
  ];
  if (kind === 'replayed')
    lines.push(`  The run began at a commit that ${target} does not hold, so the branch's commits were copied.`);
  if (kept.length > 0) lines.push(`  Your later edits are kept, uncommitted: ${namePaths({ paths: kept })}`);
  return lines;
}
