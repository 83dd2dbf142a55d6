/** The parts of a summary that a maintainer reads before merging a branch. */

import { quote } from 'shlex';
import type { RepositoryReport } from '../reports/repository.ts';
import type { Evidence } from '../reports/shown.ts';
import type { RunView } from '../reports/view.ts';
import { brief, counted } from '../reports/wording.ts';
import { type Line, toned } from './terminal.ts';

const SHOWN_FILES = 20;
const MARKS = { good: '✓', warn: '!', plain: '·' };

export function describeResult({ evidence, repository }: RunView): Line[] {
  if (evidence.length === 0) return [];
  const changes = repository?.delivery ? ['', ...describeChanges(repository.delivery)] : [];
  return [...changes, '', toned('strong', 'Evidence:'), ...evidence.flatMap(describeEvidence), ''];
}

function describeEvidence({ tone, text, detail }: Evidence): Line[] {
  const line = `  ${MARKS[tone]} ${text}`;
  const lines = [tone === 'plain' ? line : toned(tone, line)];
  if (detail !== undefined) lines.push(toned('quiet', `      ${brief(detail, 400)}`));
  return lines;
}

function describeChanges({ files, changed, added, removed }: NonNullable<RepositoryReport['delivery']>): Line[] {
  const shown = files.slice(0, SHOWN_FILES);
  const width = Math.min(60, Math.max(0, ...shown.map(({ path }) => path.length)));
  return [
    toned('strong', `Changes: ${counted(changed, 'file')}, +${added} -${removed}`),
    ...shown.map((file) => `  ${file.path.padEnd(width)}  +${file.added} -${file.removed}`),
    ...(changed > shown.length ? [`  and ${changed - shown.length} more`] : []),
  ];
}

/** `git` is the program with whatever it needs to find the repository from the current folder. `merge` and `pr` are whole commands. */
export function describeBranch({ delivery, commit }: RepositoryReport, git: string, merge: string, pr: string): Line[] {
  if (!delivery) return [toned('warn', '! No branch was made, because nothing that git tracks was changed.')];
  const { branch, hooks = [] } = delivery;
  const range = quote(`${commit.slice(0, 12)}..${branch}`);
  return [
    toned('good', `✓ The work is on the branch ${branch}. Your checkout is as it was.`),
    ...(hooks.length > 0 ? [toned('warn', `! Your git hooks were not run on its commits: ${hooks.join(', ')}.`)] : []),
    `  Review: ${git} log --reverse --patch ${range}`,
    `  Merge:  ${merge}`,
    `  Share:  ${pr}`,
  ];
}
