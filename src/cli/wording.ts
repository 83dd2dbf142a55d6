/** Small phrases that the preview, the progress and the summary share. */
import { relative } from 'node:path';

export function dollars(usd: number): string {
  if (usd > 0 && usd < 0.0001) return '<$0.0001';
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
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

/** Some paths, out of `total`. */
export function somePaths(paths: readonly string[], total: number): string {
  const shown = paths.slice(0, 10);
  return shown.join(', ') + (total > shown.length ? ` and ${grouped(total - shown.length)} more` : '');
}

/** Local time, as in a run's id. */
export function localTime(seconds: unknown): string {
  const date = new Date(typeof seconds === 'number' ? seconds * 1000 : Number.NaN);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return Number.isNaN(local.getTime()) ? '?'.padEnd(19) : local.toISOString().slice(0, 19).replace('T', ' ');
}

/** As it would be typed in the current folder. */
export function showPath(path: string): string {
  const near = relative(process.cwd(), path) || '.';
  return near.startsWith('..') ? path : near;
}
