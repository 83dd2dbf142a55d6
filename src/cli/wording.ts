/** Times and paths as the operator's terminal has them. */
import { relative } from 'node:path';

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
