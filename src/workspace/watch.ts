/** Tells that nothing has happened in a folder since its last walk. Whatever it cannot be sure of counts as a change. */
import fs from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { lookAt, stampSlack } from './disk.ts';
import type { LitterTest } from './litter.ts';

/** Well below inotify's queue of 16,384 events, where each closed watch leaves one that is never delivered. */
const MAX_FOLDERS = 4096;
/** Past this many events, some may have been dropped. */
const MAX_EVENTS = 1000;
const IDLE_MS = 10 * 60_000;
/** ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. Elsewhere, as on NFS or a VM's share, an edit may raise no event. */
const LOCAL_TYPES = new Set([0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630]);

/** One count for the process: its watches share a queue, so a flood in one workspace can drop another's event. */
let events = 0;

/** What a walk reports as it goes. */
export interface Witness {
  /** Called before the folder is listed. */
  folder(prefix: string, stats: fs.Stats): void;
  litter(path: string): void;
  /** Something here can change without an event. */
  doubt(): void;
}

export interface Watch {
  /** Runs a walk, and counts from its start. */
  around<T>(walk: (witness?: Witness) => T): Promise<T>;
  /** The first call turns watching on, from the next walk. */
  mayHaveChanged(): Promise<boolean>;
  close(): void;
}

interface Watched {
  readonly watcher: fs.FSWatcher;
  readonly ino: number;
  /** Absent while a new folder could still get the same inode and stamp. */
  readonly ctimeMs?: number;
}

/** `isRecorded` says that a path is known as it now is, and that any later change to it will raise an event. */
export function makeWatch(root: string, isLitter: LitterTest, isRecorded: (path: string) => boolean): Watch {
  const folders = new Map<string, Watched>();
  const named = new Set<string>();
  let wanted = false;
  let quiet: { readonly events: number; readonly litter: readonly string[] } | undefined;
  let idle: NodeJS.Timeout | undefined;

  function close(): void {
    events += folders.size;
    for (const { watcher } of folders.values()) watcher.close();
    folders.clear();
    clearTimeout(idle);
    wanted = false;
    quiet = undefined;
  }

  function note(prefix: string, name: string | null): void {
    events++;
    // An event on the watched folder itself comes with that folder's name.
    const isClear = name && !name.includes('\ufffd') && name !== basename(`${root}/${prefix}`);
    if (isClear && named.size < MAX_EVENTS) named.add(prefix + name);
    else quiet = undefined;
  }

  /** A watch follows an inode, so a folder that may have been replaced is watched anew. */
  function watchFolder(prefix: string, stats: fs.Stats, now: number): boolean {
    const known = folders.get(prefix);
    if (known?.ino === stats.ino && known.ctimeMs === stats.ctimeMs) return true;
    if (!known && folders.size >= MAX_FOLDERS) return false;
    try {
      if (!LOCAL_TYPES.has(fs.statfsSync(`${root}/${prefix}`).type)) return false;
      const watcher = fs.watch(join(root, prefix.slice(0, -1)), { persistent: false }, (_, name) => note(prefix, name));
      watcher.on('error', close);
      known?.watcher.close();
      const ctimeMs = stats.ctimeMs < now - stampSlack(stats) ? stats.ctimeMs : undefined;
      folders.set(prefix, { watcher, ino: stats.ino, ctimeMs });
      return true;
    } catch {
      return false;
    }
  }

  async function around<T>(walk: (witness?: Witness) => T): Promise<T> {
    // What is delivered before the walk starts, such as a command's own events, the walk will see for itself.
    if (wanted) await deliverEvents();
    quiet = undefined;
    named.clear();
    if (!wanted) return walk();
    const now = Date.now();
    const unvisited = new Set(folders.keys());
    const litter: string[] = [];
    let sure = true;
    const result = walk({
      folder(prefix: string, stats: fs.Stats): void {
        sure &&= watchFolder(prefix, stats, now);
        if (sure) unvisited.delete(prefix);
      },
      litter: (path: string): void => void litter.push(path),
      doubt(): void {
        sure = false;
      },
    });
    for (const prefix of unvisited) {
      folders.get(prefix)?.watcher.close();
      folders.delete(prefix);
    }
    if (sure) quiet = { events, litter };
    clearTimeout(idle);
    idle = setTimeout(close, IDLE_MS).unref();
    return result;
  }

  async function mayHaveChanged(): Promise<boolean> {
    // Only inotify queues an event before the call that caused it returns.
    wanted = process.platform === 'linux';
    if (quiet) await deliverEvents();
    if (!quiet || events - quiet.events > MAX_EVENTS || ![...named].every(isRecorded)) return true;
    // Neither the folders above the root nor the inside of litter is watched, and content decides what is litter.
    return lookAt(root)?.ino !== folders.get('')?.ino || !quiet.litter.every(isLitter);
  }

  return { around, mayHaveChanged, close };
}

/** A whole poll of the event loop lies between two turns, and it reads the queue to its end. */
async function deliverEvents(): Promise<void> {
  await nextTurn();
  await nextTurn();
}
