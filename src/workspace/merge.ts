import type { Change, Entry, Tree } from '../core/tree.ts';
import { applyChanges, diffTrees, parentsOf, sameEntry } from './tree.ts';
import type { Objects } from './workspace.ts';

/** Past either limit, a file that both sides changed is a conflict. Neither is a time, so a merge is repeatable. */
const MAX_TEXT_BYTES = 8 * 2 ** 20;
const MAX_EDITS = 4000;

type Merge = { readonly kind: 'merged'; readonly tree: Tree } | { readonly kind: 'conflict'; readonly paths: string[] };

/** Replaces the base's lines from `start` up to `end`. */
interface Edit {
  readonly start: number;
  end: number;
  text: string;
}

/** Merges file by file, and by lines where both sides changed a text. The merged tree is stored. */
export async function mergeTrees(objects: Objects, base: Tree, ours: Tree, theirs: Tree): Promise<Merge> {
  const conflicts = new Set<string>();
  const changes: Change[] = [];
  for (const { path, before, after } of diffTrees(base, theirs)) {
    const mine = ours.get(path);
    if (sameEntry(mine, after)) continue;
    if (sameEntry(mine, before)) changes.push({ path, after });
    else {
      const merged = await mergeFile(objects, before, mine, after);
      if (merged) changes.push({ path, after: merged });
      else conflicts.add(path);
    }
  }
  const joined = applyChanges(ours, changes);
  // A folder that one side removed stays for what the other side put in it.
  const revived = new Map<string, Change>();
  for (const { path, after } of diffTrees(base, joined)) {
    for (const parent of after ? parentsOf(path) : []) {
      const entry = joined.get(parent);
      if (!entry) revived.set(parent, { path: parent, after: ours.get(parent) ?? theirs.get(parent) });
      else if (entry.kind !== 'folder') conflicts.add(parent);
    }
  }
  if (conflicts.size > 0) return { kind: 'conflict', paths: [...conflicts].sort() };
  const tree = applyChanges(joined, [...revived.values()]);
  await objects.saveTree(tree, ours);
  return { kind: 'merged', tree };
}

function pick<T>(base: T, ours: T, theirs: T): T | undefined {
  if (ours === base) return theirs;
  return theirs === base || theirs === ours ? ours : undefined;
}

/** Undefined for a conflict, and where any of the three is no file. */
export async function mergeFile(
  objects: Objects,
  base?: Entry,
  ours?: Entry,
  theirs?: Entry,
): Promise<Entry | undefined> {
  if (base?.kind !== 'file' || ours?.kind !== 'file' || theirs?.kind !== 'file') return undefined;
  const mode = pick(base.mode, ours.mode, theirs.mode);
  if (mode === undefined) return undefined;
  const hash = pick(base.hash, ours.hash, theirs.hash);
  if (hash) return { ...(hash === ours.hash ? ours : theirs), mode };
  if (Math.max(base.size, ours.size, theirs.size) > MAX_TEXT_BYTES) return undefined;
  // Latin-1 maps bytes to characters one to one, so every encoding and line ending survives.
  const read = async (blob: string): Promise<string> => (await objects.readBlob(blob)).toString('latin1');
  const texts = await Promise.all([read(base.hash), read(ours.hash), read(theirs.hash)]);
  const text = texts.some((each) => each.includes('\0')) ? undefined : await mergeLines(...texts);
  if (text === undefined) return undefined;
  return { kind: 'file', mode, size: text.length, hash: await objects.writeBlob(Buffer.from(text, 'latin1')) };
}

async function mergeLines(base: string, ours: string, theirs: string): Promise<string | undefined> {
  const lines = splitLines(base);
  const [mine, others] = [await findEdits(lines, ours), await findEdits(lines, theirs)];
  if (!mine || !others) return undefined;
  let text = '';
  let last: Edit | undefined;
  for (const edit of [...mine, ...others].sort((a, b) => a.start - b.start)) {
    if (last && edit.start === last.start && edit.end === last.end && edit.text === last.text) continue;
    if (last && edit.start <= last.end) return undefined;
    text += lines.slice(last?.end ?? 0, edit.start).join('') + edit.text;
    last = edit;
  }
  return text + lines.slice(last?.end ?? 0).join('');
}

function splitLines(text: string): string[] {
  return text === '' ? [] : text.split(/(?<=\n)/);
}

async function findEdits(base: string[], text: string): Promise<Edit[] | undefined> {
  const { diffArrays } = await import('diff');
  const parts = diffArrays(base, splitLines(text), { maxEditLength: MAX_EDITS });
  if (!parts) return undefined;
  const edits: Edit[] = [];
  let line = 0;
  for (const part of parts) {
    if (part.added || part.removed) {
      const last = edits.at(-1);
      const edit = last?.end === line ? last : { start: line, end: line, text: '' };
      if (edit !== last) edits.push(edit);
      if (part.added) edit.text += part.value.join('');
      else edit.end += part.value.length;
    }
    if (!part.added) line += part.value.length;
  }
  return edits;
}
