/** What has become of a branch, and whether it can be moved. */
import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { findCommit, runGit, toLine, tryGit } from './git.ts';

export interface Branch {
  readonly name: string;
  readonly tip: string;
}

/** Under that name, or the one that it was renamed to. */
export async function findBranch(root: string, name: string): Promise<Branch | undefined> {
  const tip = await findCommit(root, `refs/heads/${name}`);
  if (tip) return { name, tip };
  // A reflog moves with its branch, and records the move.
  const { stdout } = await tryGit(root, ['log', '--walk-reflogs', '--branches', '--format=%gD %gs', '--']);
  const entries = toLine(stdout).split('\n');
  const entry = entries.find((line) => line.includes(`: renamed refs/heads/${name} to `));
  const renamed = entry?.slice(0, entry.indexOf('@{')).replace(/^refs\/heads\//, '');
  const moved = renamed && (await findCommit(root, `refs/heads/${renamed}`));
  return moved ? { name: renamed, tip: moved } : undefined;
}

/** Undefined when HEAD is detached. */
export async function currentBranch(root: string): Promise<string | undefined> {
  return (
    toLine((await tryGit(root, ['symbolic-ref', '--quiet', 'HEAD'])).stdout).replace(/^refs\/heads\//, '') || undefined
  );
}

/** In any worktree. A rebase or a bisection detaches HEAD, and comes back to the branch when it ends. */
export async function isCheckedOut(root: string, name: string): Promise<boolean> {
  const listed = toLine(await runGit(root, ['worktree', 'list', '--porcelain'])).split('\n');
  if (listed.includes(`branch refs/heads/${name}`)) return true;
  const common = resolve(root, toLine(await runGit(root, ['rev-parse', '--git-common-dir'])));
  const worktrees = join(common, 'worktrees');
  const others = fs.existsSync(worktrees) ? fs.readdirSync(worktrees) : [];
  return [common, ...others.map((each) => join(worktrees, each))]
    .flatMap((folder) =>
      ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'].map((file) => join(folder, file)),
    )
    .some((file) => fs.existsSync(file) && [name, `refs/heads/${name}`].includes(fs.readFileSync(file, 'utf8').trim()));
}
