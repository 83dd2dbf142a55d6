/** Fills a folder with the files and folders of a tree, either afresh or out of a folder that was filled before. */
import fs from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Change, Entry, Tree } from '../core/tree.ts';
import { stampSlack } from './disk.ts';
import { readEach } from './read-blobs.ts';
import { type Spare, takeOver } from './take-over.ts';
import { applyChanges, countEntries, sortEntries } from './tree.ts';
import type { Content, Filling, Objects } from './workspace.ts';

/** A smaller folder is written and read again sooner than its stamps settle. */
const MIN_STAMPED_ENTRIES = 500;
const MAX_WAIT_MS = 100;
const MAX_BUFFERED_BYTES = 1 << 20;
const UNREAD_SECONDS = 24 * 60 * 60;

export function isStamped(tree: Tree): boolean {
  return countEntries(tree) >= MIN_STAMPED_ENTRIES;
}

/**
 * Nothing may be at `root`. Gives the part of `tree` that it made. An unfinished fork is rebuilt, so files go straight in.
 * Files are dated in the order of their paths, as in a clone, so a spare's keep their times only up to the first new one.
 */
export async function fillFolder(
  root: string,
  objects: Objects,
  tree: Tree,
  spare?: Spare,
): Promise<{ made: Tree; filling?: Filling }> {
  fs.mkdirSync(root, { recursive: true, mode: 0o700 });
  const { files, read, folders: keptFolders } = takeOver(spare, root, tree);
  const stamps = isStamped(tree);
  const folders = new Map<string, number>();
  const left: Change[] = [];
  let isInOrder = true;
  const wanted = sortEntries(tree).filter(([path, { kind }]) => {
    if (kind !== 'file') return true;
    isInOrder &&= files.has(path) && !read.has(path);
    return !isInOrder;
  });
  const contentOf = ([path, entry]: readonly [string, Entry]): Content | undefined =>
    entry.kind === 'file' && entry.size <= MAX_BUFFERED_BYTES && !files.has(path) ? entry : undefined;
  await readEach(objects, wanted, contentOf, ([path, entry], bytes) => {
    const file = `${root}/${path}`;
    const inFolder = !path.includes('/') || folders.has(dirname(path));
    if (inFolder && entry.kind === 'folder') {
      if (!keptFolders.has(path)) fs.mkdirSync(file, 0o700);
      folders.set(path, entry.mode);
    } else if (inFolder && entry.kind === 'file') {
      if (bytes) fs.writeFileSync(file, bytes, { flag: 'wx', mode: entry.mode & 0o777 });
      else if (!files.has(path)) objects.copyBlob(entry.hash, file);
      const { ino, ctimeMs, mtimeMs, atimeMs } = finish(file, entry.mode, stamps);
      files.set(path, { ino, ctimeMs, mtimeMs, atimeMs, entry });
    } else left.push({ path });
  });
  const folderStamps = new Map<string, fs.Stats>();
  // Innermost first, because a folder's mode may shut its owner out.
  for (const [path, mode] of [...folders].reverse()) {
    folderStamps.set(path, finish(`${root}/${path}`, mode, stamps));
  }
  const made = applyChanges(tree, left);
  const slack = stampSlack(fs.lstatSync(root));
  if (!stamps || slack > MAX_WAIT_MS) return { made };
  // A write within the tick of the last one would leave the change time as it is.
  await setTimeout(slack + 1);
  return { made, filling: { tree, files, folders: folderStamps } };
}

/** The usual `relatime` leaves an access time that lies ahead as it is, so a read leaves no trace for the next user. */
function finish(path: string, mode: number, dates: boolean): fs.Stats {
  const now = Date.now() / 1000;
  if (dates) fs.lutimesSync(path, now + UNREAD_SECONDS, now);
  const stats = fs.lstatSync(path);
  if ((stats.mode & 0o7777) === mode) return stats;
  fs.chmodSync(path, mode);
  return fs.lstatSync(path);
}
