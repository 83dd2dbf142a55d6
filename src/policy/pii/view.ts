/** Rewritten copies of a text whose offsets lead back to the original. */
import type { PiiSpan } from './kinds.ts';

type Edit = { start: number; end: number; text: string };
export type SearchableText = { text: string; toSource(span: PiiSpan): PiiSpan };

/** `edits` are sorted, do not overlap, and each puts in at least one character. */
export function rewrite(source: string, edits: Iterable<Edit>): SearchableText {
  const ends: number[] = [];
  const shifts: number[] = [];
  let text = '';
  let from = 0;
  for (const edit of edits) {
    text += source.slice(from, edit.start) + edit.text;
    from = edit.end;
    ends.push(text.length);
    shifts.push(from - text.length);
  }
  function locate(offset: number): number {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((ends[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return offset + (shifts[low - 1] ?? 0);
  }
  return {
    text: text + source.slice(from),
    toSource: ({ start, end, kind }: PiiSpan): PiiSpan => ({ start: locate(start), end: locate(end), kind }),
  };
}

const ESCAPE = new RegExp(
  [
    String.raw`(?:\x1b|\\u001[bB])\[[\d;]{0,20}[mK]`,
    String.raw`\\(?:[nrt]|u00[0-3aA][\da-fA-F]|u20[0-2][\da-fA-F])`,
    // Only punctuation, so that the digits in SQL's LIKE '%4111…' are not taken for an escape.
    String.raw`%(?:0[9ADad]|2[\dA-Fa-f]|3[A-Fa-f]|[57][B-Db-d]|(?<=\w%)40)`,
    String.raw`[\u00a0\u2009\u202f\u2010-\u2013]`,
  ].join('|'),
  'g',
);

/** The text as a reader takes it: JSON and URL escapes, colour codes and typographic separators are undone. */
export function undoEscapes(source: string): SearchableText {
  return rewrite(source, listEscapes(source));
}

function* listEscapes(source: string): Generator<Edit> {
  for (const { 0: found, index } of source.matchAll(ESCAPE)) {
    yield { start: index, end: index + found.length, text: decode(found) };
  }
}

function decode(found: string): string {
  if (found[0] === '%') return String.fromCharCode(Number.parseInt(found.slice(1), 16));
  if (found.length === 1) return /\s/.test(found) ? ' ' : '-';
  // No value holds a tab or a line break, so no span can take in a backslash or a colour code.
  return found === '\\n' ? '\n' : '\t';
}
