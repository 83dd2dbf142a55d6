/** Small phrases that the terminal and the browser share. It imports nothing, so that the page can bundle it. */

const SHOWN_PATHS = 10;

export function dollars(usd: number): string {
  if (usd > 0 && usd < 0.0001) return '<$0.0001';
  return `$${Number(usd).toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

/** What was spent. Where a model had no price, the dollars that were counted are only a part of it. */
export function cost(usd: number, unknown: boolean): string {
  if (!unknown) return dollars(usd);
  return usd > 0 ? `cost unknown (at least ${dollars(usd)})` : 'cost unknown';
}

/** `toLocaleString` would load the locale data, which costs more than the rest of a short command. */
export function grouped(amount: number): string {
  return String(amount).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function counted(amount: number, noun: string): string {
  return `${grouped(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/** The start of a text, on one line. */
export function brief(text: string, limit = 200): string {
  const flat = text
    .slice(0, limit * 4)
    .replace(/\s+/g, ' ')
    .trim();
  return flat.length > limit || text.length > limit * 4 ? `${flat.slice(0, limit)}…` : flat;
}

/** `changed` is how many there are in all, where `paths` holds only the first. */
export function namePaths({ paths, changed = paths.length }: { paths: readonly string[]; changed?: number }): string {
  const shown = paths.slice(0, SHOWN_PATHS);
  return shown.join(', ') + (changed > shown.length ? ` and ${grouped(changed - shown.length)} more` : '');
}

/** A field of an event, which may be missing or of another type. */
export function asText(value: unknown): string {
  if (value === undefined || value === null) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}
