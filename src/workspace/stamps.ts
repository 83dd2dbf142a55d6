/** Tells what commands did to a folder that was filled from a tree, without storing any of it. */
import fs from 'node:fs';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { sha256 } from '../core/hash.ts';
import { errorCode } from '../core/problem.ts';
import type { Entry, Tree } from '../core/tree.ts';
import { fromNative, listFolder, lookAt, stampSlack, withAccess, withinParents } from './disk.ts';
import { parentsOf, sortEntries } from './tree.ts';
import type { Filling } from './workspace.ts';

export interface Stamps {
  /** Takes a path as it is now for the way that it was filled. */
  accept(path: string, entry: Entry): void;
  /** Every command runs inside this. */
  during<T>(command: () => Promise<T>): Promise<T>;
  /** Those that were written to, replaced, removed or made, even if all was then put back. */
  written(paths: Iterable<string>): string[];
  /** Those whose content is no longer what it was. */
  changed(paths: Iterable<string>): string[];
  /** The files and links that are new. Shared folders are not entered. */
  created(): string[];
}

interface Stamp {
  readonly entry: Entry;
  readonly ino: number;
  readonly ctimeMs: number;
}

/** The folders above a path. */
interface Way {
  readonly isSwapped: boolean;
  /** Each is a real folder that can be entered. */
  readonly isOpen: boolean;
}

