/** A model sees marks where a file has real values. These rules keep the marks out of the file, and new secrets too. */
import { REDACTION } from './secrets.ts';
import { PLACEHOLDER, rehydrate, type Sieve, type Span } from './sieve.ts';

/** Restores the placeholders whose values the file already holds. That needs no grant: nothing leaves the file. */
export function keepRealValues(mapping: ReadonlyMap<string, string>, text: string, file: string): string {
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

/** The kinds of the secrets in `after` that no earlier text holds. Moving one is not adding one. */
export function findAddedSecrets(sieve: Sieve, after: string, isOld: (value: string) => boolean): string[] {
  return [
    ...new Set(
      [...valuesOf(after, sieve.findSecrets(after))].filter(([value]) => !isOld(value)).map(([, kind]) => kind),
    ),
  ];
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
