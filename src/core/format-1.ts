/** Migrations of what format 1 stored, applied as it is read. */

import type { Advice } from './advice.ts';
import type { Halt } from './halt.ts';

type WordedHalt = Omit<Halt, 'advice'> & { readonly remedy: string; readonly next?: string };

/** A halt held its advice in English. It keeps those words. Any other value is given back as it is. */
export function migrateHalt<T>(value: T): T | Halt {
  if (typeof value !== 'object' || value === null || !('remedy' in value)) return value;
  const { remedy, next, ...halt } = value as unknown as WordedHalt;
  return { ...halt, advice: recoverAdvice(halt.stop, remedy, next) };
}

/** The words for a ceiling were chosen only when they were shown, so the recorded ones fit a project alone. */
function recoverAdvice(stop: Halt['stop'], words: string, command: string | undefined): Advice {
  if (stop !== 'budget') return { kind: 'recorded', words, command };
  return { kind: words === "Raise the budget's max_tokens" ? 'raise_tokens' : 'raise_usd' };
}
