/** Undoes an operation that never reached the log, so that running it again repeats no side effect. */

import fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { SomePaths } from '../core/events/repository.ts';
import type { LoggedEvent } from '../core/events.ts';
import type { Change, Tree } from '../core/tree.ts';
import { diffTrees, parentsOf, revertPaths } from '../workspace/tree.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { ChangeServices } from './services.ts';

/** How many paths one event names. */
export const NAMED_PATHS = 100;

/** `workspace.tree` must be the tree that the operation started from. */
export async function undoInterrupted(
  services: ChangeServices,
  namespace: string,
  workspace: Workspace,
): Promise<void> {
  const { record } = services;
  const operation = record.state.operations.get(namespace);
  if (!operation) return;
  const before = workspace.tree;
  const { only, external } = operation;
  const found = await (only === undefined
    ? workspace.snapshot(external ? 'networked_command' : 'command')
    : workspace.snapshotPath(only));
  const couldWrite = await reachOf(services, operation, workspace.root, before);
  const changes = diffTrees(before, found).filter(couldWrite);
  // The operator may have edited these paths since the kill, and nothing can tell, so a copy is kept first.
  const saved = saveAside(services, 'replaced', changes);
  const paths = changes.map((change) => change.path);
  await workspace.restore(revertPaths(before, found, paths));
  const named = paths.slice(0, NAMED_PATHS);
  const tree = workspace.tree.hash;
  await record.emit({ kind: 'workspace_restored', namespace, tree, changed: paths.length, paths: named, saved });
}

/** Whether a path is one of `roots` or lies below one. The empty root is the whole workspace. */
export function within(roots: ReadonlySet<string>, path: string): boolean {
  return roots.has('') || roots.has(path) || parentsOf(path).some((parent) => roots.has(parent));
}

/**
 * Whether a command could have made a change despite its read-only mounts. A hard link outside them still reaches
 * a fenced file. The command may have removed that link since, so any file that began with equal bytes counts as one.
 */
export function reachPast(fenced: ReadonlySet<string>, root: string, tree: Tree): (change: Change) => boolean {
  let exposed: Set<string> | undefined;
  return ({ path, before, after }) => {
    if (!within(fenced, path)) return true;
    if (before?.kind !== 'file' || after?.kind !== 'file') return false;
    if ((fs.lstatSync(join(root, path), { throwIfNoEntry: false })?.nlink ?? 1) > 1) return true;
    exposed ??= new Set(
      [...tree.entries()].flatMap(([name, entry]) =>
        entry.kind === 'file' && !within(fenced, name) ? entry.hash : [],
      ),
    );
    return exposed.has(before.hash);
  };
}

async function reachOf(
  { objects }: ChangeServices,
  { only, fenced, reach }: LoggedEvent<'operation_start'>,
  root: string,
  before: Tree,
): Promise<(change: Change) => boolean> {
  if (only !== undefined) return ({ path }) => path === only || only.startsWith(`${path}/`);
  const list = reach ?? fenced;
  const paths = new Set<string>(list === undefined ? [] : JSON.parse((await objects.readBlob(list)).toString()));
  return reach === undefined ? reachPast(paths, root, before) : ({ path }) => paths.has(path);
}

/** Copies the present version of changed files to a folder of the run, and gives that folder if there were any. */
export function saveAside(
  { objects, scratch }: ChangeServices,
  name: string,
  changes: readonly Change[],
): string | undefined {
  let folder: string | undefined;
  for (const { path, after } of changes) {
    if (after?.kind !== 'file' && after?.kind !== 'link') continue;
    // A restore that is killed and repeated must not replace the first copy.
    folder ??= fs.mkdtempSync(join(scratch, `${name}-`));
    const copy = join(folder, path);
    fs.mkdirSync(dirname(copy), { recursive: true });
    if (after.kind === 'link') fs.symlinkSync(after.target, copy);
    else {
      objects.copyBlob(after.hash, copy);
      fs.chmodSync(copy, (after.mode & 0o777) | 0o600);
    }
  }
  return folder;
}

export function somePaths(paths: readonly string[]): SomePaths {
  return { changed: paths.length, paths: paths.slice(0, NAMED_PATHS) };
}
