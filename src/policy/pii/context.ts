/** What stands around a candidate value. Every look is bounded, which keeps a scan linear. */

export type PiiCandidate = { text: string; start: number; end: number; value: string };

const REACH = 56;
const PLACEHOLDER_END = /[A-Z]_\d+\]|-SECRET\]/g;

export function readBefore({ text, start }: PiiCandidate, length = REACH): string {
  return text.slice(Math.max(0, start - length), start);
}

export function readAfter({ text, end }: PiiCandidate, length = 16): string {
  return text.slice(end, end + length);
}

/**
 * Makes a test for "one of these words comes shortly before", with at most `between` other words and no other
 * number in the gap. `phoneNumber` and `PHONE_NUMBER` read as two words. A placeholder's name is no keyword.
 */
export function afterKeyword(words: string, between: number): (candidate: PiiCandidate) => boolean {
  const anywhere = new RegExp(words, 'i');
  const phrase = new RegExp(`(?<![a-z])(?:${words})(?:[^a-z\\d;]+[a-z]+){0,${between}}[^a-z\\d;]*$`, 'i');
  return (candidate: PiiCandidate): boolean => {
    const before = readBefore(candidate);
    if (!anywhere.test(before)) return false;
    const own = before.split(PLACEHOLDER_END).at(-1) ?? '';
    // In a row of column headings the word is about its own column, not the next line's first cell.
    if (/\w,\w+\s*\n$/.test(own)) return false;
    return phrase.test(own.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/([a-z])_?\d\b/gi, '$1'));
  };
}

/** Whether another number stands one space away, as in a table or an SVG path. */
export function isAmongNumbers(candidate: PiiCandidate): boolean {
  return /\d -?$/.test(readBefore(candidate, 3)) || /^ -?\.?\d/.test(readAfter(candidate, 4));
}

export function keepDigits(value: string): string {
  return value.replace(/\D/g, '');
}
