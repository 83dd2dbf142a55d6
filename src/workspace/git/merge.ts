/**
 * Merges a run's branch into a checkout that has uncommitted work. All is worked out before anything is written.
 * Then the files change, then the index, and HEAD last, so that merging again finishes a merge that was killed.
 */
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { OperatorError } from '../../core/problem.ts';
import { removeNow } from '../disk.ts';
import { currentBranch } from './branches.ts';
import {
  listObstacles,
  type OnDisk,
  type Replacement,
  readOnDisk,
  render,
  replaceFiles,
  requireFilters,
  sameContent,
  storeFiles,
} from './files.ts';
import { findCommit, fromRecords, runGit, toLine, toRecords, tryGit } from './git.ts';
import { isAncestor, type MergeCommit, makeMergeCommit, type RunBranch } from './merge-commit.ts';
import { type Git, openGit } from './session.ts';
import { GIT_MODE, listCommit, listIndex } from './status.ts';
import {
  type Listing,
  listClashes,
  listDifferences,
  type Merger,
  mergeVersions,
  sameVersion,
  setVersion,
  toIndexInfo,
} from './three-way.ts';

/** What git leaves in its folder while a command waits for the user. */
const UNFINISHED = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
};

export interface Merged {
  readonly kind: MergeCommit['kind'] | 'already_merged';
  /** Undefined when HEAD is detached. */
  readonly into: string | undefined;
  readonly commit: string;
  /** The files that were written or removed. */
  readonly written: readonly string[];
  /** Files of the branch that have later edits, which stay uncommitted. */
  readonly kept: readonly string[];
}

export interface Refused {
  readonly kind: 'refused';
  /** What disagrees with the branch: the user's commits, uncommitted edits, or files that git does not track. */
  readonly cause: 'commits' | 'edits' | 'untracked';
  readonly paths: readonly string[];
}

interface Move extends Merger, MergeCommit {
  readonly git: Git;
  readonly head: string;
  readonly before: Listing;
  readonly after: Listing;
  readonly index: Listing;
  /** The paths that the user's commit, or the files made from it, must change in. */
  readonly paths: readonly string[];
  /** Those whose filter does not run. Each is on disk as the index has it, or absent. */
  readonly unconverted: ReadonlySet<string>;
}

export async function mergeBranch(root: string, branch: RunBranch): Promise<Merged | Refused> {
  const git = await openGit(root);
  const head = await requireSettled(git);
  const into = await currentBranch(root);
  const unchanged = { kind: 'already_merged', into, commit: head, written: [], kept: [] } as const;
  if (await isAncestor(root, branch.tip, head)) return unchanged;
  const folder = fs.mkdtempSync(join(tmpdir(), 'harnessie-merge-'));
  try {
    const made = await makeMergeCommit({ git, root, folder, head, branch });
    if (made.kind === 'conflict') return refuse('commits', made.paths);
    const { kind, commit } = made;
    if (commit === head) return unchanged;
    const [before, after, index] = await Promise.all([listCommit(git, head), listCommit(git, commit), listIndex(git)]);
    const paths = [...new Set([...listDifferences(before, after), ...listDifferences(made.start, after)])].sort();
    const unconverted = await requireFilters(git, paths, after, branch.name);
    const move = { ...made, git, root, folder, head, before, after, index, paths, unconverted };
    const flags = await readFlags(git);
    const files = await planFiles(move, flags['--skip-worktree']);
    if (files.kind === 'refused') return files;
    const staged = await planIndex(move, files);
    if (staged.kind === 'refused') return staged;
    await replaceFiles(root, files.replacements, async () => {
      await writeIndex(git, index, staged.index, flags);
      await runGit(root, ['update-ref', '-m', `harnessie merge ${branch.name}`, 'HEAD', commit, head]).catch(
        async (error: unknown) => {
          await writeIndex(git, staged.index, index, flags);
          throw error;
        },
      );
    });
    await tryGit(root, ['update-ref', 'ORIG_HEAD', head]);
    // Until the index knows the new files' times, git's plumbing calls them changed. The next status would do it too.
    await git.run(['update-index', '-q', '--ignore-submodules', '--refresh']).catch(() => undefined);
    return { kind, into, commit, written: files.replacements.map(({ path }) => path), kept: files.kept };
  } finally {
    removeNow(folder);
  }
}

function refuse(cause: Refused['cause'], paths: readonly string[]): Refused {
  return { kind: 'refused', cause, paths: [...new Set(paths)].sort() };
}

/** Gives HEAD, unless git is in the middle of something. */
async function requireSettled(git: Git): Promise<string> {
  const folder = await git.findFolder();
  const busy = (why: string): OperatorError =>
    new OperatorError('merge.busy', `Nothing was merged, because ${why}`, { next: 'git status' });
  for (const [mark, command] of Object.entries(UNFINISHED))
    if (fs.existsSync(join(folder, mark))) throw busy(`a git ${command} is under way. Finish or abort it first.`);
  const lock = join(folder, 'index.lock');
  if (fs.existsSync(lock)) throw busy(`another git command is at work. If none is, delete ${lock}.`);
  if ((await git.run(['ls-files', '--unmerged'])).length > 0) throw busy('there are conflicts. Resolve them first.');
  const head = await findCommit(git.root, 'HEAD');
  if (!head) throw busy('the current branch has no commit. Switch to the branch that should get the work.');
  return head;
}

