/** Sorts what git does not track into new source, dependencies, build products and what stays behind. */

import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { holdsSecret, isPlainSource } from '../../policy/secrets/carry.ts';
import { listFolders } from '../../policy/tests/by-path.ts';
import { lookAt } from '../disk.ts';
import { findEnvironment, leadsOut } from '../environments.ts';
import { isDependencyFolder, makeLitterTest } from '../litter.ts';
import { parentsOf } from '../tree.ts';
import { toLine } from './git.ts';
import type { Git } from './session.ts';
import type { Status } from './status.ts';

/** What an editable install or Plug'n'Play leaves among the sources, and nothing can be imported without. */
export const BUILD_PRODUCT =
  /\.(so|pyd|node|egg-info)$|(^|\/)(_version\.py|\.pnp\.(c?js|loader\.mjs|data\.json)|\.yarn\/install-state\.gz)$/;
/** Where Yarn keeps packages when there is no `node_modules`. */
const YARN_FOLDER = /(^|\/)\.yarn\/(cache|unplugged)$/;
const PYTHON_PROJECT = /^([^/]+\/)?(pyproject\.toml|tox\.ini|Pipfile)$/;
const MAX_PRODUCT_BYTES = 64 * 2 ** 20;

/** Both `unknown` and `leftOut` stay behind. The second is what git ignores or no agent may read. */
type Kind = 'source' | 'unknown' | 'dependency' | 'product' | 'leftOut' | 'litter';

export type Untracked = Readonly<Record<Kind, string[]>>;

/** Each path is listed once, by the outermost folder that settles what it is. Ignored folders are not entered. */
export function sortUntracked(
  root: string,
  status: Status,
  isUnreadable: (path: string, isFolder: boolean) => boolean,
): Untracked {
  const sorted: Untracked = { source: [], unknown: [], dependency: [], product: [], leftOut: [], litter: [] };
  const isLitter = makeLitterTest(root, []);
  const settled = new Map<string, Kind | undefined>();
  const trackedFolders = listFolders(status.index.keys());

  function recognise(path: string, isFolder: boolean): Kind | undefined {
    if (isFolder && path.endsWith('.egg-info') && isLitter(path) && !isUnreadable(path, true)) return 'product';
    if (isLitter(path)) return 'litter';
    if (!path.isWellFormed() || isUnreadable(path, isFolder)) return 'leftOut';
    if (isFolder && YARN_FOLDER.test(path)) return 'dependency';
    if (!isDependencyFolder(`${root}/${path}`)) return undefined;
    // A link within the checkout leads to the same place in a fork.
    return lookAt(`${root}/${path}`)?.isSymbolicLink() && !leadsOut(root, path) ? 'product' : 'dependency';
  }

  function sortIgnored(path: string, isFolder: boolean): Kind {
    // A `node_modules` with a committed file in it is an ordinary folder, so its packages are shared one by one.
    if (isFolder) return /(^|\/)node_modules(\/@[^/]+)?$/.test(dirname(path)) ? 'dependency' : 'leftOut';
    const isProduct = BUILD_PRODUCT.test(path) && (lookAt(`${root}/${path}`)?.size ?? 0) <= MAX_PRODUCT_BYTES;
    return isProduct ? 'product' : 'leftOut';
  }

  function settle(path: string, decide: () => Kind | undefined): boolean {
    if (!settled.has(path)) {
      const kind = decide();
      settled.set(path, kind);
      if (kind) sorted[kind].push(path);
    }
    return settled.get(path) !== undefined;
  }

  function place(listed: string, otherwise: (path: string, isFolder: boolean) => Kind): void {
    const isFolder = listed.endsWith('/');
    const path = isFolder ? listed.slice(0, -1) : listed;
    const parents = parentsOf(path).filter((parent) => !trackedFolders.has(parent));
    if (parents.some((parent) => settle(parent, () => recognise(parent, true)))) return;
    settle(path, () => recognise(path, isFolder) ?? otherwise(path, isFolder));
  }

  for (const path of status.untracked) place(path, (file) => (isNewSource(root, file) ? 'source' : 'unknown'));
  for (const path of status.ignored.flatMap((listed) => openYarnFolder(root, listed))) place(path, sortIgnored);
  const projects = [...status.index.keys()].filter((path) => PYTHON_PROJECT.test(path)).map(dirname);
  for (const folder of new Set(projects)) {
    if (findEnvironment(join(root, folder))) sorted.dependency.push(join(folder, '.venv'));
  }
  return sorted;
}

/** Git lists a `.yarn` in which nothing is committed as a whole. */
function openYarnFolder(root: string, listed: string): string[] {
  if (!/(^|\/)\.yarn\/$/.test(listed)) return [listed];
  const entries = fs.readdirSync(join(root, listed), { withFileTypes: true });
  return entries.map((entry) => listed + entry.name + (entry.isDirectory() ? '/' : ''));
}

function isNewSource(root: string, path: string): boolean {
  const stats = lookAt(`${root}/${path}`);
  if (!stats?.isFile() || !isPlainSource(path, stats.size)) return false;
  return !holdsSecret(path, fs.readFileSync(`${root}/${path}`, 'utf8'));
}

/** The repository's ignore rules as one file at `prefix`, weakest first. `files` holds each `.gitignore` by its path. */
export async function readIgnoreRules(git: Git, prefix: string, files: ReadonlyMap<string, Buffer>): Promise<string[]> {
  const exclude = resolve(git.root, toLine(await git.run(['rev-parse', '--git-path', 'info/exclude'])));
  return [
    ...(lookAt(exclude)?.isFile() ? readRules(fs.readFileSync(exclude), prefix) : []),
    ...[...files]
      .sort(([a], [b]) => a.length - b.length)
      .flatMap(([path, content]) => readRules(content, prefix + path.slice(0, -'.gitignore'.length))),
  ];
}

function readRules(content: Buffer, prefix: string): string[] {
  const lines = new TextDecoder().decode(content).split(/\r?\n/);
  const rules = lines.map((line) => line.replace(/(?<![\\ ]) +$/, '')).filter((line) => !/^(#|!?\/?$)/.test(line));
  if (prefix === '') return rules;
  const folder = prefix.replace(/[\\*?[\]]/g, '\\$&');
  return rules.map((rule) => {
    const sign = rule.startsWith('!') ? '!' : '';
    const pattern = rule.slice(sign.length);
    return `${sign}/${folder}${pattern.slice(0, -1).includes('/') ? pattern.replace(/^\//, '') : `**/${pattern}`}`;
  });
}
