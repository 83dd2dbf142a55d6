/** The hooks that `git commit` would run. They could run a worker's code outside the sandbox, so the harness runs none. */
import fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { readSettings, runGit, toLine } from './git.ts';

const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

export async function listCommitHooks(root: string): Promise<string[]> {
  const chosen = (await readSettings(root)).findLast(({ key }) => key === 'core.hookspath');
  const answer = chosen
    ? await runGit(root, ['-c', `hooks.path=${chosen.value}`, 'config', '--type=path', 'hooks.path'])
    : await runGit(root, ['rev-parse', '--git-common-dir']);
  const folder = resolve(root, toLine(answer), chosen ? '' : 'hooks');
  // Husky has a stub for every hook, which runs the file of that name one folder up.
  const isHusky = basename(folder) === '_' && fs.existsSync(join(folder, 'h'));
  return COMMIT_HOOKS.filter(
    (name) => isHook(join(folder, name)) && (!isHusky || fs.existsSync(join(dirname(folder), name))),
  );
}

/** Git LFS installs one in every repository, which only sets the modes of locked files. */
function isHook(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return (
      fs.statSync(file).isFile() &&
      !/^#!.*\ncommand -v git-lfs .*\ngit lfs .*\n?$/.test(fs.readFileSync(file, 'latin1'))
    );
  } catch {
    return false;
  }
}
