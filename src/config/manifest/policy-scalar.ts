/** Strings as PyYAML writes them, which is what the ledger's policy hash covers. Columns count code points. */
import { resolvePlain } from '../documents/yaml-scalar.ts';

const WIDTH = 80;
const BREAK = /[\n\x85\u2028\u2029]/;
const NEEDS_ESCAPES =
  /[^\n -~\x85\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]|\u{10ffff}| [\n\x85\u2028\u2029]|[\n\x85\u2028\u2029] /u;
const NEEDS_QUOTES = /^(?:---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[-?](?: |$))|:(?: |$)| #| $|^(?:<<|=)$/;
const TIMESTAMP =
  /^\d{4}-(?:\d\d-\d\d|\d\d?-\d\d?(?:[Tt]| +)\d\d?:\d\d:\d\d(?:\.\d*)?(?: *(?:Z|[-+]\d\d?(?::\d\d)?))?)$/;
/** PyYAML takes these for text: it allows no sign before `.5` or `.nan`. */
const SIGNED_FRACTION = /^[-+]\.(?:\d|nan)/i;
const LITERAL = /[ !#-[\]-~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const ESCAPES = new Map(
  [...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029'].map((char, at) => [char, '0abtnvfre"\\NLP'[at]]),
);

/** Where a string starts, and how far its further lines are indented. */
interface Place {
  readonly column: number;
  readonly indent: number;
}

function width(text: string): number {
  return [...text].length;
}

/** Any other key is written after `? `. */
export function isSimpleKey(key: string): boolean {
  return key !== '' && width(key) < 123 && !BREAK.test(key);
}

/** Without a place the string is never folded, as for a simple key. */
export function emitString(text: string, place: Place = { column: Number.NEGATIVE_INFINITY, indent: 0 }): string {
  if (NEEDS_ESCAPES.test(text)) return emitEscaped(text, place);
  const readsAsText = (resolvePlain(text) === text || SIGNED_FRACTION.test(text)) && !TIMESTAMP.test(text);
  if (readsAsText && !NEEDS_QUOTES.test(text) && !BREAK.test(text)) return foldAtSpaces(text, place);
  return `'${foldAtSpaces(text.replaceAll("'", "''"), { ...place, column: place.column + 1 })}'`;
}

function foldAtSpaces(text: string, { column: start, indent }: Place): string {
  let column = start;
  return text.replace(/ +|[\n\x85\u2028\u2029]+|[^ \n\x85\u2028\u2029]+/g, (run: string, at: number): string => {
    const folds = run === ' ' && column > WIDTH && at > 0 && at < text.length - 1;
    if (!folds && !BREAK.test(run)) {
      column += width(run);
      return run;
    }
    column = indent;
    return (folds ? '\n' : run.replace(/^\n/, '\n\n')) + ' '.repeat(indent);
  });
}

function escapeChar(char: string): string {
  const code = char.codePointAt(0) ?? 0;
  const wide = code <= 0xffff ? (['u', 4] as const) : (['U', 8] as const);
  const [letter, digits] = code <= 0xff ? ['x', 2] : wide;
  return `\\${ESCAPES.get(char) ?? letter + code.toString(16).toUpperCase().padStart(digits, '0')}`;
}

/** A line may end before a space, after an escape, or before the character that follows an escape. */
function emitEscaped(text: string, place: Place): string {
  const chars = [...text];
  let out = '"';
  let column = place.column + 1;
  let afterEscape = false;
  const put = (piece: string): void => {
    out += piece;
    column += width(piece);
  };
  for (const [at, char] of chars.entries()) {
    const escaped = !LITERAL.test(char);
    if (escaped) put(escapeChar(char));
    const mayFold = at > 0 && at < chars.length - 1 && (escaped || afterEscape || char === ' ');
    if (mayFold && column - Number(escaped) > WIDTH) {
      out += `\\\n${' '.repeat(place.indent)}`;
      column = place.indent;
      if ((escaped ? chars[at + 1] : char) === ' ') put('\\');
    }
    if (!escaped) put(char);
    afterEscape = escaped;
  }
  return `${out}"`;
}
