/** Reads what a model wrote in plain text: code blocks, replacements, a decline, or a verdict. */

import type { Verdict } from '../../core/verdict.ts';

export interface Replacement {
  readonly old: string;
  readonly new: string;
}

export interface Block {
  /** The path that the reply gives as its own: alone on the line before it, in its fence, or in its first comment. */
  readonly path?: string;
  /** The last line of prose before it. */
  readonly lead: string;
  readonly language: string;
  readonly change: { readonly kind: 'code'; readonly text: string } | ({ readonly kind: 'replacement' } & Replacement);
}

export type Reply =
  | { readonly kind: 'blocks'; readonly blocks: readonly Block[] }
  | { readonly kind: 'decline'; readonly reason: string }
  /** `problem` is for the model's next try. */
  | { readonly kind: 'unusable'; readonly problem: string };

const OPENING_FENCE = /^( {0,8})(`{3,}|~{3,})([^`]*)$/;
const SEARCH = /^<{5,} ?SEARCH\s*$/;
const DIVIDER = /^={5,}\s*$/;
const REPLACE = /^>{5,} ?REPLACE\s*$/;
const DECLINE = /^[\s*#>_]*DECLINED?\b[\s*_:.-]*/i;
const PATH = /^(?:[\w@.()[\]+-]+\/)*(?:[\w@.()[\]+-]*\.[A-Za-z]\w*|Makefile|Dockerfile)$/;
const MARKDOWN = /\.(?:md|mdx|markdown)$/i;
/** A word in quotation marks, in a question, or as the start of a longer clause is no answer. */
const ANSWER =
  /^[\s*#_`]*(?:(?:answer|verdict)[\s*_]*:[\s*_]*)?(?:(no)(?![\w/|-]| or )|yes[*_`]*(?:[.,!:;]|\s+[-–—]|[ \t]*(?:\n|$)| (?:it|the|this)\b))/i;
const TAKEN_BACK = [
  /\bNO\b/,
  /(?:^|[.,:;!?]\s+|\b(?:and|or|is|otherwise|actually)\s+)[*_"']*no\b[*_"']*(?:[.,!]|$| it\b)/im,
  /\b(?:but|however|except|although|unless|partly|partially)\b/i,
  /(?:\bnot|n['’]t|\bfails? to)\s+(?:\w+ly\s+)?(?:do|fix|solve|address|meet|match|satisfy|implement|work|correct|sure)\b/i,
  /\b(?:it|this|change|code|fix)\s+is\s+(?:still\s+)?(?:wrong|incorrect|incomplete|broken)\b/i,
];
const LONGEST_LABEL = 300;
const REASON_CHARACTERS = 600;

/** Some local servers leave a model's reasoning in its reply. */
function withoutThinking(text: string): string {
  return text.replace(/^\s*<think>[\s\S]*?(?:<\/think>|$)/, '').replaceAll('\r\n', '\n');
}

export function readReply(raw: string): Reply {
  const text = withoutThinking(raw);
  if (DECLINE.test(text)) return { kind: 'decline', reason: text.replace(DECLINE, '').trim() || 'It gave no reason.' };
  const blocks = readBlocks(text.split('\n'));
  if (!blocks)
    return {
      kind: 'unusable',
      problem: 'a block in its reply was never closed, or its end is unclear, so none of it was used',
    };
  if (blocks.length > 0) return { kind: 'blocks', blocks };
  const declined = text.split('\n').find((line) => DECLINE.test(line));
  if (declined) return readReply(declined);
  return { kind: 'unusable', problem: 'its reply held no code block' };
}

/** Nothing if one is left open or could end in two places, since part of it may then be missing. */
function readBlocks(lines: readonly string[], outer: Pick<Block, 'path' | 'lead'> = { lead: '' }): Block[] | undefined {
  const blocks: Block[] = [];
  let { path, lead } = outer;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const [, indent = '', fence, info = ''] = OPENING_FENCE.exec(line) ?? [];
    if (SEARCH.test(line)) {
      const end = findFrom(lines, at + 1, (each) => REPLACE.test(each));
      const divider = findDivider(lines, at, end);
      if (divider === undefined) return undefined;
      const change = { old: joinLines(lines.slice(at + 1, divider)), new: joinLines(lines.slice(divider + 1, end)) };
      blocks.push({ path, lead, language: '', change: { kind: 'replacement', ...change } });
      at = end;
    } else if (fence) {
      const end = findClosing(lines, at + 1, fence, indent.length);
      if (end === -1) return undefined;
      const body = lines.slice(at + 1, end).map((each) => (each.startsWith(indent) ? each.slice(indent.length) : each));
      const found = readFenced(body, info.trim(), { path, lead });
      if (!found || mayGoOn(found.at(-1), lines.slice(end + 1), fence)) return undefined;
      blocks.push(...found);
      if (found.at(-1)?.change.kind === 'code') [path, lead] = [undefined, ''];
      at = end;
    } else if (line.trim()) [path, lead] = [readLabel(line), line];
  }
  return blocks;
}

function findFrom(lines: readonly string[], start: number, test: (line: string) => boolean): number {
  for (let at = start; at < lines.length; at++) if (test(lines[at] ?? '')) return at;
  return -1;
}

/** A heading's underline looks like one too, so among several it is the only one as wide as the opening mark. */
function findDivider(lines: readonly string[], start: number, end: number): number | undefined {
  const all = [...lines.keys()].filter((at) => at > start && at < end && DIVIDER.test(lines[at] ?? ''));
  const width = /^<+/.exec(lines[start] ?? '')?.[0].length;
  const [only, second] = all.length > 1 ? all.filter((at) => lines[at]?.trim().length === width) : all;
  return second === undefined ? only : undefined;
}

/** In Markdown, what seemed to close a block may have opened one inside it, if a bare fence with no path comes next. */
function mayGoOn(block: Block | undefined, rest: readonly string[], fence: string): boolean {
  if (block?.change.kind !== 'code') return false;
  if (!MARKDOWN.test(block.path ?? '') && !MARKDOWN.test(`.${block.language}`)) return false;
  const next = rest.findIndex((line) => OPENING_FENCE.test(line));
  const label = rest.slice(0, Math.max(0, next)).findLast((line) => line.trim()) ?? '';
  return rest[next]?.trim() === fence && readLabel(label) === undefined;
}

/** A fence that names a language opens a block inside this one, as in a Markdown file. */
function findClosing(lines: readonly string[], start: number, fence: string, indent: number): number {
  let depth = 0;
  return findFrom(lines, start, (line) => {
    const [, inset = '', marks = '', info = ''] = OPENING_FENCE.exec(line) ?? [];
    if (!marks.startsWith(fence) || inset.length > indent + 1) return false;
    depth += info.trim() ? 1 : -1;
    return depth < 0;
  });
}

function readFenced(body: string[], info: string, outer: Pick<Block, 'path' | 'lead'>): Block[] | undefined {
  const words = info.split(/[\s:="']+/);
  const first = body[0] ?? '';
  const commented = readLabel(/^\s*(?:\/\/|#|--|\/\*|<!--)(.*?)(?:\*\/|-->)?$/.exec(first)?.[1] ?? '');
  const inner = commented ?? (/^\S+\/\S+$|^\S+:$/.test(first) ? readLabel(first) : undefined);
  const named = outer.path ?? words.map(readLabel).find(Boolean);
  const path = named ?? inner;
  if (body.some((line) => SEARCH.test(line))) return readBlocks(body, { ...outer, path });
  const language = words[0]?.toLowerCase() ?? '';
  if (language === 'diff' || body.some((line) => line.startsWith('@@ -'))) return readDiff(body, { ...outer, path });
  // A first comment that only repeats the path is a label, and no part of the file.
  const text = joinLines(inner !== undefined && inner === path ? body.slice(1) : body);
  return [{ path, lead: outer.lead, language, change: { kind: 'code', text } }];
}

/** Each hunk is a replacement, so its line numbers may be wrong. */
function readDiff(body: readonly string[], { path: given, lead }: Pick<Block, 'path' | 'lead'>): Block[] {
  const hunks: { path?: string; old: string[]; new: string[] }[] = [{ path: given, old: [], new: [] }];
  for (const [at, line] of body.entries()) {
    const hunk = hunks.at(-1) as (typeof hunks)[number];
    if (line.startsWith('+++ ') && body[at - 1]?.startsWith('--- '))
      hunks.push({ path: line.slice(4).replace(/^b\//, '').split('\t')[0], old: [], new: [] });
    else if (line.startsWith('@@')) hunks.push({ path: hunk.path, old: [], new: [] });
    else if (/^(?:[ +-]|$)/.test(line) && !(line.startsWith('--- ') && body[at + 1]?.startsWith('+++ '))) {
      if (line[0] !== '+') hunk.old.push(line.slice(1));
      if (line[0] !== '-') hunk.new.push(line.slice(1));
    }
  }
  return hunks
    .map(({ path, ...sides }) => ({ path, old: joinLines(sides.old), new: joinLines(sides.new) }))
    .filter((hunk) => hunk.old !== hunk.new)
    .map(({ path, ...change }) => ({ path, lead, language: '', change: { kind: 'replacement', ...change } }));
}

function joinLines(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}

/** The path in a line that holds nothing else but markup. */
function readLabel(line: string): string | undefined {
  if (line.length > LONGEST_LABEL) return undefined;
  const bare = line
    .replace(/[*`"']/g, '')
    .replace(/^[\s#>-]*(?:\d+\.\s+)?(?:(?:the )?(?:new |updated |fixed )?(?:file(?:name)?|path)?(?::\s*|\s+))?/i, '')
    .replace(/[\s:]+$/, '')
    .replace(/^\.\//, '');
  return PATH.test(bare) ? bare : undefined;
}

/** Only a reply that opens with a plain yes, and never takes it back, is a pass. */
export function readVerdict(raw: string): Verdict {
  const text = withoutThinking(raw).trim();
  const reasons = text.slice(0, REASON_CHARACTERS).toWellFormed();
  const [answer, no] = ANSWER.exec(text) ?? [];
  if (no) return { form: 'whole', passed: false, reasons };
  if (answer && !TAKEN_BACK.some((doubt) => doubt.test(text))) return { form: 'whole', passed: true, reasons };
  return { form: 'unreadable', reasons: `The verifier answered with no plain yes or no: ${reasons}` };
}
