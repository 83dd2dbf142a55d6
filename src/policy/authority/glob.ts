/** Globs are matched by tracking every live position at once, so no pattern can make a match backtrack. */
import { OperatorError } from '../../core/problem.ts';

export interface Glob {
  readonly pattern: string;
  matches(path: string): boolean;
  /** Every possible path below this one matches. The workspace itself is the empty path. */
  coversFolder(path: string): boolean;
  /** Some possible path below this one matches. */
  reachesBelow(path: string): boolean;
  /** A link at this path could supply matching names. With no literal root, that takes the whole folder. */
  leadsThrough(path: string): boolean;
}

/** `optional` may jump over the star and the slash that follow it. A function tests one character. */
type Step = 'star' | 'any' | 'optional' | ((character: string) => boolean);

const MAX_CHOICES = 1024;
const LANE_TOKEN = /\*+|\[(?:![\s\S]|[^!])[^\]]*\]|[\s\S]/gu;
const PROTECT_TOKEN = new RegExp(`(?<=^|/)\\*\\*/|${LANE_TOKEN.source}`, 'gu');

const laneGlobs = new Map<string, Glob>();
const protectGlobs = new Map<string, Glob>();

/** `*` and `?` also match `/` and leading dots, `[abc]` and `[!abc]` are sets, and nothing else is special. */
export function compileLaneGlob(pattern: string): Glob {
  const glob = laneGlobs.get(pattern) ?? compile(pattern, LANE_TOKEN);
  laneGlobs.set(pattern, glob);
  return glob;
}

/** A lane glob that also takes braces, a double star for no folder at all, and a folder for all that it holds. */
export function compileProtectGlob(pattern: string): Glob {
  const known = protectGlobs.get(pattern);
  if (known) return known;
  const stems = expandBraces(pattern).map((choice) =>
    choice
      .split('/')
      .filter((name) => name !== '' && name !== '.')
      .join('/'),
  );
  // A name such as `app/[id]` is as likely to be meant literally as to be a set.
  const literals = stems.filter((stem) => stem.includes('[')).map((stem) => stem.replaceAll('[', '[[]'));
  const parts = [...stems, ...literals]
    .flatMap((stem) => (stem === '' ? ['*'] : [stem, `${stem}/*`]))
    .map((part) => compile(part, PROTECT_TOKEN));
  const glob: Glob = {
    pattern,
    matches: (path) => parts.some((part) => part.matches(path)),
    coversFolder: (path) => parts.some((part) => part.coversFolder(path)),
    reachesBelow: (path) => parts.some((part) => part.reachesBelow(path)),
    leadsThrough: (path) => parts.some((part) => part.leadsThrough(path)),
  };
  protectGlobs.set(pattern, glob);
  return glob;
}

/** The segments before the first that holds a wildcard. */
export function literalRoot(pattern: string): string {
  const wildcard = pattern.search(/[*?[]/);
  return wildcard < 0 ? pattern : pattern.slice(0, Math.max(0, pattern.lastIndexOf('/', wildcard)));
}

function expandBraces(pattern: string): string[] {
  const choices = new Set([pattern]);
  const done: string[] = [];
  for (const choice of choices) {
    const group = /\{([^{},]*,[^{}]*)\}/.exec(choice);
    if (!group) {
      done.push(choice);
      continue;
    }
    const [head, tail] = [choice.slice(0, group.index), choice.slice(group.index + group[0].length)];
    for (const option of (group[1] ?? '').split(',')) choices.add(head + option + tail);
    if (choices.size > 2 * MAX_CHOICES) {
      throw new OperatorError('protect.too_many_choices', `The braces of ${pattern} give over ${MAX_CHOICES} choices.`);
    }
  }
  return done;
}

function compile(pattern: string, token: RegExp): Glob {
  const text = pattern.normalize('NFC');
  const steps = (text.match(token) ?? []).flatMap(readToken);
  const hasRoot = literalRoot(text) !== '';
  const prefix = text.split(/[*?[]/, 1)[0] ?? '';
  const feed = (path: string): number[] => {
    const input = path.normalize('NFC');
    return input.startsWith(prefix) || prefix.startsWith(input) ? advance(steps, input) : [];
  };
  const enter = (folder: string): number[] => feed(folder === '' ? '' : `${folder}/`);
  const coversFolder = (path: string): boolean => enter(path).some((at) => takesAnything(steps.slice(at)));
  const reachesBelow = (path: string): boolean => enter(path).some((at) => at < steps.length);
  return {
    pattern,
    matches: (path) => feed(path).includes(steps.length),
    coversFolder,
    reachesBelow,
    leadsThrough: hasRoot ? reachesBelow : coversFolder,
  };
}

function readToken(token: string): Step[] {
  if (token === '**/') return ['optional', 'star', ...readToken('/')];
  if (token.startsWith('*')) return ['star'];
  if (token === '?') return ['any'];
  if (token.startsWith('[') && token.length > 1) return [readSet(token.slice(1, -1))];
  return [(character): boolean => character === token];
}

function readSet(body: string): Step {
  const negated = body.startsWith('!');
  const code = (character: string): number => character.codePointAt(0) ?? 0;
  const ranges = Array.from(body.slice(negated ? 1 : 0).matchAll(/(.)(?:-(.))?/gsu), ([, low = '', high = low]) => ({
    low: code(low),
    high: code(high),
  }));
  return (character) => negated !== ranges.some(({ low, high }) => low <= code(character) && code(character) <= high);
}

/** The positions in the pattern that the input can end at. */
function advance(steps: readonly Step[], input: string): number[] {
  let live = new Set([0]);
  skipEmpty(steps, live);
  for (const character of input) {
    const next = new Set<number>();
    for (const at of live) {
      const step = steps[at];
      if (step === 'star') next.add(at);
      else if (step === 'any' || (typeof step === 'function' && step(character))) next.add(at + 1);
    }
    skipEmpty(steps, next);
    live = next;
  }
  return [...live];
}

function skipEmpty(steps: readonly Step[], live: Set<number>): void {
  for (const at of live) {
    if (steps[at] === 'star') live.add(at + 1);
    else if (steps[at] === 'optional') live.add(at + 1).add(at + 3);
  }
}

/** A name has at least one character, so one `?` beside a star excludes nothing. */
function takesAnything(steps: readonly Step[]): boolean {
  const others = steps.filter((step) => step !== 'star');
  return others.length < steps.length && others.length <= 1 && others.every((step) => step === 'any');
}
