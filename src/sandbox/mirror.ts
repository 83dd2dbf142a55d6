/**
 * What stands for a dependency folder where there are no overlays, or no mounts.
 *
 * A mirror is a tree of hard links, made once and lent to one command at a time. Its linked files are the user's own,
 * so they stay read-only. Its top and its caches are open: what is small in them is a copy, made again for each command.
 */
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { errorCode } from '../core/problem.ts';
import { fromNative, lookAt, removeNow } from '../workspace/disk.ts';
import { isWithin, listFolder, resolveLinks } from './host-paths.ts';
import { type Mount, sortMounts } from './mounts.ts';
import type { Profile } from './sandbox.ts';

/** Tools make these in a `node_modules`, however many packages it has. */
const CACHES = ['.cache', '.tmp', '.vite', '.vite-temp', '.vitest'];
/** Each entry of an open folder that is not copied costs a mount. */
const MAX_OPEN_ENTRIES = 48;
/** How much is copied for each command. Every entry counts as `ENTRY_BYTES` more than its size. */
const MAX_COPIED_BYTES = 4 << 20;
const ENTRY_BYTES = 16 << 10;

export type Listing = ReadonlyMap<string, fs.Stats>;

/** Paths are relative to the mirror, whose top is `.`. */
interface Openings {
  /** Parents first. */
  readonly open: readonly string[];
  readonly copied: readonly string[];
  readonly fixed: readonly string[];
}

export interface Mirror extends Openings {
  readonly source: string;
  /** Where it lies between commands. */
  readonly folder: string;
  readonly listing: Listing;
  /** A mirror whose writes are kept shares no file with its source. */
  readonly keepsWrites: boolean;
  readonly version: string;
}

const idle = new Set<Mirror>();
const installs = new Map<string, number>();
/** Commands that can write a source, which could swap a file for a link while it is being copied. */
const writers = new Map<Promise<unknown>, readonly string[]>();

