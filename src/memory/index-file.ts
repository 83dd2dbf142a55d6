/** MEMORY.md. An entry is a line that starts with a link to a fact. Every other line is the operator's. */

import { unescape as decodePercents } from 'node:querystring';
import { oneLine } from '../core/text.ts';
import { fold } from './fact.ts';

const TARGET = String.raw`\]\(<?(?:\.[/\\])?facts[/\\]([^\n\]]{1,800}?)\.md(?:#[^\s)]{0,200})?>?(?: "[^"\n]{0,200}")?\)`;
const LINK = new RegExp(TARGET, 'gi');
/** A title has no `]`, or ends its line with a word in backticks. */
const LABEL = String.raw`(?:[^\]]*|(?=.*\x60\s*$)(?![ x]\]).*?)`;
const ENTRY = new RegExp(String.raw`^(\s*(?:(?:[-*+]|\d+\.)\s+)?)\[${LABEL}${TARGET}(?: \x60[\w-]*\x60)?`, 'i');

/** The slugs that a text links to. */
export function listLinks(text: string): string[] {
  return [...text.matchAll(LINK)].map(([, slug = '']) => decodePercents(slug));
}

function linesOf(index: string): string[] {
  return index.split(/(?<=\n|\r(?!\n))/);
}

function isEntryFor(line: string, slug: string): boolean {
  const target = ENTRY.exec(line)?.[2];
  return target !== undefined && fold(decodePercents(target)) === fold(slug);
}

/** An entry that is already there keeps its place, and whatever the operator wrote after it. */
export function withEntry(index: string, slug: string, title: string, type: string): string {
  // With a bracket, a title could add a link of its own.
  const label = oneLine(title).replaceAll('[', '(').replaceAll(']', ')');
  const entry = `[${label}](facts/${encodeURIComponent(slug)}.md) \`${type}\``;
  const lines = linesOf(index);
  if (lines.some((line) => isEntryFor(line, slug)))
    return lines
      .map((line) => (isEntryFor(line, slug) ? line.replace(ENTRY, (_, lead) => lead + entry) : line))
      .join('');
  const newline = index.includes('\r\n') ? '\r\n' : '\n';
  return `${index}${index === '' || /[\r\n]$/.test(index) ? '' : newline}- ${entry}${newline}`;
}

export function withoutEntry(index: string, slug: string): string {
  return linesOf(index)
    .filter((line) => !isEntryFor(line, slug))
    .join('');
}

/** Without any line that links to one of the folded `slugs`. */
export function withoutMentions(index: string, slugs: ReadonlySet<string>): string {
  return linesOf(index)
    .filter((line) => !listLinks(line).some((slug) => slugs.has(fold(slug))))
    .join('');
}
