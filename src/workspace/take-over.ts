/** Takes from a used folder what is still as it was filled. */
import fs from 'node:fs';
import type { Tree } from '../core/tree.ts';
import { listNames, lookAt, removeNow } from './disk.ts';
import { diffTrees } from './tree.ts';
import { isUnchanged } from './walk.ts';
import type { FileStamp, Filling } from './workspace.ts';

/** A folder that was filled, and then used by anyone for anything. No process is left in it. */
export interface Spare {
  readonly root: string;
  readonly filling: Filling;
}

interface Kept {
  readonly files: Map<string, FileStamp>;
  /** Those whose access time has moved. */
  readonly read: Set<string>;
  readonly folders: Set<string>;
}

/** Moves into the empty `root` what is untouched in `spare` and belongs to `tree`. The spare and its filling are used up. */
export function takeOver(spare: Spare | undefined, root: string, tree: Tree): Kept {
  if (spare) {
    try {
      return moveUntouched(spare, root, tree);
    } catch {
      // Whatever was left there, a fresh copy does not depend on it.
      for (const name of listNames(root)) removeNow(`${root}/${name}`);
    } finally {
      removeNow(spare.root);
    }
  }
  return { files: new Map(), read: new Set(), folders: new Set() };
}

function moveUntouched({ root: old, filling }: Spare, root: string, tree: Tree): Kept {
  const { files } = filling;
  const [read, folders] = [new Set<string>(), new Set<string>()];
  /** Only in these can a name have come or gone. */
  const disturbed: string[] = [];

  function dropFile(path: string): void {
    removeNow(`${old}/${path}`);
    files.delete(path);
  }

  function moveKept(prefix: string, to: string): void {
    for (const name of listNames(`${old}/${prefix}`)) {
      const [path, file] = [prefix + name, files.get(prefix + name)];
      if (!file && !folders.has(path)) continue;
      fs.renameSync(`${old}/${path}`, `${to}/${name}`);
      if (file) files.set(path, { ...file, ctimeMs: fs.lstatSync(`${to}/${name}`).ctimeMs });
    }
  }

  fs.chmodSync(old, 0o700);
  // A link in place of a folder is removed here, outermost first, so no later path leads through one.
  for (const [path, then] of [...filling.folders].reverse()) {
    const now = lookAt(`${old}/${path}`);
    if (now?.isDirectory() && tree.get(path)?.kind === 'folder') {
      if ((now.mode & 0o700) !== 0o700) fs.chmodSync(`${old}/${path}`, 0o700);
      folders.add(path);
      if (now.ino !== then.ino || now.ctimeMs !== then.ctimeMs) disturbed.push(path);
    } else removeNow(`${old}/${path}`);
  }
  for (const { path } of diffTrees(filling.tree, tree)) if (files.has(path)) dropFile(path);
  for (const [path, then] of files) {
    const now = lookAt(`${old}/${path}`);
    if (!now?.isFile() || !isUnchanged(then, now)) dropFile(path);
    else if (now.atimeMs !== then.atimeMs) read.add(path);
  }
  for (const path of disturbed.reverse()) {
    // It may have been given attributes or an access list, which a new folder in a clean place does not inherit.
    const renewed = `${root}/new`;
    fs.mkdirSync(renewed, 0o700);
    moveKept(`${path}/`, renewed);
    removeNow(`${old}/${path}`);
    fs.renameSync(renewed, `${old}/${path}`);
  }
  moveKept('', root);
  return { files, read, folders };
}
