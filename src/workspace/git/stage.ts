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

/** A stored tree, by paths that start from the top of the checkout. */
export interface Content {
  readonly objects: Objects;
  readonly tree: Pick<Tree, 'get'>;
}

/** The id of `start`, a git tree, after `edits`. Content comes from `tree` and is converted as `git add` would. */
export function writeGitTree(git: Git, start: string, edits: readonly Carried[], content: Content): Promise<string> {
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

/** The paths that need a filter which does not run, each with its name. */
export async function listFiltered(git: Git, paths: readonly string[]): Promise<Map<string, string>> {
  if (git.refusedFilters.size === 0) return new Map();
  const found = await readAttributes(git, paths, ['filter']);
  return new Map(found.filter(({ value }) => git.refusedFilters.has(value)).map(({ path, value }) => [path, value]));
}

/** Only those that are set or have a value. */
export async function readAttributes(
  git: Git,
  paths: readonly string[],
  names: readonly string[],
): Promise<{ path: string; name: string; value: string }[]> {
  const records = toRecords(await git.run(['check-attr', '-z', '--stdin', ...names], fromRecords(paths)));
  return records.flatMap((path, at) => {
    const [name = '', value = 'unset'] = at % 3 === 0 ? records.slice(at + 1, at + 3) : [];
    return value === 'unset' || value === 'unspecified' ? [] : [{ path, name, value }];
  });
}

/** Such a filter often encrypts, so committing without it would publish the plain text. */
async function refuseFiltered(scratch: Git, paths: readonly string[]): Promise<void> {
  for (const [path, filter] of await listFiltered(scratch, paths)) {
    throw new OperatorError(
      'git.filter',
      `${JSON.stringify(path)} cannot be committed: it needs the filter ${JSON.stringify(filter)}, ` +
        "and Harnessie runs no program from a repository's own git configuration.",
      { next: 'If you trust the filter, move it to your global git configuration, then resume the run.' },
    );
  }
}
