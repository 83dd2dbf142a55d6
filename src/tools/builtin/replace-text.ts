import { countLines } from './sightings.ts';

export const MAX_EDIT_BYTES = 32 * 2 ** 20;
const MAX_REPLACEMENTS = 100_000;
const MAX_NAMED_MATCHES = 10;

interface Edit {
  readonly oldText: string;
  readonly newText: string;
  readonly all: boolean;
}

type Edited =
  | { readonly kind: 'edited'; readonly content: Buffer; readonly count: number; readonly line: number }
  /** `problem` continues a sentence that starts with the file's name. It never quotes the file. */
  | { readonly kind: 'failed'; readonly problem: string };

/**
 * Works on strings of one character per byte, so that whatever lies outside a match survives, valid UTF-8 or not.
 * A newline matches either line ending, unless `oldText` spells out a carriage return that the file really has.
 */
export function replaceText(content: Buffer, { oldText, newText, all }: Edit): Edited {
  const raw = content.toString('latin1');
  const [named, replacement] = [toBytes(oldText), toBytes(newText)];
  const literal = named.includes('\r') && raw.includes(named);
  const [text, wanted] = literal ? [raw, named] : [raw.replaceAll('\r\n', '\n'), named.replaceAll('\r\n', '\n')];
  // Overlapping matches make a single edit ambiguous too.
  const starts = findStarts(text, wanted, all ? wanted.length : 1, all ? MAX_REPLACEMENTS : MAX_NAMED_MATCHES);
  const [first] = starts;
  if (first === undefined) return { kind: 'failed', problem: `does not hold old_text. ${explainMiss(text, wanted)}` };
  if (!all && starts.length > 1) return { kind: 'failed', problem: explainAmbiguity(text, starts) };
  const size = raw.length + starts.length * (replacement.length - wanted.length);
  if (starts.length > MAX_REPLACEMENTS || size > MAX_EDIT_BYTES) {
    return {
      kind: 'failed',
      problem: `would pass the limit of ${MAX_REPLACEMENTS} changes or ${MAX_EDIT_BYTES} bytes.`,
    };
  }
  // Carriage returns that the file turned out not to have are a habit of the writer, in both texts.
  const lines = named.includes('\r\n') ? replacement.replaceAll('\r\n', '\n') : replacement;
  const result = literal ? raw.replaceAll(wanted, () => replacement) : splice(raw, starts, wanted.length, lines);
  return { kind: 'edited', content: Buffer.from(result, 'latin1'), count: starts.length, line: lineAt(text, first) };
}

function toBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}

function lineAt(text: string, position: number): number {
  return countLines(text.slice(0, position + 1));
}

/** Stops at one more than `limit`. */
function findStarts(text: string, wanted: string, step: number, limit: number): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(wanted); at !== -1 && starts.length <= limit; at = text.indexOf(wanted, at + step)) {
    starts.push(at);
  }
  return starts;
}

/** `starts` and `length` count each line ending as one character. */
function splice(raw: string, starts: readonly number[], length: number, replacement: string): string {
  let [at, counted, lineEnd] = [0, 0, -1];
  const advanceTo = (position: number): number => {
    for (; counted < position; counted++) at += raw[at] === '\r' && raw[at + 1] === '\n' ? 2 : 1;
    return at;
  };
  const lastLineEnd = raw.lastIndexOf('\n');
  const pieces = starts.map((start) => {
    const kept = raw.slice(at, advanceTo(start));
    if (lineEnd < at) lineEnd = at > lastLineEnd ? lastLineEnd : raw.indexOf('\n', at);
    const matched = raw.slice(at, advanceTo(start + length));
    return kept + keepEndings(matched, replacement, raw[lineEnd - 1] === '\r' ? '\r\n' : '\n');
  });
  return pieces.join('') + raw.slice(at);
}

/** Lines that the edit leaves at its start and end keep their own endings. New lines take a neighbour's. */
function keepEndings(matched: string, replacement: string, nearby: string): string {
  const endings = matched.match(/\r?\n/g) ?? [];
  const [before, after] = [matched.split(/\r?\n/), replacement.split('\n')];
  const changedFrom = after.findIndex((line, index) => line !== before[index]);
  const growth = after.length - before.length;
  const changedTo = after.findLastIndex((line, index) => line !== before[index - growth]);
  const lines = after.map((line, index) => {
    if (index === after.length - 1) return line;
    const source = changedFrom !== -1 && index >= changedFrom && index > changedTo ? index - growth : index;
    return line + (line.endsWith('\r') ? '\n' : (endings[source] ?? endings.at(-1) ?? nearby));
  });
  return lines.join('');
}

function explainAmbiguity(text: string, starts: readonly number[]): string {
  const lines = new Set(starts.slice(0, MAX_NAMED_MATCHES).map((start) => lineAt(text, start)));
  const where = `${lines.size > 1 ? 'lines' : 'line'} ${[...lines].join(', ')}`;
  const more = starts.length > MAX_NAMED_MATCHES ? ' and further on' : '';
  return `holds old_text more than once: at ${where}${more}. Add surrounding text to pick one, or set replace_all.`;
}

function explainMiss(text: string, wanted: string): string {
  const [bareText, bareWanted] = [text.replace(/[ \t]+/g, ''), wanted.trim().replace(/[ \t]+/g, '')];
  const readAt = (line: number): string => `Read the file from offset=${line} and copy the text exactly.`;
  const loose = bareWanted === '' ? -1 : bareText.indexOf(bareWanted);
  if (loose !== -1) {
    const line = lineAt(bareText, loose);
    return `The text at line ${line} differs from it only in white space. ${readAt(line)}`;
  }
  const shared = longestPrefixIn(bareText, bareWanted);
  if (shared < Math.min(bareWanted.length / 2, 8) || shared === 0) {
    return 'It may have changed since you read it. Find the text with search_files or read_file, and copy it exactly.';
  }
  const start = bareText.indexOf(bareWanted.slice(0, shared));
  const [line, differing] = [lineAt(bareText, start), lineAt(bareText, start + shared)];
  return `The nearest text starts at line ${line} and first differs at line ${differing}. ${readAt(line)}`;
}

function longestPrefixIn(text: string, wanted: string): number {
  let [found, missing] = [0, wanted.length];
  while (missing - found > 1) {
    const middle = (found + missing) >> 1;
    if (text.includes(wanted.slice(0, middle))) found = middle;
    else missing = middle;
  }
  return found;
}
