/** The boundary over a whole request. A model's own turns go back to it unchanged: it wrote them, and may have signed them. */
import { mapStrings } from '../core/map-strings.ts';
import type { Exchange, Prompt, ToolSpec } from '../core/model.ts';
import type { Sieve } from '../policy/secrets/sieve.ts';

export interface Withheld {
  /** The kinds withheld from parts that no earlier request held. */
  readonly personal: readonly string[];
  readonly secrets: readonly string[];
}

export interface Screened extends Withheld {
  readonly prompt: Prompt;
}

interface Opening {
  readonly raw: Pick<Prompt, 'system' | 'task'>;
  readonly clean: Omit<Prompt, 'history'>;
}

/** Each part is sifted once, which also keeps a conversation's prefix the same from turn to turn. */
const exchanges = new WeakMap<Exchange, Exchange>();
const openings = new WeakMap<readonly ToolSpec[], Opening>();

export function screen(sieve: Sieve, { system, task, tools, history }: Prompt): Screened {
  const personal: string[] = [];
  const secrets: string[] = [];
  const sift = (raw: string): string => {
    const found = sieve.sift(raw);
    for (const kind of found.personal) personal.push(kind);
    for (const kind of found.secrets) secrets.push(kind);
    return found.text;
  };
  let opening = openings.get(tools);
  if (opening?.raw.system !== system || opening.raw.task !== task) {
    opening = { raw: { system, task }, clean: mapStrings({ task, system, tools }, sift) };
    openings.set(tools, opening);
  }
  const screened = history.map((exchange) => {
    const { turn, ...ours } = exchange;
    const clean = exchanges.get(exchange) ?? { turn, ...mapStrings(ours, sift) };
    exchanges.set(exchange, clean);
    return clean;
  });
  return { prompt: { ...opening.clean, history: screened }, personal, secrets };
}
