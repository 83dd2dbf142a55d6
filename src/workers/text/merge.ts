/**
 * Puts a block of code into a file. A model may write the whole file, only what it changes, or leave parts out in
 * silence, so each statement replaces its namesake and whatever the block omits is kept.
 */

import { type Language, languageOf, maskSource } from '../../policy/tests/mask-source.ts';
import { listRemovable, REMOVAL } from '../../policy/tests/removable.ts';
import { indentOf, listDefinitions, outline, type Statement, splitLines } from './outline.ts';
import type { Replacement } from './reply.ts';

export type Merged =
  | { readonly kind: 'merged'; readonly text: string }
  /** `problem` follows the words "its edit of FILE". */
  | { readonly kind: 'unusable'; readonly problem: string };

export interface Target {
  readonly path: string;
  readonly text: string;
  /** What the model was shown of it. It can replace nothing else. */
  readonly shown: string;
  /** What was asked. Only a goal that speaks of removal lets code be dropped. */
  readonly goal: string;
}

interface Merging extends Target {
  readonly language: Language;
}

const ELLIPSIS = String.raw`(?:\.\.\.|…)`;
const OMITTED = String.raw`(?:rest of|remaining|(?:existing|other|previous|original|more|same) (?:\w+ )?(?:code|functions?|methods?|logic|imports|lines|content|implementation)|unchanged|omitted|as before|(?:remains?|stays?) the same|no changes?|code (?:goes )?here|snip\b)`;
const ELISION = new RegExp(
  String.raw`^\s*${ELLIPSIS}[,;]?\s*$|(?:^|\s)(?:\/\/|#|\/\*|<!--)\s*(?:[[(]?${ELLIPSIS}|.{0,60}${OMITTED})|^\s*[[(]?${ELLIPSIS}.{0,60}${OMITTED}|[{[]\s*${ELLIPSIS}\s*[}\]]`,
  'i',
);
/** A definition may lose this many lines, or half of its own, and still be taken as written in full. */
const SHRINKAGE = 8;

const unusable = (problem: string): Merged => ({ kind: 'unusable', problem });
const ELIDED = unusable('left code out. Write every line of each function that you change');

export function mergeCode(target: Target, block: string): Merged {
  const language = languageOf(target.path);
  if (target.text.trim() === '') return hasElision(block, '') ? ELIDED : { kind: 'merged', text: block };
  if (!language) return replaceWhole(target, block);
  const isUnended = !target.text.endsWith('\n');
  const [text, shown] = [target.text, target.shown].map((each) => (each.endsWith('\n') ? each : `${each}\n`));
  const merged = mergeStatements({ ...target, shown: shown ?? '', language }, text ?? '', block);
  return merged.kind === 'merged' && isUnended ? { ...merged, text: merged.text.replace(/\n$/, '') } : merged;
}

export function applyReplacement({ text }: Pick<Target, 'text'>, change: Replacement): Merged {
  if (hasElision(change.new, change.old)) return ELIDED;
  if (change.old.trim() === '')
    return text === '' ? { kind: 'merged', text: change.new } : unusable('gave no lines to search for');
  const lines = splitLines(text);
  const wanted = splitLines(change.old);
  const findAll = (tidy: (line: string) => string): number[] =>
    [...lines.keys()].filter((at) => wanted.every((line, n) => tidy(line) === tidy(lines[at + n] ?? '\0')));
  const exact = findAll((line) => line.trimEnd());
  const [at, second] = exact.length > 0 ? exact : findAll((line) => line.trim());
  if (second !== undefined) return unusable('searched for lines that are there more than once');
  if (at === undefined) {
    const [before, after, more] = text.split(change.old.trim());
    if (after === undefined || more !== undefined) return unusable('searched for lines that are not there');
    return { kind: 'merged', text: before + change.new.trim() + after };
  }
  const found = lines.slice(at, at + wanted.length).join('');
  lines.splice(at, wanted.length, reindent(change.new, indentOf(change.old), indentOf(found)));
  return { kind: 'merged', text: lines.join('') };
}

function hasElision(block: string, old: string): boolean {
  return splitLines(block).some((line) => ELISION.test(line.trimEnd()) && !hasLine(old, line));
}

function hasLine(text: string, line: string): boolean {
  return splitLines(text).some((each) => each.trim() === line.trim());
}

function dropElisions(text: string, old: string): string {
  return splitLines(text)
    .filter((line) => !hasElision(line, old))
    .join('');
}

