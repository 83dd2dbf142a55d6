/** Changes as whole patches, one a path, for the operator to read or to give to `git apply`. */
import { isUtf8 } from 'node:buffer';
import type { Change, Entry } from '../core/tree.ts';
import { nameChange, renderDiff } from './render-diff.ts';
import type { Objects } from './workspace.ts';

/** As far as `renderDiff` reads. */
const MAX_TEXT_BYTES = 2 * 2 ** 20;

export interface FileDiff {
  readonly path: string;
  readonly change: 'added' | 'modified' | 'deleted';
  readonly added: number;
  readonly removed: number;
  readonly patch: string;
  /** Why the patch would not reproduce the change. It may still have lines to read. */
  readonly inexact: string | null;
}

/** A folder is listed only when no changed path inside it implies it. */
export async function describeChanges(objects: Objects, changes: readonly Change[]): Promise<FileDiff[]> {
  const parents = new Set(changes.map(({ path }) => path.slice(0, Math.max(0, path.lastIndexOf('/')))));
  const files: FileDiff[] = [];
  for (const { path, before, after } of changes) {
    const isFolder = [before, after].every((entry) => !entry || entry.kind === 'folder');
    if (isFolder && !(before && after) && parents.has(path)) continue;
    // Git spells a change of kind as a removal and an addition.
    const steps = before && after && before.kind !== after.kind ? [{ before }, { after }] : [{ before, after }];
    let patch = '';
    for (const step of steps) patch += await renderPatch(objects, { path, ...step });
    const inexact =
      (await findObstacle(objects, before)) ?? (await findObstacle(objects, after)) ?? (isFolder ? 'a folder' : null);
    const hunks = patch.split(/^diff --git /m).flatMap((part) => /\n@@ .*/s.exec(part)?.[0].split('\n') ?? []);
    const count = (sign: string): number => hunks.filter((line) => line.startsWith(sign)).length;
    const change = nameChange({ path, before, after });
    const shown = inexact && hunks.length === 0 ? '' : patch;
    files.push({ path, change, added: count('+'), removed: count('-'), patch: shown, inexact });
  }
  return files;
}

async function renderPatch(objects: Objects, change: Change): Promise<string> {
  const text = await renderDiff(objects, [change], { maxChars: Number.POSITIVE_INFINITY });
  return text.slice(text.indexOf('\n\n') + 2);
}

async function findObstacle(objects: Objects, entry: Entry | undefined): Promise<string | undefined> {
  if (entry?.kind === 'shared') return 'a dependency or .git folder';
  if (entry?.kind === 'special') return 'not a regular file';
  if (entry?.kind !== 'file') return undefined;
  if (entry.size > MAX_TEXT_BYTES) return `over 2 MiB, at ${entry.size} bytes`;
  const bytes = await objects.readBlob(entry.hash);
  return isUtf8(bytes) && !bytes.includes(0) ? undefined : `not UTF-8 text, ${entry.size} bytes`;
}
