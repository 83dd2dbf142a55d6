/** Fingerprints of configured keys. One finds its key in any text, long after the variable is gone, and holds no key. */
import { randomBytes } from 'node:crypto';
import { sha256 } from '../../core/hash.ts';

export interface KeyPrint {
  readonly length: number;
  /** Sixteen bits of a rolling hash: enough to pass over nearly every position, and too few to name a key. */
  readonly hint: number;
  readonly salt: string;
  readonly sha256: string;
}

/** Shorter values are the dummies that local model servers are given, and would match ordinary words. */
const MIN_KEY_LENGTH = 16;
const MULTIPLIER = 0x9e3779b1;

/** The ways in which text may spell a configured key. */
export function listSpellings(key: string): string[] {
  const value = key.trim();
  return value.length < MIN_KEY_LENGTH ? [] : [...new Set([value, JSON.stringify(value).slice(1, -1)])];
}

function roll(hash: number, code: number): number {
  return Math.imul(hash + code, MULTIPLIER);
}

function takePrint(value: string): KeyPrint {
  const salt = randomBytes(16).toString('hex');
  const hash = value.split('').reduce((sum, unit) => roll(sum, unit.charCodeAt(0)), 0);
  return { length: value.length, hint: hash >>> 16, salt, sha256: sha256(salt + value) };
}

function isPrintOf(print: KeyPrint, value: string): boolean {
  return print.length === value.length && print.sha256 === sha256(print.salt + value);
}

/** `earlier`, and a print for each key that it lacks. */
export function addPrints(earlier: readonly KeyPrint[], keys: readonly string[]): KeyPrint[] {
  const added = keys.flatMap(listSpellings).filter((value) => !earlier.some((print) => isPrintOf(print, value)));
  return [...earlier, ...added.map(takePrint)];
}

/** The prints of other keys than these. A key that is at hand is found faster without its print. */
export function printsBeyond(prints: readonly KeyPrint[], keys: readonly string[]): KeyPrint[] {
  const values = keys.flatMap(listSpellings);
  return prints.filter((print) => !values.some((value) => isPrintOf(print, value)));
}

/** The print's key, if the text holds it. */
export function findPrinted(text: string, print: KeyPrint): string | undefined {
  const { length, hint } = print;
  if (text.length < length) return undefined;
  let leaving = 1;
  for (let count = 0; count < length; count++) leaving = Math.imul(leaving, MULTIPLIER);
  let hash = 0;
  for (let at = 0; at < text.length; at++) {
    if (at >= length) hash -= Math.imul(text.charCodeAt(at - length), leaving);
    hash = roll(hash, text.charCodeAt(at));
    if (hash >>> 16 !== hint || at + 1 < length) continue;
    const value = text.slice(at + 1 - length, at + 1);
    if (isPrintOf(print, value)) return value;
  }
  return undefined;
}
