/** Fills a folder with the files and folders of a tree, either afresh or out of a folder that was filled before. */
import fs from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Change, Entry, Tree } from '../core/tree.ts';
import { listNames, lookAt, removeNow, stampSlack } from './disk.ts';
import { readEach } from './read-blobs.ts';
import { applyChanges, countEntries, sameEntry, sortEntries } from './tree.ts';
import { isUnchanged } from './walk.ts';
import type { Content, Filling, Objects, Reading } from './workspace.ts';

/** A smaller folder is written and read again sooner than its stamps settle. */
const MIN_STAMPED_ENTRIES = 500;
const MAX_WAIT_MS = 100;
const MAX_BUFFERED_BYTES = 1 << 20;

/** A folder that was filled, and then used by anyone for anything. No process is left in it. */
export interface Spare {
  readonly root: string;
  readonly filling: Filling;
}

export function isStamped(tree: Tree): boolean {
  return countEntries(tree) >= MIN_STAMPED_ENTRIES;
}

/** Nothing may be at `root`. Gives the part of `tree` that it made. An unfinished fork is rebuilt, so files go straight in. */
export async function fillFolder(
  root: string,
  objects: Objects,
  tree: Tree,
  spare?: Spare,
): Promise<{ made: Tree; filling?: Filling }> {
  fs.mkdirSync(root, { recursive: true, mode: 0o700 });
  const kept = spare ? takeOver(spare, root, tree) : new Set<string>();
  const wanted = sortEntries(tree);
  const stamps = isStamped(tree);
  const files = new Map<string, Reading>();
  const folders = new Map<string, number>();
  const left: Change[] = [];
  let newest: fs.Stats | undefined;
  const contentOf = ([path, entry]: readonly [string, Entry]): Content | undefined =>
    entry.kind === 'file' && entry.size <= MAX_BUFFERED_BYTES && !kept.has(path) ? entry : undefined;
  await readEach(objects, wanted, contentOf, ([path, entry], bytes) => {
    const file = `${root}/${path}`;
    const inFolder = !path.includes('/') || folders.has(dirname(path));
    if (inFolder && entry.kind === 'folder') {
      if (!kept.has(path)) fs.mkdirSync(file, 0o700);
      folders.set(path, entry.mode);
    } else if (inFolder && entry.kind === 'file') {
      if (bytes) writeNew(file, bytes, entry.mode);
      else if (!kept.has(path)) {
        objects.copyBlob(entry.hash, file);
        fs.chmodSync(file, entry.mode);
      }
      if (spare) touch(file);
      if (!stamps) return;
      newest = fs.lstatSync(file);
      files.set(path, { ino: newest.ino, ctimeMs: newest.ctimeMs, mtimeMs: newest.mtimeMs, entry });
    } else left.push({ path });
  });
  const folderStamps = new Map<string, fs.Stats>();
  // Innermost first, because a folder's mode may shut its owner out.
  for (const [path, mode] of [...folders].reverse()) {
    if (spare) touch(`${root}/${path}`);
    fs.chmodSync(`${root}/${path}`, mode);
    if (!stamps) continue;
    newest = fs.lstatSync(`${root}/${path}`);
    folderStamps.set(path, newest);
  }
  const made = applyChanges(tree, left);
  if (!newest || stampSlack(newest) > MAX_WAIT_MS) return { made };
  // A write within the tick of the last one would leave the change time as it is.
  await setTimeout(stampSlack(newest) + 1);
  return { made, filling: { files, folders: folderStamps } };
}

function writeNew(file: string, bytes: Buffer, mode: number): void {
  const fd = fs.openSync(file, 'wx', 0o600);
  try {
    fs.writeFileSync(fd, bytes);
    fs.fchmodSync(fd, mode);
  } finally {
    fs.closeSync(fd);
  }
}

/** Gives it the times of a file written now, so that they tell neither a build tool nor an agent what went before. */
function touch(path: string): void {
  const now = Date.now() / 1000;
  fs.lutimesSync(path, now, now);
}

/** Moves into the empty `root` what is untouched in `spare` and belongs to `tree`, and removes the rest. Gives those paths. */
function takeOver({ root: old, filling }: Spare, root: string, tree: Tree): Set<string> {
  const kept = new Set<string>();

  function sift(prefix: string): string[] {
    fs.chmodSync(`${old}/${prefix}`, 0o700);
    return listNames(`${old}/${prefix}`).filter((name) => {
      const path = prefix + name;
      if (isFit(path)) return kept.add(path);
      removeNow(`${old}/${path}`);
      return false;
    });
  }

  function isFit(path: string): boolean {
    const [entry, stats] = [tree.get(path), lookAt(`${old}/${path}`)];
    const file = filling.files.get(path);
    if (file) return stats?.isFile() === true && isUnchanged(file, stats) && sameEntry(file.entry, entry);
    const folder = filling.folders.get(path);
    if (!folder || entry?.kind !== 'folder' || !stats?.isDirectory()) return false;
    const names = sift(`${path}/`);
    if (stats.ino === folder.ino && stats.ctimeMs === folder.ctimeMs) return true;
    // It may have been given attributes or an access list, which a new folder in a clean place does not inherit.
    const renewed = `${root}/new`;
    fs.mkdirSync(renewed, 0o700);
    moveAll(names, `${old}/${path}`, renewed);
    fs.renameSync(renewed, `${old}/${path}`);
    return true;
  }

  try {
    moveAll(sift(''), old, root);
  } catch {
    // Whatever was left there, a fresh copy does not depend on it.
    kept.clear();
    for (const name of listNames(root)) removeNow(`${root}/${name}`);
  }
  removeNow(old);
  return kept;
}

function moveAll(names: readonly string[], from: string, to: string): void {
  for (const name of names) fs.renameSync(`${from}/${name}`, `${to}/${name}`);
}
