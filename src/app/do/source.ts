/** What `--from` names: a commit, or a finished run and its branch as that is now. */

import { isFinished } from '../../core/halt.ts';
import { OperatorError } from '../../core/problem.ts';
import type { FollowUp } from '../../core/results/follow-up.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import { findHolder } from '../../reports/branch.ts';
import { readView } from '../../reports/view.ts';
import { listLastingWarnings } from '../../reports/warnings.ts';
import { LAST, resolveRunId } from '../../run/run-names.ts';
import { listRunIds } from '../../store/places.ts';
import { currentBranch, findBranch, isCheckedOut } from '../../workspace/git/branches.ts';
import { findCommit } from '../../workspace/git/git.ts';
import { isAncestor } from '../../workspace/git/merge-commit.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { explainDeleted, type PastRun, readLaunch, readPastRun } from './past-run.ts';

export interface Earlier {
  readonly run: PastRun;
  readonly launch: DoLaunch;
  readonly report: string;
  readonly branch: FollowUp['branch'];
  readonly warnings: FollowUp['warnings'];
}

export interface Source {
  /** Where the work starts. Without one it starts from the checkout. */
  readonly commit?: string;
  /** The operator's name for that commit, unless it is an earlier run's. */
  readonly ref?: string;
  readonly earlier?: Earlier;
  /** For the preview. */
  readonly notes: readonly string[];
}

type Named = { readonly kind: 'run'; readonly id: string } | { readonly kind: 'commit'; readonly commit: string };

/** A name that git knows comes before the ending of a run's id. */
export async function nameSource({ root, home }: Repository, from: string): Promise<Named> {
  const commit = from === LAST ? undefined : await findCommit(root, from);
  if (commit) return { kind: 'commit', commit };
  const ends = (id: string): boolean => from !== '' && id.toLowerCase().endsWith(from.toLowerCase());
  if (from === LAST || listRunIds(home).some(ends)) return { kind: 'run', id: resolveRunId(home, from) };
  const message = `${JSON.stringify(from)} is neither a run of do nor a commit in ${root}. A remote branch must be fetched first.`;
  throw new OperatorError('run.unknown', message, { next: 'harnessie runs' });
}

export async function findSource(repository: Repository, from: string | undefined): Promise<Source> {
  if (from === undefined) return { notes: [] };
  const named = await nameSource(repository, from);
  if (named.kind === 'run') return followRun(repository, named.id);
  const { commit } = named;
  return { commit, ref: from, notes: [`The work starts from ${from}, at ${commit.slice(0, 12)}.`] };
}

async function followRun({ root, home }: Repository, id: string): Promise<Source> {
  const run = await readPastRun(home, id);
  const view = await readView(home, id);
  const { status, answer } = view;
  if (status === 'running') {
    throw new OperatorError('run.busy', `Run ${id} is still at work. Wait for its branch, or tell it now.`, {
      next: `harnessie tell ${id} "TEXT"`,
    });
  }
  if (!isFinished(status)) {
    const message = `Run ${id} has not finished, so it has no branch to build on. Its edits are kept, and a resume goes on from them, with another --goal if you like.`;
    throw new OperatorError('do.unfinished', message, { next: `harnessie resume ${id}` });
  }
  const launch = await readLaunch(run);
  const earlier = { run, launch, report: answer ?? '', branch: undefined, warnings: listLastingWarnings(view) };
  const follows = `This follows up run ${id}, with its settings where you gave no other.`;
  const fromCheckout = (why: string): Source => ({
    earlier,
    notes: [`${follows} ${why}, so it starts from your checkout.`],
  });
  const made = run.delivery ? { name: run.delivery.branch, tip: run.delivery.tip } : launch.followUp?.branch;
  if (!made && launch.ref === undefined) return fromCheckout('That run made no branch');
  if (!made)
    return {
      commit: launch.imported.head,
      ref: launch.ref,
      earlier,
      notes: [`${follows} It starts where that run did.`],
    };
  const now = await findBranch(root, made.name);
  if (!now && ((await isAncestor(root, made.tip, 'HEAD')) || (await findHolder(root, made))))
    return fromCheckout('Its branch was merged and deleted');
  if (!now) throw await explainDeleted(root, made, 'do.no_branch');
  const { name, tip } = now;
  const isExtended = !(await isCheckedOut(root, name));
  const notes = [
    `${follows} ${isExtended ? `It extends ${name}.` : `${name} is checked out, so the work goes on a new branch from it.`}`,
  ];
  if (tip !== (await findCommit(root, 'HEAD')) && (await isAncestor(root, tip, 'HEAD')))
    notes.push(`HEAD holds ${name} and later commits, which this run does not see.`);
  const commit = name === (await currentBranch(root)) ? undefined : tip;
  return { commit, earlier: { ...earlier, branch: { name, tip, isExtended } }, notes };
}
