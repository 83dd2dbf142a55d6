/** Turns changed paths of a stored tree into a git tree, by way of a scratch index. */
import fs from 'node:fs';
import { dirname } from 'node:path';
import { OperatorError } from '../../core/problem.ts';
import type { Tree } from '../../core/tree.ts';
import { toNative } from '../disk.ts';
import type { Objects } from '../workspace.ts';
import type { Carried } from './gather.ts';
import { fromRecords, toLine, toRecords } from './git.ts';
import { type Git, withScratch } from './session.ts';
import { GIT_MODE, listIndex } from './status.ts';

/** The id of `start`, a git tree, after `edits`. Content comes from `tree` and is converted as `git add` would. */
export function writeGitTree(
  git: Git,
  start: string,
  edits: readonly Carried[],
  content: { readonly objects: Objects; readonly tree: Tree },
): Promise<string> {
  return withScratch(git, start, async (scratch) => {
    const removed = edits.filter(({ mode }) => mode === GIT_MODE.absent).map(({ path }) => path);
    await scratch.run(['update-index', '--force-remove', '-z', '--stdin'], fromRecords(removed));
    const pointers = edits.flatMap(({ path, mode, commit }) => (commit ? [`${mode} ${commit}\t${path}`] : []));
    if (pointers.length > 0) await scratch.run(['update-index', '-z', '--index-info'], fromRecords(pointers));

    const written = edits.filter(({ mode, commit }) => mode !== GIT_MODE.absent && !commit);
    for (const { path, mode } of written) {
      const file = `${scratch.root}/${path}`;
      const entry = content.tree.get(path);
      fs.mkdirSync(dirname(file), { recursive: true });
      if (entry?.kind === 'link') fs.symlinkSync(toNative(entry.target), file);
      else if (entry?.kind === 'file') {
        content.objects.copyBlob(entry.hash, file);
        fs.chmodSync(file, mode === GIT_MODE.program ? 0o700 : 0o600);
      }
    }
    const paths = written.map(({ path }) => path);
    await refuseFiltered(scratch, paths);
    await scratch.run(['update-index', '--add', '--replace', '-z', '--stdin'], fromRecords(paths));
    // Git passes over a name that it reserves, such as `git~1`, and still exits with 0.
    const index = await listIndex(scratch);
    const dropped = paths.find((path) => !index.has(path));
    if (dropped !== undefined) {
      throw new OperatorError('git.bad_path', `Git refuses to store a file named ${JSON.stringify(dropped)}.`);
    }
    return toLine(await scratch.run(['write-tree']));
  });
}

/** Such a filter often encrypts, so committing without it would publish the plain text. */
async function refuseFiltered(scratch: Git, paths: readonly string[]): Promise<void> {
  if (scratch.refusedFilters.size === 0) return;
  const records = toRecords(await scratch.run(['check-attr', '-z', '--stdin', 'filter'], fromRecords(paths)));
  for (let i = 0; i < records.length; i += 3) {
    const [path, , filter = ''] = records.slice(i, i + 3);
    if (!scratch.refusedFilters.has(filter)) continue;
    throw new OperatorError(
      'git.filter',
      `${JSON.stringify(path)} cannot be committed: it needs the filter ${JSON.stringify(filter)}, ` +
        "and Harnessie runs no program from a repository's own git configuration.",
      { next: 'If you trust the filter, move it to your global git configuration, then resume the run.' },
    );
  }
}
