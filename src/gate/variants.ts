/** The trees that the checks run on besides the work itself: each joins one version's tests to another's source. */
import { posix } from 'node:path';
import { type Change, type Entry, isContent, type Tree } from '../core/tree.ts';
import { compileProtectGlob } from '../policy/authority/glob.ts';
import type { GraftContext } from '../policy/tests/graft.ts';
import { findJudging, type Judging } from '../policy/tests/judging.ts';
import { findLostLines, type TextChange } from '../policy/tests/lost-lines.ts';
import { CODE } from '../policy/tests/named.ts';
import { readSides, type Side, type Sides } from '../policy/tests/sides.ts';
import type { Files } from '../policy/tests/texts.ts';
import { applyChanges, diffTrees, revertPaths, sameEntry } from '../workspace/tree.ts';
import type { Objects } from '../workspace/workspace.ts';
import { MAX_TEXT_BYTES, openFiles, toText } from './tree-texts.ts';

export interface ChangedTest {
  readonly path: string;
  /** `inline` is a source file that holds tests, and `manifest` a manifest or build file. Only their test part counts. */
  readonly kind: 'test' | 'config' | 'inline' | 'manifest';
  /** `renamed` when the file is gone and all its lines are found in others. */
  readonly change: 'changed' | 'renamed' | 'removed';
  /** Whether an old line was removed or altered. Line endings and moved lines do not count. */
  readonly lostLines: boolean;
  /** The operator has approved the change, so `originals` holds the work's version. */
  readonly unprotected: boolean;
}

/** Trees with equal content have equal hashes, so a row that repeats another can be skipped. */
export interface Split {
  /** The new source with the old tests and configuration. */
  readonly originals: string;
  /** The old source with the new tests and configuration. */
  readonly newTests: string;
  /** The work with its changed source files broken. It is the work itself when none of them can be. */
  readonly broken: string | undefined;
  /** The changed, new and deleted paths that are code or data of the product. */
  readonly source: string[];
  /** New test code, without data or configuration. */
  readonly addedTests: string[];
  /** New files that configure a runner or a check. */
  readonly addedSettings: string[];
  readonly changedTests: ChangedTest[];
  /** Every file whose tests or test data differ, without settings. */
  readonly testFiles: string[];
}

interface SplitRequest {
  readonly base: string;
  readonly work: string;
  readonly commands: readonly string[];
  readonly unprotected: readonly string[];
}

interface Version {
  readonly tree: Tree;
  readonly files: Files;
}

/** One changed file, with what each variant holds at its path. */
interface Parted extends Change {
  readonly kind: Side['kind'];
  readonly original: Entry | undefined;
  readonly newTest: Entry | undefined;
  /** The test part before and after, if it changed. */
  readonly texts?: TextChange;
}

const BROKEN = '}]) this file was broken on purpose <?php {[(\n#error broken on purpose\n';
/** Every check fails without these, so breaking them would not show that a check runs the changed code. */
const NEEDED_BY_TOOLS =
  /(?:^|\/)(?:\.[^/]*|[^/]*[.-]lock(?:\.\w+)?|go\.(?:mod|sum)|requirements[^/]*\.txt|setup\.py|Cargo\.toml|pom\.xml|[jt]sconfig[^/]*\.json)$/;

