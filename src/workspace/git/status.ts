/** What git says about a commit and about a checkout. */
import { toRecords } from './git.ts';
import type { Git } from './session.ts';

export const GIT_MODE = { absent: '000000', file: '100644', program: '100755', submodule: '160000' } as const;

export interface Stored {
  readonly mode: string;
  readonly id: string;
}

/** An uncommitted change. A file's content is in the base tree. */
export interface Carried {
  readonly path: string;
  /** As git spells it, with zeros for a deletion. */
  readonly mode: string;
  /** The commit that a submodule has checked out. */
  readonly commit?: string;
}

interface Indexed extends Stored {
  /** Marked assume-unchanged or skip-worktree, so git does not report edits to it. */
  readonly unwatched: boolean;
}

export interface Status {
  readonly index: ReadonlyMap<string, Indexed>;
  /** Staged and unstaged changes, each with the git mode of what is on disk. */
  readonly changed: ReadonlyMap<string, string>;
  /** Those of `changed` whose content on disk is not what was staged. */
  readonly unstaged: ReadonlySet<string>;
  readonly conflicts: ReadonlySet<string>;
  /** Files, and nested repositories, which end in `/`. */
  readonly untracked: readonly string[];
  /** A folder ends in `/`, and what it holds is not listed. */
  readonly ignored: readonly string[];
}

export async function listCommit(git: Git, commit: string): Promise<Map<string, Stored>> {
  const files = new Map<string, Stored>();
  for (const record of toRecords(await git.run(['ls-tree', '-r', '-z', '--full-tree', commit]))) {
    const [[mode = '', , id = ''], path] = splitRecord(record);
    files.set(path, { mode, id });
  }
  return files;
}

export async function listIndex(git: Git): Promise<Map<string, Indexed>> {
  const files = new Map<string, Indexed>();
  for (const record of toRecords(await git.run(['ls-files', '--stage', '-v', '-z']))) {
    const [[tag, mode = '', id = ''], path] = splitRecord(record);
    files.set(path, { mode, id, unwatched: tag !== 'H' && tag !== 'M' });
  }
  return files;
}

export async function readStatus(git: Git): Promise<Status> {
  // To look inside a submodule, git would start a second git under that submodule's configuration.
  const options = ['--no-renames', '--untracked-files=all', '--ignored=matching', '--ignore-submodules=dirty'];
  const [index, output] = await Promise.all([listIndex(git), git.run(['status', '--porcelain=v2', '-z', ...options])]);
  const changed = new Map<string, string>();
  const unstaged = new Set<string>();
  const [conflicts, untracked, ignored]: [string[], string[], string[]] = [[], [], []];
  for (const record of toRecords(output)) {
    const fields = record.split(' ');
    if (fields[0] === '1') {
      const path = fields.slice(8).join(' ');
      changed.set(path, fields[5] ?? GIT_MODE.absent);
      if (!fields[1]?.endsWith('.')) unstaged.add(path);
    } else if (fields[0] === 'u') conflicts.push(fields.slice(10).join(' '));
    else if (fields[0] === '?') untracked.push(record.slice(2));
    else if (fields[0] === '!') ignored.push(record.slice(2));
  }
  return { index, changed, unstaged, conflicts: new Set(conflicts), untracked, ignored };
}

function splitRecord(record: string): [fields: string[], path: string] {
  const tab = record.indexOf('\t');
  return [record.slice(0, tab).split(' '), record.slice(tab + 1)];
}

/** The size that each file had when git last looked at it. Zero where git does not know. */
export async function listSizes(git: Git): Promise<Map<string, number>> {
  const listing = String(await git.run(['ls-files', '--debug', '-z']));
  const entries = listing.matchAll(/([^\0]*)\0(?: {2}.*\n)*? {2}size: (\d+).*\n/g);
  return new Map([...entries].map(([, path = '', size]) => [path, Number(size)]));
}
