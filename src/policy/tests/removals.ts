/** What a change took out of source code with nothing in its place, and how each file reads with that put back. */
import type { RemovedCode } from '../../core/events/evidence.ts';
import { languageOf } from './mask-source.ts';
import { listRemovable } from './removable.ts';
import { alignTokens, isCloser, KEYWORDS, type Token, tokenize } from './tokens.ts';

export interface SourceChange {
  readonly path: string;
  readonly before: string;
  readonly after: string;
}

export interface Removal extends RemovedCode {
  /** The new text of the file, with only this put back. */
  readonly restored: string;
}

interface Versions extends SourceChange {
  readonly old: readonly Token[];
  readonly next: readonly Token[];
  /** The words and operators of stretches of `next`, as they are asked for. */
  readonly scopes: Map<string, Set<string>>;
}

/** Old tokens, of which `to` is the first that does not belong. */
interface Span {
  readonly from: number;
  readonly to: number;
}

/** A span that is gone, and the new tokens that its nearest surviving neighbours became. */
interface Gap extends Span {
  readonly left: number;
  readonly right: number;
  readonly isGuard: boolean;
}

/** How often each word and operator occurs, less how often it did before. */
type Balance = ReadonlyMap<string, number>;

/** These come and go with the style of the code. */
const STYLE = new Set('( ) { } ] , . = => else return const let var function pass'.split(' '));
const EXITS = new Set(['return', 'throw', 'raise', 'continue', 'break']);
const CONDITIONALS = ['if', '?', '?.', '??', '||', '&&', 'or', 'and'];
const DECLARES = new Set(['const', 'let', 'var', 'mut', 'for', 'as', 'import']);
const DEFINES = new Set(['function', 'def', 'fn', 'func']);
const NAME = /[\p{L}\p{N}_$]+/gu;

/** Lazily, in the order of the files. `asked` is what the operator wrote, which may name what is to go. */
export function* findRemovals(changes: readonly SourceChange[], asked: string): Generator<Removal> {
  const files = changes.flatMap((change): Versions[] => {
    const language = languageOf(change.path);
    if (!language) return [];
    const [old, next] = [tokenize(change.before, language), tokenize(change.after, language)];
    return [{ ...change, old, next, scopes: new Map() }];
  });
  const balance = weigh(
    files.flatMap(({ old }) => old),
    files.flatMap(({ next }) => next),
  );
  const removable = listRemovable(asked).map((word) => word.toLowerCase());
  for (const file of files) {
    for (const gaps of groupByBrackets(file.old, listGaps(file, balance))) {
      const tokens = gaps.flatMap(({ from, to }) => file.old.slice(from, to));
      if (!isLost(tokens, balance) || gaps.some((gap) => isReplaced(file, gap))) continue;
      const gone = listGoneNames(file, gaps[0] as Gap, tokens);
      const isAsked = gone.some((name) => removable.some((word) => names(word, name.toLowerCase())));
      if (!isAsked && !isRemains(file, gaps[0] as Gap, gone)) yield describe(file, gaps);
    }
  }
}

/** Its words, or itself if it is an operator. Nothing if it is only style. */
function listParts({ key, within }: Token): string[] {
  if (STYLE.has(key) || (key === ':' && within !== '[')) return [];
  const words: string[] = key.match(NAME) ?? [key];
  return key.startsWith('?.') ? ['?.', ...words] : words;
}

function weigh(old: readonly Token[], next: readonly Token[]): Balance {
  const balance = new Map<string, number>();
  for (const part of old.flatMap(listParts)) balance.set(part, (balance.get(part) ?? 0) - 1);
  for (const part of next.flatMap(listParts)) balance.set(part, (balance.get(part) ?? 0) + 1);
  return balance;
}

/** Code that only moved leaves no word or operator rarer than it was. The head of an `if` may have become a `?`. */
function isLost(tokens: readonly Token[], balance: Balance): boolean {
  const isHead = tokens[0]?.key === 'if' && !tokens.some(({ key }) => EXITS.has(key));
  if (isHead && !decidesLess(balance)) return false;
  return tokens.flatMap(listParts).some((part) => (balance.get(part) ?? 0) < 0);
}

function decidesLess(balance: Balance): boolean {
  return CONDITIONALS.reduce((sum, part) => sum + (balance.get(part) ?? 0), 0) < 0;
}

