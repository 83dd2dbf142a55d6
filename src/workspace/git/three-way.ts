/** Three-way merges of what git stores, path by path. No merge driver of the repository runs. */
import fs from 'node:fs';
import { join } from 'node:path';
import { parentsOf } from '../tree.ts';
import { runGit, toLine, tryGit } from './git.ts';
import { GIT_MODE, type Stored } from './status.ts';

export type Listing = ReadonlyMap<string, Stored>;

/** Undefined where there is no file. */
export type Version = Stored | undefined;

export interface Merger {
  readonly root: string;
  /** A private folder for the versions that git compares. */
  readonly folder: string;
}

export function sameVersion(a: Version, b: Version): boolean {
  return a?.id === b?.id && a?.mode === b?.mode;
}

export function listDifferences(a: Listing, b: Listing): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((path) => !sameVersion(a.get(path), b.get(path)));
}

export function setVersion(listing: Map<string, Stored>, path: string, version: Version): void {
  if (version) listing.set(path, version);
  else listing.delete(path);
}

/** The records that make `git update-index --index-info` turn one listing into another. Removals come first. */
export function toIndexInfo(from: Listing, to: Listing): string[] {
  const paths = listDifferences(from, to).sort((a, b) => Number(to.has(a)) - Number(to.has(b)));
  return paths.map((path) => `${to.get(path)?.mode ?? 0} ${(to.get(path) ?? from.get(path))?.id}\t${path}`);
}

/** Paths that are a file and also the folder of another. */
export function listClashes(listing: Listing): string[] {
  return [...new Set([...listing.keys()].flatMap(parentsOf))].filter((folder) => listing.has(folder));
}

/** A path in `conflicts` is left as `ours` has it. */
export async function mergeListings(
  merger: Merger,
  base: Listing,
  ours: Listing,
  theirs: Listing,
): Promise<{ merged: Listing; conflicts: string[] }> {
  const merged = new Map(ours);
  const conflicts: string[] = [];
  for (const path of listDifferences(base, theirs)) {
    const version = await mergeVersions(merger, [base.get(path)], ours.get(path), theirs.get(path));
    if (version === 'conflict' || !path.isWellFormed()) conflicts.push(path);
    else setVersion(merged, path, version);
  }
  return { merged, conflicts };
}

/** `bases` are what `ours` may have been made from, likeliest first. */
export async function mergeVersions(
  merger: Merger,
  bases: readonly Version[],
  ours: Version,
  theirs: Version,
): Promise<Version | 'conflict'> {
  if (sameVersion(ours, theirs) || bases.some((base) => sameVersion(base, ours))) return theirs;
  for (const base of bases) {
    if (sameVersion(base, theirs)) return ours;
    if (!isFile(base) || !isFile(ours) || !isFile(theirs)) continue;
    const id = await mergeContents(merger, base.id, ours.id, theirs.id);
    if (id) return { id, mode: ours.mode === base.mode ? theirs.mode : ours.mode };
  }
  return 'conflict';
}

function isFile(version: Version): version is Stored {
  return version?.mode === GIT_MODE.file || version?.mode === GIT_MODE.program;
}

async function mergeContents(merger: Merger, base: string, ours: string, theirs: string): Promise<string | undefined> {
  if (base === ours || ours === theirs) return theirs;
  if (base === theirs) return ours;
  const { root, folder } = merger;
  const sides = [ours, base, theirs];
  for (const id of sides) fs.writeFileSync(join(folder, id), await runGit(root, ['cat-file', 'blob', id]));
  const { ok, stdout } = await tryGit(root, ['merge-file', '--stdout', ...sides.map((id) => join(folder, id))]);
  return ok ? toLine(await runGit(root, ['hash-object', '-w', '--stdin'], { input: stdout })) : undefined;
}
