/** What a set-up command read and made in a folder, and how that reaches another folder. */
import fs from 'node:fs';
import { basename, join } from 'node:path';
import type { Tree } from '../core/tree.ts';
import { listNames, lookAt, removeNow, withinParents } from '../workspace/disk.ts';
import { isDependencyFolder } from '../workspace/litter.ts';
import { watchReads } from '../workspace/reads.ts';
import { takeStamps } from '../workspace/stamps.ts';
import { parentsOf } from '../workspace/tree.ts';

/** Safe to store as JSON. */
export interface SetupOutput {
  /** The folder that it ran in, which still holds what it made, and the tree that this was filled from. */
  readonly root: string;
  readonly tree: string;
  /** The dependency folders that it made. */
  readonly installed: readonly string[];
  /** All else that it made, changed or removed. A new folder stands for its content. */
  readonly generated: readonly string[];
  /** The files that it read, and the folders that it searched for them. */
  readonly inputs: readonly string[];
}

/** `root` holds `tree`, and `run` runs the command there. */
export async function watchSetup<T>(root: string, tree: Tree, run: () => Promise<T>): Promise<[T, SetupOutput]> {
  const listReads = watchReads(root, tree);
  const stamps = takeStamps(root, tree);
  const result = await stamps.during(run);
  const inputs = listReads();
  const pathsOf = (...kinds: string[]): string[] =>
    [...tree.entries()].filter(([, { kind }]) => kinds.includes(kind)).map(([path]) => path);
  const isFolder = (path: string): boolean => lookAt(join(root, path))?.isDirectory() === true;
  const made = ['', ...pathsOf('folder')]
    .filter((folder) => [...parentsOf(folder), folder].every(isFolder))
    .flatMap((folder) => listNames(join(root, folder)).map((name) => join(folder, name)))
    .filter((path) => !tree.get(path) && basename(path) !== '.git');
  const installed = made.filter((path) => isFolder(path) && isDependencyFolder(join(root, path)));
  const generated = [...made.filter((path) => !installed.includes(path)), ...stamps.changed(pathsOf('file', 'link'))];
  return [result, { root, tree: tree.hash, installed, generated, inputs }];
}

/** Makes each path in `to` as it is in `from`. No link is followed on either side. */
export function copyPaths(from: string, to: string, paths: readonly string[]): void {
  const isPlain = (path: string): boolean => {
    const stats = lookAt(path);
    return stats !== undefined && (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink());
  };
  const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter: isPlain };
  for (const path of paths) {
    withinParents(to, path, () => {
      removeNow(join(to, path));
      withinParents(from, path, () => {
        if (isPlain(join(from, path))) fs.cpSync(join(from, path), join(to, path), options);
      });
    });
  }
}
