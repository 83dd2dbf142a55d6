/**
 * What the copies of one repository start their git folders from: the objects that one commit reaches, which they
 * share, and a template of the rest. Git runs here on the user's repository and on scratch folders, never on a copy's.
 */
import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type GitFormat, neutralGitConfig } from '../../core/git-config.ts';
import { OperatorError } from '../../core/problem.ts';
import type { Tree } from '../../core/tree.ts';
import { removeNow, toNative } from '../disk.ts';
import { fromRecords, runGit, toLine, toRecords, tryGit } from './git.ts';
import { inStaging, redactHistory, type Staging, type Tag } from './redact.ts';
import { GIT_MODE } from './status.ts';

/** The name under which a copy's git folder expects the shared objects. */
export const HISTORY_NAME = 'history';
const BRANCH = 'refs/heads/main';

export interface HistorySource {
  /** The folder that holds the user's `.git`. */
  readonly checkout: string;
  /** By default, the one that is checked out. */
  readonly commit?: string;
  /** The tree that copies start from, and the repository's place in it: empty, or ending in a slash. */
  readonly base: Tree;
  readonly prefix: string;
  /** The path is relative to the repository. */
  isHidden(path: string, isFolder: boolean): boolean;
}

interface Repository extends HistorySource {
  readonly format: GitFormat['objects'];
  readonly objects: string;
  readonly shallow: readonly string[];
  git(args: readonly string[], input?: Buffer): Promise<Buffer>;
}

export function historyObjects(history: string): string {
  return join(history, 'objects');
}

/** Makes `folder` a git folder in the state of the starting commit. */
export function startGitFolder(history: string, folder: string): void {
  const partial = `${folder}.partial`;
  for (const path of [folder, partial]) removeNow(path);
  fs.cpSync(join(history, 'template'), partial, { recursive: true });
  fs.renameSync(partial, folder);
}

/** Builds the history in the folder `history`, whole or not at all. False if git finds no repository there. */
export async function buildHistory(source: HistorySource, history: string): Promise<boolean> {
  const repository = await openRepository(source);
  if (!repository) return false;
  const partial = `${history}.partial`;
  removeNow(partial);
  const [template, staging] = [join(partial, 'template'), { folder: join(partial, 'staging'), ...repository }];
  const format = { objects: repository.format, refs: 'files' } as const;
  const config = neutralGitConfig(String(await repository.git(['config', '--list'])), format);
  layOut(template, config, `../${HISTORY_NAME}`);
  layOut(staging.folder, config, repository.objects);
  fs.mkdirSync(join(historyObjects(partial), 'pack'), { recursive: true });
  if (repository.commit !== undefined) {
    const head = await packHistory(repository, repository.commit, staging, partial);
    await writeIndex(repository, head, staging);
    fs.renameSync(join(staging.folder, 'index'), join(template, 'index'));
  }
  fs.writeFileSync(join(template, 'info/exclude'), toNative(await listExcluded(repository)));
  removeNow(staging.folder);
  fs.renameSync(partial, history);
  return true;
}

async function openRepository(source: HistorySource): Promise<Repository | undefined> {
  const { checkout } = source;
  // Named outright, or git would take a broken `.git` as leave to use a repository further up.
  const env = { GIT_DIR: join(checkout, '.git'), GIT_WORK_TREE: checkout, GIT_NO_REPLACE_OBJECTS: '1' };
  const git = (args: readonly string[], input?: Buffer): Promise<Buffer> => runGit(checkout, args, { env, input });
  const question = ['rev-parse', '--show-object-format', '--git-path', 'objects'];
  const answer = await git(question).catch((error: unknown) => {
    if (error instanceof OperatorError) return undefined;
    throw error;
  });
  if (!answer) return undefined;
  const [format, ...path] = toLine(answer).split('\n');
  const objects = resolve(checkout, path.join('\n'));
  const shallow = join(dirname(objects), 'shallow');
  const head = await tryGit(checkout, ['rev-parse', '--quiet', '--verify', `${source.commit ?? 'HEAD'}^{commit}`], {
    env,
  });
  return {
    ...source,
    commit: head.ok ? toLine(head.stdout) : undefined,
    format: format === 'sha256' ? 'sha256' : 'sha1',
    objects,
    shallow: fs.existsSync(shallow) ? toLines(fs.readFileSync(shallow)) : [],
    git,
  };
}

function layOut(folder: string, config: string, borrowed: string): void {
  for (const path of ['objects/info', 'objects/pack', 'refs/heads', 'refs/tags', 'info', 'hooks']) {
    fs.mkdirSync(join(folder, path), { recursive: true, mode: 0o700 });
  }
  fs.writeFileSync(join(folder, 'config'), config);
  fs.writeFileSync(join(folder, 'HEAD'), `ref: ${BRANCH}\n`);
  fs.writeFileSync(join(folder, 'objects/info/alternates'), `${borrowed}\n`);
}