interface FilePlan {
  readonly kind: 'planned';
  readonly replacements: readonly Replacement[];
  readonly kept: readonly string[];
  /** The files that were read, as git would store them now and after the merge. */
  readonly now: Listing;
  readonly next: Listing;
}

async function planFiles(move: Move, skipped: ReadonlySet<string>): Promise<FilePlan | Refused> {
  const { git, root, before, start, after, index } = move;
  const tracked = new Map<string, OnDisk>();
  const untracked: string[] = [];
  for (const path of move.paths) {
    const file = readOnDisk(root, path);
    const isSubmodule = (after.get(path) ?? before.get(path))?.mode === GIT_MODE.submodule;
    if (isSubmodule || (file.kind === 'absent' && skipped.has(path))) continue;
    if (file.kind === 'absent' || start.has(path) || before.has(path) || index.has(path)) tracked.set(path, file);
    else if (!sameContent(file, await render(root, path, after.get(path), file))) untracked.push(path);
  }
  const convertible = new Map([...tracked].filter(([path]) => !move.unconverted.has(path)));
  const now = new Map(await storeFiles(git, move.commit, convertible, new Map([...index, ...start])));
  for (const [path, { kind }] of tracked)
    if (kind !== 'absent' && !convertible.has(path)) setVersion(now, path, index.get(path));
  const next = new Map(now);
  const replacements: Replacement[] = [];
  const conflicts: string[] = [];
  for (const [path, file] of tracked) {
    const bases = move.elsewhere.has(path) ? [before.get(path), start.get(path)] : [start.get(path)];
    const version = await mergeVersions(move, bases, now.get(path), after.get(path));
    if (version === 'conflict') conflicts.push(path);
    else if (!sameVersion(version, now.get(path))) {
      setVersion(next, path, version);
      replacements.push({ path, before: file, after: await render(root, path, version, file) });
    }
  }
  if (conflicts.length > 0) return refuse('edits', conflicts);
  untracked.push(...listObstacles(root, replacements));
  if (untracked.length > 0) return refuse('untracked', untracked);
  const kept = [...tracked.keys()].filter((path) => !sameVersion(next.get(path), after.get(path)));
  return { kind: 'planned', replacements, kept, now, next };
}

/** What was staged stays staged, unless the branch now holds it. */
async function planIndex(move: Move, { now, next }: FilePlan): Promise<{ kind: 'planned'; index: Listing } | Refused> {
  const { before, start, after } = move;
  const index = new Map(move.index);
  const conflicts: string[] = [];
  const empty = toLine(await runGit(move.root, ['hash-object', '--stdin'], { input: '' }));
  for (const path of move.paths) {
    // `git add --intent-to-add` stages an empty file.
    const staged = !before.has(path) && index.get(path)?.id === empty ? undefined : index.get(path);
    const isWhole = staged && !sameVersion(staged, before.get(path)) && sameVersion(staged, now.get(path));
    const version = isWhole
      ? next.get(path)
      : await mergeVersions(move, [before.get(path), start.get(path)], staged, after.get(path));
    if (version === 'conflict') conflicts.push(path);
    else setVersion(index, path, version);
  }
  conflicts.push(...listClashes(index));
  return conflicts.length > 0 ? refuse('edits', conflicts) : { kind: 'planned', index };
}

type Flags = Readonly<Record<'--skip-worktree' | '--assume-unchanged', ReadonlySet<string>>>;

async function readFlags(git: Git): Promise<Flags> {
  const records = toRecords(await git.run(['ls-files', '-v', '-z']));
  const tagged = (tag: RegExp): Set<string> =>
    new Set(records.filter((record) => tag.test(record)).map((record) => record.slice(2)));
  return { '--skip-worktree': tagged(/^s/i), '--assume-unchanged': tagged(/^[a-z]/) };
}

/** A new entry has no flags, and a sparse checkout depends on them. */
async function writeIndex(git: Git, from: Listing, to: Listing, flags: Flags): Promise<void> {
  // In a sparse index, git would add an entry beside the folder that stands for it.
  const update = ['-c', 'index.sparse=false', 'update-index'];
  await git.run([...update, '-z', '--index-info'], fromRecords(toIndexInfo(from, to)));
  const changed = listDifferences(from, to).filter((path) => to.has(path));
  for (const [flag, had] of Object.entries(flags)) {
    const paths = changed.filter((path) => had.has(path));
    if (paths.length > 0) await git.run([...update, flag, '-z', '--stdin'], fromRecords(paths));
  }
}
