import fs from 'node:fs';
import { basename } from 'node:path';
import { errorCode, OperatorError } from '../core/problem.ts';
import { TEMPORARY_NAME } from '../core/replace-file.ts';
import type { Change, Entry, Tree } from '../core/tree.ts';
import { fromNative, isGone, listNames, lookAt, stampSlack, withAccess } from './disk.ts';
import type { LitterTest } from './litter.ts';
import { countEntries, sameEntry } from './tree.ts';
import type { Witness } from './watch.ts';
import type { Author, FileStore, Objects, Reading } from './workspace.ts';

const MAX_ENTRIES = 1_000_000;
const MAX_FILE_BYTES = 4 * 2 ** 30;
const MAX_DEPTH = 400;
const SPECIAL: Entry = { kind: 'special' };
const SHARED: Entry = { kind: 'shared' };

/** A workspace folder and what is remembered about it between walks. */
export interface Site {
  readonly root: string;
  readonly origin: string;
  readonly objects: Objects;
  readonly isLitter: LitterTest;
  readonly readings: Map<string, Reading>;
  /** How a fork's files were written. Any later change gives a file other stamps, so none of these is ever wrong. */
  readonly filled?: ReadonlyMap<string, Reading>;
  /** Where each shared entry was first seen, by `identify`, so that it is still known after its parent is renamed. */
  readonly sharedHomes: Map<string, string>;
}

export function identify(path: string, stats: fs.Stats): string {
  return `${basename(path)}/${stats.ino}/${stats.birthtimeMs}`;
}

/** What differs between the folder and `tree`. With `sweep`, untracked temporary files are removed on the way. */
export function walk(site: Site, tree: Tree, author: Author, sweep: boolean, witness?: Witness): Change[] {
  const changes: Change[] = [];
  const found: string[] = [];
  let unfound = countEntries(tree);
  const started = Date.now();

  function visit(path: string, name: string, depth: number): void {
    const stats = lookAt(`${site.root}/${path}`);
    if (!stats) return;
    const before = tree.get(path);
    if (!before && sweep && TEMPORARY_NAME.test(name) && !stats.isDirectory()) {
      fs.unlinkSync(`${site.root}/${path}`);
      return;
    }
    if (!before && site.isLitter(path)) {
      witness?.litter(path);
      return;
    }
    // A write through another name raises its event in that name's folder.
    if (stats.nlink > 1 && stats.isFile()) witness?.doubt();
    let after = describe(site, path, stats, before, author, started);
    if (after?.kind === 'folder') {
      try {
        visitFolder(`${path}/`, stats, depth + 1);
      } catch (error) {
        after = entryAfter(error, site.root, path);
      }
    }
    if (!after) return;
    found.push(path);
    if (before) unfound--;
    if (!sameEntry(before, after)) changes.push({ path, before, after });
  }

  function visitFolder(prefix: string, stats: fs.Stats, depth: number): void {
    if (depth > MAX_DEPTH) throw overLimit(`${prefix.slice(0, 80)}… is more than ${MAX_DEPTH} folders deep`);
    withAccess(`${site.root}/${prefix}`, stats, 0o500, () => {
      witness?.folder(prefix, stats);
      const names = listNames(`${site.root}/${prefix}`);
      if (found.length + names.length > MAX_ENTRIES) throw overLimit('it holds more than 1,000,000 files and folders');
      for (const name of names) visit(prefix + name, name, depth);
    });
  }

  visitFolder('', fs.lstatSync(site.root), 0);
  if (unfound === 0) return changes;
  const seen = new Set(found);
  for (const [path, before] of tree.entries()) {
    if (seen.has(path)) continue;
    changes.push({ path, before });
    site.readings.delete(path);
  }
  return changes;
}

/** The entry for what is at a path, with a file's content stored. `now` is a time before `stats` was taken. */
export function describe(
  site: Omit<Site, 'objects'> & { readonly objects: FileStore },
  path: string,
  stats: fs.Stats,
  before: Entry | undefined,
  author: Author,
  now: number,
): Entry | undefined {
  const known = site.readings.get(path) ?? site.filled?.get(path);
  if (known && isUnchanged(known, stats)) return known.entry;
  if (!path.isWellFormed()) return SPECIAL;
  const absolute = `${site.root}/${path}`;
  const mode = stats.mode & 0o7777;
  try {
    if (stats.isSymbolicLink()) return { kind: 'link', target: fromNative(fs.readlinkSync(absolute, 'buffer')) };
    if (!stats.isFile() && !stats.isDirectory()) return SPECIAL;
    if (isShared(site, path, stats, before, author)) {
      const identity = identify(path, stats);
      if (!site.sharedHomes.has(identity)) site.sharedHomes.set(identity, path);
      return SHARED;
    }
    if (stats.isDirectory())
      return before?.kind === 'folder' && before.mode === mode ? before : { kind: 'folder', mode };
    if (stats.size > MAX_FILE_BYTES) throw overLimit(`${JSON.stringify(path)} is larger than 4 GiB`);
    const stored = before?.kind === 'file' ? before.hash : undefined;
    const content = withAccess(absolute, stats, 0o400, () => site.objects.storeFile(absolute, stored));
    const same = before?.kind === 'file' && before.hash === content.hash && before.mode === mode;
    const entry = same ? before : ({ kind: 'file', mode, ...content } as const);
    // A second write within the same clock tick leaves the stamps as they are, so a young file is read again.
    if (stats.ctimeMs < now - stampSlack(stats)) {
      site.readings.set(path, { ino: stats.ino, ctimeMs: stats.ctimeMs, mtimeMs: stats.mtimeMs, entry });
    } else site.readings.delete(path);
    return entry;
  } catch (error) {
    return entryAfter(error, site.root, path);
  }
}

export function isUnchanged(known: Reading, stats: fs.Stats): boolean {
  return (
    known.ctimeMs === stats.ctimeMs &&
    known.mtimeMs === stats.mtimeMs &&
    known.ino === stats.ino &&
    known.entry.size === stats.size
  );
}

function isShared(
  site: Omit<Site, 'objects'>,
  path: string,
  stats: fs.Stats,
  before: Entry | undefined,
  author: Author,
): boolean {
  const name = basename(path);
  if (!stats.isDirectory() && name !== '.git') return false;
  if (before) return before.kind === 'shared';
  if (site.sharedHomes.has(identify(path, stats))) return true;
  if (name === '.git') return author === 'operator';
  return author !== 'command' && (name === 'node_modules' || fs.existsSync(`${site.root}/${path}/pyvenv.cfg`));
}

/** What vanished is absent. What another user has locked can be neither read nor brought back. */
function entryAfter(error: unknown, root: string, path: string): Entry | undefined {
  const code = errorCode(error);
  if (code === 'ENAMETOOLONG') throw overLimit(`a path below ${path.slice(0, 80)} is longer than the system allows`);
  // A failure of the store must pass for neither, and a failed copy does not say which end failed.
  const ownFailure =
    error instanceof Error && 'path' in error && !('dest' in error) && String(error.path).startsWith(`${root}/${path}`);
  if (ownFailure && isGone(error)) return undefined;
  if (ownFailure && (code === 'EACCES' || code === 'EPERM')) return SPECIAL;
  throw error;
}

function overLimit(reason: string): OperatorError {
  return new OperatorError('workspace.too_large', `The workspace cannot be snapshotted: ${reason}.`, {
    next: 'Move it out of the workspace, or list it as litter, then run the command again.',
  });
}
