/** Parsers for the values of flags. */
import { InvalidArgumentError } from 'commander';

/** For a flag that may be repeated. */
export function collect(value: string, earlier: readonly string[] = []): string[] {
  if (value.trim() === '') throw new InvalidArgumentError('It is empty.');
  return [...earlier, value];
}

export function parseDollars(text: string): number {
  if (/^\d{0,9}\.?\d{1,9}$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give an amount above zero, such as 2.50.');
}

export function parseCount(least = 1, most = 999_999): (text: string) => number {
  return (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export const parseTokens = parseCount(1, 999_999_999_999_999);
