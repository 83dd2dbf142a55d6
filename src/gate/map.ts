/** A bounded map of a repository, so that an agent need not spend requests on finding its way. */

import { posix } from 'node:path';
import type { ChangeServices } from '../change/services.ts';
import type { Entry, Tree } from '../core/tree.ts';
import { followInTree } from '../core/tree-links.ts';
import { fence } from '../policy/injection/fence.ts';
import { tryGit } from '../workspace/git/git.ts';

const NAMED_CHARACTERS = 1000;
const FOLDERS_CHARACTERS = 2500;
const ONE_FOLDER_CHARACTERS = 600;
const LONGEST_NAME = 200;
const COMMITS = 5;
const SUBJECT_CHARACTERS = 72;

interface Reader {
  isUnreadable(path: string, isFolder: boolean): boolean;
  /** Withholds secrets, so that one in a name cannot halt a run that never asked for it. */
  sift(text: string): string;
}

export async function describeMap(services: ChangeServices, tree: string, goal: string): Promise<string | undefined> {
  const map = drawMap(await services.objects.loadTree(tree), goal, {
    isUnreadable: (path, isFolder) => services.unreadable.matches(path, isFolder),
    sift: (text) => services.record.boundary.sieve.sift(text).text,
  });
  return map === '' ? undefined : fence('files', map);
}

/** The subjects of the commits that the work starts from, the latest first. */
export async function describeCommits({ checkout, record }: ChangeServices): Promise<string | undefined> {
  if (!checkout?.git) return undefined;
  const { folder, imported } = checkout.git;
  const log = await tryGit(folder, ['log', `-${COMMITS}`, '--format=%s', imported.head, '--']);
  const subjects = record.boundary.sieve.sift(String(log.stdout)).text.split('\n').filter(Boolean);
  const lines = subjects.map((subject) => subject.slice(0, SUBJECT_CHARACTERS).toWellFormed());
  return log.ok && lines.length > 0 ? fence('commits', lines.join('\n')) : undefined;
}

/** A line for each folder, from the top down. If not all fits, the paths that the goal names come first. */
export function drawMap(tree: Tree, goal: string, { isUnreadable, sift }: Reader): string {
  const folders = new Map<string, string[]>();
  const targets: string[] = [];
  for (const [path, { kind }] of tree.entries()) {
    if (kind === 'shared') continue;
    // A listed link hides what it leads to.
    const target = kind === 'link' && isUnreadable(path, false) && followInTree(tree, path);
    if (target) targets.push(`${target}/`);
    const parent = posix.dirname(path);
    const siblings = folders.get(parent) ?? [];
    siblings.push(path);
    folders.set(parent, siblings);
  }
  const isFolder = (path: string): boolean => tree.get(path)?.kind === 'folder';
  const isVisible = (path: string): boolean =>
    !isUnreadable(path, isFolder(path)) && !targets.some((target) => `${path}/`.startsWith(target));
  const show = (name: string, path: string): string => quote(sift(name)) + (isFolder(path) ? '/' : '');
  const lines: string[] = [];
  const queue = ['.'];
  let [room, isWhole] = [FOLDERS_CHARACTERS, true];
  for (const folder of queue) {
    const paths = (folders.get(folder) ?? []).sort((a, b) => rank(tree, a) - rank(tree, b) || (a < b ? -1 : 1));
    const { taken, isAll } = fill(paths, isVisible, (path) => show(posix.basename(path), path), ONE_FOLDER_CHARACTERS);
    if (taken.size === 0) continue;
    const line = `${folder === '.' ? './' : show(folder, folder)}: ${[...taken.values()].join(' ')}${isAll ? '' : ' ...'}`;
    room -= line.length + 1;
    isWhole &&= isAll && room >= 0;
    if (room < 0) break;
    lines.push(line);
    queue.push(...[...taken.keys()].filter(isFolder));
  }
  if (isWhole) return lines.join('\n');
  const named = fill(listNamed(tree, goal), isVisible, (path) => show(path, path), NAMED_CHARACTERS).taken;
  const heading = named.size > 0 ? ["Named like the goal's words:", ...named.values(), ''] : [];
  return [...heading, 'The top folders. The rest is left out:', ...lines].join('\n');
}

/** Folders before files, and the names that start with a dot last. */
function rank(tree: Tree, path: string): number {
  return (path[path.lastIndexOf('/') + 1] === '.' ? 2 : 0) + (tree.get(path)?.kind === 'folder' ? 0 : 1);
}

/** The first of the visible paths that fit, each with its text. */
function fill(
  paths: readonly string[],
  isVisible: (path: string) => boolean,
  show: (path: string) => string,
  characters: number,
): { taken: Map<string, string>; isAll: boolean } {
  const taken = new Map<string, string>();
  let room = characters;
  for (const path of paths) {
    if (!isVisible(path)) continue;
    const text = show(path);
    room -= text.length + 1;
    if (room < 0) return { taken, isAll: false };
    taken.set(path, text);
  }
  return { taken, isAll: true };
}

/** The best first: a path or a file name that the goal spells out, and then a name with the goal's rarest words. */
function listNamed(tree: Tree, goal: string): string[] {
  const spelt = new Set(goal.split(/[\s"'`,;:()<>#]+/).map((word) => word.replace(/^\.?\/|[./!?]+$/g, '')));
  const wanted = new Set(wordsOf(goal));
  const counts = new Map<string, number>();
  const found: { path: string; words: string[]; bonus: number }[] = [];
  for (const [path, entry] of tree.entries()) {
    const name = posix.basename(path);
    const words = wordsOf(name).filter((word) => wanted.has(word));
    const bonus =
      (spelt.has(path) && isPathLike(path, entry) ? 100 : 0) + (spelt.has(name) && name.includes('.') ? 10 : 0);
    if (entry.kind === 'shared' || words.length + bonus === 0) continue;
    const all = [...new Set(wordsOf(path))].filter((word) => wanted.has(word));
    for (const word of all) counts.set(word, (counts.get(word) ?? 0) + 1);
    found.push({ path, words: all, bonus });
  }
  return found
    .map(({ path, words, bonus }) => ({
      path,
      score: words.reduce((sum, word) => sum + 1 / (counts.get(word) ?? 1), bonus),
    }))
    .sort((a, b) => b.score - a.score || a.path.length - b.path.length || (a.path < b.path ? -1 : 1))
    .map(({ path }) => path);
}

/** The name of a top folder, such as "test", is as likely to be a plain word. */
function isPathLike(path: string, { kind }: Entry): boolean {
  return kind !== 'folder' || path.includes('/');
}

function wordsOf(text: string): string[] {
  const words = text.match(/\p{Lu}?\p{Ll}{2,}|\p{Lu}{3,}(?!\p{Ll})|\p{Lo}{2,}|\d{2,}/gu) ?? [];
  return words.map((word) => word.toLowerCase().replace(/s$/, ''));
}

/** A name stays one item on one line. */
function quote(name: string): string {
  const short = name.length > LONGEST_NAME ? `...${name.slice(-LONGEST_NAME)}` : name;
  return /[\s"\p{C}]/u.test(short) ? JSON.stringify(short).replace(/[\u0085\u2028\u2029]/g, ' ') : short;
}
