/** Tells by access times which files of a folder a command has read. */
import fs from 'node:fs';
import { dirname } from 'node:path';
import type { Tree } from '../core/tree.ts';
import { lookAt, temporaryIn } from './disk.ts';

const UNREAD = new Date('2000-01-01');

/**
 * Call the result after the command. It gives the files that were read, and each folder below the top that was listed
 * and holds one, since a new file there would have been read too. Where a disk keeps no access times, it gives all.
 */
export function watchReads(root: string, tree: Tree): () => string[] {
  const paths = [...tree.entries()]
    .filter(([, { kind }]) => kind === 'file' || kind === 'folder')
    .map(([path]) => path);
  if (!keepsAccessTimes(root)) return () => ['.', ...paths];
  for (const path of paths) fs.utimesSync(`${root}/${path}`, UNREAD, new Date());
  return (): string[] => {
    const read = paths.filter((path) => wasRead(`${root}/${path}`));
    const files = read.filter((path) => tree.get(path)?.kind === 'file');
    const searched = new Set(files.filter((path) => !path.endsWith('/package.json')).map(dirname));
    return [...files, ...read.filter((path) => searched.has(path))];
  };
}

function wasRead(path: string): boolean {
  return lookAt(path)?.atimeMs !== UNREAD.getTime();
}

function keepsAccessTimes(root: string): boolean {
  const sample = temporaryIn(root);
  fs.writeFileSync(sample, 'sample');
  fs.utimesSync(sample, UNREAD, new Date());
  fs.readFileSync(sample);
  const kept = wasRead(sample);
  fs.rmSync(sample);
  return kept;
}
