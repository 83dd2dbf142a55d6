/** Reads chosen files of a checkout as git would store them, and replaces them as git would write them. */

import fs from 'node:fs';
import { dirname } from 'node:path';
import { OperatorError } from '../../core/problem.ts';
import { listNames, lookAt, temporaryIn } from '../disk.ts';
import { parentsOf } from '../tree.ts';
import { fromRecords, runGit, toLine, toRecords, tryGit } from './git.ts';
import { type Git, withScratch } from './session.ts';
import { listFiltered } from './stage.ts';
import { GIT_MODE, listIndex, type Stored } from './status.ts';
import type { Listing, Version } from './three-way.ts';

const LINK = '120000';
/** Git LFS then leaves the pointer of an object that this machine lacks. */
const NO_DOWNLOAD = ['-c', 'lfs.url=file:///dev/null', '-c', 'lfs.skipDownloadErrors=true'];

export type OnDisk =
  | { readonly kind: 'absent' }
  | { readonly kind: 'link'; readonly bytes: Buffer }
  | { readonly kind: 'file'; readonly bytes: Buffer; readonly mode: number };

export interface Replacement {
  readonly path: string;
  readonly before: OnDisk;
  readonly after: OnDisk;
}

/** A folder is no file, and neither is what lies behind a link. */
export function readOnDisk(root: string, path: string): OnDisk {
  const file = `${root}/${path}`;
  const isReached = parentsOf(path).every((parent) => lookAt(`${root}/${parent}`)?.isDirectory());
  const stats = isReached ? lookAt(file) : undefined;
  if (stats?.isSymbolicLink()) return { kind: 'link', bytes: fs.readlinkSync(file, 'buffer') };
  return stats?.isFile()
    ? { kind: 'file', bytes: fs.readFileSync(file), mode: stats.mode & 0o777 }
    : { kind: 'absent' };
}

export function sameContent(a: OnDisk, b: OnDisk): boolean {
  return a.kind === 'absent' || b.kind === 'absent' ? a.kind === b.kind : a.kind === b.kind && a.bytes.equals(b.bytes);
}

/**
 * Without its filter, such a file would be compared and written in its stored form, which may be encrypted.
 * It can only be removed, when git's index shows it untouched. Gives those files.
 */
export async function requireFilters(
  git: Git,
  paths: readonly string[],
  after: Listing,
  branch: string,
): Promise<Set<string>> {
  const { refused } = git.filters;
  const found = [...(await listFiltered(git, refused.length > 0 ? paths : []))].filter(([, name]) =>
    refused.includes(name),
  );
  const changed =
    found.length > 0
      ? toRecords(await git.run(['diff-files', '-z', '--name-only', '--diff-filter=d', '--ignore-submodules']))
      : [];
  const [path, filter] = found.find(([each]) => after.has(each) || changed.includes(each)) ?? [];
  if (path === undefined) return new Set(found.map(([each]) => each));
  const message =
    `${JSON.stringify(path)} needs the filter ${JSON.stringify(filter)}, and Harnessie runs no ` +
    "program from a repository's own git configuration. Nothing was changed. Commit your edits, then merge with git.";
  throw new OperatorError('git.filter', message, { next: `git merge ${branch}` });
}

/** What `git add` would store. `known` gives the modes on a file system that cannot show them. */
export async function storeFiles(
  git: Git,
  commit: string,
  files: ReadonlyMap<string, OnDisk>,
  known: Listing,
): Promise<Listing> {
  const hasModes = await isOn(git.root, 'core.fileMode');
  const hasLinks = await isOn(git.root, 'core.symlinks');
  const paths = [...files].filter(([, { kind }]) => kind !== 'absent').map(([path]) => path);
  const index = await withScratch(git, commit, async (scratch) => {
    for (const [path, file] of files) if (file.kind !== 'absent') put(scratch.root, path, file);
    await scratch.run(['update-index', '--add', '--replace', '-z', '--stdin'], fromRecords(paths));
    return listIndex(scratch);
  });
  const stored = new Map<string, Stored>();
  for (const path of paths) {
    const [found, mode] = [index.get(path), known.get(path)?.mode];
    const isHidden = found?.mode !== LINK && !(mode === LINK ? hasLinks : hasModes);
    if (found) stored.set(path, { id: found.id, mode: isHidden && mode ? mode : found.mode });
  }
  return stored;
}

