/** Takes the files of a large commit into the store without copying those that git holds byte for byte. */
import { createHash, hash as hashOnce } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { sha256 } from '../../core/hash.ts';
import { LOAN_REFS } from '../borrowed.ts';
import { lookAt } from '../disk.ts';
import { hashFile, readSmall } from '../objects.ts';
import type { Content, FileStore, Objects } from '../workspace.ts';
import { runGit, toLine, tryGit } from './git.ts';
import { findRepositoryHome } from './repository.ts';
import type { Stored } from './status.ts';

/** Below both, a copy costs less than asking git. */
const MIN_FILES = 500;
const MIN_BYTES = 8 << 20;

export interface Borrowing {
  /** The store, for reading a file that may be the committed one. */
  storeFor(path: string): FileStore;
  /** Until this, what was borrowed cannot be read. */
  finish(): void;
}

export async function startBorrowing(
  objects: Objects,
  root: string,
  commit: string,
  committed: ReadonlyMap<string, Stored>,
): Promise<Borrowing> {
  const held = isLender(objects, root) && isLarge(root, committed) ? await holdFiles(root, commit) : new Set();
  const ids = new Map<string, string>();
  function borrowFile(file: string, id: string): Content {
    const { content, gitId } = identify(file, id.length === 40 ? 'sha1' : 'sha256');
    // A filter or a line-ending rule stands between the two, or the file has just been saved.
    if (gitId !== id) return objects.storeFile(file);
    ids.set(content.hash, id);
    return content;
  }
  return {
    storeFor(path: string): FileStore {
      const id = committed.get(path)?.id ?? '';
      return held.has(id) ? { storeFile: (file: string): Content => borrowFile(file, id) } : objects;
    },
    finish(): void {
      if (ids.size > 0) objects.borrow(commit, ids);
    },
  };
}

/** A submodule can be removed with its objects, and no ref here protects those of an alternate. */
function isLender(objects: Objects, root: string): boolean {
  const [lender, home] = [objects.findLender(), findRepositoryHome(root)];
  if (home === undefined || lender !== dirname(home)) return false;
  return !fs.existsSync(join(lender, 'objects/info/alternates'));
}

function isLarge(root: string, committed: ReadonlyMap<string, Stored>): boolean {
  if (committed.size >= MIN_FILES) return true;
  return [...committed.keys()].reduce((sum, path) => sum + (lookAt(`${root}/${path}`)?.size ?? 0), 0) >= MIN_BYTES;
}

/** The ids that are here and will stay. A partial clone lacks some, and where git refuses the ref there are none. */
async function holdFiles(root: string, commit: string): Promise<Set<string>> {
  if (!(await tryGit(root, ['update-ref', '--no-deref', LOAN_REFS + commit, commit])).ok) return new Set();
  const args = ['rev-list', '--objects', '--no-object-names', '--no-walk', '--missing=allow-any', commit];
  const { ok, stdout } = await tryGit(root, args, { env: { GIT_NO_REPLACE_OBJECTS: '1' } });
  return new Set(ok ? toLine(stdout).split('\n') : []);
}

/** Both names come from one reading, so they are of the same bytes. */
function identify(file: string, algorithm: string): { content: Content; gitId: string } {
  const header = (size: number): string => `blob ${size}\0`;
  const bytes = readSmall(file);
  if (bytes) {
    const gitId = hashOnce(algorithm, Buffer.concat([Buffer.from(header(bytes.length)), bytes]), 'hex');
    return { content: { hash: sha256(bytes), size: bytes.length }, gitId };
  }
  const git = createHash(algorithm).update(header(fs.lstatSync(file).size));
  return { content: hashFile(file, git), gitId: git.digest('hex') };
}

/** The refs of commits that none of `kept` is. Where git cannot say, there are none. */
export async function listSpareLoanRefs(root: string, kept: readonly string[]): Promise<string[]> {
  const { stdout } = await tryGit(root, ['for-each-ref', '--format=%(refname)', LOAN_REFS]);
  const refs = toLine(stdout).split('\n');
  return refs.filter((ref) => /\/[0-9a-f]{40,64}$/.test(ref) && !kept.includes(ref.slice(LOAN_REFS.length)));
}

export async function removeRef(root: string, ref: string): Promise<void> {
  await runGit(root, ['update-ref', '--no-deref', '-d', ref]);
}
