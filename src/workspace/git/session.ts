/** Git calls that convert file content, with the repository's own filter programs switched off. */

import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeNow } from '../disk.ts';
import type { Filters } from './filters.ts';
import { sortFilters } from './filters.ts';
import { readSettings, runGit, toLine } from './git.ts';

/** The scratch folder is an ordinary full checkout, whatever the user's is. */
const SCRATCH_SETTINGS = {
  'core.fileMode': 'true',
  'core.symlinks': 'true',
  'core.ignoreCase': 'false',
  'core.safecrlf': 'false',
  'core.splitIndex': 'false',
  'core.sparseCheckout': 'false',
  'index.sparse': 'false',
};

export interface Git {
  /** The top of the working tree. */
  readonly root: string;
  readonly filters: Filters;
  /** A draft runs no filter and keeps no object, so it takes every file as it is. */
  readonly isDraft: boolean;
  run(args: readonly string[], input?: string | Uint8Array): Promise<Buffer>;
  /** The absolute path of the git folder. */
  findFolder(): Promise<string>;
  /** The same repository with more settings and variables, and perhaps another working tree. */
  with(settings: Record<string, string>, variables?: NodeJS.ProcessEnv): Git;
}

export async function openGit(root: string): Promise<Git> {
  const filters = sortFilters(root, await readSettings(root));
  return makeGit(root, share(root, filters, false), switchOff(filters.refused), {});
}

/** It runs no filter, so what it stores must never become a commit of the user's. */
export async function openPlainGit(root: string): Promise<Git> {
  const filters = sortFilters(root, await readSettings(root));
  return withoutFilters(makeGit(root, share(root, filters, true), {}, {}));
}

export function withoutFilters(git: Git): Git {
  return git.with(switchOff(git.filters.all));
}

type Shared = Pick<Git, 'filters' | 'isDraft' | 'findFolder'>;

function share(root: string, filters: Filters, isDraft: boolean): Shared {
  let folder: Promise<string> | undefined;
  const findFolder = (): Promise<string> => {
    folder ??= runGit(root, ['rev-parse', '--absolute-git-dir']).then(toLine);
    return folder;
  };
  return { filters, isDraft, findFolder };
}

/** Lends `use` a git whose new objects go to a temporary folder, so that it leaves no trace. */
export async function withDraftGit<T>(plain: Git, objects: string, use: (git: Git) => Promise<T>): Promise<T> {
  const folder = fs.mkdtempSync(join(tmpdir(), 'harnessie-git-'));
  try {
    fs.mkdirSync(join(folder, 'info'));
    fs.writeFileSync(join(folder, 'info/alternates'), `${objects}\n`);
    return await use(plain.with({}, { GIT_OBJECT_DIRECTORY: folder }));
  } finally {
    removeNow(folder);
  }
}

function switchOff(filters: readonly string[]): Record<string, string> {
  const keys = filters.flatMap((name) =>
    ['clean', 'smudge', 'process', 'required'].map((key) => `filter.${name}.${key}`),
  );
  return Object.fromEntries(keys.map((key) => [key, '']));
}

/** Lends `use` an empty working tree and an index holding `commit` or nothing, so that the user's own stay untouched. */
export async function withScratch<T>(
  git: Git,
  commit: string | undefined,
  use: (scratch: Git) => Promise<T>,
): Promise<T> {
  const GIT_DIR = await git.findFolder();
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie-git-')));
  try {
    const env = { GIT_DIR, GIT_WORK_TREE: join(folder, 'files'), GIT_INDEX_FILE: join(folder, 'index') };
    fs.mkdirSync(env.GIT_WORK_TREE);
    const scratch = git.with(SCRATCH_SETTINGS, env);
    if (commit !== undefined) await scratch.run(['read-tree', '--no-recurse-submodules', commit]);
    return await use(scratch);
  } finally {
    removeNow(folder);
  }
}

function makeGit(root: string, shared: Shared, settings: Record<string, string>, variables: NodeJS.ProcessEnv): Git {
  // `-c` would cut a filter's name at its first `=`. Git reads this variable as quoted words.
  const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
  const words = Object.entries(settings).map((pair) => pair.map(quote).join('='));
  const GIT_CONFIG_PARAMETERS = [process.env.GIT_CONFIG_PARAMETERS, ...words].filter(Boolean).join(' ') || undefined;
  const env = { ...variables, GIT_CONFIG_PARAMETERS, GIT_LFS_SKIP_SMUDGE: '1' };
  return {
    root,
    ...shared,
    run: (args: readonly string[], input: string | Uint8Array = ''): Promise<Buffer> =>
      runGit(root, args, { input, env }),
    with: (more: Record<string, string>, added: NodeJS.ProcessEnv = {}): Git =>
      makeGit(added.GIT_WORK_TREE ?? root, shared, { ...settings, ...more }, { ...variables, ...added }),
  };
}