function countFilled(text: string): number {
  return text.match(/^[ \t]*\S/gm)?.length ?? 0;
}

function reindent(text: string, from: string, to: string): string {
  const move = (line: string): string => (line.trim() && line.startsWith(from) ? to + line.slice(from.length) : line);
  return from === to ? text : splitLines(text).map(move).join('');
}

/** A file with no statements to go by must come whole. */
function replaceWhole({ text, shown, goal }: Target, block: string): Merged {
  if (hasElision(block, text)) return ELIDED;
  if (shown !== text) return unusable('would replace text that it was not shown');
  const [had, has] = [countFilled(text), countFilled(block)];
  const mayShrink = [...goal.matchAll(REMOVAL)].some(([phrase]) => !/^rename/i.test(phrase));
  if (has < (mayShrink ? had / 2 : had)) return unusable('is shorter than the file. Write the whole file');
  return { kind: 'merged', text: block };
}

function mergeStatements(merging: Merging, text: string, block: string): Merged {
  const { language, goal } = merging;
  const [old, written] = [outline(text, language), outline(block, language)];
  const [from, to] = [indentOf(written.statements[0]?.code ?? ''), indentOf(old.statements[0]?.code ?? '')];
  const given = written.statements
    .filter((each) => dropElisions(each.text, text) !== '' || each.name !== undefined)
    .map((each) => ({
      ...each,
      lead: reindent(dropElisions(each.lead, text), from, to),
      text: reindent(each.text, from, to),
    }));
  const pairs = pairUp(old.statements, given);
  const isKnown = (each: Statement): boolean => each.name !== undefined || pairs.has(each);
  if (!given.some(isKnown)) {
    if (old.statements.length > given.length) return unusable('holds no whole function, so its place is unclear');
    return replaceWhole({ ...merging, text }, block);
  }
  const slots = old.statements.map((each) => ({ old: each, before: '', own: each.lead + each.text, after: '' }));
  const paired = new Set(pairs.values());
  let last: (typeof slots)[number] | undefined;
  let waiting = '';
  for (const each of given) {
    const slot = slots.find(
      (one) => one.old === (pairs.get(each) ?? findHolder(language, old.statements, each, paired)),
    );
    if (!slot) {
      if (hasElision(each.text, '')) return ELIDED;
      if (last) last.after += each.lead + each.text;
      else waiting += each.lead + each.text;
      continue;
    }
    const current = { ...slot.old, text: slot.own.slice(slot.old.lead.length) };
    const merged = pairs.has(each) ? replace(merging, slot.old, each) : mergeMembers(merging, current, each.text);
    if (merged.kind === 'unusable') return merged;
    const isNewLead = pairs.has(each) && countFilled(each.lead) >= Math.max(1, countFilled(slot.old.lead));
    const gap = slot.old.lead.match(/^\s*\n/)?.[0] ?? (waiting && each.lead.match(/^\s*\n/)?.[0]) ?? '';
    const lead = isNewLead ? gap + each.lead.replace(/^\s*\n/, '') : slot.old.lead || gap;
    Object.assign(slot, { before: slot.before + waiting, own: lead + merged.text });
    [last, waiting] = [slot, ''];
  }
  const isWhole = given.length >= old.statements.length / 2 && merging.shown.includes(text);
  const mayGo = ({ name, code }: Statement): boolean =>
    isWhole && listRemovable(goal).includes(name?.split(/[ ./]/).at(-1) ?? /\w+/.exec(code)?.[0] ?? '');
  const parts = slots.map((slot) => {
    const isDropped = !paired.has(slot.old) && slot.own === slot.old.lead + slot.old.text && mayGo(slot.old);
    return slot.before + (isDropped ? '' : slot.own) + slot.after;
  });
  if (waiting) addAtEnd(parts, old.statements, waiting);
  return { kind: 'merged', text: parts.join('') + old.tail };
}

