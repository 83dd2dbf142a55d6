/** The wording that problems share: quoted names and guesses at what was meant. */
import { distance } from 'fastest-levenshtein';

const MAX_NAME = 80;

/** A user's text, safe to show on one line of a terminal. */
export function quote(text: string): string {
  const short = text.length > MAX_NAME ? `${text.slice(0, MAX_NAME)}…` : text;
  return JSON.stringify(short).replace(/(?! )[\p{C}\p{Z}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}

function fold(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[-_\s]/g, '');
}

/** Edits from one folded name to another. The same letters in another order, or a part of the name, count as few. */
function gap(typed: string, known: string): number {
  const edits = distance(typed, known);
  if (edits === 2 && [...typed].sort().join('') === [...known].sort().join('')) return 1;
  if (edits <= (Math.min(typed.length, known.length) > 4 ? 2 : 1)) return edits;
  return typed.length >= 4 && known.includes(typed) ? 3 : Number.POSITIVE_INFINITY;
}

/** The known name that `typed` is most likely a slip for. */
export function findClosest(typed: string, known: Iterable<string>): string | undefined {
  if (typed.length > MAX_NAME) return undefined;
  const folded = fold(typed);
  let best: string | undefined;
  let bestGap = Number.POSITIVE_INFINITY;
  for (const name of known) {
    const nameGap = gap(folded, fold(name));
    if (nameGap < bestGap) [best, bestGap] = [name, nameGap];
  }
  return best;
}

/** A sentence to end a message with, led by a space: the likely name, or else the choices. */
export function suggest(typed: string, known: Iterable<string>): string {
  const names = [...known];
  const closest = findClosest(typed, names);
  if (closest !== undefined) return ` Did you mean ${quote(closest)}?`;
  return names.length > 0 && names.length <= 24 ? ` Choose from ${names.map(quote).join(', ')}.` : '';
}
