const FLAGGED = String.raw`\u200B-\u200D\u2060\uFEFF\u202A-\u202E\u2066-\u2069`;

/**
 * The inside of a character class, in UTF-16 units, of everything that can split a word unseen. It is wider than what
 * is flagged: soft hyphens, direction marks and variation selectors are common in ordinary text.
 */
export const UNSEEN = String.raw`${FLAGGED}\u00AD\u034F\u061C\u180E\u200E\u200F\u2061-\u2064\uFE00-\uFE0F\uDB40`;

const MAY_HOLD_UNSEEN = new RegExp(`[${UNSEEN}]`);
const ANY_UNSEEN = new RegExp(String.raw`[${UNSEEN}\u{E0000}-\u{E01EF}]`, 'gu');
// A lone U+DB40 counts: stripping what follows it could otherwise complete a tag character.
const INVISIBLE = new RegExp(String.raw`[${FLAGGED}\uDB40\u{E0000}-\u{E007F}]`, 'gu');

function anyScript(names: string): string {
  return `[${names.replace(/(\w+) ?/g, '\\p{scx=$1}')}]`;
}

function asTags(ascii: string): string {
  return String.fromCodePoint(...[...ascii].map((letter) => 0xe0000 + letter.charCodeAt(0)));
}

const JOINING = anyScript('Arab Syrc Nkoo Mong Hebr Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh Tibt Mymr Khmr');
const UNSPACED = anyScript('Thai Laoo Khmr Mymr');
/** Where a file's first character lands in a diff, a search hit, a numbered listing or a command's output. */
const FILE_START = String.raw`(?:^|\n)[-+<> ]{0,2}|(?:^|\n|[:-]) {0,8}\d{1,9}[:\t-] ?|\.\w{1,12}:|@@ `;
const ORDINARY_USE = new RegExp(
  [
    String.raw`(?=\uFEFF)(?<=${FILE_START})\uFEFF`,
    String.raw`(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\uFE0F?)\u200D(?=\p{Extended_Pictographic})`,
    String.raw`(?<=${JOINING})[\u200C\u200D]|[\u200C\u200D](?=${JOINING})`,
    String.raw`(?<=${UNSPACED})\u200B`,
    // Only the three flags that fonts draw: any other tag sequence could spell a message.
    String.raw`(?<=\u{1F3F4})(?:${['gbeng', 'gbsct', 'gbwls'].map(asTags).join('|')})\u{E007F}`,
  ].join('|'),
  'uy',
);

/** The distinct invisible code points that have no ordinary reason to be where they are. */
export function listInvisibles(text: string): string[] {
  const found = new Set<number>();
  for (let match = INVISIBLE.exec(text); match; match = INVISIBLE.exec(text)) {
    ORDINARY_USE.lastIndex = match.index;
    if (ORDINARY_USE.test(text)) INVISIBLE.lastIndex = ORDINARY_USE.lastIndex;
    else found.add(match[0].codePointAt(0) ?? 0);
  }
  return [...found].sort((a, b) => a - b).map((point) => `U+${point.toString(16).toUpperCase().padStart(4, '0')}`);
}

export function stripInvisibles(text: string): string {
  return text.replace(INVISIBLE, '');
}

/** The ways a model may read the text: an unseen character can sit inside a word or stand for a space. */
export function listReadings(text: string): string[] {
  return MAY_HOLD_UNSEEN.test(text) ? [text.replace(ANY_UNSEEN, ''), text.replace(ANY_UNSEEN, ' ')] : [text];
}
