/** Git calls that convert file content, with the repository's own filter programs switched off. */
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { OperatorError } from '../../core/problem.ts';
import { removeNow } from '../disk.ts';
import { runGit, toLine, toRecords } from './git.ts';

const STANDARD_LFS = /^git-lfs (clean -- %f|smudge( --skip)? -- %f|filter-process( --skip)?)$/;
const FILTER_PROGRAM = /^filter\.(.*)\.(clean|smudge|process)$/s;
const LFS_PROGRAM = /^lfs\.(extension|customtransfer)\./;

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
  /** Filters that the repository's configuration defines, and that therefore do not run. */
  readonly refusedFilters: ReadonlySet<string>;
  run(args: readonly string[], input?: string): Promise<Buffer>;
  /** The same repository with more settings and variables, and perhaps another working tree. */
  with(settings: Record<string, string>, variables?: NodeJS.ProcessEnv): Git;
}

export async function openGit(root: string): Promise<Git> {
  const { own } = await findFilters(root);
  return makeGit(root, own, switchOff(own), {});
}

/** Lends `use` a git that runs no filter, and whose new objects go to a temporary folder, so that it leaves no trace. */
export async function withDraftGit<T>(root: string, use: (git: Git) => Promise<T>): Promise<T> {
  const [{ all }, objects] = await Promise.all([
    findFilters(root),
    runGit(root, ['rev-parse', '--git-path', 'objects']),
  ]);
  const folder = fs.mkdtempSync(join(tmpdir(), 'harnessie-git-'));
  try {
    fs.mkdirSync(join(folder, 'info'));
    fs.writeFileSync(join(folder, 'info/alternates'), `${resolve(root, toLine(objects))}\n`);
    return await use(makeGit(root, new Set(), switchOff(all), { GIT_OBJECT_DIRECTORY: folder }));
  } finally {
    removeNow(folder);
  }
}

function switchOff(filters: ReadonlySet<string>): Record<string, string> {
  const keys = [...filters].flatMap((name) =>
    ['clean', 'smudge', 'process', 'required'].map((key) => `filter.${name}.${key}`),
  );
  return Object.fromEntries(keys.map((key) => [key, '']));
}

/** Lends `use` an empty working tree and an index holding `commit`, so that the user's own stay untouched. */
export async function withScratch<T>(git: Git, commit: string, use: (scratch: Git) => Promise<T>): Promise<T> {
  const GIT_DIR = toLine(await git.run(['rev-parse', '--absolute-git-dir']));
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie-git-')));
  try {
    const env = { GIT_DIR, GIT_WORK_TREE: join(folder, 'files'), GIT_INDEX_FILE: join(folder, 'index') };
    fs.mkdirSync(env.GIT_WORK_TREE);
    const scratch = git.with(SCRATCH_SETTINGS, env);
    await scratch.run(['read-tree', '--no-recurse-submodules', commit]);
    return await use(scratch);
  } finally {
    removeNow(folder);
  }
}

function makeGit(
  root: string,
  refusedFilters: ReadonlySet<string>,
  settings: Record<string, string>,
  variables: NodeJS.ProcessEnv,
): Git {
  // `-c` would cut a filter's name at its first `=`. Git reads this variable as quoted words.
  const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
  const words = Object.entries(settings).map((pair) => pair.map(quote).join('='));
  const GIT_CONFIG_PARAMETERS = [process.env.GIT_CONFIG_PARAMETERS, ...words].filter(Boolean).join(' ') || undefined;
  const env = { ...variables, GIT_CONFIG_PARAMETERS, GIT_LFS_SKIP_SMUDGE: '1' };
  return {
    root,
    refusedFilters,
    run: (args: readonly string[], input = ''): Promise<Buffer> => runGit(root, args, { input, env }),
    with: (more: Record<string, string>, added: NodeJS.ProcessEnv = {}): Git =>
      makeGit(added.GIT_WORK_TREE ?? root, refusedFilters, { ...settings, ...more }, { ...variables, ...added }),
  };
}

/** `own` are those that the repository's configuration defines. */
async function findFilters(root: string): Promise<{ own: Set<string>; all: Set<string> }> {
  const records = toRecords(await runGit(root, ['config', '--list', '--show-scope', '-z']));
  const [names, all] = [new Set<string>(), new Set<string>()];
  for (let i = 0; i < records.length; i += 2) {
    const [key = '', ...value] = (records[i + 1] ?? '').split('\n');
    const name = FILTER_PROGRAM.exec(key)?.[1];
    if (name !== undefined) all.add(name);
    if (records[i] !== 'local' && records[i] !== 'worktree') continue;
    if (name !== undefined && !(name === 'lfs' && STANDARD_LFS.test(value.join('\n')))) names.add(name);
    if (LFS_PROGRAM.test(key)) names.add('lfs');
  }
  if ([...names].every((name) => name.isWellFormed())) return { own: names, all };
  throw new OperatorError('git.filter', `A filter in the git configuration of ${root} has a name that is not UTF-8.`, {
    next: 'Rename it with git config --edit, then run the command again.',
  });
}
