/** What a clone would hold once a tree is committed, together with what the checkout lends. */

import { basename, dirname, resolve } from 'node:path';
import { type Change, type Entry, isContent, type Tree } from '../../core/tree.ts';
import { listFolders } from '../../policy/tests/by-path.ts';
import { lookAt } from '../disk.ts';
import { applyChanges, diffTrees, listShared, parentsOf, sameEntry, sortEntries } from '../tree.ts';
import type { Objects } from '../workspace.ts';
import { readEntry } from './gather.ts';
import { fromRecords, runGit, toLine, toRecords } from './git.ts';
import { type Imported, prefixOf } from './import.ts';
import { type Git, openPlainGit, withDraftGit, withScratch } from './session.ts';
import { readAttributes } from './stage.ts';
import { GIT_MODE, listCommit } from './status.ts';
import { BUILD_PRODUCT } from './untracked.ts';
import { findNested, type Start, stageStart, stageWork } from './work.ts';

export interface CloneSource {
  /** The folder of the checkout that stored trees stand for. */
  readonly folder: string;
  readonly imported: Imported;
  /** The commit that the checkout is compared with, if it is not where work starts. */
  readonly earlier?: { readonly commit: string; readonly tree: string };
  /** The checkout's own tree, where work starts from another commit. */
  readonly installedFor?: string;
}

export interface Clone {
  /** The hash of a saved tree. */
  readonly tree: string;
  /** Its files that no commit holds: ignored build products, and what the operator named. */
  readonly products: readonly string[];
  readonly included: readonly string[];
  /** Files and repositories that are not in it as they were, because no commit would hold them. */
  readonly uncommitted: readonly string[];
  /** Build products that are not in it, because their sources have changed. */
  readonly stale: readonly string[];
}

/** A stored tree, and the git tree that it was staged as. */
interface Version {
  readonly id: string;
  readonly tree: Tree;
}

interface CheckedOut {
  /** Without the folders above them. A submodule is among them. */
  readonly files: ReadonlyMap<string, Entry>;
  readonly submodules: readonly string[];
}

interface Tracking {
  isTracked(path: string): boolean;
  /** What the starting tree holds besides. */
  readonly untracked: readonly (readonly [string, Entry])[];
}

/** Of paths on one command line. */
const MAX_NAMED_CHARACTERS = 10_000;
const FOLDER: Entry = { kind: 'folder', mode: 0o755 };
const SHARED: Entry = { kind: 'shared' };
const COMPILED = /\.(so|pyd|node)$/;
/** Nothing records which of them went into which library, so a change to any outdates all. */
const NATIVE_SOURCE =
  /\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|m|mm|s|asm|cu|pyx|pxd|pxi|i|rs|go|zig|f|f90|gypi?|cmake)$|(^|\/)(CMakeLists\.txt|meson\.build|Cargo\.(toml|lock))$/i;
/** A clone takes none of its origin's settings. */
const AS_CLONED = { 'core.autocrlf': 'false', 'core.eol': 'lf' };

const checkedOut = new WeakMap<CloneSource, CheckedOut>();
const trackings = new WeakMap<Start['files'], Tracking>();
const opened = new WeakMap<CloneSource, Promise<{ plain: Git; store: string }>>();

async function openSource({ folder }: CloneSource): Promise<{ plain: Git; store: string }> {
  const root = toLine(await runGit(folder, ['rev-parse', '--show-toplevel']));
  const [plain, store] = await Promise.all([openPlainGit(root), runGit(root, ['rev-parse', '--git-path', 'objects'])]);
  return { plain, store: resolve(root, toLine(store)) };
}

