/** Where a repository is, and where the harness keeps its state for it. */
import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { errorCode, OperatorError } from '../../core/problem.ts';
import { runGit, toLine, tryGit } from './git.ts';

const HOME = 'harnessie';

export interface Repository {
  /** The top of the checkout, with links resolved. */
  readonly root: string;
  /** Inside the git folder that all worktrees share, so it never shows in `git status`. It may not exist yet. */
  readonly home: string;
}

/** Undefined outside a repository. Throws for one that git finds no checkout in, or refuses to open. */
export async function findRepository(folder: string): Promise<Repository | undefined> {
  const answer = await tryGit(folder, ['rev-parse', '--is-bare-repository', '--show-toplevel', '--git-common-dir']);
  const [bare, top, shared, ...rest] = toLine(answer.stdout).split('\n');
  if (answer.ok && top && shared && rest.length === 0)
    return { root: fs.realpathSync(top), home: join(fs.realpathSync(resolve(fs.realpathSync(folder), shared)), HOME) };
  if (!bare && findRepositoryHome(folder) === undefined) return undefined;
  if (bare === 'true') {
    throw new OperatorError('git.bare', `${resolve(folder)} is a bare repository, so it has no files to work on.`, {
      next: 'Clone it with git clone, then run the command in the clone.',
    });
  }
  // Asked singly, git names what is wrong, and a path may hold a line break.
  const root = fs.realpathSync(toLine(await runGit(folder, ['rev-parse', '--show-toplevel'])));
  const common = toLine(await runGit(root, ['rev-parse', '--git-common-dir']));
  return { root, home: join(fs.realpathSync(resolve(root, common)), HOME) };
}

/** The `home` of `findRepository`, found without starting git. */
export function findRepositoryHome(folder: string): string | undefined {
  if (!fs.existsSync(folder)) return undefined;
  for (let at = fs.realpathSync(folder); ; at = dirname(at)) {
    const pointer = readLine(join(at, '.git'))?.match(/^gitdir: (.+)$/s)?.[1];
    const own = resolve(at, pointer ?? '.git');
    const common = resolve(own, readLine(join(own, 'commondir')) ?? '.');
    if (fs.existsSync(join(common, 'HEAD'))) return join(fs.realpathSync(common), HOME);
    if (at === dirname(at)) return undefined;
  }
}

function readLine(path: string): string | undefined {
  try {
    return fs.statSync(path).isFile() ? fs.readFileSync(path, 'utf8').replace(/[\r\n]+$/, '') : undefined;
  } catch (error) {
    if (errorCode(error)) return undefined;
    throw error;
  }
}
