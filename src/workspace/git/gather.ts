/** Collects the files of one checkout, and of the repositories inside it, as tree entries. */

import fs from 'node:fs';
import { basename } from 'node:path';
import { OperatorError } from '../../core/problem.ts';
import type { Entry } from '../../core/tree.ts';
import { isCredentialFile, isSettingsFile, listRealSecrets, MAX_SOURCE_BYTES } from '../../policy/secrets/carry.ts';
import { listNames, lookAt } from '../disk.ts';
import { parentsOf, sameEntry } from '../tree.ts';
import { describe } from '../walk.ts';
import type { FileStore, Objects } from '../workspace.ts';
import { startBorrowing } from './borrow.ts';
import { encrypts, explainUnstorable } from './filters.ts';
import { findCommit, fromRecords, toLine } from './git.ts';
import { type Git, openGit, withoutFilters, withScratch } from './session.ts';
import { listFiltered } from './stage.ts';
import type { Carried } from './status.ts';
import { GIT_MODE, listCommit, listSizes, readStatus, type Status, type Stored } from './status.ts';
import { readIgnoreRules, sortUntracked } from './untracked.ts';

/** Every path in it is relative to the outermost checkout. */
export interface Collected {
  readonly objects: Objects;
  /** Only paths below this prefix are read. */
  readonly within: string;
  readonly isUnreadable: (path: string, isFolder: boolean) => boolean;
  /** What a commit holds or will hold. */
  readonly files: Map<string, Entry>;
  /** What the checkout lends: shared entries, build products and ignored files. They give way to `files`. */
  readonly lent: Map<string, Entry>;
  readonly nested: string[];
  readonly leftOut: string[];
  readonly rules: string[][];
  /** The operator named it, so it is taken decrypted. */
  readonly isNamed: (path: string) => boolean;
  /** Files that are taken in their stored form, because their filter encrypts. */
  readonly encrypted: string[];
}

interface Source {
  readonly git: Git;
  readonly status: Status;
  readonly commit: string;
  readonly prefix: string;
  /** Whether uncommitted work is taken along. */
  readonly carry: boolean;
  /** The checkout is at another commit, so its ignore rules and attributes are not this one's. */
  readonly isElsewhere?: boolean;
}

/** What the checkout has that its commit does not. */
interface Uncommitted {
  /** Changes that are taken along when uncommitted work is. */
  readonly work: readonly string[];
  readonly carried: readonly Carried[];
  /** What git neither tracks nor ignores, and is not plainly source. */
  readonly untracked: readonly string[];
  /** Files that may hold a password, and whose local edits stay behind. */
  readonly privateEdits: readonly string[];
  /** Files that may have edits, which only a filter that does not run could compare or commit. */
  readonly unconverted: readonly string[];
  /** Encrypted files that the checkout has in plain text, and the run does not. */
  readonly keptEncrypted: readonly string[];
}