function listGaps(file: Versions, balance: Balance): Gap[] {
  const { old, next } = file;
  const guards = listLostGuards(file, balance);
  const guarded = new Set(guards.flatMap(({ from, to }) => old.slice(from, to)));
  const places = alignTokens(old, next, guarded);
  const bounds = new Set(guards.flatMap(({ from, to }) => [from, to]));
  const gaps: Gap[] = [];
  let [left, ahead] = [-1, 0];
  for (let from = 0, to = 1; from < old.length; from = to++) {
    left = places[from] ?? left;
    if (places[from] !== undefined) continue;
    while (to < old.length && places[to] === undefined && !bounds.has(to)) to++;
    while (ahead < to || (ahead < old.length && places[ahead] === undefined)) ahead++;
    gaps.push({ from, to, left, right: places[ahead] ?? next.length, isGuard: guarded.has(old[from] as Token) });
  }
  return gaps;
}

/**
 * The statements such as `if (!list) return []` whose condition is gone, if the code now decides less than it did.
 * They are set aside before the rest is aligned, or their `return` and their names would be paired with others.
 */
function listLostGuards({ old, next }: Versions, balance: Balance): Span[] {
  if (!decidesLess(balance)) return [];
  const spell = (tokens: readonly Token[]): string => ` ${tokens.flatMap(listParts).join(' ')} `;
  const kept = spell(next);
  const guards: Span[] = [];
  for (const [from, { key, opensLine, indent }] of old.entries()) {
    if (key !== 'if' || !opensLine || from < (guards.at(-1)?.to ?? 0)) continue;
    const isInside = (token: Token): boolean =>
      !token.opensLine ||
      token.indent.length > indent.length ||
      token.key === '{' ||
      (isCloser(token) && (token.partner ?? 0) > from);
    let to = from + 1;
    while (to < old.length && isInside(old[to] as Token)) to++;
    const keys = old.slice(from, to + 1).map((token) => token.key);
    const isGuard = keys.slice(0, to - from).some((each) => EXITS.has(each)) && !keys.some(isElse);
    if (isGuard && !kept.includes(spell(conditionOf(old, { from, to })))) guards.push({ from, to });
  }
  return guards;
}

function isElse(key: string): boolean {
  return key === 'else' || key === 'elif';
}

/** With its `if`, as far as its first line goes. */
function conditionOf(old: readonly Token[], { from, to }: Span): Token[] {
  const tokens = old.slice(from, to);
  const end = tokens.findIndex(({ key, opensLine }, at) => at > 0 && (opensLine || EXITS.has(key)));
  return tokens.slice(0, end);
}

/** The gaps that hold the two ends of a pair of brackets are one removal. */
function groupByBrackets(old: readonly Token[], gaps: readonly Gap[]): Gap[][] {
  const groups = new Set<Gap[]>();
  const byCloser = new Map<number, Gap[]>();
  for (const gap of gaps) {
    const positions = Array.from({ length: gap.to - gap.from }, (_, step) => gap.from + step);
    const earlier = new Set(positions.flatMap((at) => (byCloser.has(at) ? [byCloser.get(at) as Gap[]] : [])));
    const group = [...[...earlier].flat(), gap].sort((a, b) => a.from - b.from);
    for (const each of earlier) groups.delete(each);
    groups.add(group);
    for (const { from, to } of group)
      for (const { partner = 0 } of old.slice(from, to)) if (partner >= gap.to) byCloser.set(partner, group);
  }
  return [...groups];
}

/** After a closing bracket alone, only a new method or index can do the job of what was wrapped around the code. */
function isReplaced({ old, next }: Versions, { from, to, left, right, isGuard }: Gap): boolean {
  if (isGuard) return false;
  if (right <= left) return true;
  const added = next.slice(left + 1, right);
  if (old.slice(from, to).every(isCloser)) return /^(?:\.\D|\[)/.test(added[0]?.key ?? '');
  return added.some(({ key }) => !/^[(){}]$/.test(key));
}

/** The names among `tokens` that the new code no longer has, in the top-level statement where they stood. */
function listGoneNames({ old, next, scopes }: Versions, { from, left }: Gap, tokens: readonly Token[]): string[] {
  const isTop = (token: Token): boolean => token.opensLine && token.indent === '' && !/^[{})\]]/.test(token.key);
  let [start, end] = old[from]?.indent === '' ? [0, next.length] : [Math.max(left, 0), left + 1];
  while (start > 0 && !isTop(next[start] as Token)) start--;
  while (end < next.length && !isTop(next[end] as Token)) end++;
  const kept = scopes.get(`${start}-${end}`) ?? new Set(next.slice(start, end).flatMap(listParts));
  scopes.set(`${start}-${end}`, kept);
  return tokens.flatMap(({ key }) => key.match(NAME) ?? []).filter((name) => !kept.has(name) && !KEYWORDS.has(name));
}

