/** Turns changed paths of a stored tree into a git tree, by way of a scratch index. */

import fs from 'node:fs';
import { dirname } from 'node:path';
import { OperatorError } from '../../core/problem.ts';
import type { Tree } from '../../core/tree.ts';
import { toNative } from '../disk.ts';
import { parentsOf } from '../tree.ts';
import type { Objects } from '../workspace.ts';
import { explainUnstorable } from './filters.ts';
import { fromRecords, toLine, toRecords } from './git.ts';
import { type Git, withScratch } from './session.ts';
import type { Carried } from './status.ts';
import { GIT_MODE } from './status.ts';

/** A stored tree, by paths that start from the top of the checkout. */
export interface Content {
  readonly objects: Objects;
  readonly tree: Pick<Tree, 'get'>;
}

/** The id of `start`, a git tree, after `edits`. Content comes from `tree` and is converted as `git add` would. */
export function writeGitTree(git: Git, start: string, edits: readonly Carried[], content: Content): Promise<string> {
  return withScratch(git, start, async (scratch) => {
    const removed = edits.filter(({ mode }) => mode === GIT_MODE.absent).map(({ path }) => path);
    if (removed.length > 0)
      await scratch.run(['update-index', '--force-remove', '-z', '--stdin'], fromRecords(removed));
    const pointers = edits.flatMap(({ path, mode, commit }) => (commit ? [`${mode} ${commit}\t${path}`] : []));
    if (pointers.length > 0) await scratch.run(['update-index', '-z', '--index-info'], fromRecords(pointers));

    const written = edits.filter(({ mode, commit }) => mode !== GIT_MODE.absent && !commit);
    const place = ({ path, mode }: Carried): void => {
      const file = `${scratch.root}/${path}`;
      const entry = content.tree.get(path);
      fs.mkdirSync(dirname(file), { recursive: true });
      if (entry?.kind === 'link') fs.symlinkSync(toNative(entry.target), file);
      else if (entry?.kind === 'file') {
        content.objects.copyBlob(entry.hash, file);
        fs.chmodSync(file, mode === GIT_MODE.program ? 0o700 : 0o600);
      }
    };
    const contents = written.map(({ path }) => content.tree.get(path)).filter((entry) => entry?.kind === 'file');
    content.objects.withBlobs(contents, () => written.forEach(place));
    const paths = written.map(({ path }) => path);
    const files = written.filter(({ path }) => content.tree.get(path)?.kind === 'file');
    const filtered = await storeFiltered(scratch, files, content);
    const plain = paths.filter((path) => !filtered.has(path));
    await scratch.run(['update-index', '--add', '--replace', '-z', '--stdin'], fromRecords(plain));
    if (filtered.size > 0)
      await scratch.run(['update-index', '-z', '--index-info'], fromRecords([...filtered.values()]));
    // Git passes over a name that it reserves, such as `git~1`, and still exits with 0.
    const index = new Set(toRecords(await scratch.run(['ls-files', '-z'])));
    const dropped = paths.find((path) => !index.has(path));
    if (dropped !== undefined) {
      throw new OperatorError('git.bad_path', `Git refuses to store a file named ${JSON.stringify(dropped)}.`);
    }
    return toLine(await scratch.run(['write-tree']));
  });
}

/** The paths that have a filter, each with its name. */
export async function listFiltered(git: Git, paths: readonly string[]): Promise<Map<string, string>> {
  const found = paths.length > 0 ? await readAttributes(git, paths, ['filter']) : [];
  return new Map(found.map(({ path, value }) => [path, value]));
}

/** Only those that are set or have a value. */
export async function readAttributes(
  git: Git,
  paths: readonly string[],
  names: readonly string[],
): Promise<{ path: string; name: string; value: string }[]> {
  // Asked by name, git would print a record for every path and name.
  const records = toRecords(await git.run(['check-attr', '-z', '--stdin', '--all'], fromRecords(paths)));
  return records.flatMap((path, at) => {
    const [name = '', value = 'unset'] = at % 3 === 0 ? records.slice(at + 1, at + 3) : [];
    return value === 'unset' || value === 'unspecified' || !names.includes(name) ? [] : [{ path, name, value }];
  });
}

/**
 * Gives a record for the index of each file that a filter converts. A filter runs outside the sandbox, and may load
 * code from its working folder, so that folder holds the attributes and nothing else that an agent wrote.
 */
async function storeFiltered(git: Git, files: readonly Carried[], content: Content): Promise<Map<string, string>> {
  const records = new Map<string, string>();
  const filters = await listFiltered(git, git.isDraft ? [] : files.map(({ path }) => path));
  if (filters.size === 0) return records;
  await withScratch(git, undefined, async (scratch) => {
    placeRules(scratch, content, '.gitattributes', [...filters.keys()]);
    for (const { path, mode } of files) {
      const [filter, entry] = [filters.get(path), content.tree.get(path)];
      if (filter === undefined || entry?.kind !== 'file') continue;
      const reason = explainUnstorable(git.filters, filter);
      if (reason !== undefined) {
        throw new OperatorError('git.filter', `${JSON.stringify(path)} cannot be committed: ${reason}.`, {
          next: 'Unlock the filter, or if you trust it, set it up in your global git configuration. Then resume the run.',
        });
      }
      // Git stores the plain text when a filter fails, unless it is required.
      const strict = scratch.with(
        git.filters.working.includes(filter) ? { [`filter.${filter}.required`]: 'true' } : {},
      );
      const id = await strict.run(
        ['hash-object', '-w', '--stdin', `--path=${path}`],
        await content.objects.readBlob(entry.hash),
      );
      records.set(path, `${mode} ${toLine(id)}\t${path}`);
    }
  });
  return records;
}

/** Puts into a scratch folder the rule files of one name that govern some paths. */
export function placeRules({ root }: Git, { objects, tree }: Content, name: string, paths: readonly string[]): void {
  for (const file of new Set([name, ...paths.flatMap(parentsOf).map((folder) => `${folder}/${name}`)])) {
    const entry = tree.get(file);
    if (entry?.kind !== 'file') continue;
    fs.mkdirSync(dirname(`${root}/${file}`), { recursive: true });
    fs.rmSync(`${root}/${file}`, { force: true });
    objects.copyBlob(entry.hash, `${root}/${file}`);
  }
}