/** Writes the objects, the refs and the shallow boundary. Gives the commit that stands for `commit`. */
async function packHistory(repository: Repository, commit: string, staging: Staging, into: string): Promise<string> {
  const allTags = await listTags(repository);
  const pack = async (boundary: readonly string[]): Promise<string> => {
    writeLines(join(staging.folder, 'shallow'), boundary);
    const commits = toLines(await inStaging(staging, ['rev-list', '--topo-order', '--reverse', commit]));
    const reached = new Set(commits);
    const tags = allTags.filter((tag) => reached.has(tag.commit));
    const renamed = await redactHistory(staging, commits, tags, (path) => repository.isHidden(path, false));
    const rename = (id: string): string => renamed.get(id) ?? id;
    const shallow = boundary.filter((id) => reached.has(id)).map(rename);
    const refs = [{ ref: BRANCH, id: commit }, ...tags].map(({ ref, id }) => ({ ref, id: rename(id) }));
    writeLines(join(staging.folder, 'shallow'), shallow);
    // A partial clone lacks old contents. Without a search for new deltas, packing is little more than a copy.
    const options = ['--revs', '--quiet', '--missing=allow-any', '--window=0', '--delta-base-offset'];
    const target = join(historyObjects(into), 'pack/pack');
    await inStaging(staging, ['pack-objects', ...options, target], refs.map(({ id }) => `${id}\n`).join(''));
    writeLines(join(into, 'template/shallow'), shallow);
    writeLines(
      join(into, 'template/packed-refs'),
      refs.map(({ ref, id }) => `${id} ${ref}`),
    );
    return rename(commit);
  };
  // Where old trees are missing, as in a treeless clone, the history is the one commit.
  return pack(repository.shallow).catch(() => pack([commit]));
}

async function listTags({ git }: Repository): Promise<Tag[]> {
  // It fails when there are none.
  const lines = toLines(await git(['show-ref', '--tags', '--dereference']).catch(() => Buffer.alloc(0)));
  const ids = new Map(lines.map((line) => [line.slice(line.indexOf(' ') + 1), line.slice(0, line.indexOf(' '))]));
  return [...ids]
    .filter(([ref]) => !ref.endsWith('^{}'))
    .map(([ref, id]) => ({ ref, id, commit: ids.get(`${ref}^{}`) ?? id }));
}

/**
 * Git is told to pass over what it would wrongly call changed: a file that the user's filter converts, a submodule,
 * whose commit may have a new id, and a file that a sparse checkout leaves out of the copy.
 */
async function writeIndex({ git, base, prefix }: Repository, head: string, staging: Staging): Promise<void> {
  const inIndex = async (args: readonly string[], input?: Buffer): Promise<string[]> => {
    const env = { GIT_DIR: staging.folder, GIT_WORK_TREE: staging.folder };
    return toRecords(await runGit(staging.folder, ['-c', 'core.splitIndex=false', ...args], { env, input }));
  };
  await inIndex(['read-tree', '--no-recurse-submodules', head]);
  const entries = (await inIndex(['ls-files', '--stage', '-z'])).map((record) => ({
    path: record.slice(record.indexOf('\t') + 1),
    isSubmodule: record.startsWith(GIT_MODE.submodule),
  }));
  const filters = toRecords(await git(['check-attr', '--cached', '--stdin', '-z', 'filter'], listPaths(entries)));
  const flags = toRecords(await git(['ls-files', '-t', '-z']));
  const sparse = new Set(flags.filter((record) => record.startsWith('S ')).map((record) => record.slice(2)));
  const passed = entries.filter(({ path, isSubmodule }, at) => {
    const isFiltered = !['unspecified', 'unset'].includes(filters[at * 3 + 2] ?? '');
    return isSubmodule || isFiltered || !path.isWellFormed() || (sparse.has(path) && !base.get(prefix + path));
  });
  if (passed.length === 0) return;
  await inIndex(['update-index', '--skip-worktree', '-z', '--stdin'], listPaths(passed));
}

function listPaths(entries: readonly { readonly path: string }[]): Buffer {
  return Buffer.concat(entries.map(({ path }) => Buffer.from(toNative(fromRecords([path])))));
}

/** Ignore rules for what a copy holds and no commit should. They name only paths that the copy has. */
async function listExcluded({ git, base, prefix, isHidden }: Repository): Promise<string> {
  const listing = await git(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']);
  const ignored = toRecords(listing).map((path) => path.replace(/\/$/, ''));
  // A folder is listed beside its files when they are all ignored, though a new file in it would not be.
  const holders = new Set(ignored.map((path) => dirname(path)));
  const excluded = new Set(ignored.filter((path) => !holders.has(path) && base.get(prefix + path)));
  for (const [whole, { kind }] of base.entries()) {
    if (!whole.startsWith(prefix)) continue;
    const path = whole.slice(prefix.length);
    if (path === '.git') continue;
    if (kind === 'shared' || isHidden(path, kind === 'folder')) excluded.add(path);
  }
  return [...excluded].map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replace(/[\r\n]/g, '?')}\n`).join('');
}

/** As Latin-1, which keeps every byte of a ref's name. */
function toLines(output: Buffer): string[] {
  return output.toString('latin1').split('\n').filter(Boolean);
}

/** An empty `shallow` file would still mark a repository as shallow. */
function writeLines(file: string, lines: readonly string[]): void {
  if (lines.length === 0) fs.rmSync(file, { force: true });
  else fs.writeFileSync(file, `${lines.join('\n')}\n`, 'latin1');
}
