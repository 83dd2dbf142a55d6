/** `harnessie merge`: takes the branch of a run of `do` into the checkout around a folder. */

import { dirname } from 'node:path';
import { OperatorError } from '../../core/problem.ts';
import type { Fork } from '../../core/results/follow-up.ts';
import { findRunHome } from '../../run/homes.ts';
import { takeLease } from '../../store/lease.ts';
import { type Branch, currentBranch, findBranch } from '../../workspace/git/branches.ts';
import { toLine, tryGit } from '../../workspace/git/git.ts';
import { type Merged, mergeBranch, type Refused } from '../../workspace/git/merge.ts';
import { isAncestor } from '../../workspace/git/merge-commit.ts';
import { findRepository } from '../../workspace/git/repository.ts';
import { explainDeleted, listForks, readLaunch, readPastRun } from './past-run.ts';

export async function mergeRun(folder: string, runId: string): Promise<{ branch: string; outcome: Merged | Refused }> {
  const home = findRunHome(folder, runId);
  const run = await readPastRun(home, runId);
  const { delivery } = run;
  const repository = await findRepository(folder);
  if (!delivery || repository?.home !== home) {
    const message = `Run ${runId} has made no branch here. Only a run of do that passed and changed a file has one.`;
    throw new OperatorError('merge.no_branch', message, { next: `harnessie report ${runId}` });
  }
  const { root } = repository;
  const launch = await readLaunch(run);
  const lease = await takeLease(dirname(home));
  if (!lease) throw new OperatorError('merge.busy', 'Another merge is at work in this repository. Wait for it to end.');
  try {
    const branch = await findNow(root, { name: delivery.branch, tip: delivery.tip });
    const { origin, carried, checkout } = await chooseFork(root, await listForks(root, run, launch));
    return { branch: branch.name, outcome: await mergeBranch(root, { ...branch, origin, carried, checkout }) };
  } finally {
    lease.release();
  }
}

/** The branch as it is now, with what the user has added. A deleted one counts only if it was merged. */
async function findNow(root: string, made: Branch): Promise<Branch> {
  const branch = await findBranch(root, made.name);
  if (branch) return branch;
  if (await isAncestor(root, made.tip, 'HEAD')) return made;
  throw await explainDeleted(root, made, 'merge.no_branch');
}

/** Work was judged on top of the earlier runs and of what `--from` named, so what HEAD lacks of those comes with it. */
async function chooseFork(root: string, forks: readonly Fork[]): Promise<Fork> {
  for (const fork of forks.toReversed()) if (await isAncestor(root, fork.origin, 'HEAD')) return fork;
  const [first] = forks;
  if (!first) throw new Error('a run that made a branch has a fork');
  // On that very branch, HEAD lacks the commit because it was amended or rebased.
  if (first.ref === undefined || first.ref === (await currentBranch(root))) return first;
  const common = toLine((await tryGit(root, ['merge-base', 'HEAD', first.origin])).stdout);
  return common ? { origin: common, checkout: first.checkout } : first;
}