export async function cloneTree(objects: Objects, source: CloneSource, tree: Tree): Promise<Clone> {
  const { folder, imported, earlier } = source;
  const opening = opened.get(source) ?? openSource(source);
  opened.set(source, opening);
  const { plain, store } = await opening;
  const prefix = prefixOf(plain, folder);
  const below = (paths: readonly string[]): string[] =>
    paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
  return withDraftGit(plain, store, async (git) => {
    const alsoTracked = earlier && (await listCommit(git, earlier.commit));
    const start = await stageStart(git, objects, { imported, prefix, alsoTracked });
    const { id, withheld } = await stageWork(git, start, tree);
    const { files, submodules } = await checkOutWork(git, source, start, { id, tree });
    const registered = submodules.length > 0 ? await listSubmodules(git, id) : [];
    const unregistered = submodules.filter((path) => !registered.includes(prefix + path));
    const entries = new Map<string, Entry>();
    for (const [path, entry] of files) place(entries, path, entry);
    const nested = below(imported.nested);
    for (const [path, entry] of nested.length > 0 ? tree.entries() : []) {
      const isInside = findNested(nested, path) !== undefined && findNested(unregistered, dirname(path)) === undefined;
      if (isInside) place(entries, path, entry);
    }
    const named = below(imported.included ?? []);
    const lent = lendTo(entries, start, { tree, nested, named, isStale: await findStale(source, start, tree) });
    const changes: Change[] = [];
    for (const [path] of sortEntries(tree)) if (!entries.has(path)) changes.push({ path });
    for (const [path, after] of entries) if (!sameEntry(tree.get(path), after)) changes.push({ path, after });
    const clone = applyChanges(tree, changes);
    await objects.saveTree(clone, tree);
    const emptied = unregistered.filter((path) => tree.get(`${path}/.git`));
    return { tree: clone.hash, ...lent, uncommitted: [...below(withheld), ...emptied] };
  });
}

/** False if something else is there, or stands where one of its folders must. */
function place(entries: Map<string, Entry>, path: string, entry: Entry): boolean {
  // A folder that is there has all of its own above it.
  const parents = entries.get(dirname(path))?.kind === 'folder' ? [] : parentsOf(path);
  if (entries.has(path) || parents.some((parent) => (entries.get(parent) ?? FOLDER).kind !== 'folder')) return false;
  for (const parent of parents) if (!entries.has(parent)) entries.set(parent, FOLDER);
  entries.set(path, entry);
  return true;
}

/** Git is asked about the whole starting tree once, and about other trees only where they differ from it. */
async function checkOutWork(git: Git, source: CloneSource, start: Start, work: Version): Promise<CheckedOut> {
  const ask = (version: Version, only?: readonly string[]): Promise<CheckedOut> =>
    withScratch(git, version.id, (scratch) => checkOut(scratch.with(AS_CLONED), start, version, only));
  const changed = diffTrees(start.base, work.tree).map(({ path }) => path);
  // On macOS, git composes the accents in its arguments.
  const isWide = (path: string): boolean =>
    !path.isWellFormed() || path !== path.normalize() || /(^|\/)\.gitattributes$/i.test(path);
  if (changed.some(isWide) || changed.join(start.prefix).length > MAX_NAMED_CHARACTERS) return ask(work);
  const atStart = checkedOut.get(source) ?? (await ask({ id: start.id, tree: start.base }));
  checkedOut.set(source, atStart);
  if (changed.length === 0) return atStart;
  const since = await ask(work, changed);
  const files = new Map(atStart.files);
  for (const path of changed) files.delete(path);
  const submodules = atStart.submodules.filter((path) => files.has(path) && !since.files.has(path));
  for (const [path, entry] of since.files) files.set(path, entry);
  return { files, submodules: [...submodules, ...since.submodules].sort() };
}

/** Git writes only the files that it may have converted, and the others come from `tree`. */
async function checkOut(
  scratch: Git,
  { objects, prefix }: Start,
  { id, tree }: Version,
  only: readonly string[] = [],
): Promise<CheckedOut> {
  const args = ['ls-tree', '-r', '-z', '--long', '--full-tree', id, '--', ...only.map((path) => prefix + path)];
  const listed = toRecords(await scratch.run(args)).flatMap((record) => {
    const tab = record.indexOf('\t');
    const [[mode = '', , , size], full] = [record.slice(0, tab).split(/ +/), record.slice(tab + 1)];
    const path = full.slice(prefix.length);
    const entry = full.startsWith(prefix) ? tree.get(path) : undefined;
    return entry ? [{ full, path, mode, size: Number(size), entry }] : [];
  });
  const attributes = await readAttributes(
    scratch,
    listed.map(({ full }) => full),
    ['filter', 'eol', 'ident', 'working-tree-encoding'],
  );
  // A filter gives back what it was given, and its stored form may be a pointer or encrypted.
  const filtered = new Set(attributes.filter(({ name }) => name === 'filter').map(({ path }) => path));
  const marked = new Set(attributes.filter(({ value }) => value !== 'lf').map(({ path }) => path));
  const converted = new Set(
    listed
      .filter(
        ({ full, size, entry }) =>
          entry.kind === 'file' && !filtered.has(full) && (marked.has(full) || size !== entry.size),
      )
      .map(({ full }) => full),
  );
  if (converted.size > 0) await scratch.run(['checkout-index', '-z', '--stdin'], fromRecords([...converted]));
  const files = new Map<string, Entry>();
  for (const { full, path, mode: gitMode, entry } of listed) {
    const found = (converted.has(full) && readEntry(objects, scratch.root, full)) || entry;
    const mode = gitMode === GIT_MODE.program ? 0o755 : 0o644;
    files.set(path, found.kind === 'file' && found.mode !== mode ? { ...found, mode } : found);
  }
  return { files, submodules: listed.filter(({ mode }) => mode === GIT_MODE.submodule).map(({ path }) => path) };
}

