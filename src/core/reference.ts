import { randomInt } from 'node:crypto';

/** In ascending order, without letters that are easily misread. */
const ALPHABET = '0123456789ACDFGHJKMNPRUWY';
const BASE = ALPHABET.length;

/** Five characters and a check character. `leading` fixes the first of them. */
export function newCode(leading: readonly number[] = []): string {
  const digits = Array.from({ length: 5 }, (_, at) => leading[at] ?? randomInt(BASE));
  const check = digits.reduce((sum, digit, at) => sum + digit * (at + 1), 0) % BASE;
  return [...digits, check].map((digit) => ALPHABET[digit]).join('');
}

/** Local time and a code. The code starts with the fraction of the second, so that ids sort by age. */
export function newRunId(now: Date = new Date()): string {
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString();
  const stamp = local.slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  const fraction = Math.floor((now.getMilliseconds() * BASE * BASE) / 1000);
  return `${stamp}-${newCode([Math.floor(fraction / BASE), fraction % BASE])}`;
}