/** The files in `filling` must not have been touched since, or be accepted next. */
export function takeStamps(root: string, tree: Tree, filling?: Filling): Stamps {
  const stamps = new Map<string, Stamp>();
  const stampOf = (path: string): Stamp | undefined => stamps.get(path) ?? filling?.files.get(path);
  /** Names that came or went. A folder's change time cannot tell a rename from a new file inside it. */
  const moved = new Set<string>();
  const innerFolders = new Map<string, string[]>();
  let watchedAll = process.platform === 'linux';
  let settledAt = 0;

  function stamp(path: string, entry: Entry, stats: fs.Stats | undefined): void {
    if (!stats) return;
    stamps.set(path, { entry, ino: stats.ino, ctimeMs: stats.ctimeMs });
    settledAt = Math.max(settledAt, stats.ctimeMs + stampSlack(stats));
  }

  /** No link on the way is followed. */
  function inspect<T>(path: string, look: (stats: fs.Stats) => T): T | undefined {
    let found: T | undefined;
    withinParents(root, path, () => {
      const stats = lookAt(`${root}/${path}`);
      found = stats && look(stats);
    });
    return found;
  }

  const statsOf = (path: string): fs.Stats | undefined => inspect(path, (stats) => stats);

  function watch(prefix: string): fs.FSWatcher[] {
    try {
      const watcher = fs.watch(`${root}/${prefix}`, (event, name) => event === 'rename' && moved.add(prefix + name));
      return [watcher.on('error', () => (watchedAll = false))];
    } catch {
      watchedAll = false;
      return [];
    }
  }

  function wasSwapped(folder: string, now: fs.Stats | undefined): boolean {
    const then = stamps.get(folder);
    if (!then) return false;
    if (moved.has(folder) || now?.ino !== then.ino) return true;
    // A new file sets both times of its folder, and a rename only one.
    return !watchedAll && now.ctimeMs !== then.ctimeMs && now.ctimeMs !== now.mtimeMs;
  }

  /** For one question about many paths, so that each folder is looked at once. */
  function makeWriteTest(): (path: string) => boolean {
    const ways = new Map<string, Way>([['', { isSwapped: false, isOpen: isEnterable(lookAt(root)) }]]);
    const lookBelow = ({ isOpen }: Way, path: string): fs.Stats | undefined =>
      isOpen ? lookAt(`${root}/${path}`) : statsOf(path);
    function findWayTo(path: string): Way {
      const folder = path.slice(0, Math.max(0, path.lastIndexOf('/')));
      let way = ways.get(folder);
      if (!way) {
        const above = findWayTo(folder);
        const now = lookBelow(above, folder);
        way = { isSwapped: above.isSwapped || wasSwapped(folder, now), isOpen: above.isOpen && isEnterable(now) };
        ways.set(folder, way);
      }
      return way;
    }
    return (path: string): boolean => {
      const way = findWayTo(path);
      const [then, now] = [stampOf(path), lookBelow(way, path)];
      if (!then) return now !== undefined || moved.has(path);
      if (then.entry.kind === 'shared') return false;
      if (way.isSwapped) return true;
      if (then.entry.kind === 'folder') return wasSwapped(path, now);
      return now?.ino !== then.ino || now.ctimeMs !== then.ctimeMs;
    };
  }

  function holds(path: string, entry: Entry, stats: fs.Stats): boolean {
    const file = `${root}/${path}`;
    if (entry.kind === 'link')
      return stats.isSymbolicLink() && fromNative(fs.readlinkSync(file, 'buffer')) === entry.target;
    if (entry.kind !== 'file') return stats.isDirectory();
    if (!stats.isFile() || stats.size !== entry.size) return false;
    return withAccess(file, stats, 0o400, () => sha256(fs.readFileSync(file))) === entry.hash;
  }

  function wasChanged(path: string, wasWritten: (path: string) => boolean): boolean {
    const entry = stampOf(path)?.entry;
    if (!entry) return statsOf(path) !== undefined;
    return wasWritten(path) && !inspect(path, (stats) => holds(path, entry, stats));
  }

  function listNew(prefix: string, folder: fs.Stats): string[] {
    const then = filling?.folders.get(prefix.slice(0, -1));
    const hasSameNames = then?.ino === folder.ino && then.ctimeMs === folder.ctimeMs;
    const visit = (path: string, mayBeFolder: boolean): string[] => {
      const known = stampOf(path);
      if (known && (!mayBeFolder || known.entry.kind === 'shared')) return [];
      const stats = lookAt(`${root}/${path}`);
      if (stats?.isDirectory()) return listNew(`${path}/`, stats);
      return known || !stats ? [] : [path];
    };
    try {
      return withAccess(`${root}/${prefix}`, folder, 0o500, () =>
        hasSameNames
          ? (innerFolders.get(prefix) ?? []).flatMap((path) => visit(path, true))
          : listFolder(`${root}/${prefix}`).flatMap(({ name, mayBeFolder }) => visit(prefix + name, mayBeFolder)),
      );
    } catch (error) {
      if (errorCode(error) === 'ENAMETOOLONG') return [];
      throw error;
    }
  }

  for (const path of filling?.folders.keys() ?? []) {
    const prefix = path.slice(0, path.lastIndexOf('/') + 1);
    const siblings = innerFolders.get(prefix) ?? [];
    innerFolders.set(prefix, siblings);
    siblings.push(path);
  }
  for (const [path, entry] of sortEntries(tree)) {
    if (entry.kind === 'file' && filling?.files.has(path)) continue;
    const isOpen = parentsOf(path).every((parent) => isSearchable(tree.get(parent)));
    stamp(path, entry, isOpen ? lookAt(`${root}/${path}`) : statsOf(path));
  }
  return {
    accept(path: string, entry: Entry): void {
      stamp(path, entry, statsOf(path));
      moved.delete(path);
    },
    async during<T>(command: () => Promise<T>): Promise<T> {
      // A write within the tick of the last one would leave the change time as it is.
      await setTimeout(Math.min(Math.max(0, settledAt - Date.now()), 2020));
      const folders = [...stamps].filter(([, { entry }]) => entry.kind === 'folder').map(([path]) => `${path}/`);
      const watchers = process.platform === 'linux' ? ['', ...folders].flatMap(watch) : [];
      try {
        return await command();
      } finally {
        await setImmediate();
        for (const watcher of watchers) watcher.close();
      }
    },
    written: (paths: Iterable<string>): string[] => [...paths].filter(makeWriteTest()),
    changed(paths: Iterable<string>): string[] {
      const wasWritten = makeWriteTest();
      return [...paths].filter((path) => wasChanged(path, wasWritten));
    },
    created: (): string[] => listNew('', fs.lstatSync(root)).sort(),
  };
}

function isEnterable(stats: fs.Stats | undefined): boolean {
  return stats?.isDirectory() === true && (stats.mode & 0o100) !== 0;
}

function isSearchable(entry: Entry | undefined): boolean {
  return entry?.kind === 'folder' && (entry.mode & 0o100) !== 0;
}
