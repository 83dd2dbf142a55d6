/** A model sees marks where a file has real values. These rules keep the marks out of the file, and new secrets too. */

import { REDACTION } from './find.ts';
import { PLACEHOLDER, rehydrate, type Sieve, type Span } from './sieve.ts';
import { findUrlPasswords, isMadeUpIn } from './urls.ts';

/** How much of the text beside a mark tells which secret it stands for. */
const SURROUNDINGS = 200;
const LONGEST_CONTEXT = 1024;

/** Which of a file's secrets may be put back: the passwords in its URLs, or all of them. */
type Restorable = 'passwords' | 'secrets';

/** `text` with the values back that the file already holds. That needs no grant: nothing leaves the file. */
export function keepRealValues(
  sieve: Sieve,
  text: string,
  readFile: () => string,
  which: Restorable = 'passwords',
): string {
  const hasPlaceholders = sieve.mapping.size > 0 && text.search(PLACEHOLDER) !== -1;
  if (!hasPlaceholders && !text.includes(REDACTION)) return text;
  const file = readFile();
  return keepSecrets(sieve, keepPersonal(sieve.mapping, text, file), file, which);
}

/** Names for the place between two texts, the most exact first: by its line, its user and host, and less of each. */
function namePlace(before: string, after: string): string[] {
  const line = before.slice(-SURROUNDINGS).split('\n').at(-1)?.trimStart() ?? '';
  const user = line.split(/[\s/?&;]/).at(-1) ?? '';
  const [rest = ''] = after.slice(0, SURROUNDINGS).split(/[\s"'`]/);
  const [host = ''] = rest.split(/[/:?]/);
  const names = [[line, rest], [user, rest], [user, host], [line], [user]];
  return names.map((parts, rank) => [rank, ...parts].join('\n'));
}

/** Every secret has the same mark, so only its place says which it is. A mark that could be either of two stays. */
function keepSecrets(sieve: Sieve, text: string, file: string, which: Restorable): string {
  if (!text.includes(REDACTION) || file.includes(REDACTION)) return text;
  const spans = sieve.findSecrets(file);
  const inUrls = new Set(findUrlPasswords(file).map(({ start }) => start));
  const candidates = new Map<string, Set<string>>();
  for (const [at, { start, end }] of spans.entries()) {
    if (which === 'passwords' && !inUrls.has(start)) continue;
    for (const name of namePlace(file.slice(spans[at - 1]?.end ?? 0, start), file.slice(end, spans[at + 1]?.start))) {
      candidates.set(name, (candidates.get(name) ?? new Set<string>()).add(file.slice(start, end)));
    }
  }
  const [first = '', ...pieces] = text.split(REDACTION);
  const byContext = which === 'secrets' ? matchByContext(text, file, spans) : undefined;
  let offset = -REDACTION.length;
  const restored = pieces.map((after, at) => {
    offset += REDACTION.length + (pieces[at - 1] ?? first).length;
    const fitting = namePlace(pieces[at - 1] ?? first, after).map((name) => candidates.get(name));
    const [value = byContext?.get(offset) ?? REDACTION] = fitting.find((values) => values?.size === 1) ?? [];
    return value + after;
  });
  return first + restored.join('');
}

/** For secrets whose lines look alike, as in a list: the value for each offset in `text` that has its surroundings. */
function matchByContext(text: string, file: string, spans: readonly Span[]): Map<number, string> {
  let shown = '';
  const marks = spans.map(({ start, end }, at) => {
    shown += file.slice(spans[at - 1]?.end ?? 0, start) + REDACTION;
    return { offset: shown.length - REDACTION.length, value: file.slice(start, end) };
  });
  shown += file.slice(spans.at(-1)?.end);
  const isOnce = (whole: string, part: string): boolean =>
    whole.includes(part) && whole.indexOf(part) === whole.lastIndexOf(part);
  const values = new Map<number, string>();
  for (const { offset, value } of marks) {
    for (let reach = 8; reach <= LONGEST_CONTEXT; reach *= 2) {
      const from = Math.max(0, offset - reach);
      const context = shown.slice(from, offset + REDACTION.length + reach);
      if (!isOnce(shown, context)) continue;
      if (isOnce(text, context)) values.set(text.indexOf(context) + offset - from, value);
      break;
    }
  }
  return values;
}

function keepPersonal(mapping: ReadonlyMap<string, string>, text: string, file: string): string {
  const restorable = new Map<string, string | undefined>();
  return rehydrate(text, (placeholder) => {
    if (!restorable.has(placeholder)) {
      const value = mapping.get(placeholder);
      restorable.set(
        placeholder,
        value !== undefined && file.includes(value) && !file.includes(placeholder) ? value : undefined,
      );
    }
    return restorable.get(placeholder);
  });
}

function valuesOf(text: string, spans: readonly Span[]): Map<string, string> {
  return new Map(spans.map(({ start, end, kind }) => [text.slice(start, end), kind]));
}

/** The kinds of the secrets in `after` that no earlier text holds. Moving one is not adding one, nor is a test's URL. */
export function findAddedSecrets(sieve: Sieve, after: string, isOld: (value: string) => boolean): string[] {
  const isMadeUp = isMadeUpIn(after);
  const spans = sieve.findSecrets(after).filter((secret) => !isMadeUp(secret));
  return [...new Set([...valuesOf(after, spans)].filter(([value]) => !isOld(value)).map(([, kind]) => kind))];
}

function countValues(text: string, spans: readonly Span[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { start, end } of spans) {
    const value = text.slice(start, end);
    counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return counts;
}

/** Whether a change drops a real value and adds a mark of its kind. It needs no map, so it holds when that is lost. */
export function swapsValueForMark(sieve: Sieve, before: string, after: string): boolean {
  const gained = (mark: string | RegExp): boolean => after.split(mark).length > before.split(mark).length;
  function losesAny(find: (text: string) => Span[]): boolean {
    const kept = countValues(after, find(after));
    // The text itself is searched only for the few values that seem lost, since one may just have lost its keyword.
    return [...countValues(before, find(before))].some(
      ([value, count]) => (kept.get(value) ?? 0) < count && after.split(value).length < before.split(value).length,
    );
  }
  if (after.includes(REDACTION) && gained(REDACTION) && losesAny(sieve.findSecrets)) return true;
  const kinds = new Set(sieve.strict ? Array.from(after.matchAll(PLACEHOLDER), ([, kind = '']) => kind) : []);
  const added = new Set([...kinds].filter((kind) => gained(new RegExp(`\\[${kind}_\\d+\\]`))));
  return added.size > 0 && losesAny((text) => sieve.findPersonal(text).filter(({ kind }) => added.has(kind)));
}