function versionOf(source: string): string {
  const stats = fs.statSync(source, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.mtimeMs} ${installs.get(source)}`;
}

/** Outdates the mirrors of a folder. */
function noteInstall(source: string): void {
  installs.set(source, (installs.get(source) ?? 0) + 1);
}

/** It shows nothing of what an earlier command left. `home` is a folder that no command sees. */
export async function borrowMirror(home: string, source: string, keepsWrites: boolean): Promise<Mirror> {
  for (const [running, sources] of writers) if (sources.includes(source)) await running.catch(() => {});
  for (const mirror of idle) {
    if (mirror.version === versionOf(mirror.source) && fs.existsSync(mirror.folder)) continue;
    idle.delete(mirror);
    removeNow(mirror.folder);
  }
  const found = [...idle].find(
    (mirror) => mirror.source === source && mirror.keepsWrites === keepsWrites && dirname(mirror.folder) === home,
  );
  if (found) idle.delete(found);
  const mirror = found ?? (await makeMirror(home, source, keepsWrites));
  if (mirror.version !== versionOf(source)) {
    removeNow(mirror.folder);
    return borrowMirror(home, source, keepsWrites);
  }
  if (!keepsWrites) refill(mirror);
  return mirror;
}

export function returnMirror(mirror: Mirror): void {
  idle.add(mirror);
}

/** For a backend that mounts: gives `start` the mounts with a mirror for each dependency folder whose writes are dropped. */
export async function withMirrors<T>(
  { mountAt, forks }: Profile,
  planned: readonly Mount[],
  scratch: () => string,
  start: (mounts: readonly Mount[]) => Promise<T>,
): Promise<T> {
  const borrowed: Mirror[] = [];
  let mounts = planned;
  try {
    for (const mount of planned.filter(({ access, target }) => access === 'throwaway' && isWithin(target, mountAt))) {
      const mirror = await borrowMirror(forks ?? scratch(), mount.source, false);
      borrowed.push(mirror);
      mounts = replaceMount(mounts, mount.target, mountOpenings(mirror, mirror.folder, mount.target));
    }
    const sources = planned.filter(({ access }) => access === 'write').map(({ source }) => source);
    return await whileWriting(sources, start(sortMounts(mounts)));
  } finally {
    borrowed.forEach(returnMirror);
  }
}

async function whileWriting<T>(sources: readonly string[], running: Promise<T>): Promise<T> {
  const outdate = (): void => {
    for (const source of sources.filter((each) => installs.has(each))) noteInstall(source);
  };
  outdate();
  writers.set(running, sources);
  try {
    return await running;
  } finally {
    writers.delete(running);
    outdate();
  }
}

/** What makes the open parts writable, for a mirror that lies at `source` and is itself read-only at `target`. */
export function mountOpenings({ open, fixed }: Mirror, source: string, target: string): Mount[] {
  const mount = (access: Mount['access'], path: string): Mount => ({
    access,
    source: join(source, path),
    target: join(target, path),
  });
  return [
    ...(open.includes('.') ? [] : [mount('read', '.')]),
    ...open.map((path) => mount('write', path)),
    ...fixed.map((path) => mount('read', path)),
  ];
}

/** Puts a mirror's mounts in the place of the one at `place`. What the layout hides or freezes below it stays so. */
export function replaceMount(mounts: readonly Mount[], place: string, added: readonly Mount[]): Mount[] {
  const others = mounts.filter(({ target }) => target !== place);
  const inner = others.filter(({ target }) => isWithin(target, place));
  return [...others, ...added.filter(({ target }) => !inner.some((mount) => isWithin(target, mount.target)))];
}

async function makeMirror(home: string, source: string, keepsWrites: boolean): Promise<Mirror> {
  installs.set(source, installs.get(source) ?? 0);
  const version = versionOf(source);
  const listing = await listTree(source);
  fs.mkdirSync(home, { recursive: true, mode: 0o700 });
  const folder = fs.mkdtempSync(join(home, 'mirror-'));
  let count = 0;
  for (const [path, stats] of listing) {
    placeEntry(join(source, path), join(folder, path), stats, keepsWrites ? 'copy' : 'link');
    if (++count % 1000 === 0) await setImmediate();
  }
  return { source, folder, listing, keepsWrites, version, ...chooseOpenings(source, listing) };
}

/** Parents first. Links are not followed, and what vanishes meanwhile is left out. */
export async function listTree(root: string): Promise<Listing> {
  const listing = new Map<string, fs.Stats>();
  const folders = ['.'];
  for (const [index, folder] of folders.entries()) {
    for (const path of listFolder(join(root, folder)).map((name) => join(folder, name))) {
      const stats = fs.lstatSync(join(root, path), { throwIfNoEntry: false });
      if (stats?.isDirectory()) folders.push(path);
      if (stats?.isDirectory() || stats?.isFile() || stats?.isSymbolicLink()) listing.set(path, stats);
    }
    if (index % 200 === 199) await setImmediate();
  }
  return listing;
}

function placeEntry(from: string, to: string, stats: fs.Stats, how: 'link' | 'copy'): void {
  try {
    if (stats.isDirectory()) fs.mkdirSync(to);
    else if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from), to);
    else if (how === 'link') fs.linkSync(from, to);
    else {
      fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL);
      fs.utimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
    }
  } catch (error) {
    // Another file system, or a file of another user's, takes no link.
    if (how === 'link') placeEntry(from, to, stats, 'copy');
    else if (!['ENOENT', 'EACCES'].includes(errorCode(error) ?? '')) throw error;
  }
}

function chooseOpenings(source: string, listing: Listing): Openings {
  const weights = new Map<string, number>();
  const children = new Map<string, string[]>([['.', []]]);
  for (const [path, stats] of listing) {
    const names = path.split('/', 3);
    for (const top of new Set([1, 2].map((depth) => names.slice(0, depth).join('/')))) {
      weights.set(top, (weights.get(top) ?? 0) + ENTRY_BYTES + (stats.isFile() ? stats.size : 0));
    }
    if (names.length === 1 && stats.isDirectory()) children.set(path, []);
    children.get(dirname(path))?.push(path);
  }
  // A link cannot be mounted on, and needs no mount: it is made again.
  const isLink = (path: string): boolean => listing.get(path)?.isSymbolicLink() === true;
  const canOpen = (folder: string): boolean =>
    (children.get(folder)?.filter((path) => !isLink(path)).length ?? Infinity) <= MAX_OPEN_ENTRIES;
  const isCache = (folder: string): boolean => /^\.(?!(bin|pnpm|store|bun)$)./.test(folder);
  const existing = [...children.keys()].filter((folder) => (folder === '.' || isCache(folder)) && canOpen(folder));
  const needsCaches = !existing.includes('.') && basename(source) === 'node_modules';
  const open = [...existing, ...(needsCaches ? CACHES.filter((name) => !listing.has(name)) : [])];

  const entries = open.flatMap((folder) => children.get(folder) ?? []).filter((path) => !open.includes(path));
  const weigh = (path: string): number => (isLink(path) ? 0 : (weights.get(path) ?? 0));
  const [copied, fixed]: [string[], string[]] = [[], []];
  let total = 0;
  for (const path of entries.sort((a, b) => weigh(a) - weigh(b))) {
    total += weigh(path);
    (total <= MAX_COPIED_BYTES ? copied : fixed).push(path);
  }
  return { open, copied, fixed };
}

function refill({ source, folder, listing, open, copied, fixed }: Mirror): void {
  const kept = new Set([...open, ...fixed]);
  for (const path of open) {
    fs.mkdirSync(join(folder, path), { recursive: true });
    fs.chmodSync(join(folder, path), 0o755);
    for (const name of fs.readdirSync(join(folder, path), 'buffer')) {
      if (!kept.has(join(path, name.toString()))) removeNow(join(folder, path, fromNative(name)));
    }
  }
  const pending = [...copied];
  for (const path of pending) {
    const stats = listing.get(path);
    if (stats) placeEntry(join(source, path), join(folder, path), stats, 'copy');
    if (stats?.isDirectory()) pending.push(...listFolder(join(source, path)).map((name) => join(path, name)));
  }
}

/** Carries what a command changed since `before` over to the source, and gives the mirror as it now is. */
export async function keepWrites(mirror: Mirror, before: Listing): Promise<Mirror> {
  const { source, folder } = mirror;
  const listing = await listTree(folder);
  const wasCurrent = mirror.version === versionOf(source);
  const isSame = (old: fs.Stats | undefined, now: fs.Stats): boolean =>
    now.isDirectory() ? old?.isDirectory() === true : old?.ino === now.ino && old.ctimeMs === now.ctimeMs;
  const removed = [...before.keys()].filter((path) => !listing.has(path));
  const changed = [...listing].filter(([path, stats]) => !isSame(before.get(path), stats)).map(([path]) => path);
  for (const path of [...removed, ...changed]) {
    const [place, stats] = [join(source, path), listing.get(path)];
    // Another fork's install may have made the same folder, or put a link in the place of a parent.
    if (resolveLinks(dirname(place)) !== dirname(place)) continue;
    if (stats?.isDirectory() && lookAt(place)?.isDirectory()) continue;
    removeNow(place);
    if (stats && lookAt(dirname(place))?.isDirectory()) placeEntry(join(folder, path), place, stats, 'copy');
  }
  if (removed.length + changed.length > 0) noteInstall(source);
  return { ...mirror, listing, version: wasCurrent ? versionOf(source) : mirror.version };
}
