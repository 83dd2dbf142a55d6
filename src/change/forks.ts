/**
 * Where a run keeps its forks: in its owner-only folder, unless the sandbox runs them where they lie. Tools then see the
 * real path, and inside a repository Jest skips what is below `.git` and Cargo meets the checkout's manifest.
 */
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { errorCode, OperatorError } from '../core/problem.ts';
import { readSetting, resolveLinks } from '../sandbox/host-paths.ts';
import { listAncestors } from '../sandbox/mounts.ts';
import { listNames, lookAt, removeNow, temporaryIn, withAccess } from '../workspace/disk.ts';
import type { ChangeServices } from './services.ts';
import { removeSpares } from './spares.ts';

const PREFIX = 'harnessie-forks-';
/** In the run's folder. It names the folder outside, for a resume and for `clean`. */
const POINTER = 'forks-outside';

/** The folders outside that this process uses, by their runs' folders. */
const outside = new Map<string, string>();

export async function forksFolder({ scratch, sandbox }: ChangeServices): Promise<string> {
  fs.mkdirSync(scratch, { recursive: true, mode: 0o700 });
  const admission = await sandbox();
  if (admission.kind !== 'admitted' || !admission.sandbox.inPlace) return join(fs.realpathSync(scratch), 'forks');
  const folder = outside.get(scratch) ?? reopenOutside(scratch) ?? makeOutside(scratch);
  if (!process.listeners('exit').includes(removeOrphans)) process.on('exit', removeOrphans);
  outside.set(scratch, folder);
  return folder;
}

/** The folders that hold a run's forks now. */
export function listForkFolders(scratch: string): string[] {
  const named = readPointer(scratch);
  const inside = join(scratch, 'forks');
  return [...(lookAt(inside)?.isDirectory() ? [inside] : []), ...(named && isOurs(named) ? [named] : [])];
}

/** The log can rebuild every fork, and a test runner that searches `.git` would run the tests in one left behind. */
export function removeForks(scratch: string): void {
  for (const folder of listForkFolders(scratch)) {
    removeSpares(resolveLinks(folder) ?? folder);
    disown(folder);
    removeNow(folder);
  }
  outside.delete(scratch);
}

/** A resume takes a history or a cache for whole if it is there, so each loses its name before any of its content. */
function disown(folder: string): void {
  for (const path of listNames(folder).map((name) => join(folder, name))) {
    const stats = lookAt(path);
    // macOS renames no folder that is read-only.
    if (stats) withAccess(path, stats, 0o200, () => fs.renameSync(path, temporaryIn(folder)));
  }
}

/** For work whose whole folder is temporary, and is gone by now. */
export function removeOrphans(): void {
  for (const [scratch, folder] of outside) {
    if (fs.existsSync(scratch)) continue;
    removeSpares(folder);
    removeNow(folder);
    outside.delete(scratch);
  }
}

function readPointer(scratch: string): string | undefined {
  const folder = readSetting(join(scratch, POINTER));
  return isAbsolute(folder) && basename(folder).startsWith(PREFIX) ? folder : undefined;
}

/** Anyone can make a name in a temporary folder. */
function isOurs(folder: string): boolean {
  const stats = resolveLinks(folder) === folder ? lookAt(folder) : undefined;
  return stats?.isDirectory() === true && stats.uid === process.geteuid?.() && (stats.mode & 0o077) === 0;
}

/** A resume takes the same name, because what the run installed names its forks by their paths. */
function reopenOutside(scratch: string): string | undefined {
  const folder = readPointer(scratch);
  if (folder === undefined || !listParents().includes(dirname(folder))) return undefined;
  try {
    fs.mkdirSync(folder, 0o700);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') return undefined;
  }
  return isOurs(folder) ? folder : undefined;
}

/** On the run's own file system, dependencies are linked and not copied. */
function makeOutside(scratch: string): string {
  const parents = listParents();
  const parent = parents.find((folder) => fs.statSync(folder).dev === fs.statSync(scratch).dev) ?? parents[0];
  if (parent === undefined) {
    const message = 'This sandbox needs a writable temporary folder outside any repository, and there is none.';
    throw new OperatorError('sandbox.no_temporary_folder', message, { next: 'Set TMPDIR to such a folder.' });
  }
  const folder = fs.mkdtempSync(join(parent, PREFIX));
  fs.writeFileSync(join(scratch, POINTER), `${folder}\n`);
  return folder;
}

function listParents(): string[] {
  return [tmpdir(), '/tmp', '/var/tmp']
    .flatMap((folder) => resolveLinks(folder) ?? [])
    .filter((folder) => ![folder, ...listAncestors(folder)].some((each) => fs.existsSync(join(each, '.git'))))
    .filter(isWritable);
}

function isWritable(folder: string): boolean {
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
