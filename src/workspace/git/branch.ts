/** Makes a branch from stored trees. Only git's objects and one new ref are written. */

import { OperatorError } from '../../core/problem.ts';
import type { Objects } from '../workspace.ts';
import { isCheckedOut } from './branches.ts';
import { openCommitter } from './commit.ts';
import { findCommit, runGit, toLine, toRecords, tryGit } from './git.ts';
import type { Imported } from './import.ts';
import { type Git, openGit } from './session.ts';
import { findNested, stageStart, stageWork } from './work.ts';

export const CARRIED_SUBJECT = 'Carry over uncommitted work';
const CARRIED_MESSAGE = `${CARRIED_SUBJECT}

These changes were in the checkout before the run began. No agent made them.`;

interface BranchRequest {
  readonly name: string;
  /** The branch that gets the commits instead, if it is still where the work began and is not checked out. */
  readonly extend?: string;
  readonly imported: Imported;
  /** Each `tree` is the hash of a saved tree: the whole state after that commit. */
  readonly commits: readonly { readonly message: string; readonly tree: string }[];
}

export interface CreatedBranch {
  /** Undefined when no entry changed anything that git stores. */
  readonly branch: string | undefined;
  /** Oldest first, with the commit of carried work if there is one. */
  readonly commits: readonly string[];
  /** Without the carried work. */
  readonly stat: { readonly files: number; readonly insertions: number; readonly deletions: number };
  /** Changed paths that are not in the branch, such as the user's own ignored files, which may be private. */
  readonly withheld: readonly string[];
}

/** A commit to be made. Its `tree` is git's id. */
interface Step {
  readonly message: string;
  readonly tree: string;
}

export async function createBranch(root: string, objects: Objects, request: BranchRequest): Promise<CreatedBranch> {
  const { name, imported } = request;
  if (/^-|^HEAD$|\0/.test(name) || !(await tryGit(root, ['check-ref-format', `refs/heads/${name}`])).ok) {
    throw new OperatorError('git.bad_branch', `${JSON.stringify(name)} is not a valid branch name.`);
  }
  const git = await openGit(root);
  const beginning = await stageStart(git, objects, { imported, prefix: '' });
  const start = beginning.id;
  const steps: Step[] = [];
  let tip = start;
  let withheld: readonly string[] = [];
  for (const { message, tree: hash } of request.commits) {
    const staged = await stageWork(git, beginning, await objects.loadTree(hash));
    refuseNested(staged.nested, imported.nested);
    if (staged.id !== tip) steps.push({ message, tree: staged.id });
    [tip, withheld] = [staged.id, staged.withheld];
  }
  const outcome = { stat: await measure(git, start, tip), withheld };
  if (steps.length === 0) return { branch: undefined, commits: [], ...outcome };
  const head = imported.carried.length > 0 ? toLine(await git.run(['rev-parse', `${imported.head}^{tree}`])) : start;
  if (start !== head) steps.unshift({ message: CARRIED_MESSAGE, tree: start });
  for (const branch of [name, request.extend ?? []].flat()) {
    const commits = await recognise(root, branch, imported.head, steps);
    if (commits) return { branch, commits, ...outcome };
  }
  if (await findCommit(root, `refs/heads/${name}`)) {
    throw new OperatorError('git.branch_exists', `The branch ${name} already exists and holds other work.`, {
      next: 'Rename it with git branch -m, then resume the run.',
    });
  }
  return { ...(await publish(root, request, steps)), ...outcome };
}

function refuseNested([path]: readonly string[], nested: readonly string[]): void {
  if (path === undefined) return;
  throw new OperatorError(
    'git.submodule',
    `${JSON.stringify(path)} changed, but it belongs to the submodule or nested repository ` +
      `${JSON.stringify(findNested(nested, path))}, and a branch of this repository cannot hold that change.`,
    { next: 'Run harnessie do inside that folder for that part of the goal.' },
  );
}

async function publish(
  root: string,
  { name, extend, imported: { head } }: BranchRequest,
  steps: readonly Step[],
): Promise<Pick<CreatedBranch, 'branch' | 'commits'>> {
  const env = await fillIdentity(root);
  const commit = await openCommitter(root);
  const commits: string[] = [];
  for (const { message: text, tree } of steps) {
    const message = `${text.replaceAll('\0', '').trim()}\n`;
    commits.push(await commit({ tree, parents: [commits.at(-1) ?? head], message, identity: env }));
  }
  // The old value makes git refuse a ref that moved, and the empty one a ref that appeared.
  const move = (branch: string, old: string): string[] => [
    'update-ref',
    '--no-deref',
    '-m',
    'harnessie do',
    `refs/heads/${branch}`,
    commits.at(-1) ?? head,
    old,
  ];
  if (
    extend !== undefined &&
    !(await isCheckedOut(root, extend)) &&
    (await tryGit(root, move(extend, head), { env })).ok
  )
    return { branch: extend, commits };
  await runGit(root, move(name, ''), { env });
  return { branch: name, commits };
}

/** The commits of a branch that an interrupted call already made. The user may have added to them since. */
async function recognise(
  root: string,
  name: string,
  head: string,
  steps: readonly Step[],
): Promise<string[] | undefined> {
  if (!(await findCommit(root, `refs/heads/${name}`))) return undefined;
  const args = ['rev-list', '--reverse', '--first-parent', '--format=%H %T %P', `${head}..refs/heads/${name}`, '--'];
  const lines = toLine(await runGit(root, args)).split('\n');
  const found = lines.filter((line) => !line.startsWith('commit ')).slice(0, steps.length);
  const commits = found.map((line) => line.slice(0, line.indexOf(' ')));
  return steps.every(({ tree }, i) => found[i] === `${commits[i]} ${tree} ${commits[i - 1] ?? head}`)
    ? commits
    : undefined;
}

async function fillIdentity(root: string): Promise<NodeJS.ProcessEnv> {
  const env: NodeJS.ProcessEnv = {};
  for (const role of ['AUTHOR', 'COMMITTER']) {
    // Without this setting, git makes an identity up from the login and the host name.
    if ((await tryGit(root, ['-c', 'user.useConfigOnly=true', 'var', `GIT_${role}_IDENT`])).ok) continue;
    env[`GIT_${role}_NAME`] = 'Harnessie';
    env[`GIT_${role}_EMAIL`] = 'harnessie@localhost';
  }
  return env;
}

async function measure(git: Git, from: string, to: string): Promise<CreatedBranch['stat']> {
  const args = ['diff-tree', '-r', '-z', '--numstat', '--no-renames', '--no-textconv', '--no-ext-diff', from, to];
  const rows = toRecords(await git.run(args)).map((record) => record.split('\t', 2).map(Number));
  // A binary file has a dash for each count.
  const total = (column: number): number => rows.reduce((sum, row) => sum + (row[column] || 0), 0);
  return { files: rows.length, insertions: total(0), deletions: total(1) };
}

/** Keeps a commit through an amend or a rebase and a `git gc`, until it is let go. */
export async function holdCommit(root: string, runId: string, commit: string): Promise<void> {
  await runGit(root, ['update-ref', '--no-deref', `refs/harnessie/${runId}`, commit]);
}

export async function letCommitGo(root: string, runId: string): Promise<void> {
  await runGit(root, ['update-ref', '--no-deref', '-d', `refs/harnessie/${runId}`]);
}