export async function gather(collected: Collected, source: Source): Promise<Uncommitted> {
  const { git, status, prefix, carry } = source;
  const isWithin = (path: string): boolean => (prefix + path).startsWith(collected.within);
  const sorted = sortUntracked(git.root, status, (path, isFolder) => collected.isUnreadable(prefix + path, isFolder));
  for (const path of sorted.leftOut) collected.leftOut.push(prefix + path);
  if (lookAt(`${git.root}/.git`)?.isSymbolicLink()) lend(collected, git.root, prefix, '.git');
  else collected.lent.set(`${prefix}.git`, { kind: 'shared' });
  for (const path of sorted.dependency) collected.lent.set(prefix + path, { kind: 'shared' });
  for (const path of sorted.product) lend(collected, git.root, prefix, path);

  const committed = await listCommit(git, source.commit);
  const filtered = await sortFiltered(collected, source, [
    ...new Set([...committed.keys(), ...status.changed.keys(), ...sorted.source]),
  ]);
  const work = new Map<string, string | undefined>();
  const [privateEdits, unconverted]: [string[], string[]] = [[], []];
  for (const [path, mode] of [...status.changed, ...sorted.source.map((each) => [each, undefined] as const)]) {
    if (!isWithin(path)) continue;
    const isWritten = mode !== GIT_MODE.absent;
    if (isWritten && filtered.encrypted.has(path)) {
      if (!filtered.touched.has(path)) privateEdits.push(path);
    } else if (
      mode !== undefined &&
      (await isPrivateEdit(git, status, committed, path, collected.isUnreadable(prefix + path, false)))
    )
      privateEdits.push(path);
    else if (isWritten && filtered.unstorable.has(path)) unconverted.push(path);
    else work.set(path, mode);
  }
  // The stored form may be of no use to the tests, so a file that cannot be compared is taken as it is on disk.
  const trusted = new Set(unconverted.filter((path) => carry || filtered.touched.has(path)));
  await takeCommitted(collected, source, committed, {
    replaced: new Set(carry ? work.keys() : []),
    trusted,
    encrypted: filtered.encrypted,
  });
  const encrypted = [...filtered.encrypted].filter((path) => collected.files.has(prefix + path));
  for (const path of encrypted) collected.encrypted.push(prefix + path);
  const keptEncrypted = encrypted.filter((path) => filtered.unlocked.has(path));
  const carried: Carried[] = [];
  for (const [path, mode] of carry ? work : []) carried.push(...(await takeUncommitted(collected, source, path, mode)));

  const seen = source.isElsewhere
    ? [...committed.keys()]
    : [...status.index.keys(), ...sorted.unknown, ...sorted.leftOut];
  collected.rules.push(await readIgnoreRules(git, prefix, await readIgnoreFiles(collected, source, seen)));
  const unreadable = status.untracked.filter((path) => collected.isUnreadable(prefix + path, false));
  const untracked = [...sorted.unknown, ...unreadable].filter(isWithin);
  return {
    work: [...work.keys()].sort(),
    carried,
    untracked: untracked.sort(),
    privateEdits,
    unconverted,
    keptEncrypted,
  };
}

type Filtered = Readonly<Record<'encrypted' | 'unlocked' | 'unstorable' | 'touched', ReadonlySet<string>>>;

/** Without its filter, git calls a file with a new time stamp changed. It is `touched` if nothing else shows a change. */
async function sortFiltered(
  { isNamed }: Collected,
  { git, status, prefix, commit, isElsewhere }: Source,
  paths: readonly string[],
): Promise<Filtered> {
  const named = paths.filter((path) => path.isWellFormed());
  const filters = [
    ...(await listFiltered(git, named)),
    ...(isElsewhere ? await withScratch(git, commit, (scratch) => listFiltered(scratch, named)) : []),
  ];
  const select = (test: (filter: string, path: string) => boolean): Set<string> =>
    new Set(filters.filter(([path, filter]) => test(filter, path)).map(([path]) => path));
  const { working, refused } = git.filters;
  const doubtful = select((filter, path) => refused.includes(filter) && status.unstaged.has(path));
  const sizes = doubtful.size > 0 ? await listSizes(git) : undefined;
  return {
    encrypted: select((filter, path) => encrypts(filter) && !isNamed(prefix + path)),
    unlocked: select((filter) => working.includes(filter) || refused.includes(filter)),
    unstorable: select((filter) => explainUnstorable(git.filters, filter) !== undefined),
    touched: select((_, path) => doubtful.has(path) && sizes?.get(path) === lookAt(`${git.root}/${path}`)?.size),
  };
}

