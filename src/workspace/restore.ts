import fs from 'node:fs';
import { basename, dirname } from 'node:path';
import { errorCode, OperatorError } from '../core/problem.ts';
import { TEMPORARY_NAME } from '../core/replace-file.ts';
import { type Change, type Entry, isContent, type Tree } from '../core/tree.ts';
import { listNames, lookAt, removeNow, temporaryIn, toNative, withinParents } from './disk.ts';
import { applyChanges, diffTrees, parentsOf } from './tree.ts';
import type { Site } from './walk.ts';

/**
 * Moves the folder from `tree` to `target` and returns the state reached. That is `target`, except that shared
 * content is neither deleted nor made, and a special entry cannot come back. Every step can be repeated.
 */
export function restoreTree(site: Site, tree: Tree, target: Tree): Tree {
  const changes = diffTrees(tree, target);
  const contents = changes.flatMap(({ after }) => (after?.kind === 'file' ? after : []));
  return site.objects.withBlobs(contents, () => applyChanges(target, makeChanges(site, tree, changes)));
}

/** Gives what it could not reach. */
function makeChanges(site: Site, tree: Tree, changes: readonly Change[]): Change[] {
  refuseSharedLoss(site, changes);
  const unreached: Change[] = [];
  const going = changes.filter(({ before, after }) => before && !isReplaceable(before, after));
  // Litter goes first: the files that show it to be litter may be going too.
  for (const { path, before } of going) if (before?.kind === 'folder') clearLitter(site, tree, path);
  for (const change of going.reverse()) {
    withinParents(site.root, change.path, () => {
      if (remove(`${site.root}/${change.path}`, change.before)) return;
      if (change.after?.kind === 'folder' && change.before?.kind !== 'shared') return;
      if (change.after) throw blocked(change.path, 'it holds files that no snapshot has stored');
      unreached.push({ path: change.path, after: change.before });
    });
  }
  for (const { path, after } of changes) {
    site.readings.delete(path);
    if (!after) continue;
    const reached = withinParents(site.root, path, () => {
      if (!create(site, path, after)) unreached.push({ path });
    });
    if (!reached) throw blocked(path, 'a folder above it changed since the last snapshot');
  }
  return unreached;
}

function isReplaceable(before: Entry, after: Entry | undefined): boolean {
  return before.kind === after?.kind || (isContent(before) && isContent(after));
}

/** A shared entry that is missing while one of its name is about to be deleted was probably moved there. */
function refuseSharedLoss(site: Site, changes: readonly Change[]): void {
  if (site.root !== site.origin) return;
  const missing = new Map(changes.filter((c) => c.after?.kind === 'shared').map((c) => [basename(c.path), c.path]));
  for (const { path, before, after } of changes) {
    const home = missing.get(basename(path));
    if (home && home !== path && !after && before?.kind === 'folder') {
      throw blocked(path, `it may be ${JSON.stringify(home)} after a move, and a restore would delete it`);
    }
  }
}

function clearLitter(site: Site, tree: Tree, folder: string): void {
  withinParents(site.root, `${folder}/.`, () => {
    for (const name of listNames(`${site.root}/${folder}`)) {
      const path = `${folder}/${name}`;
      if (!tree.get(path) && (TEMPORARY_NAME.test(name) || site.isLitter(path))) removeNow(`${site.root}/${path}`);
    }
  });
}

/** False if the path holds something that the store could not give back. */
function remove(absolute: string, entry: Entry | undefined): boolean {
  const stats = lookAt(absolute);
  if (!stats) return true;
  if (entry?.kind === 'special') removeNow(absolute);
  else if (stats.isDirectory()) {
    try {
      fs.rmdirSync(absolute);
    } catch (error) {
      if (errorCode(error) === 'ENOTEMPTY' || errorCode(error) === 'EEXIST') return false;
      throw error;
    }
  } else if (entry?.kind === 'shared' && stats.size > 0) return false;
  else fs.unlinkSync(absolute);
  return true;
}

/** False if the entry cannot be made. */
function create(site: Site, path: string, entry: Entry): boolean {
  const absolute = `${site.root}/${path}`;
  if (entry.kind === 'special') return false;
  if (entry.kind === 'shared') return createPlaceholder(site, path);
  const present = lookAt(absolute);
  if (entry.kind === 'folder') {
    if (present && !present.isDirectory()) fs.unlinkSync(absolute);
    if (!present?.isDirectory()) fs.mkdirSync(absolute, 0o700);
    fs.chmodSync(absolute, entry.mode);
    return true;
  }
  if (present?.isDirectory()) {
    if (!site.isLitter(path)) throw blocked(path, 'it became a folder since the last snapshot');
    removeNow(absolute);
  }
  const temporary = temporaryIn(dirname(absolute));
  try {
    if (entry.kind === 'link') fs.symlinkSync(toNative(entry.target), temporary);
    else {
      site.objects.copyBlob(entry.hash, temporary);
      fs.chmodSync(temporary, entry.mode);
    }
    fs.renameSync(temporary, absolute);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
  return true;
}

/** A fork needs something to mount the origin's content on. In the origin, an empty one would only mislead. */
function createPlaceholder(site: Site, path: string): boolean {
  const absolute = `${site.root}/${path}`;
  if (lookAt(absolute)) return true;
  if (site.root === site.origin) return false;
  fs.mkdirSync(absolute);
  return true;
}

/** Moves a shared entry to a free path. False, with nothing moved, if a file or link is in the way. */
export function moveShared(root: string, from: string, to: string): boolean {
  for (const parent of parentsOf(to)) {
    withinParents(root, parent, () => {
      if (!lookAt(`${root}/${parent}`)) fs.mkdirSync(`${root}/${parent}`);
    });
  }
  let moved = false;
  withinParents(root, from, () => {
    withinParents(root, to, () => {
      const stats = lookAt(`${root}/${from}`);
      if (!stats || lookAt(`${root}/${to}`)) return;
      fs.renameSync(`${root}/${from}`, `${root}/${to}`);
      moved = true;
    });
  });
  return moved;
}

function blocked(path: string, reason: string): OperatorError {
  return new OperatorError('workspace.restore_blocked', `${JSON.stringify(path)} cannot be restored: ${reason}.`, {
    next: 'Move it back or out of the workspace, then run the command again.',
  });
}
