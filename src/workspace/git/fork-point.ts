/** Where a checkout left another branch. What that branch has gained since is no part of the checkout's change. */

import { quote } from 'shlex';
import { OperatorError } from '../../core/problem.ts';
import { findCommit, toLine, tryGit } from './git.ts';

const USUAL_BASES = ['origin/HEAD', 'main', 'master', 'origin/main', 'origin/master'];

/** The branch that changes are usually made against. */
export async function findUsualBase(root: string): Promise<string | undefined> {
  for (const name of USUAL_BASES) if (await findCommit(root, name)) return name;
  return undefined;
}

/** The merge base of `ref` and the checkout. A name that is no commit comes back as it is, for the import to refuse. */
export async function findForkPoint(root: string, ref: string): Promise<string> {
  // A checkout in CI has no local branch but its own.
  const tip = (await findCommit(root, ref)) ?? (await findCommit(root, `refs/remotes/origin/${ref}`));
  const head = await findCommit(root, 'HEAD');
  if (!tip || !head) return tip ?? ref;
  const ask = async (...args: string[]): Promise<string> => toLine((await tryGit(root, args)).stdout);
  // The files of a merge that is not yet committed already hold the other side.
  const merging = await findCommit(root, 'MERGE_HEAD');
  const found = await ask('merge-base', tip, head, merging ?? head);
  if (found === tip) return found;
  // A shallow clone hides a commit's parents, which the commit itself still names.
  const [header = ''] = (await ask('cat-file', 'commit', head)).split('\n\n', 1);
  if (header.split('\n').includes(`parent ${tip}`)) return tip;
  if (found) return found;
  if ((await ask('rev-parse', '--is-shallow-repository')) === 'true') {
    const message = `This clone is too shallow to show where the change left ${quote(ref)}. Fetch the history, or in GitHub Actions check out with fetch-depth: 0.`;
    throw new OperatorError('git.shallow', message, { next: `git -C ${quote(root)} fetch --unshallow` });
  }
  const message = `${quote(ref)} and this checkout have no commit in common, so nothing tells what the change is. Give --base a commit that the change builds on.`;
  throw new OperatorError('git.unrelated', message, { next: `git -C ${quote(root)} log --oneline` });
}