/** Whether the file on disk may hold a password that git does not, so that only its committed version may leave. */
export async function isPrivateEdit(
  git: Git,
  { index, changed, unstaged, conflicts }: Status,
  committed: ReadonlyMap<string, Stored> | undefined,
  path: string,
  isUnreadable = false,
): Promise<boolean> {
  if (isUnreadable || isCredentialFile(path)) {
    const isChanged = changed.has(path) && changed.get(path) !== GIT_MODE.absent;
    // Staging a new file is how the operator brings one in.
    return conflicts.has(path) || (isChanged && (committed?.has(path) || unstaged.has(path)));
  }
  const [file, staged] = [`${git.root}/${path}`, index.get(path)];
  const stats = staged && unstaged.has(path) && isSettingsFile(path) ? lookAt(file) : undefined;
  if (!staged || !stats?.isFile() || stats.size > MAX_SOURCE_BYTES) return false;
  const secrets = listRealSecrets(fs.readFileSync(file, 'utf8'));
  if (secrets.length === 0) return false;
  const known = String(await git.run(['cat-file', 'blob', staged.id]));
  return secrets.some((secret) => !known.includes(secret));
}

/** A sparse checkout has some of them only in git. */
async function readIgnoreFiles(
  { files, objects }: Collected,
  { git, prefix, isElsewhere }: Source,
  paths: readonly string[],
): Promise<Map<string, Buffer>> {
  const found = new Map<string, Buffer>();
  for (const path of paths.filter((each) => basename(each) === '.gitignore')) {
    const stored = files.get(prefix + path);
    if (!isElsewhere && lookAt(`${git.root}/${path}`)?.isFile())
      found.set(path, fs.readFileSync(`${git.root}/${path}`));
    else if (stored?.kind === 'file') found.set(path, await objects.readBlob(stored.hash));
  }
  return found;
}

/** Takes a path from the disk with all that it holds, but does not enter a `.git` or a dependency folder. */
export function lend(collected: Collected, root: string, prefix: string, top: string): void {
  const paths = (prefix + top).startsWith(collected.within) ? [top] : [];
  for (const path of paths) {
    const entry = readEntry(collected.objects, root, path);
    if (!entry || collected.lent.get(prefix + path)?.kind === 'shared') continue;
    collected.lent.set(prefix + path, entry);
    if (entry.kind === 'folder') for (const name of listNames(`${root}/${path}`)) paths.push(`${path}/${name}`);
  }
}

async function takeCommitted(
  collected: Collected,
  source: Source,
  committed: ReadonlyMap<string, Stored>,
  { replaced, trusted, encrypted }: Readonly<Record<'replaced' | 'trusted' | 'encrypted', ReadonlySet<string>>>,
): Promise<void> {
  const { git, status, prefix, commit } = source;
  const fromGit: string[] = [];
  const borrowing = await startBorrowing(collected.objects, git.root, commit, committed);
  for (const [path, { mode, id }] of committed) {
    if (replaced.has(path) || !(prefix + path).startsWith(collected.within)) continue;
    const indexed = status.index.get(path);
    const isWatched = indexed?.id === id && indexed.mode === mode && !indexed.unwatched;
    const isClean = isWatched && (trusted.has(path) || !status.changed.has(path)) && !status.conflicts.has(path);
    if (!path.isWellFormed()) collected.leftOut.push(prefix + path);
    else if (mode === GIT_MODE.submodule) await takeNested(collected, source, path, id);
    else {
      const entry = isClean && !encrypted.has(path) ? readEntry(borrowing.storeFor(path), git.root, path) : undefined;
      if (entry) collected.files.set(prefix + path, entry);
      else fromGit.push(path);
    }
  }
  if (fromGit.length === 0) return borrowing.finish();
  await requireFetched(git, commit);
  await withScratch(git, commit, async (scratch) => {
    const [stored, converted] = [
      fromGit.filter((path) => encrypted.has(path)),
      fromGit.filter((path) => !encrypted.has(path)),
    ];
    const checkOut = ['checkout-index', '-z', '--stdin'];
    if (stored.length > 0) await withoutFilters(scratch).run(checkOut, fromRecords(stored));
    if (converted.length > 0) await scratch.run(checkOut, fromRecords(converted));
    for (const path of fromGit) {
      const entry = readEntry(borrowing.storeFor(path), scratch.root, path);
      if (entry) collected.files.set(prefix + path, entry);
      // Edits that the user told git to overlook are private, so they neither reach an agent nor a commit.
      const local =
        status.index.get(path)?.unwatched && !encrypted.has(path)
          ? readEntry(collected.objects, git.root, path)
          : undefined;
      if (local && !sameContent(local, entry)) collected.leftOut.push(prefix + path);
    }
  });
  borrowing.finish();
}

