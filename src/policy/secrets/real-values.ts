/** A model sees marks where a file has real values. These rules keep the marks out of the file, and new secrets too. */

import { REDACTION } from './find.ts';
import { PLACEHOLDER, rehydrate, type Sieve, type Span } from './sieve.ts';
import { findUrlPasswords, isMadeUpIn } from './urls.ts';

/** How much of the text beside a mark tells which password it stands for. */
const SURROUNDINGS = 200;

/** `text` with the values back that the file already holds. That needs no grant: nothing leaves the file. */
export function keepRealValues(sieve: Sieve, text: string, readFile: () => string): string {
  const hasPlaceholders = sieve.mapping.size > 0 && text.search(PLACEHOLDER) !== -1;
  if (!hasPlaceholders && !text.includes(REDACTION)) return text;
  const file = readFile();
  return keepPasswords(sieve, keepPersonal(sieve.mapping, text, file), file);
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
function keepPasswords(sieve: Sieve, text: string, file: string): string {
  if (!text.includes(REDACTION) || file.includes(REDACTION)) return text;
  const spans = sieve.findSecrets(file);
  const inUrls = new Set(findUrlPasswords(file).map(({ start }) => start));
  const candidates = new Map<string, Set<string>>();
  for (const [at, { start, end }] of spans.entries()) {
    if (!inUrls.has(start)) continue;
    for (const name of namePlace(file.slice(spans[at - 1]?.end ?? 0, start), file.slice(end, spans[at + 1]?.start))) {
      candidates.set(name, (candidates.get(name) ?? new Set<string>()).add(file.slice(start, end)));
    }
  }
  const [first = '', ...pieces] = text.split(REDACTION);
  const restored = pieces.map((after, at) => {
    const fitting = namePlace(pieces[at - 1] ?? first, after).map((name) => candidates.get(name));
    const [value = REDACTION] = fitting.find((values) => values?.size === 1) ?? [];
    return value + after;
  });
  return first + restored.join('');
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
