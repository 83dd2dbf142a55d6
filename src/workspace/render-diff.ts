import { isUtf8 } from 'node:buffer';
import { clip } from '../core/clip.ts';
import { type Change, type Entry, isFileChange } from '../core/tree.ts';
import type { Objects } from './workspace.ts';

const MAX_TEXT_BYTES = 2 * 2 ** 20;
/** Edit distance costs its square, so both each file and the whole diff have a bound. */
const MAX_EDITS = 2000;
const SEARCH_MS = 3000;
/** Less than this shows nothing useful of a file. It also bounds how many files are read. */
const MIN_SHARE = 300;
/** Room for the notice that `clip` adds. */
const NOTICE_CHARS = 70;

interface DiffOptions {
  /** The list of paths is never cut, so only that list can take the result past this. */
  readonly maxChars: number;
  /** Paths whose content must not be shown. They are still listed. */
  readonly omit?: (path: string) => boolean;
}

/** A list of every changed path, then a git-style unified diff. No changes give an empty text. */
export async function renderDiff(objects: Objects, changes: readonly Change[], options: DiffOptions): Promise<string> {
  if (changes.length === 0) return '';
  const list = changes.map((change) => `${listChange(change)}${options.omit?.(change.path) ? ' (not shown)' : ''}\n`);
  const head = `Changed paths (${changes.length}):\n${list.join('')}\n`;
  const wanted = changes.filter((change) => isFileChange(change) && !options.omit?.(change.path));
  const room = Math.max(0, options.maxChars - head.length - NOTICE_CHARS);
  const deadline = Date.now() + SEARCH_MS;
  const patches: string[] = [];
  for (const change of wanted.slice(0, Math.floor(room / MIN_SHARE))) {
    patches.push(await renderChange(objects, change, deadline));
  }
  const share = findShare(patches, room);
  const body = patches.map((patch) => (patch.length > share ? clip(patch, share - NOTICE_CHARS) : patch));
  const skipped = wanted.length - patches.length;
  return head + body.join('') + (skipped > 0 ? `[clipped: no room for the last ${skipped} changed files]\n` : '');
}

/** The largest length for each patch that fits: short ones are whole, and long ones divide the rest equally. */
function findShare(patches: readonly string[], room: number): number {
  const lengths = patches.map((patch) => patch.length).sort((a, b) => a - b);
  let left = room;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return room;
}

/** A name cannot pose as further lines of the diff. */
function quote(path: string): string {
  return /[\p{Cc}\p{Cs}"\\]/u.test(path) ? JSON.stringify(path) : path;
}

export function nameChange({ before, after }: Change): 'added' | 'modified' | 'deleted' {
  if (!before) return 'added';
  return after ? 'modified' : 'deleted';
}

function listChange(change: Change): string {
  const { path, before, after } = change;
  const kinds = [...new Set([before?.kind, after?.kind].filter(Boolean))].join(' to ');
  return `${nameChange(change).charAt(0).toUpperCase()} ${quote(path)}${kinds === 'file' ? '' : ` (${kinds})`}`;
}

function modeOf(entry: Entry | undefined): string | undefined {
  if (entry?.kind === 'file') return (0o100000 | entry.mode).toString(8);
  return entry?.kind === 'link' ? '120000' : undefined;
}

async function renderChange(objects: Objects, { path, before, after }: Change, deadline: number): Promise<string> {
  const [oldMode, newMode] = [modeOf(before), modeOf(after)];
  const [oldName, newName] = [quote(`a/${path}`), quote(`b/${path}`)];
  let head = `diff --git ${oldName} ${newName}\n`;
  if (!oldMode) head += `new file mode ${newMode}\n`;
  else if (!newMode) head += `deleted file mode ${oldMode}\n`;
  else if (oldMode !== newMode) head += `old mode ${oldMode}\nnew mode ${newMode}\n`;
  if (before?.kind === 'file' && after?.kind === 'file' && before.hash === after.hash) return head;

  const [oldText, newText] = [await readText(objects, before), await readText(objects, after)];
  if (oldText === undefined || newText === undefined) {
    const [oldSize, newSize] = [before, after].map((entry) => (entry?.kind === 'file' ? entry.size : 0));
    return `${head}Binary or very large file, not shown: ${oldSize} bytes before, ${newSize} bytes after\n`;
  }
  if (oldText === newText) return head;
  head += `--- ${oldMode ? oldName : '/dev/null'}\n+++ ${newMode ? newName : '/dev/null'}\n`;
  return head + (await renderHunks(oldText, newText, deadline));
}

async function readText(objects: Objects, entry: Entry | undefined): Promise<string | undefined> {
  if (entry?.kind !== 'file') return entry?.kind === 'link' ? entry.target.toWellFormed() : '';
  if (entry.size > MAX_TEXT_BYTES) return undefined;
  const bytes = await objects.readBlob(entry.hash);
  // One stray byte must not hide a source file from its reviewer, so only a NUL together with bad UTF-8 is binary.
  return bytes.includes(0) && !isUtf8(bytes) ? undefined : bytes.toString().replaceAll('\0', '␀');
}

async function renderHunks(oldText: string, newText: string, deadline: number): Promise<string> {
  const { structuredPatch } = await import('diff');
  const limits = { context: 3, maxEditLength: MAX_EDITS, timeout: Math.max(5, deadline - Date.now()) };
  const patch = oldText && newText ? structuredPatch('', '', oldText, newText, '', '', limits) : undefined;
  if (patch) {
    const hunks = patch.hunks.map(
      (h) => `@@ -${h.oldStart},${h.oldLines} +${h.newStart},${h.newLines} @@\n${h.lines.join('\n')}\n`,
    );
    return hunks.join('');
  }
  const [removed, added] = [markLines('-', oldText), markLines('+', newText)];
  return `@@ -${removed.range} +${added.range} @@\n${removed.text}${added.text}`;
}

function markLines(sign: string, text: string): { range: string; text: string } {
  if (text === '') return { range: '0,0', text };
  const lines = text.split(/(?<=\n)/);
  const ending = text.endsWith('\n') ? '' : '\n\\ No newline at end of file\n';
  return { range: `1,${lines.length}`, text: sign + lines.join(sign) + ending };
}
