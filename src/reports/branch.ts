/** What has become of a run's branch since it was made, and the commands that work on it now. */

import { quote } from 'shlex';
import { type Branch, currentBranch, findBranch } from '../workspace/git/branches.ts';
import { runGit, toLine, toRecords, tryGit } from '../workspace/git/git.ts';
import type { RepositoryReport } from './repository.ts';
import type { Evidence } from './shown.ts';
import { warn } from './shown.ts';
import { counted } from './wording.ts';

/** Each costs a call of git. */
const SQUASH_CANDIDATES = 10;

export type BranchNow =
  /**
   * It holds the judged work. `unjudged` counts the later commits that no run made, and `laterRuns` made the others.
   * `holder` is the checked-out branch, once it was merged there.
   */
  | { kind: 'kept'; name: string; tip: string; unjudged: number; laterRuns: readonly string[]; holder?: string }
  | { kind: 'rewritten'; name: string; tip: string }
  /** `holder` is a branch that has its commits, or their changes in another commit. */
  | { kind: 'merged'; holder: string }
  | { kind: 'deleted'; isRecoverable: boolean };

export interface Delivery {
  readonly tone: Evidence['tone'];
  readonly text: string;
  readonly commands: readonly { readonly label: string; readonly command: string }[];
}

/** Null where git cannot say. `folder` is any in the repository or in its git folder. */
export async function findBranchNow(folder: string, repository: RepositoryReport | null): Promise<BranchNow | null> {
  if (!repository?.delivery) return null;
  const { branch: name, tip: judged } = repository.delivery;
  const branch = await findBranch(folder, name);
  const holder = await findHolder(folder, branch ?? { name, tip: judged });
  if (!branch) return holder ? { kind: 'merged', holder } : findRemains(folder, judged);
  const kept = { kind: 'kept', ...branch, unjudged: 0, laterRuns: [], holder } as const;
  if (branch.tip === judged) return kept;
  // These bring the code that commits and merges, which a list of runs seldom needs.
  const { isAncestor } = await import('../workspace/git/merge-commit.ts');
  const { listStretches } = await import('../workspace/git/branch-contents.ts');
  if (await isAncestor(folder, judged, branch.tip)) {
    const later = await listStretches(folder, judged, branch.tip);
    const unjudged = later.reduce((sum, { maker, commits }) => sum + (maker.kind === 'run' ? 0 : commits), 0);
    return { ...kept, unjudged, laterRuns: later.flatMap(({ maker }) => (maker.kind === 'run' ? maker.id : [])) };
  }
  // Squashed or reworded commits hold the very files that were judged.
  const { ok } = await tryGit(folder, ['diff-tree', '--quiet', judged, branch.tip, '--']);
  return ok ? kept : { kind: 'rewritten', ...branch };
}

/** The checked-out branch, if it is another and has the commits, or one that leaves their files as they do. */
export async function findHolder(folder: string, { name, tip }: Branch): Promise<string | undefined> {
  const current = await currentBranch(folder);
  if (current === undefined || current === name) return undefined;
  const fork = toLine((await tryGit(folder, ['merge-base', 'HEAD', tip])).stdout);
  if (fork === '' || fork === tip) return fork === tip ? current : undefined;
  const listChanged = async (commit: string): Promise<string[]> =>
    toRecords(await runGit(folder, ['diff-tree', '-r', '-z', '--name-only', '--no-renames', commit, tip, '--']));
  const own = new Set(await listChanged(fork));
  const [first] = own;
  if (first === undefined) return undefined;
  const args = ['rev-list', `--max-count=${SQUASH_CANDIDATES}`, `${fork}..HEAD`, '--', first];
  for (const commit of toLine((await tryGit(folder, args)).stdout).match(/\w+/g) ?? [])
    if (!(await listChanged(commit)).some((path) => own.has(path))) return current;
  return undefined;
}

async function findRemains(folder: string, tip: string): Promise<BranchNow | null> {
  const args = ['for-each-ref', '--count=1', '--sort=-HEAD', '--format=%(refname:short)', '--contains', tip];
  const { ok, stdout } = await tryGit(folder, [...args, 'refs/heads/']);
  if (ok)
    return stdout.length > 0 ? { kind: 'merged', holder: toLine(stdout) } : { kind: 'deleted', isRecoverable: true };
  return (await tryGit(folder, ['rev-parse', '--git-dir'])).ok ? { kind: 'deleted', isRecoverable: false } : null;
}

export function warnOfBranch(now: BranchNow | null): Evidence[] {
  if (now?.kind === 'rewritten')
    return [{ ...warn('The branch was rewritten after it was judged, and its files have changed.'), topic: 'branch' }];
  if (now?.kind !== 'kept' || now.unjudged === 0) return [];
  return [{ ...warn(`The branch has ${counted(now.unjudged, 'commit')} added after the judgment.`), topic: 'branch' }];
}

/** For a run that passed. */
export function describeDelivery(runId: string, repository: RepositoryReport, now: BranchNow | null): Delivery {
  const { delivery, commit } = repository;
  if (!delivery)
    return { tone: 'warn', text: 'No branch was made, because nothing that git tracks was changed.', commands: [] };
  const gone = `The branch ${delivery.branch} was deleted`;
  if (now?.kind === 'merged') return { tone: 'plain', text: `${gone}. Its work is in ${now.holder}.`, commands: [] };
  if (now?.kind === 'deleted') {
    if (!now.isRecoverable) return { tone: 'plain', text: `${gone}, and git has dropped its commits.`, commands: [] };
    const command = `git branch ${quote(delivery.branch)} ${delivery.tip}`;
    return { tone: 'plain', text: `${gone}, and no other has its commits.`, commands: [{ label: 'Restore', command }] };
  }
  const name = now?.name ?? delivery.branch;
  const laterRuns = now?.kind === 'kept' ? now.laterRuns : [];
  const rest = laterRuns.length > 0 ? `So is that of ${laterRuns.join(', ')}.` : 'Your checkout is as it was.';
  const id = quote(laterRuns.at(-1) ?? runId);
  const review = { label: 'Review', command: `git log --reverse --patch ${quote(`${commit.slice(0, 12)}..${name}`)}` };
  const share = { label: 'Share', command: `harnessie pr ${id}` };
  if (now?.kind === 'kept' && now.holder)
    return {
      tone: 'good',
      text: `The work is on the branch ${name}, and in ${now.holder}.`,
      commands: [review, share],
    };
  const merge = { label: 'Merge', command: `harnessie merge ${id}` };
  return { tone: 'good', text: `The work is on the branch ${name}. ${rest}`, commands: [review, merge, share] };
}
