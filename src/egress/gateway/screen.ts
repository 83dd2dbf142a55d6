/**
 * The boundary over every string of an agent's requests, the names of fields included. A string goes back unchanged
 * only if the provider itself sent it, whatever role the agent gives it: the model wrote it, and may have signed it.
 */

import { mapStrings } from '../../core/map-strings.ts';
import type { Sieve } from '../../policy/secrets/sieve.ts';
import { type Fields, parseFields } from '../../providers/json.ts';
import type { Withheld } from '../screen.ts';
import { InlineImage } from './wire.ts';

const REMEMBERED_CHARACTERS = 64 * 1024 * 1024;

export interface ScreenedBody extends Withheld {
  readonly body: Fields;
}

export interface Screen {
  screen(sieve: Sieve, body: Fields): ScreenedBody;
  /** Remembers each string in what the provider sent, with the output tokens of its turn. */
  learn(said: unknown, tokens: number): void;
  /** The output tokens of the turn that a string came in, if the provider sent it. */
  tokensBehind(text: string): number | undefined;
}

export function openScreen(): Screen {
  const issued = new Map<string, number>();
  /** Each string is sifted once, which also keeps a conversation's prefix the same from turn to turn. */
  const sifted = new Map<string, string>();
  let remembered = 0;

  function screen(sieve: Sieve, body: Fields): ScreenedBody {
    const personal: string[] = [];
    const secrets: string[] = [];
    if (remembered > REMEMBERED_CHARACTERS) {
      sifted.clear();
      remembered = 0;
    }

    function siftText(raw: string): string {
      const found = sieve.sift(raw);
      for (const kind of found.personal) personal.push(kind);
      for (const kind of found.secrets) secrets.push(kind);
      return found.text.toWellFormed();
    }

    /** Arguments are JSON in a string. Its escapes can hide a value, and an agent may spell it anew. */
    function siftArguments(raw: string): string {
      const parsed = parseFields(raw);
      if (!parsed) return siftText(raw);
      const clean = walk(parsed, siftText);
      const isPlain = clean === parsed && sieve.findSecrets(raw).length + sieve.findPersonal(raw).length === 0;
      return isPlain ? raw : JSON.stringify(clean);
    }

    function sift(raw: string, how = siftText): string {
      const known = sifted.get(raw);
      if (known !== undefined) return known;
      if (issued.has(raw)) return raw;
      const clean = how(raw);
      sifted.set(raw, clean);
      remembered += raw.length;
      return clean;
    }

    /** Gives the very same value if nothing in it changed. */
    function walk(value: unknown, forArguments: typeof siftText, field?: string): unknown {
      if (typeof value === 'string') return sift(value, field === 'arguments' ? forArguments : siftText);
      if (typeof value !== 'object' || value === null) return value;
      if (value instanceof InlineImage) return new InlineImage(sift(value.data));
      if (Array.isArray(value)) {
        const items = value.map((item) => walk(item, forArguments));
        return items.every((item, at) => item === value[at]) ? value : items;
      }
      const fields = Object.entries(value);
      let changed = false;
      for (const entry of fields) {
        const [name, inner] = entry;
        entry[0] = sift(name);
        entry[1] = walk(inner, forArguments, name);
        changed ||= entry[0] !== name || entry[1] !== inner;
      }
      return changed ? Object.fromEntries(fields) : value;
    }

    // The model's name is replaced, so it never goes out.
    return { body: walk({ ...body, model: undefined }, siftArguments) as Fields, personal, secrets };
  }

  return {
    screen,
    learn(said, tokens): void {
      mapStrings(said, (text) => {
        issued.set(text, Math.max(tokens, issued.get(text) ?? 0));
        return text;
      });
    },
    tokensBehind: (text) => issued.get(text),
  };
}
