/** Finds what a repository tells agents, in the tree that a run starts from. No later change to it counts. */
import { posix } from 'node:path';
import type { Unreadable } from '../config/ignore-file.ts';
import type { Guidance } from '../core/project.ts';
import type { Tree } from '../core/tree.ts';
import { followInTree } from '../core/tree-links.ts';
import type { Objects } from '../workspace/workspace.ts';

/** The first that has any text counts for its folder. Other letter cases come after these. */
const NAMES = ['AGENTS.md', 'CLAUDE.md'];
const MAX_BYTES = 16 * 2 ** 20;

export async function readGuidance(objects: Objects, base: Tree, unreadable: Unreadable): Promise<Guidance[]> {
  const paths = [...base.entries()].map(([path]) => path).filter((path) => /\.md$/i.test(path));
  const candidates = NAMES.flatMap((name) =>
    paths.filter((path) => posix.basename(path).toLowerCase() === name.toLowerCase()).sort(),
  );
  const found = new Map<string, Guidance>();
  for (const path of candidates) {
    const folder = path.slice(0, path.lastIndexOf('/') + 1);
    const entry = found.has(folder) ? undefined : base.get(follow(base, unreadable, path) ?? '');
    if (entry?.kind !== 'file' || entry.size > MAX_BYTES) continue;
    const text = new TextDecoder().decode(await objects.readBlob(entry.hash)).trim();
    if (text !== '' && !text.includes('\0')) found.set(folder, { folder, path, text });
  }
  return [...found.values()].sort((a, b) => (a.folder < b.folder ? -1 : 1));
}

/** A link is followed only within the tree, so it cannot bring a file of the user's into a prompt. */
function follow(base: Tree, unreadable: Unreadable, start: string): string | undefined {
  return followInTree(base, start, (path, { kind }) => unreadable.matches(path, kind === 'folder'));
}