/** A repository that was added without an address is an empty folder in every clone. */
async function listSubmodules(git: Git, id: string): Promise<string[]> {
  const args = [
    'config',
    '-z',
    '--no-includes',
    '--blob',
    `${id}:.gitmodules`,
    '--get-regexp',
    '^submodule\\..*\\.path$',
  ];
  // Git fails when there is no such file or no such line.
  const records = await git.run(args).then(toRecords, () => []);
  return records.map((record) => record.slice(record.indexOf('\n') + 1));
}

interface Loan {
  readonly tree: Tree;
  readonly nested: readonly string[];
  readonly named: readonly string[];
  isStale(path: string): boolean;
}

/** Adds what the checkout lent, as it was before any work. */
function lendTo(
  entries: Map<string, Entry>,
  start: Start,
  { tree, nested, named, isStale }: Loan,
): Pick<Clone, 'products' | 'included' | 'stale'> {
  const [products, included, stale]: [string[], string[], string[]] = [[], [], []];
  const { isTracked, untracked } = sortTracked(start);
  const isOrphan = (path: string): boolean =>
    parentsOf(path).some((parent) => isTracked(parent) && !entries.has(parent));
  const installed = listShared(tree)
    .filter((path) => !start.base.get(path) && !isTracked(path))
    .map((path) => [path, SHARED] as const);
  for (const [path, entry] of [...untracked, ...installed].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const isNamed = findNested(named, path) !== undefined;
    const isProduct = !isNamed && [...parentsOf(path), path].some((each) => BUILD_PRODUCT.test(each));
    if (!isNamed && (entry.kind === 'folder' || isOrphan(path))) continue;
    if (findNested(nested, path) !== undefined) continue;
    if (isProduct && isStale(path)) stale.push(path);
    else if (place(entries, path, entry) && isContent(entry)) (isProduct ? products : included).push(path);
  }
  return { products, included, stale };
}

/** The same for every tree of a run, so it is found once. */
function sortTracked({ base, files, prefix }: Start): Tracking {
  let tracking = trackings.get(files);
  if (!tracking) {
    const folders = listFolders(files.keys());
    const isTracked = (path: string): boolean => files.has(prefix + path) || folders.has(prefix + path);
    tracking = { isTracked, untracked: sortEntries(base).filter((entry) => !isTracked(entry[0])) };
    trackings.set(files, tracking);
  }
  return tracking;
}

/** A library is stale when the work changed a source, or the operator did after it was built. */
async function findStale(
  { folder, imported, earlier, installedFor }: CloneSource,
  { objects, base, prefix }: Start,
  tree: Tree,
): Promise<(path: string) => boolean> {
  const changedFrom = (other: Tree): string[] =>
    diffTrees(other, base).flatMap(({ path, before, after }) =>
      before?.kind === 'file' && after?.kind === 'file' && before.hash === after.hash ? [] : path,
    );
  const byWork = [...changedFrom(tree), ...(installedFor ? changedFrom(await objects.loadTree(installedFor)) : [])];
  const carried = imported.carried.map(({ path }) => path.slice(prefix.length));
  const byOperator = [...carried, ...(earlier ? changedFrom(await objects.loadTree(earlier.tree)) : [])];
  const savedAt = (path: string): number => lookAt(`${folder}/${path}`)?.mtimeMs ?? 0;
  return (product: string): boolean => {
    // A Python module can be compiled too, and the library is then imported in its place.
    const module = product.slice(0, -basename(product).length) + basename(product).replace(/\..*/, '.py');
    const isSource = (path: string): boolean => path === module || NATIVE_SOURCE.test(path);
    const isNewer = (path: string): boolean => isSource(path) && savedAt(path) > savedAt(product);
    return COMPILED.test(product) && (byWork.some(isSource) || byOperator.some(isNewer));
  };
}
