/** A repository made from a stored tree alone, so that a machine without the checkout can tell what git would store. */
import ignore from 'ignore';
import { isContent, type Tree } from '../../core/tree.ts';
import { parentsOf } from '../tree.ts';
import type { Objects } from '../workspace.ts';
import { runGit, toLine } from './git.ts';
import type { Imported } from './import.ts';
import { openPlainGit } from './session.ts';
import { writeGitTree } from './stage.ts';
import { GIT_MODE } from './status.ts';
import { BUILD_PRODUCT } from './untracked.ts';
import { findNested, isProgram } from './work.ts';

/** Fills the empty `folder` with git's objects for `base`, without what the checkout only lent. Gives the tree's id. */
export async function rebuildRepository(
  folder: string,
  objects: Objects,
  base: Tree,
  imported: Imported,
): Promise<string> {
  await runGit(folder, ['init', '--quiet', '--template=']);
  const git = await openPlainGit(folder);
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add([...imported.litter]);
  const isOffered = (path: string): boolean =>
    findNested(imported.included ?? [], path) !== undefined ||
    [...parentsOf(path), path].some((each) => BUILD_PRODUCT.test(each));
  const files = [...base.entries()]
    .filter(([path, entry]) => isContent(entry) && !(isOffered(path) && rules.ignores(path)))
    .map(([path, entry]) => ({ path, mode: isProgram(entry) ? GIT_MODE.program : GIT_MODE.file }));
  const empty = toLine(await git.run(['hash-object', '-w', '-t', 'tree', '--stdin']));
  return writeGitTree(git, empty, files, { objects, tree: base });
}
