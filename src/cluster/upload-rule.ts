/** Which files of a project's workspace may go to Postgres: those that `do` would take from a checkout. */

import fs from 'node:fs';
import { basename, extname, join, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { MEMBERS_FOLDER } from '../change/workdir.ts';
import { isCredentialFile, isPlainSource } from '../policy/secrets/carry.ts';
import { findSecrets } from '../policy/secrets/find.ts';
import { lookAt } from '../workspace/disk.ts';
import { isPrivateEdit } from '../workspace/git/gather.ts';
import { findCommit, runGit } from '../workspace/git/git.ts';
import { findRepository } from '../workspace/git/repository.ts';
import { openGit } from '../workspace/git/session.ts';
import { listCommit, readStatus } from '../workspace/git/status.ts';
import { sortUntracked } from '../workspace/git/untracked.ts';
import { parentsOf } from '../workspace/tree.ts';

const MAX_SCANNED_BYTES = 8 * 2 ** 20;

export type Fate =
  | { readonly kind: 'sent' | 'ignored' | 'untracked' }
  /** Its local edit is private, so workers get what git has. */
  | { readonly kind: 'replaced'; readonly content: Buffer };

/** For a file or a link, by its path in the workspace. */
export type UploadRule = (path: string) => Promise<Fate>;

/** The innermost repository around a file decides. */
export function openUploadRule(root: string): UploadRule {
  const rules = new Map<string, Promise<UploadRule>>();
  return async (path) => {
    const top = parentsOf(path).findLast((folder) => rules.has(folder) || lookAt(`${root}/${folder}/.git`)) ?? '';
    const rule = rules.get(top) ?? readRule(join(root, top));
    rules.set(top, rule);
    return (await rule)(top === '' ? path : path.slice(top.length + 1));
  };
}

async function readRule(folder: string): Promise<UploadRule> {
  const repository = await findRepository(folder);
  if (!repository) return ruleWithoutGit(folder, new Set());
  const { root } = repository;
  const git = await openGit(root);
  const status = await readStatus(git);
  const below = relative(root, fs.realpathSync(folder));
  const prefix = below && `${below}/`;
  const inside = (paths: Iterable<string>): string[] =>
    [...paths].filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length).replace(/\/$/, ''));
  const ignored = new Set(inside(status.ignored));
  // A placeholder that keeps the folder in the project's repository says nothing about the files in it.
  if (inside(status.index.keys()).every((path) => /^\.(git)?(keep|ignore)$/.test(path)))
    return ruleWithoutGit(folder, ignored);

  const source = new Set(inside(sortUntracked(root, status, () => false).source));
  const head = await findCommit(root, 'HEAD');
  const committed = head ? await listCommit(git, head) : undefined;
  return async (path) => {
    const name = prefix + path;
    const indexed = status.index.get(name);
    if (!indexed && source.has(path)) return { kind: 'sent' };
    if (!indexed) return { kind: isListed(ignored, path) ? 'ignored' : 'untracked' };
    const stored = committed?.get(name);
    const isPrivate = await isPrivateEdit(git, status, committed, name);
    if (!isPrivate && !indexed.unwatched) return { kind: 'sent' };
    if (!stored || !lookAt(`${folder}/${path}`)?.isFile()) return { kind: 'untracked' };
    const content = await runGit(root, ['cat-file', 'blob', stored.id]);
    return content.equals(fs.readFileSync(`${folder}/${path}`)) ? { kind: 'sent' } : { kind: 'replaced', content };
  };
}

function isListed(listed: ReadonlySet<string>, path: string): boolean {
  return [...parentsOf(path), path].some((step) => listed.has(step));
}

/**
 * Nothing here says what belongs to the work, and source alone would not build. The operator filled the folder for
 * agents, so what is in plain sight goes, unless its name, its content or a `.gitignore` speaks against it.
 */
function ruleWithoutGit(root: string, ignored: ReadonlySet<string>): UploadRule {
  const rules = new Map<string, Ignore>();
  function isIgnoredIn(prefix: string, path: string): boolean {
    const file = `${root}/${prefix}.gitignore`;
    if (!rules.has(prefix))
      rules.set(
        prefix,
        ignore({ allowRelativePaths: true }).add(lookAt(file)?.isFile() ? fs.readFileSync(file, 'utf8') : ''),
      );
    return rules.get(prefix)?.ignores(path.slice(prefix.length)) === true;
  }
  return async (path) => {
    const prefixes = ['', ...parentsOf(path).map((folder) => `${folder}/`)];
    if (isListed(ignored, path) || prefixes.some((prefix) => isIgnoredIn(prefix, path))) return { kind: 'ignored' };
    return { kind: looksPrivate(root, path) ? 'untracked' : 'sent' };
  };
}

function looksPrivate(root: string, path: string): boolean {
  const isHidden = path
    .split('/')
    .some((name) => name.startsWith('.') && name !== MEMBERS_FOLDER && name !== '.gitignore');
  const isSettingsAsCode = isPlainSource(`a${extname(path)}`, 0) && !isPlainSource(basename(path), 0);
  if (isHidden || isSettingsAsCode || isCredentialFile(path) || !path.isWellFormed()) return true;
  const stats = lookAt(`${root}/${path}`);
  if (!stats?.isFile() || stats.size > MAX_SCANNED_BYTES) return false;
  return findSecrets(fs.readFileSync(`${root}/${path}`, 'utf8'), []).length > 0;
}
