import { isUtf8 } from 'node:buffer';
import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { errorCode } from '../core/problem.ts';
import { parentsOf } from './tree.ts';

const MISSING_IS_FINE = { throwIfNoEntry: false } as const;
/** Below the shortest PATH_MAX (1,024 on macOS) by more than one name. */
const LONG_PATH_BYTES = 700;
const REMOVERS = 16;

/** Bytes that are not UTF-8 become lone surrogates, which no real name holds, so `toNative` can reverse it. */
export function fromNative(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : 0xdc00 + byte)).join('');
}

export function toNative(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  return Buffer.concat(
    Array.from(path, (char) => (char.isWellFormed() ? Buffer.from(char) : Buffer.of(char.charCodeAt(0) - 0xdc00))),
  );
}

export function isGone(error: unknown): boolean {
  return errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR';
}

/** Never follows a link at the end of the path. */
export function lookAt(path: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(toNative(path), MISSING_IS_FINE);
  } catch (error) {
    if (isGone(error)) return undefined;
    throw error;
  }
}

export function listNames(folder: string): string[] {
  const names = fs.readdirSync(toNative(folder));
  if (!names.some((name) => name.includes('\ufffd'))) return names;
  return fs.readdirSync(toNative(folder), 'buffer').map(fromNative);
}

/** Says which names are surely not folders, without a look at each. */
export function listFolder(folder: string): { name: string; mayBeFolder: boolean }[] {
  const items = folder.isWellFormed() ? fs.readdirSync(folder, { withFileTypes: true }) : undefined;
  if (!items || items.some(({ name }) => name.includes('\ufffd')))
    return listNames(folder).map((name) => ({ name, mayBeFolder: true }));
  return items.map((item) => ({ name: item.name, mayBeFolder: item.isDirectory() }));
}

export function temporaryIn(folder: string): string {
  return `${folder}/.harnessie-${randomBytes(6).toString('hex')}.tmp`;
}

/** Whether the mode keeps this process, as the owner, from an access that it needs. */
function isLocked(stats: fs.Stats, needed: number): boolean {
  return (stats.mode & needed) !== needed && stats.uid !== 0 && stats.uid === process.geteuid?.();
}

/** Lends the owner some permission bits for the length of `action`. */
export function withAccess<T>(path: string, stats: fs.Stats, needed: number, action: () => T): T {
  if (!isLocked(stats, needed)) return action();
  fs.chmodSync(toNative(path), stats.mode | needed);
  try {
    return action();
  } finally {
    if (lookAt(path)?.ino === stats.ino) fs.chmodSync(toNative(path), stats.mode);
  }
}

/** Runs `action` with every folder above a path open to its owner. False if one of them is not a real folder. */
export function withinParents(root: string, path: string, action: () => void): boolean {
  const folders = [root, ...parentsOf(path).map((parent) => `${root}/${parent}`)];
  const enter = (depth: number): boolean => {
    const folder = folders[depth];
    if (folder === undefined) {
      action();
      return true;
    }
    const stats = lookAt(folder);
    return stats?.isDirectory() ? withAccess(folder, stats, 0o700, () => enter(depth + 1)) : false;
  };
  return enter(0);
}

/** Removes whatever is at a path, however read-only or deep. Links are removed, not followed. */
export function removeNow(top: string): void {
  const pending = [top];
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    const stats = lookAt(path);
    if (!stats) continue;
    if (!stats.isDirectory()) {
      fs.unlinkSync(toNative(path));
      continue;
    }
    if (isLocked(stats, 0o700)) fs.chmodSync(toNative(path), 0o700);
    const items = listFolder(path);
    if (items.length === 0) fs.rmdirSync(toNative(path));
    else if (Buffer.byteLength(path) > LONG_PATH_BYTES && path.includes('/', top.length + 1)) {
      // No system call takes a path past PATH_MAX, so a deep folder is moved up first.
      const shallow = temporaryIn(top);
      fs.renameSync(toNative(path), toNative(shallow));
      pending.push(shallow);
    } else {
      pending.push(path);
      for (const { name, mayBeFolder } of items) {
        if (mayBeFolder) pending.push(`${path}/${name}`);
        else unlinkIfPresent(`${path}/${name}`);
      }
    }
  }
}

/**
 * For a large folder that nothing else can change meanwhile. Removing a file that has reached the disk can wait on the
 * disk, so many go at once. Whatever that leaves is removed one by one.
 */
export function removeMany(top: string): void {
  const doomed: string[] = [];
  const folders = lookAt(top)?.isDirectory() ? [top] : [];
  for (const folder of folders) {
    try {
      const items = listFolder(folder);
      if (!items.some(({ mayBeFolder }) => mayBeFolder)) doomed.push(folder);
      else {
        for (const { name, mayBeFolder } of items.filter((item) => item.name.isWellFormed())) {
          const path = `${folder}/${name}`;
          (mayBeFolder && lookAt(path)?.isDirectory() ? folders : doomed).push(path);
        }
      }
    } catch (error) {
      if (!errorCode(error)) throw error;
    }
  }
  // Innermost first. Two that meet in one folder do no harm.
  const all = [...new Set([...doomed, ...folders.reverse()])];
  const share = Math.min(Math.ceil(all.length / REMOVERS), 200) || 1;
  const words = ['-0', '-P', `${REMOVERS}`, '-n', `${share}`, 'rm', '-rf', '--'];
  spawnSync('xargs', words, { input: all.join('\0'), stdio: ['pipe', 'ignore', 'ignore'] });
  removeNow(top);
}

function unlinkIfPresent(path: string): void {
  try {
    fs.unlinkSync(path);
  } catch (error) {
    if (!isGone(error)) throw error;
  }
}

/** A rename that also works from one file system to another. Nothing may be at `to`. */
export function moveAcross(from: string, to: string): void {
  try {
    fs.renameSync(from, to);
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    execFileSync('mv', [from, to]);
  }
}

/** How far a file's time stamp can lag the clock: one kernel tick, or two seconds where stamps are whole seconds. */
export function stampSlack(stats: fs.Stats): number {
  return stats.ctimeMs % 1000 === 0 ? 2020 : 20;
}