async function isOn(root: string, setting: string): Promise<boolean> {
  return toLine((await tryGit(root, ['config', '--type=bool', setting])).stdout) !== 'false';
}

/** A version as it is checked out. A file that it replaces hands on its permissions, which may be private. */
export async function render(root: string, path: string, version: Version, before: OnDisk): Promise<OnDisk> {
  if (!version) return { kind: 'absent' };
  if (version.mode === LINK) {
    const bytes = await runGit(root, ['cat-file', 'blob', version.id]);
    return (await isOn(root, 'core.symlinks')) ? { kind: 'link', bytes } : { kind: 'file', bytes, mode: 0o644 };
  }
  const bytes = await runGit(root, [...NO_DOWNLOAD, 'cat-file', '--filters', `--path=${path}`, version.id]);
  const plain = (before.kind === 'file' ? before.mode : ~process.umask()) & 0o666;
  return { kind: 'file', bytes, mode: version.mode === GIT_MODE.program ? plain | ((plain & 0o444) >> 2) : plain };
}

/** What stands where a new file or one of its folders must go, and is not itself being removed. */
export function listObstacles(root: string, replacements: readonly Replacement[]): string[] {
  const removed = new Set(replacements.filter(({ after }) => after.kind === 'absent').map(({ path }) => path));
  const inside = (path: string): string[] =>
    lookAt(`${root}/${path}`)?.isDirectory()
      ? listNames(`${root}/${path}`).flatMap((name) => inside(`${path}/${name}`))
      : [path];
  return replacements
    .filter(({ before, after }) => before.kind === 'absent' && after.kind !== 'absent')
    .flatMap(({ path }) => {
      const first = [...parentsOf(path), path].find((step) => !lookAt(`${root}/${step}`)?.isDirectory()) ?? path;
      return lookAt(`${root}/${first}`) ? inside(first) : [];
    })
    .filter((path) => !removed.has(path));
}

/** Each file is replaced whole. If one fails, or `finish` does, all are put back. */
export async function replaceFiles(
  root: string,
  replacements: readonly Replacement[],
  finish: () => Promise<void>,
): Promise<void> {
  const isWritten = ({ after }: Replacement): number => Number(after.kind !== 'absent');
  const done: Replacement[] = [];
  try {
    for (const replacement of replacements.toSorted((a, b) => isWritten(a) - isWritten(b))) {
      const { path, before, after } = replacement;
      if (!sameContent(readOnDisk(root, path), before)) {
        const message = `${JSON.stringify(path)} was saved during the merge, so nothing was changed. Merge again.`;
        throw new OperatorError('merge.busy', message);
      }
      put(root, path, after);
      done.push(replacement);
    }
    await finish();
  } catch (error) {
    for (const { path, before } of done.reverse()) put(root, path, before);
    throw error;
  }
}

function put(root: string, path: string, content: OnDisk): void {
  const file = `${root}/${path}`;
  if (content.kind === 'absent') {
    fs.unlinkSync(file);
    for (const folder of parentsOf(path)
      .map((parent) => `${root}/${parent}`)
      .sort((a, b) => b.length - a.length))
      if (folder !== process.cwd() && listNames(folder).length === 0) fs.rmdirSync(folder);
    return;
  }
  fs.mkdirSync(dirname(file), { recursive: true });
  if (lookAt(file)?.isDirectory()) removeEmpty(file);
  const temporary = temporaryIn(dirname(file));
  try {
    if (content.kind === 'link') fs.symlinkSync(content.bytes, temporary);
    else {
      fs.writeFileSync(temporary, content.bytes, { mode: 0o600, flag: 'wx' });
      fs.chmodSync(temporary, content.mode);
    }
    fs.renameSync(temporary, file);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/** Fails at the first thing that is not a folder. */
function removeEmpty(folder: string): void {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) removeEmpty(`${folder}/${entry.name}`);
  fs.rmdirSync(folder);
}