/** As "trimming" names `trim`. */
function names(word: string, name: string): boolean {
  return name.length > 2 && (word === name || (name.length > 3 && word.startsWith(name)));
}

/** Whether it served a variable, or was a helper, that the rewrite has done away with. */
function isRemains({ old }: Versions, gap: Gap, gone: readonly string[]): boolean {
  const used = gap.isGuard ? conditionOf(old, gap).flatMap(listParts) : gone;
  const suspects = new Set(gone.filter((name) => used.includes(name)).flatMap((name) => [name, `${name}(`]));
  return old.some(({ key, within = '{' }, at) => {
    if (!suspects.has(key)) return false;
    const [before, after] = [old[at - 1]?.key ?? '', old[at + 1]?.key ?? ''];
    if (DEFINES.has(before)) return old.filter((each) => each.key === key).length > 1;
    return isDeclared(old, at) || (within === '{' && /^(?:[-+*/:]?=|\+\+|--)$/.test(after));
  });
}

/** Also as one of several names, in `const { a, b }` or `for a, b`. */
function isDeclared(old: readonly Token[], at: number): boolean {
  let start = at - 1;
  while (old[start]?.key === ',') start -= 2;
  return DECLARES.has(old[/^[{[]$/.test(old[start]?.key ?? '') ? start - 1 : start]?.key ?? '');
}

function describe(file: Versions, gaps: readonly Gap[]): Removal {
  const { path, before, old } = file;
  const pieces = gaps.map(({ from, to }) => before.slice(old[from]?.start, old[to - 1]?.end));
  const { start } = old[gaps[0]?.from ?? 0] as Token;
  const { end } = old[(gaps.at(-1)?.to ?? 0) - 1] as Token;
  const line = before.slice(0, start).split('\n').length;
  const was = before.slice(before.lastIndexOf('\n', start) + 1, endOfLine(before, end)).trim();
  let restored = file.after;
  for (const gap of gaps.toReversed()) {
    const [at, text] = placeBack(file, gap);
    restored = restored.slice(0, at) + text + restored.slice(at);
  }
  return { path, line, code: pieces.join(' … '), was, restored };
}

function endOfLine(text: string, from: number): number {
  const end = text.indexOf('\n', from);
  return end < 0 ? text.length : end;
}

/** Where it goes in the new text, and as what. */
function placeBack({ before, after, old, next }: Versions, gap: Gap): [number, string] {
  const [first, last, following] = [old[gap.from] as Token, old[gap.to - 1] as Token, old[gap.to]];
  const code = before.slice(first.start, last.end);
  const spaceBefore = before.slice(old[gap.from - 1]?.end ?? 0, first.start).endsWith(' ') ? ' ' : '';
  const isLines = first.opensLine && (following?.opensLine ?? true);
  if (isLines) {
    const at = isCloser(first) ? gap.right : next.findIndex(({ opensLine }, each) => each > gap.left && opensLine);
    const anchor = next[at];
    const indent = anchor && following?.indent === first.indent ? anchor.indent : first.indent;
    const lines = before.slice(first.start, endOfLine(before, last.end)).replaceAll(`\n${first.indent}`, `\n${indent}`);
    if (anchor?.opensLine && at <= gap.right) return [anchor.start - anchor.indent.length, `${indent}${lines}\n`];
    const end = next[gap.left]?.end ?? 0;
    return gap.right < next.length ? [end, `\n${indent}${lines}\n`] : [after.length, `\n${indent}${lines}\n`];
  }
  // What began a line or opened a bracket leans on the code after it, and the rest on the code before it.
  const isOpen = old.slice(gap.from, gap.to).some(({ partner = 0 }) => partner >= gap.to);
  const leansRight = first.opensLine || isOpen || next[gap.right]?.opensLine === false;
  const isSuffix = isCloser(first) || (following && isCloser(following));
  if (leansRight && !isSuffix && following)
    return [next[gap.right]?.start ?? after.length, spaceBefore + before.slice(first.start, following.start)];
  return [next[isCloser(first) ? gap.right - 1 : gap.left]?.end ?? 0, spaceBefore + code];
}
