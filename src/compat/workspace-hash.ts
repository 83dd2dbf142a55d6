/** Harnessie 1.1's tree hash. It is needed only to verify a maiden voyage that 1.1 staged. */
import { createHash, type Hash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { byCodePoint } from '../core/hash.ts';
import { makeLitterTest } from '../workspace/litter.ts';

type Skip = (path: string) => boolean;

/**
 * 1.1 descends in the order that the disk lists folders, which a copy of the project may not keep. It also hashes
 * litter, so litter that came since is forgiven only where there was none before.
 */
export function matchesLegacyHash(root: string, expected: string, litter: readonly string[]): boolean {
  const skips: Skip[] = [(): boolean => false, makeLitterTest(root, litter)];
  return skips.some((skip) =>
    [true, false].some((sorted) => {
      const hash = createHash('sha256');
      feedFolder(hash, root, '', sorted, skip);
      return hash.digest('hex') === expected;
    }),
  );
}

function feedFolder(hash: Hash, root: string, prefix: string, sorted: boolean, skip: Skip): void {
  const names = listUnsorted(join(root, prefix)).filter((name) => !skip(prefix + name));
  const leadsToFolder = (name: string): boolean => fs.existsSync(`${join(root, prefix, name)}/.`);
  const folders = names.filter(leadsToFolder);
  const others = names.filter((name) => !leadsToFolder(name));
  for (const name of [...folders.toSorted(byCodePoint), ...others.sort(byCodePoint)])
    feedEntry(hash, root, prefix + name);
  for (const name of sorted ? folders.sort(byCodePoint) : folders) {
    if (fs.lstatSync(join(root, prefix, name)).isDirectory()) feedFolder(hash, root, `${prefix}${name}/`, sorted, skip);
  }
}

function listUnsorted(folder: string): string[] {
  const listing = fs.opendirSync(folder);
  const names: string[] = [];
  for (let entry = listing.readSync(); entry; entry = listing.readSync()) names.push(entry.name);
  listing.closeSync();
  return names;
}

function feedEntry(hash: Hash, root: string, path: string): void {
  const absolute = join(root, path);
  const stats = fs.lstatSync(absolute);
  const [kind, data] = readEntry(absolute, stats);
  for (const value of [kind, path, String(stats.mode & 0o7777), String(data.length), data]) {
    hash.update(`${Buffer.byteLength(value)}:`).update(value);
  }
}

function readEntry(file: string, stats: fs.Stats): [kind: string, data: Buffer] {
  if (stats.isSymbolicLink()) return ['symlink', fs.readlinkSync(file, 'buffer')];
  if (stats.isFile()) return ['file', fs.readFileSync(file)];
  return [stats.isDirectory() ? 'directory' : 'special', Buffer.alloc(0)];
}