/** A partial clone fetches on demand, through programs and credentials of its own, which the harness never starts. */
async function requireFetched(git: Git, commit: string): Promise<void> {
  const listed = await git.run(['rev-list', '--objects', '--no-walk', '--missing=print', '--quiet', commit]);
  if (listed.length === 0) return;
  const empty = toLine(await git.run(['hash-object', '-t', 'tree', '--stdin']));
  const message = `This is a partial clone, and it lacks files of ${commit.slice(0, 12)}. Agents and checks need the whole commit.`;
  throw new OperatorError('git.partial', message, { next: `git diff --shortstat ${empty} ${commit}` });
}

async function takeUncommitted(collected: Collected, source: Source, path: string, mode?: string): Promise<Carried[]> {
  const { root } = source.git;
  if (mode === GIT_MODE.absent && path.isWellFormed()) return [{ path, mode }];
  if (mode === GIT_MODE.submodule) {
    const isCheckedOut = lookAt(`${root}/${path}/.git`) !== undefined;
    const commit = isCheckedOut ? await findCommit(`${root}/${path}`, 'HEAD') : source.status.index.get(path)?.id;
    if (commit) await takeNested(collected, source, path, commit);
    return commit ? [{ path, mode, commit }] : [];
  }
  const entry = readEntry(collected.objects, root, path);
  if (entry?.kind !== 'file' && entry?.kind !== 'link') {
    collected.leftOut.push(path);
    return [];
  }
  collected.files.set(path, entry);
  return [{ path, mode: mode ?? (entry.kind === 'file' && entry.mode & 0o100 ? GIT_MODE.program : GIT_MODE.file) }];
}

/** No commit of the outer repository can hold work done in here, so that work is left out and named. */
async function takeNested(collected: Collected, outer: Source, path: string, commit: string): Promise<void> {
  const root = `${outer.git.root}/${path}`;
  const name = outer.prefix + path;
  collected.nested.push(name);
  collected.files.set(name, { kind: 'folder', mode: 0o755 });
  const isFolder = [...parentsOf(path), path].every((step) => lookAt(`${outer.git.root}/${step}`)?.isDirectory());
  if (!isFolder || !lookAt(`${root}/.git`)) return;
  if (!(await findCommit(root, commit))) {
    throw new OperatorError('git.submodule', `The submodule ${JSON.stringify(name)} lacks its commit ${commit}.`, {
      next: 'git submodule update --init --recursive',
    });
  }
  const git = await openGit(root);
  const inner = { git, status: await readStatus(git), commit, prefix: `${name}/`, carry: false };
  const { work, untracked, privateEdits, unconverted } = await gather(collected, inner);
  for (const dirty of [...work, ...untracked, ...privateEdits, ...unconverted])
    collected.leftOut.push(inner.prefix + dirty);
}

/** Undefined for what is missing or cannot be stored. */
export function readEntry(objects: FileStore, root: string, path: string): Entry | undefined {
  const stats = lookAt(`${root}/${path}`);
  const site = { root, origin: root, objects, isLitter: () => false, readings: new Map(), sharedHomes: new Map() };
  const entry = stats && describe(site, path, stats, undefined, 'operator', 0);
  return entry?.kind === 'special' ? undefined : entry;
}

function sameContent(a: Entry, b: Entry | undefined): boolean {
  return a.kind === 'file' && b?.kind === 'file' ? a.hash === b.hash : sameEntry(a, b);
}
