/** Tells a pull request's claims from what its template put there. Whatever is in doubt stays a claim. */

import { type Block, readBlocks } from './criteria.ts';

export interface LeftOut {
  readonly text: string;
  readonly reason: 'comment' | 'template' | 'type_of_change' | 'process' | 'unticked' | 'reference' | 'no_statement';
}

export interface Description {
  readonly claims: readonly string[];
  readonly leftOut: readonly LeftOut[];
  /** The claims under their headings, which give them their context. */
  readonly text: string;
}

type Section = 'kind' | 'checklist' | 'test_plan' | 'criteria' | 'other';

/** No template has a longer item, and the patterns below stay quick on one of this length. */
const LONGEST_ITEM = 300;
const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

const KIND_HEADING =
  /\b(?:types?|kinds?) of (?:changes?|pr|pull request)\b|^(?:change|pr|pull request) (?:type|kind)s?$/i;
const CHECKLIST_HEADING =
  /check ?list|^before (?:submitting|merging)|^(?:cla|legal|contributor licen[cs]e agreement)$/i;
const CRITERIA_HEADING = /^(?:(?:acceptance )?criteria|acceptance|claims|requirements|definition of done)$/i;
const REQUEST_HEADING = anyOf(
  KIND_HEADING,
  /\b(?:this|the) (?:pr|pull request)\b|^(?:pr|pull request) (?:checklist|description|summary)$/,
  /^how (?:has|was) this (?:been )?tested|^(?:motivation and context|(?:related|linked) issues?)$/,
);
const SUMMARY_HEADING = /^(?:summary|description|what|why|motivation)$/i;
const DETAIL_HEADING = /^(?:changes(?: made)?|what changed|test plan|testing|how to test|screenshots?)$/i;

const KIND =
  /^(?:bug ?fix|fix|hotfix|(?:new )?feature|enhancement|improvement|(?:non.)?breaking change|docs|documentation|refactor(?:ing)?|chore|tests?|build|ci|performance|style|other|this change requires a documentation)(?: (?:update|change|improvement|only)s?)?(?: ?\((.*)\))?$/i;
/** How templates explain a kind. Other words in the brackets are the author's. */
const KIND_GLOSS =
  /\b(?:change|feature)s? (?:which|that)\b|^(?:non.)?breaking\b|\bno (?:functional|api|code) changes?\b|^(?:please|formatting|if)\b|^\w*$/i;