export async function splitChange(objects: Objects, request: SplitRequest): Promise<Split> {
  const base = await loadVersion(objects, request.base);
  const work = await loadVersion(objects, request.work);
  const sides = readSides(base.files, work.files, request.commands);
  const lifts = request.unprotected.map((pattern) => compileProtectGlob(pattern));
  const isLifted = (path: string): boolean => lifts.some((glob) => glob.matches(path));
  const contexts = [describeGraft(sides, base, work), describeGraft(sides, work, base)] as const;
  const parts: Parted[] = [];
  for (const change of diffTrees(base.tree, work.tree)) {
    if (isContent(change.before) || isContent(change.after))
      parts.push(await partFile(objects, sides, change, contexts));
  }

  const guarded = parts.filter(({ path }) => !isLifted(path));
  const originals = combine(
    base.tree,
    work.tree,
    guarded.map(({ path, original }) => ({ path, after: original })),
  );
  const newTests = combine(
    work.tree,
    base.tree,
    parts.map(({ path, newTest }) => ({ path, after: newTest })),
  );
  const source = parts.filter(({ kind, before, original }) => kind !== 'prose' && !sameEntry(before, original));
  const broken = source.length > 0 ? await breakFiles(objects, work.tree, source) : undefined;
  for (const tree of [originals, newTests, broken]) {
    if (tree && tree.hash !== request.base && tree.hash !== request.work) await objects.saveTree(tree, work.tree);
  }
  return {
    originals: originals.hash,
    newTests: newTests.hash,
    broken: broken?.hash,
    source: source.map(({ path }) => path),
    addedTests: parts
      .filter(({ path, kind, before }) => kind === 'test' && !isContent(before) && CODE.test(path))
      .map(({ path }) => path),
    addedSettings: parts
      .filter(({ kind, before, texts }) => kind !== 'test' && texts && !isContent(before))
      .map(({ path }) => path),
    changedTests: listChangedTests(parts, isLifted),
    testFiles: parts
      .filter(({ kind, texts }) => texts && (kind === 'test' || kind === 'inline'))
      .map(({ path }) => path),
  };
}

export async function listJudging(objects: Objects, tree: string, commands: readonly string[]): Promise<Judging> {
  return findJudging((await loadVersion(objects, tree)).files, commands);
}

/** A tree in which one file can no longer be loaded. */
export function breakFile(objects: Objects, hash: string, path: string): Promise<string> {
  return replaceFile(objects, hash, path, BROKEN);
}

export async function replaceFile(objects: Objects, hash: string, path: string, text: string): Promise<string> {
  const tree = await objects.loadTree(hash);
  const changed = applyChanges(tree, [{ path, after: await storeText(objects, text, tree.get(path)) }]);
  await objects.saveTree(changed, tree);
  return changed.hash;
}

/** An absent file is empty. A link or a huge file has no text. */
export async function readText(objects: Objects, entry: Entry | undefined): Promise<string | undefined> {
  if (!isContent(entry)) return '';
  if (entry?.kind !== 'file' || entry.size > MAX_TEXT_BYTES) return undefined;
  return toText(await objects.readBlob(entry.hash));
}

async function loadVersion(objects: Objects, hash: string): Promise<Version> {
  const tree = await objects.loadTree(hash);
  return { tree, files: openFiles(objects, tree) };
}

function describeGraft(sides: Sides, tests: Version, rest: Version): (path: string) => GraftContext {
  const stems = new Map<string, { product: boolean; absent: boolean }>();
  for (const path of new Set([...tests.files.keys(), ...rest.files.keys()])) {
    if (!/\.(?:c|cc|cpp|cxx|h|hh|hpp|s|java)$/i.test(path)) continue;
    const product = sides.of(path).kind === 'source';
    const absent = !(product ? rest : tests).files.has(path);
    const { name } = posix.parse(path);
    const other = stems.get(name) ?? { product, absent };
    stems.set(name, { product: product && other.product, absent: absent && other.absent });
  }
  return (path) => ({
    scripts: [...(sides.reach.scripts.get(posix.dirname(path)) ?? [])],
    overWorkspaces: sides.reach.overWorkspaces,
    inNewFolder: sides.inNewFolder(path),
    isImported: sides.isImported,
    findStem: (stem) => stems.get(stem),
  });
}

