/** Source code as tokens, without its layout, and which tokens of one version live on in the next. */
import { diffArrays } from 'diff';
import { type Language, NOT_CODE } from './mask-source.ts';

export interface Token {
  /** Without spaces and quoting. A dot before a name, and the bracket of its call, belong to it: `.trim(`. */
  readonly key: string;
  readonly start: number;
  readonly end: number;
  readonly opensLine: boolean;
  /** That of its line. */
  readonly indent: string;
  /** Of a bracket: where the other one is. */
  partner?: number;
  /** The key of the innermost bracket around it. */
  readonly within?: string;
}

export const KEYWORDS = new Set(
  'if elif else for while switch catch return throw raise not and or in is function await yield assert'.split(' '),
);
const CODE = String.raw`\.\.\.|(?:${[...KEYWORDS].join('|')})\b|(?:\??\.)?[\p{L}\p{N}_$]+\(?|[-+*/%&|^<>=!?:]=+|=>|&&|\|\||\?\?|\+\+|--|[^\s;]`;
/** Past this many edits two stretches of code are taken to share nothing. */
const MOST_EDITS = 1000;

export function isCloser({ key }: Token): boolean {
  return key === ')' || key === ']' || key === '}';
}

/** Comments, docstrings, semicolons, last commas and the colons that end a line are left out. */
export function tokenize(text: string, language: Language): Token[] {
  const notCode = new RegExp(NOT_CODE[language].source, 'y');
  const code = new RegExp(CODE, 'uy');
  const visible = /[^\s;]/g;
  const tokens: Token[] = [];
  const open: number[] = [];
  let [opensLine, indent, end] = [true, '', 0];
  for (let found = visible.exec(text); found; found = visible.exec(text)) {
    const start = found.index;
    const space = text.slice(end, start);
    if (space.includes('\n')) [opensLine, indent] = [true, space.slice(space.lastIndexOf('\n') + 1)];
    notCode.lastIndex = code.lastIndex = start;
    const literal = notCode.exec(text)?.[0];
    const word = literal ?? code.exec(text)?.[0] ?? found[0];
    end = visible.lastIndex = start + word.length;
    const isComment = literal && (/^(?:#|\/[/*])/.test(word) || (opensLine && /^(?:"""|''')/.test(word)));
    if (isComment || (word === ':' && /^ *(?:#|\r?\n)/.test(text.slice(end, end + 80)))) continue;
    const key = literal ? word.replace(/\\?["'`]/g, '"') : word;
    const token: Token = { key, start, end, opensLine, indent, within: tokens[open.at(-1) ?? -1]?.key };
    if (isCloser(token)) {
      if (tokens.at(-1)?.key === ',') tokens.pop();
      token.partner = open.pop();
      const opener = tokens[token.partner ?? -1];
      if (opener) opener.partner = tokens.length;
    } else if (!literal && /[([{]$/.test(key)) open.push(tokens.length);
    tokens.push(token);
    opensLine = false;
  }
  return tokens;
}

/**
 * For each old token, where it is among the new ones, if anywhere. Equal lines are paired first, and then the tokens
 * between them. A closing bracket goes where its opening one went, so that no pair is torn apart.
 */
export function alignTokens(
  old: readonly Token[],
  next: readonly Token[],
  skipped: ReadonlySet<Token>,
): (number | undefined)[] {
  const places: (number | undefined)[] = old.map(() => undefined);
  const pairTokens = (from: readonly number[], to: readonly number[]): void => {
    const spelt = [from.map((at) => keyOf(old, at)), to.map((at) => keyOf(next, at))] as const;
    for (const [left, right] of pairEqual(...spelt, isSameOrKin)) places[from[left] as number] = to[right];
  };
  const [oldLines, newLines] = [listLines(old, skipped), listLines(next, skipped)];
  const spell = (tokens: readonly Token[], lines: readonly number[][]): string[] =>
    lines.map((line) => line.map((at) => keyOf(tokens, at)).join(' '));
  let [oldAt, newAt] = [0, 0];
  for (const [left, right] of pairEqual(spell(old, oldLines), spell(next, newLines))) {
    pairTokens(oldLines.slice(oldAt, left).flat(), newLines.slice(newAt, right).flat());
    pairTokens(oldLines[left] ?? [], newLines[right] ?? []);
    [oldAt, newAt] = [left + 1, right + 1];
  }
  pairTokens(oldLines.slice(oldAt).flat(), newLines.slice(newAt).flat());
  untangle(old, places);
  for (const [at, token] of old.entries())
    if (isCloser(token)) places[at] = next[places[token.partner ?? -1] ?? -1]?.partner;
  return places;
}

/** A comma is told from others by the call that it is in. */
function keyOf(tokens: readonly Token[], at: number): string {
  const { key, within = '' } = tokens[at] as Token;
  return key === ',' ? key + within : key;
}

/** When `a[0][1]` becomes `a[1]`, it is the second bracket that stays. */
function untangle(old: readonly Token[], places: (number | undefined)[]): void {
  let kept = -1;
  for (const [at, token] of old.entries()) {
    const { key, partner = at } = old[kept] ?? {};
    if (places[at] === undefined && key === token.key && partner < at && places[at + 1] !== undefined)
      [places[at], places[kept]] = [places[kept], undefined];
    if (places[at] !== undefined) kept = at;
  }
}

/** The positions of each line's tokens, without closing brackets. */
function listLines(tokens: readonly Token[], skipped: ReadonlySet<Token>): number[][] {
  const lines: number[][] = [[]];
  for (const [at, token] of tokens.entries()) {
    if (token.opensLine) lines.push([]);
    if (!isCloser(token) && !skipped.has(token)) lines.at(-1)?.push(at);
  }
  return lines.filter((line) => line.length > 0);
}

/** A method stands where another of its family stood, as `findLast` does for `find`. */
function isSameOrKin(left: string, right: string): boolean {
  if (left === right) return true;
  const areMethods = [left, right].every((key) => key.startsWith('.') && key.endsWith('('));
  return areMethods && (left.startsWith(right.slice(0, -1)) || right.startsWith(left.slice(0, -1)));
}

function pairEqual(left: string[], right: string[], comparator?: typeof isSameOrKin): [number, number][] {
  const pairs: [number, number][] = [];
  let [from, to] = [0, 0];
  for (const { added, removed, count } of diffArrays(left, right, { comparator, maxEditLength: MOST_EDITS }) ?? []) {
    if (!added && !removed) for (let step = 0; step < count; step++) pairs.push([from + step, to + step]);
    if (!added) from += count;
    if (!removed) to += count;
  }
  return pairs;
}
