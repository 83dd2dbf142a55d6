/** `harnessie merge`: takes the branch of a run of `do` into the checkout around a folder. */

import { dirname, join } from 'node:path';
import { quote } from 'shlex';
import type { RepositoryEvents } from '../../core/events/repository.ts';
import { sha256 } from '../../core/hash.ts';
import { OperatorError } from '../../core/problem.ts';
import type { DoLaunch, Launch } from '../../core/results/launch.ts';
import { launchSchema } from '../../core/results/launch.ts';
import { keys } from '../../core/steps.ts';
import { findRunHome } from '../../run/homes.ts';
import { describeFault } from '../../store/chain.ts';
import { takeLease } from '../../store/lease.ts';
import { readLines } from '../../store/lines.ts';
import { readRun, type StoredRun } from '../../store/read-run.ts';
import { parseResult } from '../../store/recorder.ts';
import { findCommit, runGit, toLine, tryGit } from '../../workspace/git/git.ts';
import { type Merged, mergeBranch, type Refused } from '../../workspace/git/merge.ts';
import { isAncestor } from '../../workspace/git/merge-commit.ts';
import { findRepository } from '../../workspace/git/repository.ts';

type Delivery = RepositoryEvents['branch_created'];

export async function mergeRun(folder: string, runId: string): Promise<{ branch: string; outcome: Merged | Refused }> {
  const home = findRunHome(folder, runId);
  const deliveries: Delivery[] = [];
  const run = await readRun(home, runId, (event) => {
    if (event.kind === 'branch_created') deliveries.push(event);
  });
  const [fault] = run.chain.faults;
  if (fault) {
    throw new OperatorError('run.broken_chain', `The log of run ${runId} cannot be trusted: ${describeFault(fault)}.`, {
      next: `harnessie audit ${runId}`,
    });
  }
  const delivery = deliveries.at(-1);
  const repository = await findRepository(folder);
  if (!delivery || repository?.home !== home) {
    const message = `Run ${runId} has made no branch here. Only a run of do that passed and changed a file has one.`;
    throw new OperatorError('merge.no_branch', message, { next: `harnessie report ${runId}` });
  }
  const { root } = repository;
  const launch = await readLaunch(run, runId);
  const lease = await takeLease(dirname(home));
  if (!lease) throw new OperatorError('merge.busy', 'Another merge is at work in this repository. Wait for it to end.');
  try {
    const outcome = await mergeBranch(root, {
      name: delivery.branch,
      tip: await findTip(root, delivery),
      origin: launch.imported.head,
      carried: await findCarried(root, launch, delivery),
      checkout: launch.root,
    });
    return { branch: delivery.branch, outcome };
  } finally {
    lease.release();
  }
}

/** The log withholds parts of paths, so the checkout's own is in the launch alone. */
async function readLaunch({ places, state }: StoredRun, runId: string): Promise<DoLaunch> {
  const hash = state.steps.get(keys.launch()) ?? '';
  const launches: Launch[] = [];
  await readLines(join(places.private, 'results'), (line) => {
    const json = line.subarray(hash.length + 1);
    if (line.toString('latin1', 0, hash.length) === hash && sha256(json) === hash)
      launches.push(parseResult(keys.launch(), launchSchema, JSON.parse(json.toString()).value));
  });
  const [launch] = launches;
  if (launch?.kind === 'do') return launch;
  const message = `${places.private} no longer says how run ${runId} began. Merge its branch with git.`;
  throw new OperatorError('run.results_lost', message, { next: `harnessie report ${runId}` });
}

/** The branch as it is now, with what the user has added. A deleted one counts only if it was merged. */
async function findTip(root: string, { branch, tip }: Delivery): Promise<string> {
  const current = await findCommit(root, `refs/heads/${branch}`);
  if (current) return current;
  if (await isAncestor(root, tip, 'HEAD')) return tip;
  if (!(await findCommit(root, tip)))
    throw new OperatorError('merge.no_branch', `The branch ${branch} was deleted, and git has dropped its commits.`);
  throw new OperatorError(
    'merge.no_branch',
    `The branch ${branch} was deleted or renamed. Bring it back to merge it.`,
    {
      next: `git branch ${quote(branch)} ${tip}`,
    },
  );
}

/** The first commit that the run made, unless it is an agent's: those name the run in a trailer. */
async function findCarried(root: string, { imported }: DoLaunch, { tip }: Delivery): Promise<string | undefined> {
  const { ok, stdout } = await tryGit(root, ['rev-list', `${imported.head}..${tip}`, '--']);
  const first = ok ? toLine(stdout).split('\n').at(-1) : undefined;
  if (!first) return undefined;
  const commit = await runGit(root, ['cat-file', 'commit', first]);
  return commit.includes('\nHarnessie-Run: ') ? undefined : first;
}