async function partFile(
  objects: Objects,
  sides: Sides,
  change: Change,
  [forward, backward]: readonly [(path: string) => GraftContext, (path: string) => GraftContext],
): Promise<Parted> {
  const { path, before, after } = change;
  // A link can stand for a whole folder of tests or settings.
  const asFolder = after?.kind === 'link' ? sides.of(`${path}/__init__.py`) : undefined;
  const side = asFolder?.kind === 'test' || asFolder?.kind === 'config' ? asFolder : sides.of(path);
  const { kind } = side;
  const product: Parted = { ...change, kind, original: after, newTest: before };
  if (kind === 'source' || kind === 'prose') return product;
  const [old, next] = [await readText(objects, before), await readText(objects, after)];
  const describe = (text: string | undefined, entry: Entry | undefined): string =>
    text === undefined || /[\0\uFFFD]/.test(text) ? JSON.stringify(entry) : text;
  const texts = { path, before: describe(old, before), after: describe(next, after) };
  const judge: Parted = { ...change, kind, original: before, newTest: after, texts };
  if (!('graft' in side)) return judge;

  const graft = (tests: string | undefined, rest: string | undefined, context: GraftContext): string | undefined => {
    try {
      return tests === undefined || rest === undefined ? undefined : side.graft(tests, rest, context);
    } catch {
      return undefined;
    }
  };
  const [ahead, back] = [forward(path), backward(path)];
  // A version grafted on itself lacks no file.
  const whole: GraftContext = { ...ahead, findStem: () => undefined };
  const [oldOnOld, oldOnNew] = [graft(old, old, whole), graft(old, next, ahead)];
  const [newOnNew, newOnOld] = [graft(next, next, whole), graft(next, old, back)];
  if (kind === 'inline' && (oldOnNew === undefined || !after)) {
    const stripped = graft('', old, back);
    if (stripped === oldOnOld) return product;
    return after ? judge : { ...product, texts: { path, before: oldOnOld, after: stripped } };
  }
  // What cannot be taken apart is kept whole.
  if (oldOnNew === undefined || newOnOld === undefined) return judge;
  if (oldOnNew === newOnNew) return product;
  const parted = { path, before: oldOnNew, after: newOnNew };
  if (oldOnNew === oldOnOld && (before || kind === 'manifest')) return { ...judge, texts: parted };
  const store = (text: string, like: Entry | undefined): Promise<Entry> => storeText(objects, text, like);
  return {
    ...change,
    kind,
    original: await store(oldOnNew, after ?? before),
    newTest: !before && kind === 'inline' ? undefined : await store(newOnOld, before ?? after),
    texts: parted,
  };
}

async function storeText(objects: Objects, text: string, like: Entry | undefined): Promise<Entry> {
  const content = Buffer.from(text);
  const mode = like?.kind === 'file' ? like.mode : 0o644;
  return { kind: 'file', mode, size: content.length, hash: await objects.writeBlob(content) };
}

/** `rest` with these entries, and with the folders of `tests` that they need. */
function combine(tests: Tree, rest: Tree, entries: readonly Change[]): Tree {
  const changes = entries.filter(({ path, after }) => !sameEntry(rest.get(path), after));
  if (changes.length === 0) return rest;
  const paths = changes.map(({ path }) => path);
  const tree = revertPaths(applyChanges(tests, changes), rest, paths);
  const differs = ({ before, after }: Change): boolean =>
    [before, after].some((each) => each && each.kind !== 'folder');
  return diffTrees(tests, tree).some(differs) ? tree : tests;
}

async function breakFiles(objects: Objects, work: Tree, source: readonly Parted[]): Promise<Tree> {
  const changes: Change[] = [];
  for (const { path, kind, after } of source) {
    if (!isContent(after) || kind === 'manifest' || (NEEDED_BY_TOOLS.test(path) && !/\.[cm]?[jt]s$/.test(path)))
      continue;
    changes.push({ path, after: await storeText(objects, BROKEN, after) });
  }
  return applyChanges(work, changes);
}

function listChangedTests(parts: readonly Parted[], isLifted: (path: string) => boolean): ChangedTest[] {
  const lost = findLostLines(parts.flatMap(({ texts }) => texts ?? []));
  return parts.flatMap(({ path, kind, before, after, texts }): ChangedTest[] => {
    if (!texts || !isContent(before) || kind === 'source' || kind === 'prose') return [];
    const lostLines = lost.has(path);
    const gone = lostLines || texts.before === '' ? 'removed' : 'renamed';
    return [{ path, kind, change: isContent(after) ? 'changed' : gone, lostLines, unprotected: isLifted(path) }];
  });
}
