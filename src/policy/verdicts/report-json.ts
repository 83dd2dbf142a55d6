export interface FoundObject {
  readonly value: Record<string, unknown>;
  readonly source: string;
  /** Where `source` begins in the text. */
  readonly start: number;
}

type Expected = 'value' | 'key' | 'colon' | 'comma';

const SPACE = /[ \t\r\n]*/y;
const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const STRING_ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;
const FAILED = -1;

/**
 * The JSON objects in a report, left to right. The scan skips past each object that parses, so nested ones do not
 * count, and moves on by one character where none does.
 */
export function findJsonObjects(text: string): FoundObject[] {
  const found: FoundObject[] = [];
  // An object that was still open where a parse failed would fail there too. Not retrying it keeps the scan linear.
  const broken = new Uint8Array(text.length);
  let start = text.indexOf('{');
  while (start !== -1) {
    const open: number[] = [];
    const end = broken[start] ? FAILED : endOfObject(text, start, open);
    for (const position of open) broken[position] = 1;
    if (end !== FAILED) {
      const source = text.slice(start, end);
      found.push({ value: JSON.parse(source), source, start });
    }
    start = text.indexOf('{', Math.max(end, start + 1));
  }
  return found;
}

/** On failure, `open` is left holding the positions of the brackets that were never closed. */
function endOfObject(text: string, start: number, open: number[]): number {
  let expected: Expected = 'value';
  let at = start;
  let mayClose = false;
  while (at !== FAILED) {
    at = endOfMatch(SPACE, text, at);
    const char = text[at];
    const inObject = text[open.at(-1) ?? start] === '{';
    if (mayClose && char === (inObject ? '}' : ']')) {
      open.pop();
      at++;
      if (open.length === 0) return at;
      expected = 'comma';
    } else if (expected === 'value' && (char === '{' || char === '[')) {
      open.push(at++);
      expected = char === '{' ? 'key' : 'value';
      mayClose = true;
    } else if (expected === 'value') {
      at = char === '"' ? endOfString(text, at) : endOfMatch(SCALAR, text, at);
      expected = 'comma';
      mayClose = true;
    } else if (expected === 'key') {
      at = char === '"' ? endOfString(text, at) : FAILED;
      expected = 'colon';
      mayClose = false;
    } else {
      at = char === (expected === 'colon' ? ':' : ',') ? at + 1 : FAILED;
      expected = expected === 'comma' && inObject ? 'key' : 'value';
      mayClose = false;
    }
  }
  return FAILED;
}

function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at !== FAILED && text.charAt(at) >= ' ') {
    if (text[at] === '"') return at + 1;
    at = text[at] === '\\' ? endOfMatch(STRING_ESCAPE, text, at) : at + 1;
  }
  return FAILED;
}

function endOfMatch(sticky: RegExp, text: string, at: number): number {
  sticky.lastIndex = at;
  return sticky.test(text) ? sticky.lastIndex : FAILED;
}