/** New definitions go after the old ones, and so before what exports or runs them. */
function addAtEnd(parts: string[], statements: readonly Statement[], added: string): void {
  const runs = statements.findIndex(({ code }) => /^(?:module\.exports\b|export ?\{|if __name__)/.test(code));
  parts.splice(runs === -1 ? parts.length : runs, 0, `\n${added.replace(/^\s*\n/, '')}`);
}

/** Each new statement with the old one that it stands for. */
function pairUp(old: readonly Statement[], given: readonly Statement[]): Map<Statement, Statement> {
  const pairs = new Map<Statement, Statement>();
  const free = new Set(old);
  const pairBy = (keyOf: (each: Statement) => string | undefined, needsSameCount: boolean): void => {
    for (const key of new Set(given.map(keyOf))) {
      const ours = [...free].filter((each) => key !== undefined && keyOf(each) === key);
      const theirs = given.filter((each) => !pairs.has(each) && keyOf(each) === key);
      if (needsSameCount && ours.length !== theirs.length) continue;
      for (const [at, each] of theirs.slice(0, ours.length).entries()) {
        pairs.set(each, ours[at] as Statement);
        free.delete(ours[at] as Statement);
      }
    }
  };
  const firstLine = ({ text }: Statement): string => text.trim().split('\n', 1)[0] ?? '';
  pairBy(({ text }) => text.replace(/[\s;]/g, '').replaceAll('"', "'"), false);
  pairBy((each) => each.name && `${each.name} ${firstLine(each)}`, false);
  pairBy(({ name }) => name, false);
  pairBy((each) => (each.name ? undefined : firstLine(each)), true);
  // Only in a block that leaves nothing out does a like opening show that one statement is another's new form.
  if (given.length >= old.length && [...free].every(({ name }) => name === undefined))
    pairBy(({ name, code }) => (name ? undefined : /[\w$.]+|\S/.exec(code)?.[0]), true);
  return pairs;
}

/** The one class that has a method of this name, for a method that came without its class. */
function findHolder(
  language: Language,
  old: readonly Statement[],
  { name, text }: Statement,
  paired: ReadonlySet<Statement>,
): Statement | undefined {
  const isMethod = language === 'python' ? /\(\s*(?:self|cls)\b/.test(text) : !/^\s*(?:\w+ )*function\b/.test(text);
  if (!name || !isMethod || listDefinitions(text, language)[0] !== name) return undefined;
  const holders = old.filter((each) => isClass(each) && listDefinitions(each.text, language).includes(name));
  return holders.length === 1 && !paired.has(holders[0] as Statement) ? holders[0] : undefined;
}

function isClass({ code }: Statement): boolean {
  return /^(?:\s*@.*\n)*\s*(?:\w+ )*(?:class|impl)\b.*[{:] *\n/.test(code);
}

function splitClass(text: string, language: Language): [head: string, body: string, foot: string] {
  const [lines, code] = [splitLines(text), splitLines(maskSource(text, language))];
  const start = code.findIndex((line) => /\b(?:class|impl)\b.*[{:]\s*$/.test(line)) + 1;
  const end = language === 'python' ? lines.length : code.findLastIndex((line) => line.includes('}'));
  return [lines.slice(0, start).join(''), lines.slice(start, end).join(''), lines.slice(end).join('')];
}

function mergeMembers(merging: Merging, old: Statement, members: string, newHead?: string): Merged {
  const [head, body, foot] = splitClass(old.text, merging.language);
  const merged = mergeStatements(merging, body, members);
  return merged.kind === 'merged' ? { ...merged, text: (newHead ?? head) + merged.text + foot } : merged;
}

function replace(merging: Merging, old: Statement, given: Statement): Merged {
  const { language, shown, goal } = merging;
  if (old.text.trimEnd() === given.text.trimEnd()) return { kind: 'merged', text: old.text };
  if (isClass(old) && isClass(given)) {
    const [head, members] = splitClass(given.text, language);
    return mergeMembers(merging, old, members, head);
  }
  if (hasElision(given.text, old.text)) return ELIDED;
  const what = old.name ?? 'a statement';
  if (!shown.includes(old.text)) return unusable(`would replace ${what}, which it was not shown in full`);
  const [had, has] = [countFilled(old.text), countFilled(given.text)];
  const kept = listDefinitions(given.text, language);
  const removable = listRemovable(goal);
  const lost = listDefinitions(old.text, language).filter((name) => !kept.includes(name) && !removable.includes(name));
  const isShrunk = had - has > Math.min(had / 2, 3 * SHRINKAGE) && had - has > SHRINKAGE;
  const isStub = had > has && /\n\s*pass\s*$|\{\s*\};?\s*$/.test(given.code);
  if (lost.length > 0 || isStub || (isShrunk && !removable.includes(what)))
    return unusable(`would lose much of ${what}. Write all of it`);
  return { kind: 'merged', text: given.text };
}
