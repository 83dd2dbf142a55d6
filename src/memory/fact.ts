/** A fact's file. Its front matter is not YAML: each field is one line, split at the first colon. */

import { sha256 } from '../core/hash.ts';
import { oneLine } from '../core/text.ts';

const MAX_SLUG_CHARACTERS = 60;
const FRONT_MATTER = /^---[^\S\n]*\n(|.*?\n)---[^\S\n]*(?=\n|$)/s;
const DATE_STAMPS = /^(?:date|verified|verify_by): .*\n/gm;

export interface Fact {
  readonly slug: string;
  /** By lower-case name, with `_` between its words. */
  readonly fields: ReadonlyMap<string, string>;
  readonly title: string;
  readonly body: string;
}

type Fields = Readonly<Record<string, string | undefined>>;

/** Equal for texts that differ only in letter case, spacing or Unicode form. */
export function fold(text: string): string {
  return oneLine(text).normalize('NFKC').toLowerCase();
}

/** The title in dashed ASCII, unless that would drop a letter, digit or symbol outside ASCII: a hash then stands for them. */
export function slugOf(title: string): string {
  const dashed = (text: string): string => text.replace(/[^a-z0-9]+/g, '-').replace(/^-|-$/g, '');
  if (!/(?!\p{ASCII})[\p{L}\p{M}\p{N}\p{S}]/u.test(title))
    return dashed(title.toLowerCase()).slice(0, MAX_SLUG_CHARACTERS) || 'fact';
  const hash = sha256(fold(title)).slice(0, 10);
  const readable = dashed(fold(title).normalize('NFD').replace(/\p{M}/gu, ''));
  return `${dashed(readable.slice(0, MAX_SLUG_CHARACTERS - hash.length - 1)) || 'fact'}-${hash}`;
}

/** Whether two titles have the same words. A slug cannot say: it is cut short, and drops the signs of `C++` and `C#`. */
export function isSameTitle(one: string, other: string): boolean {
  const words = (title: string): string =>
    fold(title)
      .replaceAll('`', '')
      .match(/[\p{L}\p{M}\p{N}\p{S}#]+/gu)
      ?.join(' ') ?? fold(title);
  return words(one) === words(other);
}

function split(text: string): { head: string; rest: string } {
  const clean = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const start = clean.trimStart();
  const match = FRONT_MATTER.exec(start);
  return match ? { head: match[1] ?? '', rest: start.slice(match[0].length) } : { head: '', rest: `\n\n${clean}` };
}

export function parseFact(slug: string, text: string): Fact {
  const { head, rest } = split(text);
  const fields = new Map<string, string>();
  // The first of two lines with one name wins, since that is where the archive puts its stamps.
  for (const line of head.split('\n').reverse()) {
    const colon = line.indexOf(':');
    if (colon > 0)
      fields.set(unquote(line.slice(0, colon)).toLowerCase().replace(/[ -]/g, '_'), unquote(line.slice(colon + 1)));
  }
  const content = rest.trim();
  const heading = /^#[^\S\n]+([^\n]*)/.exec(content);
  const body = content.slice(heading?.[0].length).replace(/^\n+/, '');
  return { slug, fields, title: oneLine(heading?.[1] ?? slug), body };
}

function unquote(text: string): string {
  return oneLine(text)
    .replace(/^(?:"(.*)"|'(.*)'|“(.*)”|‘(.*)’)$/, '$1$2$3$4')
    .trim();
}

function renderFields(fields: Fields): string {
  return Object.entries(fields)
    .map(([name, value]) => (value === undefined ? '' : `${name}: ${oneLine(value)}\n`))
    .join('');
}

export function renderFact(fields: Fields, title: string, body: string): string {
  return `---\n${renderFields(fields)}---\n\n# ${oneLine(title)}\n\n${body.trimEnd()}\n`;
}

/** The same file, with `fields` leading its front matter. */
export function prependFields(fields: Fields, text: string): string {
  const { head, rest } = split(text);
  return `---\n${renderFields(fields)}${head}---${rest}`;
}

export function differsOnlyInDates(one: string, other: string): boolean {
  const [a, b] = [split(one), split(other)];
  return a.rest === b.rest && a.head.replace(DATE_STAMPS, '') === b.head.replace(DATE_STAMPS, '');
}

/** The local calendar day, `ahead` days from now. */
export function dayOf(now: Date, ahead = 0): string {
  return new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() + ahead)).toISOString().slice(0, 10);
}

export function isDay(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.slice(0, 10) === text;
}

/** A fact without a readable date could otherwise never fall due. */
export function isDue({ fields }: Fact, today: string): boolean {
  const day = fields.get('verify_by')?.slice(0, 10) ?? '';
  return !isDay(day) || day < today;
}
