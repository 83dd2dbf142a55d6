/** What `verify` judges: the workspace as a stored tree, and the commit that it is compared with. */

import fs from 'node:fs';
import { join, relative } from 'node:path';
import type { Unreadable } from '../../config/ignore-file.ts';
import { clip } from '../../core/clip.ts';
import { OperatorError } from '../../core/problem.ts';
import type { Change, Tree } from '../../core/tree.ts';
import { objectsOf } from '../../run/wire.ts';
import type { CloneSource } from '../../workspace/git/clone.ts';
import { findForkPoint, findUsualBase } from '../../workspace/git/fork-point.ts';
import { findCommit, tryGit } from '../../workspace/git/git.ts';
import { importCommit } from '../../workspace/git/import.ts';
import { openWorkspace } from '../../workspace/open.ts';
import { applyChanges, diffTrees, parentsOf } from '../../workspace/tree.ts';
import type { Objects } from '../../workspace/workspace.ts';
import {
  describeLeftBehind,
  findUnreadable,
  lendEnvironmentFiles,
  listTracked,
  readCommittedRules,
  takeCheckout,
} from '../checkout.ts';
import { listReportPaths } from './folder.ts';
import type { VerifyInputs } from './inputs.ts';

const MESSAGE_CHARACTERS = 8000;

export interface Subject {
  readonly tree: string;
  /** The commit that is checked out. */
  readonly head?: string;
  readonly gitRev?: string;
  readonly git?: CloneSource;
  /** `diffFrom` is `tree` with the workspace's file modes, which are no part of the change. */
  readonly base?: {
    readonly commit: string;
    readonly tree: string;
    readonly diffFrom: string;
    readonly messages: string;
  };
  readonly unreadable: Unreadable;
  /** Included for the checks, with their secret values. */
  readonly environmentFiles?: readonly string[];
  readonly secrets?: readonly string[];
  /** The files that neither a check nor the verifier can read. */
  readonly hidden: readonly string[];
  /** What was left out, in words. */
  readonly notes: readonly string[];
}

type Taken = Omit<Subject, 'tree' | 'base' | 'hidden'> & { readonly found: Tree };

export async function captureSubject(home: string, inputs: VerifyInputs): Promise<Subject> {
  const { workspace: root, folder, request } = inputs;
  const { includeIgnored = [] } = request;
  const objects = objectsOf(home);
  const ref = request.base ?? (inputs.source ? undefined : await requireUsualBase(root));
  const base =
    ref === undefined ? undefined : await importCommit(root, objects, await findForkPoint(root, ref), includeIgnored);
  const reports = listReportPaths(folder).map((path) => relative(root, path));
  const head = await findTrackingCommit(root);
  const { found, ...taken } = head
    ? await takeTracked(root, objects, { head, trusted: base?.commit ?? head, includeIgnored, reports })
    : await takeFolder(root, objects);
  const tree = leaveOut(found, reports);
  await objects.saveTree(tree, found);
  const hidden = [...tree.entries()].flatMap(([path, { kind }]) =>
    kind === 'file' && taken.unreadable.matches(path, false) && !taken.environmentFiles?.includes(path) ? [path] : [],
  );
  const git = taken.git && { ...taken.git, imported: { ...taken.git.imported, base: tree.hash }, earlier: base };
  const subject = { ...taken, git, tree: tree.hash, hidden: hidden.sort() };
  if (!base) return subject;
  const known = await objects.loadTree(base.tree);
  const diffFrom = applyChanges(known, diffTrees(known, tree).filter(isUmask));
  await objects.saveTree(diffFrom, known);
  const log = await tryGit(root, [
    'log',
    '--no-merges',
    '--max-count=50',
    '--format=%B',
    `${base.commit}..HEAD`,
    '--',
    '.',
  ]);
  const messages = clip(log.stdout.toString().trim(), MESSAGE_CHARACTERS);
  return { ...subject, base: { ...base, diffFrom: diffFrom.hash, messages } };
}

async function requireUsualBase(root: string): Promise<string> {
  const base = await findUsualBase(root);
  if (base) return base;
  const message = `A review compares a change with its base, and ${root} has no branch main or master. Add --base REF, or give the claims with --criteria FILE.`;
  throw new OperatorError('verify.input', message);
}

/** Undefined where git tracks nothing of the folder. Such a folder can be judged even if git is missing. */
async function findTrackingCommit(root: string): Promise<string | undefined> {
  try {
    const head = await findCommit(root, 'HEAD');
    if (head === undefined) return undefined;
    const isTop = fs.existsSync(join(root, '.git'));
    return isTop || (await listTracked(root)).length > 0 ? head : undefined;
  } catch (error) {
    if (error instanceof OperatorError) return undefined;
    throw error;
  }
}

async function takeTracked(
  root: string,
  objects: Objects,
  options: { head: string; trusted: string; includeIgnored: readonly string[]; reports: readonly string[] },
): Promise<Taken> {
  const { head, trusted, reports } = options;
  const { imported, behind } = await takeCheckout(root, objects, { ...options, uncommitted: 'include' });
  const untracked = behind.untracked.filter((path) => !reports.includes(path.replace(/\/$/, '')));
  const trust = { tracked: await listTracked(root), rules: await readCommittedRules(root, trusted) };
  const found = await objects.loadTree(imported.base);
  const lending = { included: imported.included, tracked: trust.tracked, unreadable: findUnreadable(root, trust) };
  return {
    found,
    head,
    git: { folder: root, imported },
    gitRev: imported.carried.length > 0 ? `${head} (dirty)` : head,
    ...(await lendEnvironmentFiles(objects, found, lending)),
    notes: describeLeftBehind({ ...behind, untracked }),
  };
}

async function takeFolder(root: string, objects: Objects): Promise<Taken> {
  const workspace = await openWorkspace({ root, objects, litter: [], keepsTemporaries: true });
  const found = await workspace.snapshot('operator').finally(workspace.close);
  const entry = found.get('.harnessieignore');
  const own = entry?.kind === 'file' ? new TextDecoder().decode(await objects.readBlob(entry.hash)) : '';
  return { found, unreadable: findUnreadable(root, { rules: own }), notes: [] };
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