const ISSUE = /(?:(?:[\w.-]+\/[\w.-]+)?#(?:\d+| ?[(<][\w ]+[)>])?|gh-\d+|https?:\/\/\S+\/(?:issues|pull)\/\d+)/.source;
const LINKS = /(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see(?: also)?|relate[sd](?: to)?|part of|issue)/.source;
const REFERENCE = new RegExp(
  `^(?:this )?(?:${LINKS}:? )?(?:issue )?${ISSUE}(?:(?:,| and|, and)? (?:${LINKS} )?${ISSUE})*$`,
  'i',
);

/** What authors say of their own conduct, wherever it stands. */
const PLEDGE = anyOf(
  /^(?:(?:i|we|you)(?:['’]ve| have)? )?(?:(?:read|signed|agreed?|accept(?:ed)?|followed|reviewed|understood|understand|and|to) )+(?:the |this |our |a )?(?:project['’]s )?(?:cla|dco|contribut\w+(?:\.md)?|code of conduct|developer certificate)(?: (?:licen[cs]e|agreement|guide(?:line)?s?|doc(?:ument)?s?|file|of origin|\(\w+\)))*(?: and (?:i )?(?:hereby )?(?:sign|certify|agree)\b[^,;]*)?$/,
  /^(?:cla|dco) (?:is )?signed$|^by submitting this (?:pr|pull request)\b|^signed-off-by: |^co-authored-by: /,
  /^i(?:['’]ve| have)? (?:performed|done) a self.review(?: of my (?:own )?(?:code|changes))?$/,
  /^my (?:code|changes?) follows? the (?:[\w'’]+ ){0,2}(?:style|guidelines|conventions)(?: guidelines)?(?: of this project)?$/,
);
/** In a checklist, an item is about the process if it names one of its chores and has no word of its own. */
const CHORE =
  /\b(?:cla|dco|contribut\w+|conduct|guidelines?|style|(?:self.)?review(?:ed)?|commented|comments|documentation|docs|readme|changelog|release notes|tests?|tested|lint\w*|warnings|commits?|rebased|squashed|title|labels?|downstream|issues?|ci|screenshots)\b/i;
const CHECKLIST_WORDS = new Set(
  `a accordingly add added agree agreed agreement all an and any applicable appropriate are areas as be been branch by
  change changed changelog changes checked checks ci cla code commented comments commit commits conduct contributing
  contribution contributor conventional conventions corresponding cover covered dco dependent descriptive doc docs
  document documentation does downstream effective entry existing feature fix follow followed follows for format formatted
  generate guide guideline guidelines hard has have i if in included integration is issue issues it label labels latest
  licence license linked lint linted linter linting locally made main master md merged message messages modules my
  necessary needed new no not notes of off on or our own particularly pass passed passes passing performed pr project
  prove published pull ran read readme rebased related release relevant request required requires review reviewed run s
  screenshots self signed squashed style test tested tests that the this title to understand unit up update updated ve
  make sign sure warnings was we were where with works written wrote you`.split(/\s+/),
);
const BLANK_ANSWER = /^(?:n\/?a|none|no|yes|tbd|todo|no response|not applicable)$/i;
const NO_STATEMENT = anyOf(
  /^(?:hi|hello|cheers|(?:many )?thanks?(?: you)?(?: for (?:reviewing|(?:the|your) \w+))?)$/,
  /^(?:\/?cc:? )?(?:@[\w/-]+,? ?)+$/,
  /^please (?:describe|include|delete|tick|provide|list|explain|select|mark|also list)\b|^put an x in\b/,
  /^please (?:check|review)(?: \S+){0,2}$|^please check\b.*\b(?:box(?:es)?|options?|apply|applies|following|your (?:pr|pull request))\b/,
);

/** Whether criteria are a pull request's description. Boxes, comments and prose are no sign: plain criteria have them too. */
export function isDescription(text: string): boolean {
  const blocks = readBlocks(text).filter(({ kind }) => kind !== 'comment');
  const opensSummary = (block: Block, at: number): boolean =>
    isHeading(block) && SUMMARY_HEADING.test(bare(block.text)) && blocks[at + 1]?.kind === 'prose';
  if (hasFormHeadings(blocks) || blocks.some(opensSummary)) return true;
  return blocks.some(({ kind, text }) =>
    splitSentences(text)
      .map(bare)
      .some(
        (words) =>
          PLEDGE.test(words) || isReference(words) || (kind === 'prose' && /^this (?:pr|pull request) /i.test(words)),
      ),
  );
}

function hasFormHeadings(blocks: readonly Block[]): boolean {
  const headings = blocks.filter(isHeading).map(({ text }) => bare(text));
  const hasHeading = (pattern: RegExp): boolean => headings.some((heading) => pattern.test(heading));
  return hasHeading(REQUEST_HEADING) || (hasHeading(SUMMARY_HEADING) && hasHeading(DETAIL_HEADING));
}

interface Reading {
  /** The repository's own pull request templates. */
  readonly templates: readonly string[];
  /** Nobody said that it is a description, so a list of open boxes may be the criteria themselves. */
  readonly isGuess: boolean;
}

export function readDescription(source: string, { templates, isGuess }: Reading): Description {
  const blocks = readBlocks(source).flatMap(splitChecklist);
  const printed = new Set(
    templates
      .flatMap(readBlocks)
      .flatMap(splitChecklist)
      .map(({ text }) => fold(text)),
  );
  const mayBeCriteria = isGuess && !showsForm(blocks);
  const claims: string[] = [];
  const leftOut: LeftOut[] = [];
  const kept: string[] = [];
  let section: Section = 'other';
  let headings: string[] = [];
  for (const [at, block] of blocks.entries()) {
    if (block.kind === 'comment') {
      leftOut.push({ text: block.text, reason: 'comment' });
      continue;
    }
    if (isHeading(block)) {
      section = nameSection(bare(block.text));
      headings = [block.text];
      if (printed.has(fold(block.text))) continue;
      if (!isTitle(block.text)) {
        const next = blocks[at + 1];
        // Its words reach the verifier only above a claim.
        if (!next || next.kind === 'comment' || isHeading(next))
          leftOut.push({ text: block.text, reason: 'no_statement' });
        continue;
      }
      headings = [];
    }
    const keepsOpenBoxes = section === 'criteria' || (mayBeCriteria && section !== 'test_plan');
    const keepsChores = section === 'criteria' || (mayBeCriteria && section === 'other');
    const reason = sortBlock(block, { section, keepsOpenBoxes, keepsChores, isPrinted: printed.has(fold(block.text)) });
    const sorted = reason ? { claim: '', dropped: [{ text: block.text, reason }] } : sortSentences(block.text);
    leftOut.push(...sorted.dropped);
    if (sorted.claim === '') continue;
    const claim = sorted.claim.replace(/^#{1,6}\s+/, '');
    claims.push(claim);
    kept.push(...headings.splice(0), block.kind === 'item' ? `- ${claim}` : claim);
  }
  return { claims, leftOut, text: kept.join('\n\n') };
}

/** Someone has filled in a form, so a box that they left open is not claimed. Criteria get ticked off too. */
function showsForm(blocks: readonly Block[]): boolean {
  if (hasFormHeadings(blocks) && blocks.some(({ box }) => box === 'ticked')) return true;
  return blocks.some(
    (block) => PLEDGE.test(bare(block.text)) || (isHeading(block) && KIND_HEADING.test(bare(block.text))),
  );
}

interface Setting {
  readonly section: Section;
  readonly keepsOpenBoxes: boolean;
  readonly keepsChores: boolean;
  /** The repository's template has these very words. */
  readonly isPrinted: boolean;
}

function sortBlock(
  { text, box }: Block,
  { section, keepsOpenBoxes, keepsChores, isPrinted }: Setting,
): LeftOut['reason'] | undefined {
  const words = bare(text);
  const kind = KIND.exec(words);
  const isStock = kind !== null && (isPrinted || box === 'open' || KIND_GLOSS.test(kind[1] ?? ''));
  const isKind = isStock || (section === 'kind' && box !== undefined && words.split(' ').length <= 2);
  if (isKind && (section === 'kind' || box)) return 'type_of_change';
  if (PLEDGE.test(words) || (!keepsChores && (box || section === 'checklist') && isChore(words))) return 'process';
  if (isPrinted) return 'template';
  if (box === 'open' && !keepsOpenBoxes) return 'unticked';
  const visible = text.replace(
    /!\[[^\]\n]{0,300}\]\([^)\n]{0,2000}\)|<\/?(?:img|details|summary|br|p|div)\b[^<>]{0,2000}>/g,
    '',
  );
  return /[\p{L}\p{N}]/u.test(visible) && !BLANK_ANSWER.test(words) ? undefined : 'no_statement';
}

/** "Fixes #12" often shares a paragraph with a claim. Code is never cut. */
function sortSentences(text: string): { claim: string; dropped: LeftOut[] } {
  if (/```|~~~/.test(text)) return { claim: text, dropped: [] };
  const dropped: LeftOut[] = [];
  const rest = splitSentences(text).filter((sentence) => {
    const reason = sortSentence(bare(sentence));
    if (reason) dropped.push({ text: sentence.trim(), reason });
    return !reason;
  });
  return { claim: rest.join('').trim(), dropped };
}

function sortSentence(words: string): LeftOut['reason'] | undefined {
  if (isReference(words)) return 'reference';
  if (PLEDGE.test(words)) return 'process';
  return NO_STATEMENT.test(words) ? 'no_statement' : undefined;
}

function isReference(words: string): boolean {
  return words.length > 1 && REFERENCE.test(words);
}

function isChore(words: string): boolean {
  return (
    CHORE.test(words) && (words.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).every((word) => CHECKLIST_WORDS.has(word))
  );
}

function nameSection(heading: string): Section {
  if (KIND_HEADING.test(heading)) return 'kind';
  if (CHECKLIST_HEADING.test(heading)) return 'checklist';
  if (/^test plan$/i.test(heading)) return 'test_plan';
  return CRITERIA_HEADING.test(heading) ? 'criteria' : 'other';
}

/** Templates also head a section with a bold line, or with a short one that ends in a colon. */
function isHeading({ kind, text }: Block): boolean {
  if (kind !== 'prose') return kind === 'heading';
  if (text.includes('\n') || bare(text) === '') return false;
  const isLabel = /^\*\*[^*]+\*\*:?$|:$/.test(text) && bare(text).split(' ').length <= 2;
  return (
    isLabel ||
    (/^\*\*[^*]+\*\*:?$|[:?]$/.test(text) && !isTitle(text) && isFormal(text)) ||
    /^(?:checklist|types? of changes?)$/i.test(text)
  );
}

function isFormal(text: string): boolean {
  return /\?\**$/.test(text) || [KIND_HEADING, CHECKLIST_HEADING].some((pattern) => pattern.test(bare(text)));
}

/** A heading that says something, as "Make add return the sum" does. */
function isTitle(text: string): boolean {
  const words = bare(text);
  if (text.length > LONGEST_ITEM) return true;
  return (
    words.split(' ').length >= 4 &&
    !isFormal(text) &&
    !REQUEST_HEADING.test(words) &&
    !/^(?:how|what|why|notes?|steps)\b/i.test(words)
  );
}

/** A nested box is ticked by itself, so it is sorted by itself. */
function splitChecklist(block: Block): Block[] {
  if (block.kind !== 'item' || /```|~~~/.test(block.text)) return [block];
  const [first = '', ...nested] = block.text.split(/\n[ \t]+(?=[-*+] \[[ xX]\] )/);
  if (nested.length === 0) return [block];
  return [{ ...block, text: first.trim() }, ...nested.flatMap(readBlocks)];
}

/** With the space that follows each, so that they join again. A wrapped line is no new sentence. */
function splitSentences(text: string): string[] {
  return text.split(
    /(?<=[.!?][ \n])(?=\p{Lu})|(?<=[.!?] |\n)(?=\/?[Cc]c:? @|(?:[Ff]ixes|[Cc]loses|[Rr]esolves) |[\w-]{1,20}-[Bb]y: )/u,
  );
}

/** The words of a short text, without Markdown and the punctuation around them. A long one has none to match. */
function bare(text: string): string {
  if (text.length > LONGEST_ITEM) return '';
  return text
    .replace(/\[([^\]]*)\]\([^)]*\)/g, '$1')
    .replace(/^#{1,6}\s|[*_`]|\p{Extended_Pictographic}|\ufe0f/gu, '')
    .replace(/\s+/g, ' ')
    .replace(/^ |[ .!?:]+$/g, '');
}

function fold(text: string): string {
  return text.toLowerCase().replace(/\s+/g, ' ');
}
