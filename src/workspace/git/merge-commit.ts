/** Makes the commit that HEAD moves to when a run's branch is merged. Only git's objects are written. */
import { openCommitter } from './commit.ts';
import { findCommit, fromRecords, runGit, toLine, toRecords, tryGit } from './git.ts';
import { type Git, withScratch } from './session.ts';
import { listCommit } from './status.ts';
import {
  type Listing,
  listClashes,
  listDifferences,
  type Merger,
  mergeListings,
  sameVersion,
  toIndexInfo,
} from './three-way.ts';

export interface RunBranch {
  readonly name: string;
  readonly tip: string;
  /** The commit that the run started from. */
  readonly origin: string;
  /** The child of `origin` that holds what the user had not committed. */
  readonly carried: string | undefined;
  /** The top of the checkout that those changes were in. */
  readonly checkout: string;
}

interface Carrying {
  /** HEAD with the carried changes, which is what the files of the checkout were made from. */
  readonly start: Listing;
  /** Paths whose carried change is in a stash or another checkout, so that its absence here is no edit. */
  readonly elsewhere: ReadonlySet<string>;
}

export interface MergeCommit extends Carrying {
  readonly kind: 'fast_forward' | 'merge_commit' | 'replayed';
  readonly commit: string;
}

type Outcome = MergeCommit | { readonly kind: 'conflict'; readonly paths: readonly string[] };

interface Merge extends Merger {
  readonly git: Git;
  readonly head: string;
  readonly branch: RunBranch;
}

export async function isAncestor(root: string, older: string, newer: string): Promise<boolean> {
  return (await tryGit(root, ['merge-base', '--is-ancestor', older, newer])).ok;
}

export async function makeMergeCommit(merge: Merge): Promise<Outcome> {
  const { git, root, head, branch } = merge;
  const { origin, tip } = branch;
  const isPending = async (commit: string): Promise<boolean> =>
    (await isAncestor(root, commit, tip)) && !(await isAncestor(root, commit, head));
  const carried = branch.carried && (await isPending(branch.carried)) ? branch.carried : origin;
  const isKnown = (await findCommit(root, origin)) !== undefined;
  const atOrigin = await listCommit(git, isKnown ? origin : head);
  const atCarried = carried === origin ? atOrigin : await listCommit(git, carried);
  const elsewhere = await findElsewhere(merge, listDifferences(atOrigin, atCarried), atCarried);
  // Where HEAD disagrees with a carried change, the user has committed a later version of it.
  const { merged: start, conflicts } = await mergeListings(merge, atOrigin, await listCommit(git, head), atCarried);
  const disputed = [...conflicts.filter((path) => elsewhere.has(path)), ...listClashes(start)];
  if (disputed.length > 0) return { kind: 'conflict', paths: disputed };
  const carrying = { start, elsewhere };
  if (await isAncestor(root, head, tip)) return { kind: 'fast_forward', commit: tip, ...carrying };
  if (await isPending(origin)) return replay(merge, carried, carrying);

  const common = toLine(await runGit(root, ['merge-base', head, tip]));
  const { merged: base } = await mergeListings(merge, atOrigin, await listCommit(git, common), atCarried);
  const result = await mergeListings(merge, base, start, await listCommit(git, tip));
  const paths = [...result.conflicts, ...listClashes(result.merged)];
  if (paths.length > 0) return { kind: 'conflict', paths };
  const commit = await writeCommit(merge, result.merged, [head, tip], `Merge branch '${branch.name}'\n`, {});
  return { kind: 'merge_commit', commit, ...carrying };
}

async function findElsewhere({ git, branch }: Merge, paths: readonly string[], carried: Listing): Promise<Set<string>> {
  if (git.root !== branch.checkout) return new Set(paths);
  const stash = paths.length > 0 ? await findCommit(git.root, 'refs/stash') : undefined;
  if (!stash) return new Set();
  const untracked = await findCommit(git.root, `${stash}^3`);
  const stashed = new Map([...(await listCommit(git, stash)), ...(untracked ? await listCommit(git, untracked) : [])]);
  const changed = new Set(listDifferences(await listCommit(git, `${stash}^`), stashed));
  return new Set(paths.filter((path) => changed.has(path) && sameVersion(stashed.get(path), carried.get(path))));
}

/** HEAD has left the run's starting commit behind, as after an amend. A merge would bring that commit back. */
async function replay(merge: Merge, carried: string, carrying: Carrying): Promise<Outcome> {
  const { git, root, head, branch } = merge;
  const picked = new Set((await readCommits(root, [`${branch.tip}..${head}`])).map(({ mark }) => mark));
  const commits = await readCommits(root, ['--first-parent', '--reverse', `${branch.origin}..${branch.tip}`]);
  let commit = head;
  let current: Listing = await listCommit(git, head);
  let { start } = carrying;
  for (const { id, mark, author, message } of commits) {
    if (picked.has(mark)) {
      if (id === carried) start = current;
      continue;
    }
    const { merged, conflicts } =
      id === carried
        ? { merged: start, conflicts: [] }
        : await mergeListings(merge, await listCommit(git, `${id}^`), current, await listCommit(git, id));
    const paths = [...conflicts, ...listClashes(merged)];
    if (paths.length > 0) return { kind: 'conflict', paths };
    if (listDifferences(current, merged).length > 0)
      commit = await writeCommit(merge, merged, [commit], message, author);
    current = merged;
  }
  return { kind: 'replayed', commit, start, elsewhere: carrying.elsewhere };
}

interface Commit {
  readonly id: string;
  /** What a copy of the commit shares with it. */
  readonly mark: string;
  readonly author: NodeJS.ProcessEnv;
  readonly message: string;
}

async function readCommits(root: string, range: readonly string[]): Promise<Commit[]> {
  const args = ['log', '-z', '--encoding=UTF-8', '--date=raw', '--format=%H%n%an%n%ae%n%ad%n%B', ...range, '--'];
  return toRecords(await runGit(root, args)).map((record) => {
    const [id = '', GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE, ...lines] = record.split('\n');
    const author = { GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL, GIT_AUTHOR_DATE };
    return { id, mark: record.slice(id.length), author, message: lines.join('\n') };
  });
}

async function writeCommit(
  { git, root, head, branch }: Merge,
  listing: Listing,
  parents: readonly string[],
  message: string,
  author: NodeJS.ProcessEnv,
): Promise<string> {
  const edits = toIndexInfo(await listCommit(git, head), listing);
  const tree = await withScratch(git, head, async (scratch) => {
    await scratch.run(['update-index', '-z', '--index-info'], fromRecords(edits));
    return toLine(await scratch.run(['write-tree']));
  });
  const identity = { ...(await borrowIdentity(root, branch.tip)), ...author };
  return (await openCommitter(root))({ tree, parents, message, identity });
}

/** A user whom git does not know commits as whoever made the branch. */
async function borrowIdentity(root: string, tip: string): Promise<NodeJS.ProcessEnv> {
  if ((await tryGit(root, ['-c', 'user.useConfigOnly=true', 'var', 'GIT_COMMITTER_IDENT'])).ok) return {};
  const [name, email] = toLine(await runGit(root, ['log', '-1', '--format=%cn%n%ce', tip, '--'])).split('\n');
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}
