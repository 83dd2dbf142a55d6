/** What `verify` judges: the workspace as it is on disk, stored as a tree, and the commit that it is compared with. */
import fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { loadUnreadable, type Unreadable } from '../config/ignore-file.ts';
import { packagePath } from '../core/package-path.ts';
import { OperatorError } from '../core/problem.ts';
import type { Change, Tree } from '../core/tree.ts';
import { findCommit } from '../workspace/git.ts';
import { importCommit } from '../workspace/git-import.ts';
import { findRepository } from '../workspace/git-repository.ts';
import { openGit } from '../workspace/git-session.ts';
import { readStatus } from '../workspace/git-status.ts';
import { openWorkspace } from '../workspace/open.ts';
import { applyChanges, diffTrees, parentsOf } from '../workspace/tree.ts';
import type { Objects } from '../workspace/workspace.ts';
import { listReportPaths } from './verify-folder.ts';
import type { VerifyInputs } from './verify-inputs.ts';
import { objectsOf } from './wire.ts';

const IGNORE_FILE = '.harnessieignore';
/** Where a project in the judged folder keeps unfiltered turns and real values. No `!` line lets these through. */
const PRIVATE_STORES = '.harnessie/\n.boundary/\n';

export interface Subject {
  readonly tree: string;
  /** The commit that is checked out. */
  readonly head?: string;
  readonly gitRev?: string;
  /** `diffFrom` is `tree` with the workspace's ignored files, which are no part of the change. */
  readonly base?: { readonly commit: string; readonly tree: string; readonly diffFrom: string };
  readonly unreadable: Unreadable;
  /** The files that neither a check nor the verifier can read. */
  readonly hidden: readonly string[];
}

export async function captureSubject(home: string, inputs: VerifyInputs): Promise<Subject> {
  const { workspace: root, folder, request } = inputs;
  const objects = objectsOf(home);
  const base = request.base === undefined ? undefined : await importCommit(root, objects, request.base);
  const known = base && (await objects.loadTree(base.tree));
  const workspace = await openWorkspace({ root, objects, litter: [], known, keepsTemporaries: true });
  const found = await workspace.snapshot('operator').finally(workspace.close);
  const reports = listReportPaths(folder).map((path) => relative(root, path));
  const tree = leaveOut(found, reports);
  await objects.saveTree(tree, found);
  const git = await readGit(root, new Set(reports));
  const unreadable = await readUnreadable(home, root, objects, known ?? tree);
  const hidden = [...tree.entries()].flatMap(([path, { kind }]) =>
    kind === 'file' && unreadable.matches(path, false) ? [path] : [],
  );
  const subject = { tree: tree.hash, head: git?.head, gitRev: git?.rev, unreadable, hidden: hidden.sort() };
  if (!base || !known) return subject;
  const isIgnored = (path: string): boolean => [...parentsOf(path), path].some((each) => git?.ignored.has(each));
  const noise = diffTrees(known, tree).filter((change) => (change.before ? isUmask(change) : isIgnored(change.path)));
  const diffFrom = applyChanges(known, noise);
  await objects.saveTree(diffFrom, known);
  return { ...subject, base: { ...base, diffFrom: diffFrom.hash } };
}

/** Git keeps only whether a file is executable. */
function isUmask({ before, after }: Change): boolean {
  if (before?.kind !== 'file' || after?.kind !== 'file') return false;
  return before.hash === after.hash && ((before.mode ^ after.mode) & 0o100) === 0;
}

/** A folder that holds anything else stays: naming it for the report must not hide the user's files from the checks. */
function leaveOut(tree: Tree, paths: readonly string[]): Tree {
  const gone = new Set(paths.filter((path) => tree.get(path)));
  if (gone.size === 0) return tree;
  for (const [path] of tree.entries()) {
    if (!gone.has(path)) for (const parent of parentsOf(path)) gone.delete(parent);
  }
  return applyChanges(
    tree,
    [...gone].map((path) => ({ path })),
  );
}

async function readGit(
  root: string,
  reports: ReadonlySet<string>,
): Promise<{ head?: string; rev?: string; ignored: Set<string> } | undefined> {
  const repository = await findRepository(root).catch((error: unknown) => {
    // Without `--base`, a folder can be judged even where git is missing or refuses it.
    if (error instanceof OperatorError) return undefined;
    throw error;
  });
  if (!repository) return undefined;
  const [head, status] = [await findCommit(root, 'HEAD'), await readStatus(await openGit(repository.root))];
  const here = (path: string): string => relative(root, join(repository.root, path));
  const edits = [...status.changed.keys(), ...status.conflicts, ...status.untracked].map(here);
  const dirty = edits.some((path) => !reports.has(path));
  return { head, rev: head && `${head}${dirty ? ' (dirty)' : ''}`, ignored: new Set(status.ignored.map(here)) };
}

/** Only `trusted` can let a file through the default list, so that a change cannot reveal a secret to its judge. */
async function readUnreadable(home: string, root: string, objects: Objects, trusted: Tree): Promise<Unreadable> {
  const entry = trusted.get(IGNORE_FILE);
  const own = entry?.kind === 'file' ? new TextDecoder().decode(await objects.readBlob(entry.hash)) : '';
  const file = join(home, IGNORE_FILE);
  fs.writeFileSync(
    file,
    `${fs.readFileSync(packagePath('templates/harnessieignore'), 'utf8')}\n${own}\n${PRIVATE_STORES}`,
  );
  return loadUnreadable([dirname(file), root]);
}
