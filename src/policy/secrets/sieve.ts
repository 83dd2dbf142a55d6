/** Turns personal data into stable placeholders and secrets into one mark. No model is in its path. */
import { dropCutEdges } from './cut-edges.ts';
import { findSecrets, REDACTION } from './find.ts';
import { findPrinted, type KeyPrint, printsBeyond } from './prints.ts';

export interface Span {
  readonly start: number;
  readonly end: number;
  readonly kind: string;
}

export const PLACEHOLDER = /\[([A-Z][A-Z_]{1,30})_(\d{1,12})\]/g;
/** Past this many, a value that only its context gives away is no longer looked for elsewhere. */
const MAX_CONTEXT_BOUND_VALUES = 500;

export interface SieveSettings {
  /** Absent with the boundary off, when only secrets are withheld. */
  findPii?(text: string): readonly Span[];
  /** The values of the configured key variables. */
  readonly keys: readonly string[];
  /** Values that are secret however short. */
  readonly passwords?: readonly string[];
  /** Of the keys that the run has had, whose variables may since have changed. */
  readonly prints?: readonly KeyPrint[];
  /** Values that may pass, or `*@domain` for every address there. */
  readonly allow: readonly string[];
  /** Placeholder to value, as saved. */
  readonly mapping?: Readonly<Record<string, string>>;
  /** New placeholders are numbered above this. */
  readonly numberFrom?: number;
  /** Numbers them by value instead of by count. */
  numberFor?(value: string): number;
}

export interface Sifted {
  readonly text: string;
  /** One kind for each value withheld. */
  readonly personal: readonly string[];
  readonly secrets: readonly string[];
}

export interface Sieve {
  /** Whether the boundary is on. */
  readonly strict: boolean;
  readonly mapping: ReadonlyMap<string, string>;
  sift(text: string): Sifted;
  /** What `sift` would withhold, without issuing a placeholder. */
  findSecrets(text: string): Span[];
  findPersonal(text: string): Span[];
}

export function makeSieve({
  findPii,
  keys: given,
  passwords = [],
  prints = [],
  allow,
  mapping: saved = {},
  numberFrom = 0,
  numberFor,
}: SieveSettings): Sieve {
  const allowed = new Set(allow.map((value) => value.toLowerCase()));
  const keys = [...given];
  const sought = new Set(printsBeyond(prints, keys));
  const mapping = new Map<string, string>();
  const placeholders = new Map<string, string>();
  const counters = new Map<string, number>();
  /** Such as an account number, found once after its keyword and later repeated without it. */
  const contextBound = new Map<string, string>();

  function isAllowed(value: string): boolean {
    const folded = value.toLowerCase();
    return allowed.has(folded) || (folded.includes('@') && allowed.has(`*${folded.slice(folded.lastIndexOf('@'))}`));
  }

  function enter(kind: string, number: number, value: string): string {
    const placeholder = `[${kind}_${number}]`;
    mapping.set(placeholder, value);
    placeholders.set(value, placeholder);
    counters.set(kind, Math.max(number, counters.get(kind) ?? 0));
    if (contextBound.size < MAX_CONTEXT_BOUND_VALUES && findPii?.(value).length === 0) contextBound.set(value, kind);
    return placeholder;
  }

  function issue(value: string, kind: string): string {
    return (
      placeholders.get(value) ??
      enter(kind, numberFor?.(value) ?? Math.max(numberFrom, counters.get(kind) ?? 0) + 1, value)
    );
  }

  function secretsIn(text: string): Span[] {
    for (const print of sought) {
      const key = findPrinted(text, print);
      if (key === undefined) continue;
      keys.push(key);
      sought.delete(print);
    }
    const spans = findSecrets(text, keys, passwords);
    return spans.filter(
      ({ start, end }) => keys.includes(text.slice(start, end)) || !allowed.has(text.slice(start, end).toLowerCase()),
    );
  }

  function personalIn(text: string): Span[] {
    if (!findPii) return [];
    const spans = [...findPii(text)];
    for (const [value, kind] of contextBound) {
      for (let start = text.indexOf(value); start !== -1; start = text.indexOf(value, start + value.length)) {
        const end = start + value.length;
        if (!/\d/.test(`${text[start - 1] ?? ''}${text[end] ?? ''}`)) spans.push({ start, end, kind });
      }
    }
    let reached = 0;
    return spans
      .sort((a, b) => a.start - b.start || b.end - a.end)
      .filter(({ start, end }) => {
        if (start < reached) return false;
        reached = end;
        return !isAllowed(text.slice(start, end));
      });
  }

  for (const [placeholder, value] of Object.entries(saved)) {
    for (const [, kind = '', number] of placeholder.matchAll(PLACEHOLDER)) enter(kind, Number(number), value);
  }
  return {
    strict: findPii !== undefined,
    mapping,
    findSecrets: secretsIn,
    findPersonal: personalIn,
    sift(raw: string): Sifted {
      // Secrets go first, so that no part of one can enter the map.
      const secrets = secretsIn(raw);
      const redacted = replaceSpans(raw, secrets, () => REDACTION);
      const known = contextBound.size;
      let personal = personalIn(redacted);
      let text = replaceSpans(redacted, personal, issue);
      if (contextBound.size > known) {
        // A value just learnt from its keyword may stand elsewhere in this same text without it.
        personal = personalIn(redacted);
        text = replaceSpans(redacted, personal, issue);
      }
      return {
        text: dropCutEdges(text, { numbers: findPii !== undefined }),
        personal: personal.map(({ kind }) => kind),
        secrets: secrets.map(({ kind }) => kind),
      };
    },
  };
}

/** From right to left, which keeps the earlier offsets true, and is the order in which new values are numbered. */
function replaceSpans(text: string, spans: readonly Span[], replace: (value: string, kind: string) => string): string {
  if (spans.length === 0) return text;
  const pieces: string[] = [];
  let rest = text.length;
  for (const { start, end, kind } of spans.toReversed()) {
    pieces.push(text.slice(end, rest), replace(text.slice(start, end), kind));
    rest = start;
  }
  return text.slice(0, rest) + pieces.reverse().join('');
}

/** Puts back the value of each placeholder for which `valueFor` gives one, as literal text. */
export function rehydrate(text: string, valueFor: (placeholder: string) => string | undefined): string {
  return text.replace(PLACEHOLDER, (placeholder) => valueFor(placeholder) ?? placeholder);
}
