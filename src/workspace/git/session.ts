/** Git calls that convert file content, with the repository's own filter programs switched off. */
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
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
}

export async function openGit(root: string): Promise<Git> {
  return makeGit(root, await findOwnFilters(root), {}, {});
}

/** Lends `use` an empty working tree and an index holding `commit`, so that the user's own stay untouched. */
export async function withScratch<T>(git: Git, commit: string, use: (scratch: Git) => Promise<T>): Promise<T> {
  const GIT_DIR = toLine(await git.run(['rev-parse', '--absolute-git-dir']));
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie-git-')));
  try {
    const env = { GIT_DIR, GIT_WORK_TREE: join(folder, 'files'), GIT_INDEX_FILE: join(folder, 'index') };
    fs.mkdirSync(env.GIT_WORK_TREE);
    const scratch = makeGit(env.GIT_WORK_TREE, git.refusedFilters, SCRATCH_SETTINGS, env);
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
  const overrides = Object.entries(settings);
  for (const name of refusedFilters) {
    for (const key of ['clean', 'smudge', 'process', 'required']) overrides.push([`filter.${name}.${key}`, '']);
  }
  // `-c` would cut a filter's name at its first `=`. Git reads this variable as quoted words.
  const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
  const words = overrides.map((pair) => pair.map(quote).join('='));
  const GIT_CONFIG_PARAMETERS = [process.env.GIT_CONFIG_PARAMETERS, ...words].filter(Boolean).join(' ') || undefined;
  const env = { ...variables, GIT_CONFIG_PARAMETERS, GIT_LFS_SKIP_SMUDGE: '1' };
  return {
    root,
    refusedFilters,
    run: (args: readonly string[], input = ''): Promise<Buffer> => runGit(root, args, { input, env }),
  };
}

async function findOwnFilters(root: string): Promise<Set<string>> {
  const records = toRecords(await runGit(root, ['config', '--list', '--show-scope', '-z']));
  const names = new Set<string>();
  for (let i = 0; i < records.length; i += 2) {
    if (records[i] !== 'local' && records[i] !== 'worktree') continue;
    const [key = '', ...value] = (records[i + 1] ?? '').split('\n');
    const name = FILTER_PROGRAM.exec(key)?.[1];
    if (name !== undefined && !(name === 'lfs' && STANDARD_LFS.test(value.join('\n')))) names.add(name);
    if (LFS_PROGRAM.test(key)) names.add('lfs');
  }
  if ([...names].every((name) => name.isWellFormed())) return names;
  throw new OperatorError('git.filter', `A filter in the git configuration of ${root} has a name that is not UTF-8.`, {
    next: 'Rename it with git config --edit, then run the command again.',
  });
}
